// Isotropic total variation, of each channel on its own: the sum over pixels of the length of the
// forward differences, which are 0 across the border.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "leftinv/inverse_problems/image_prior.hpp"
#include "leftinv/inverse_problems/physics/takes.hpp"

namespace leftinv::detail {

// visit(pixel, difference across, difference down)
inline void for_each_slope(const Planes& planes, const double* x, const auto& visit) {
  for (Index line = 0; line < planes.channels * planes.height; ++line) {
    const Index below = (line + 1) % planes.height == 0 ? 0 : planes.width;
    const Index last = (line + 1) * planes.width - 1;
    for (Index i = line * planes.width; i < last; ++i)
      visit(i, x[i + 1] - x[i], x[i + below] - x[i]);
    visit(last, 0.0, x[last + below] - x[last]);
  }
}

inline double variation_of(const Planes& planes, const Eigen::VectorXd& x) {
  double total = 0;
  for_each_slope(planes, x.data(), [&](Index /*pixel*/, double across, double down) {
    total += std::sqrt(across * across + down * down);
  });
  return total;
}

inline Eigen::VectorXd clamped(const Eigen::VectorXd& x, const ValuesWithin& bounds) {
  return x.cwiseMax(bounds.low).cwiseMin(bounds.high);
}

// The z within the bounds that minimises |z - v|^2 / 2 + threshold TV(z), by projected steps on the
// dual field (Beck and Teboulle 2009). The field is kept, so a few steps a call are enough.
class VariationStep {
 public:
  VariationStep(const Planes& planes, const ValuesWithin& bounds)
      : planes_(planes),
        bounds_(bounds),
        across_(Eigen::VectorXd::Zero(planes.size() + planes.width)),
        down_(across_) {}

  Eigen::VectorXd nearest(const Eigen::VectorXd& v, double threshold) {
    Eigen::VectorXd z = clamped(v, bounds_);
    if (threshold == 0) return z;
    // A row of zeros comes first, so the divergence needs no test for the border.
    double* const across = across_.data() + planes_.width;
    double* const down = down_.data() + planes_.width;
    const double pace = 0.24 / threshold;
    for (int step = 0;; ++step) {
      for (Index i = 0; i < z.size(); ++i) {
        const double divergence = across[i] - across[i - 1] + down[i] - down[i - planes_.width];
        z[i] = std::clamp(v[i] + threshold * divergence, bounds_.low, bounds_.high);
      }
      if (step == steps) return z;
      for_each_slope(planes_, z.data(), [&](Index i, double right, double under) {
        const double a = across[i] + pace * right;
        const double b = down[i] + pace * under;
        const double shrink = 1 / std::sqrt(std::max(a * a + b * b, 1.0));
        across[i] = shrink * a;
        down[i] = shrink * b;
      });
    }
  }

 private:
  // An even number, since each step turns the sign of the finest ripple.
  static constexpr int steps = 10;

  Planes planes_;
  ValuesWithin bounds_;
  Eigen::VectorXd across_;
  Eigen::VectorXd down_;
};

}  // namespace leftinv::detail
