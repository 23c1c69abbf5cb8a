// The shape k of a generalised Pareto distribution, by the estimator of Zhang and Stephens (2009).
// Moments of an order above 1 / k do not exist.
#pragma once

#include <cmath>
#include <numeric>
#include <vector>

#include "leftinv/runtime/sampling/tempering.hpp"

namespace leftinv::detail::sampling {

// The excesses are sorted, and their lower quartile is positive. With b = -k / scale, the
// likelihood is largest at k(b) = mean ln(1 - b x); b is its posterior mean over a grid.
inline double shape_of_excesses(const std::vector<double>& excesses) {
  const auto count = static_cast<double>(excesses.size());
  const auto shape_at = [&](double b) {
    double sum = 0;
    for (const double x : excesses) sum += std::log1p(-b * x);
    return sum / count;
  };
  const int nodes = 30 + static_cast<int>(std::sqrt(count));
  std::vector<double> grid;
  std::vector<double> likelihoods;
  for (int j = 1; j <= nodes; ++j) {
    const double b =
        1 / excesses.back() + (1 - std::sqrt(nodes / (j - 0.5))) / (3 * quantile(excesses, 0.25));
    const double k = shape_at(b);
    if (k == 0) continue;
    grid.push_back(b);
    likelihoods.push_back(count * (std::log(-b / k) - k - 1));
  }
  const std::vector<double> weights = weights_at(likelihoods, 1);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  return shape_at(dot(weights.data(), grid.data(), std::ssize(grid)) / total);
}

}  // namespace leftinv::detail::sampling
