// Mehler's series: E[h(u) h(v)] = sum_j h_j h'_j rho^j, where h_j and h'_j are the coefficients of
// h in the orthonormal Hermite polynomials of u and of v. If the squares of those after the J-th
// add up to t and t', the rest of the series is at most |rho|^J sqrt(t t'), by Cauchy and Schwarz.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "leftinv/kernel_methods/limit/quadrature.hpp"

namespace leftinv::detail {

// Of h(u), for a normal u with mean 0. It grows as far as the pairs that it meets need it to.
class HermiteSeries {
 public:
  HermiteSeries(const ScalarFunction& h, double spread) : h_(&h), panels_(h, {.spread = spread}) {
    expand(2 * stride);
  }

  [[nodiscard]] double mean_square() const { return mean_square_; }

  // A pair that `most_terms` do not settle goes to quadrature.
  double expected_product_with(HermiteSeries& other, const Angle& angle, std::size_t most_terms) {
    if (angle.apart == 0 && panels_.spread == other.panels_.spread) return mean_square_;
    const double allowed = tolerance * std::sqrt(mean_square_) * std::sqrt(other.mean_square_);
    const double rho = angle.cosine;
    double total = 0;
    double power = 1;
    for (std::size_t first = 0; first < most_terms; first += stride) {
      for (HermiteSeries* series : {this, &other}) {
        if (series->coefficients_.size() <= first) series->expand(2 * first);
      }
      const double* const a = &coefficients_[first];
      const double* const b = &other.coefficients_[first];
      for (std::size_t j = 0; j < stride; j += 2) {
        total += power * (a[j] * b[j] + rho * a[j + 1] * b[j + 1]);
        power *= rho * rho;
      }
      const double bound = power * rests_[first / stride] * other.rests_[first / stride];
      if (!(bound > allowed)) return total;
    }
    return expected_product(*h_, panels_, other.panels_, angle);
  }

 private:
  static constexpr std::size_t stride = 16;
  static constexpr double tolerance = 1e-11;  // of sqrt(E[h(u)^2] E[h(v)^2])

  // The panels also follow the last polynomial, whose frequency is the root of its degree. The
  // recurrence carries the root of each weight, so that nothing overflows.
  void expand(std::size_t terms) {
    NormalGrid grid;
    if (panels_.spread > 0) {
      const double step = 8 / std::sqrt(static_cast<double>(terms));
      std::vector<double> ends = NormalGrid::even_ends(panels_.reach, step);
      panels_.add_ends(ends, panels_.reach, 0, panels_.spread);
      grid.lay_out(std::move(ends));
    }
    const auto array_of = [](const std::vector<double>& numbers) {
      return Eigen::Map<const Eigen::ArrayXd>(numbers.data(), std::ssize(numbers));
    };
    const Eigen::ArrayXd z = array_of(grid.nodes);
    Eigen::ArrayXd last = array_of(grid.weights).sqrt();
    Eigen::ArrayXd before = Eigen::ArrayXd::Zero(z.size());
    const Eigen::ArrayXd values = last * array_of(grid.values(*h_, 0, panels_.spread));
    mean_square_ = values.square().sum();
    coefficients_.assign(terms, 0);
    rests_.clear();
    double rest = mean_square_;
    for (std::size_t j = 0; j < terms; ++j) {
      if (j == 0 || panels_.spread > 0) coefficients_[j] = (values * last).sum();
      rest -= coefficients_[j] * coefficients_[j];
      if ((j + 1) % stride == 0) rests_.push_back(std::sqrt(std::max(rest, 0.0)));
      const auto degree = static_cast<double>(j);
      before = (z * last - std::sqrt(degree) * before) * (1 / std::sqrt(degree + 1));
      before.swap(last);
    }
  }

  const ScalarFunction* h_;
  FittedPanels panels_;
  double mean_square_ = 0;
  std::vector<double> coefficients_;
  std::vector<double> rests_;  // sqrt(t) after each stride
};

}  // namespace leftinv::detail
