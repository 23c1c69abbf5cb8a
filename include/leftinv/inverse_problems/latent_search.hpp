// Descents over the latents of an injective prior, for neighbouring rows of a problem. Nothing here
// depends on the type of the network or of the operator.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "leftinv/inverse_problems/marginal.hpp"
#include "leftinv/manifold/descent.hpp"
#include "leftinv/manifold/mapping.hpp"

namespace leftinv::detail {

// The marginal of f(z) plus the terms of the prior. Row i of z belongs to marginals[rows[i]].
// `seeds` may bring f(z).
template <class T>
Slopes latent_slopes(const Mapping<T>& f, std::span<const Marginal> marginals,
                     std::span<const Index> rows, const Batch<double>& z,
                     const PriorWeights& weights, Batch<double> seeds = {}) {
  if (seeds.size() == 0) seeds = f(z);
  Eigen::VectorXd fits(z.rows());
  for (Index i = 0; i < z.rows(); ++i) {
    const auto [value, gradient] = marginals[rows[i]].at(seeds.row(i));
    fits[i] = value;
    seeds.row(i) = gradient;
  }
  Slopes slopes = f.pull(z, seeds, weights);
  slopes.values += fits;
  return slopes;
}

// Moves each row of z downhill.
template <class T>
void descend_latents(const Mapping<T>& f, std::span<const Marginal> marginals,
                     const PriorWeights& weights, const Stopping& stopping, Batch<double>& z,
                     Convergence* reports) {
  const auto landscape = [&](std::span<const Index> rows, const Batch<double>& there) {
    return latent_slopes(f, marginals, rows, there, weights);
  };
  // Logarithms of densities have no natural zero, and each measurement and latent adds about 1/2.
  descend(landscape, z, stopping, reports,
          static_cast<double>(marginals[0].data().sensor().outputs() + z.cols()) / 2);
}

// The likeliest latents near the rows of z, each with its residual. `starts` are the images from
// which z came.
template <class T>
std::vector<Estimate> likeliest(const Mapping<T>& f, std::span<Marginal> marginals,
                                const PriorWeights& weights, const Stopping& stopping,
                                Batch<double> z, const Batch<double>& starts) {
  std::vector<Estimate> found;
  if (marginals[0].is_exact()) {
    std::vector<Convergence> reports(marginals.size());
    descend_latents(f, marginals, weights, stopping, z, reports.data());
    const Batch<double> u = f(z);
    for (Index i = 0; i < z.rows(); ++i) {
      const Eigen::VectorXd a = marginals[i].pull(u.row(i));
      found.push_back({z.row(i), a, u.row(i).transpose() + marginals[i].residual(a), reports[i]});
    }
    return found;
  }
  const auto at = [&](const Eigen::RowVectorXd& there) {
    return std::pair(Eigen::VectorXd(f(there).row(0)),
                     f.pull(there, Batch<double>::Zero(1, f.width()), weights).values[0]);
  };
  for (Index i = 0; i < z.rows(); ++i) {
    const auto improve = [&](Eigen::RowVectorXd& there, int most) {
      Batch<double> row = there;
      Convergence report;
      descend_latents(f, marginals.subspan(i, 1), weights, {std::min(most, 25), 0}, row, &report);
      there = row;
      return report.evaluations;
    };
    found.push_back(relinearise(marginals[i], {at, improve}, z.row(i), starts.row(i), stopping));
  }
  return found;
}

}  // namespace leftinv::detail
