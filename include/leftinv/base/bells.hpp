// Functions of a distance as sums of Gaussians.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "leftinv/base/error.hpp"

namespace leftinv::detail {

// The sum of weight * exp(-rate r^2) over the terms, whose rates rise.
using Bells = std::vector<std::pair<double, double>>;

// Matern's function is the mean of exp(-v r^2 / 2 g) over g from Gamma(v, 1). The trapezoid rule in
// ln g converges geometrically, and its sum is itself a covariance.
inline Bells matern_bells(double v) {
  if (!(v >= 0.1 && v <= 100))
    fail("Matern, smoothness: expected a number from 0.1 to 100, found ", v);
  const double step = 0.5 / std::sqrt(std::max(v, 1.0));
  Bells bells;
  double total = 0;
  for (int k = 0;; ++k) {
    const double t = std::log1p(40 / v) - k * step;  // ln (g / v)
    const double weight = std::exp(v * (1 + t - std::exp(t)));
    if (weight < 1e-10 && t < 0) break;
    bells.emplace_back(weight, std::exp(-t) / 2);
    total += weight;
  }
  for (auto& bell : bells) bell.first /= total;
  return bells;
}

}  // namespace leftinv::detail
