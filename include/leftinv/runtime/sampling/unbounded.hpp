// Coordinates u that range over all of Rⁿ while x stays strictly inside a box: x = u, or an end
// plus or minus eᵘ, or a scaled sigmoid between two ends.
#pragma once

#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "leftinv/runtime/density.hpp"
#include "leftinv/runtime/sampling/matrix.hpp"

namespace leftinv::detail::sampling {

class Unbounded {
 public:
  Unbounded(std::vector<double> low, std::vector<double> high)
      : low_(std::move(low)), high_(std::move(high)) {
    for (Index k = 0; k < size(); ++k) {
      if (is_end(low_[k]) || is_end(high_[k])) bounded_.push_back(k);
    }
  }

  [[nodiscard]] Index size() const { return std::ssize(low_); }

  [[nodiscard]] bool has_all_ends() const {
    for (Index k = 0; k < size(); ++k) {
      if (!is_end(low_[k]) || !is_end(high_[k])) return false;
    }
    return true;
  }

  // Not finite for a point outside the box, or on its side.
  [[nodiscard]] Matrix coordinates_of(Matrix x) const {
    for (Index row = 0; row < x.rows(); ++row) {
      for (const Index k : bounded_) {
        double& v = x[row][k];
        v = (is_end(low_[k]) ? std::log(v - low_[k]) : 0) -
            (is_end(high_[k]) ? std::log(high_[k] - v) : 0);
      }
    }
    return x;
  }

  [[nodiscard]] Matrix points_at(Matrix u) const {
    for (Index row = 0; row < u.rows(); ++row) {
      for (const Index k : bounded_) u[row][k] = at(k, u[row][k]).x;
    }
    return u;
  }

  // The density of u: ln p(x(u)) + ln |dx / du|.
  [[nodiscard]] DensityFunction pulled_back(DensityFunction function) const {
    return [*this, density = Density{std::move(function), low_, high_}](
               Index rows, const double* u, double* values, double* gradients) {
      if (bounded_.empty()) return density(rows, u, values, gradients);
      const Index n = size();
      std::vector<Place> places;
      std::vector<double> x(u, u + rows * n);
      for (Index row = 0; row < rows; ++row) {
        for (const Index k : bounded_)
          x[row * n + k] = places.emplace_back(at(k, u[row * n + k])).x;
      }
      density(rows, x.data(), values, gradients);
      const Place* next = places.data();
      for (Index row = 0; row < rows; ++row) {
        for (const Index k : bounded_) {
          const Place& place = *next++;
          if (values[row] == no_mass) continue;
          values[row] += place.log_slope;
          gradients[row * n + k] = gradients[row * n + k] * place.slope + place.bend;
        }
      }
    };
  }

 private:
  struct Place {
    double x;  // NaN where it is rounded onto an end
    double slope;
    double log_slope;
    double bend;  // the derivative of log_slope
  };

  // The largest double is often written for "no bound".
  static bool is_end(double end) { return std::abs(end) < 1e300; }

  [[nodiscard]] Place at(Index k, double u) const {
    const double low = low_[k];
    const double high = high_[k];
    Place place{};
    if (is_end(low) && is_end(high)) {
      const double near = 1 / (1 + std::exp(std::abs(u)));
      const double slope = (high - low) * near * (1 - near);
      place = {u < 0 ? low + (high - low) * near : high - (high - low) * near, slope,
               std::log(slope), std::copysign(1 - 2 * near, -u)};
    } else if (is_end(low)) {
      place = {low + std::exp(u), std::exp(u), u, 1};
    } else {
      place = {high - std::exp(-u), std::exp(-u), -u, -1};
    }
    if (place.x <= low || place.x >= high) place.x = std::numeric_limits<double>::quiet_NaN();
    return place;
  }

  std::vector<double> low_;
  std::vector<double> high_;
  std::vector<Index> bounded_;  // the coordinates that have an end
};

}  // namespace leftinv::detail::sampling
