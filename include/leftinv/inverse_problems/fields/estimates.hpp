// The likeliest fields of rows that share coefficients, and the precision of those.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "leftinv/inverse_problems/fields/search.hpp"
#include "leftinv/runtime/factorisations.hpp"

namespace leftinv::detail {

struct FieldEstimate {
  FieldSearch search;
  RowStatus status;
  Batch<double> spread;  // W, where W'W is the covariance of t
};

// W with W'W = precision^-1, where no direction is less sure than under the prior.
inline Batch<double> spread_for(Batch<double> precision) {
  const Index p = precision.rows();
  Eigen::VectorXd values(p);
  if (p > 0 && !factorisations().symmetric_eigen(p, precision.data(), values.data(), true))
    return Batch<double>::Identity(p, p);
  return values.cwiseMax(1).cwiseSqrt().cwiseInverse().asDiagonal() * precision;
}

// Newton's method on the coefficients, with the fields settled at each point. The curvature of
// Gauss and Newton can be far off here: it takes a speed of drift as well known, though a shifted
// field explains any speed. So the curvature is measured, by how the pull changes over a deviation.
inline void refine_coefficients(FieldEstimate& found, const Stopping& stopping) {
  FieldSearch& search = found.search;
  const Index p = search.t().size();
  const auto settled = [](FieldSearch& each) {
    const RowStatus status = each.settle(false);
    each.linearise(1, true);
    return is_finite(each.pull().sum()) ? status : RowStatus::non_finite;
  };
  double reach = 1;
  Eigen::VectorXd last = Eigen::VectorXd::Zero(p);
  for (int turn = 0;; ++turn) {
    found.status = settled(search);
    if (found.status == RowStatus::non_finite || found.status == RowStatus::out_of_steps) return;
    if (turn == 0) found.spread = spread_for(search.stiffness());
    Batch<double> precision = Batch<double>::Zero(p, p);
    for (Index k = 0; k < 2 * p; ++k) {
      FieldSearch aside = search;
      const Eigen::VectorXd dt = (k < p ? 1 : -1) * found.spread.row(k % p);
      aside.move_coefficients(dt);
      if (settled(aside) == RowStatus::non_finite) found.status = RowStatus::non_finite;
      precision += (search.pull() - aside.pull()) * dt.transpose() / (2 * dt.squaredNorm());
    }
    if (found.status == RowStatus::non_finite) return;
    const Batch<double> before =
        std::exchange(found.spread, spread_for((precision + precision.transpose()) / 2));
    const Eigen::VectorXd deviations = row_products(found.spread, search.pull());
    const double growth =
        (found.spread.rowwise().norm().array() / before.rowwise().norm().array()).maxCoeff();
    if (deviations.squaredNorm() / 2 <= 10 * stopping.tolerance && growth < 2) return;
    Eigen::VectorXd dt = combined_rows(found.spread, deviations);
    if (dt.dot(last) < 0) reach = std::min(reach, last.norm() / 2);
    // The pull changes its sign within a part of a deviation.
    if (reach < found.spread.rowwise().norm().minCoeff() / 4 && growth < 2) return;
    if (turn == 30) {
      found.status = RowStatus::out_of_steps;
      return;
    }
    last = dt * std::min(1.0, reach / dt.norm());
    if (dt.norm() > 0) search.move_coefficients(last);
  }
}

inline FieldEstimate estimate_from(FieldSearch search, const Stopping& stopping) {
  const Index p = search.t().size();
  FieldEstimate found{std::move(search), RowStatus::non_finite, Batch<double>::Identity(p, p)};
  found.search.anneal();
  if (p > 0 && found.search.z().cols() > 0) {
    refine_coefficients(found, stopping);
  } else {
    found.status = found.search.settle(true);
    if (p > 0 && found.search.steps() > 0) found.spread = spread_for(found.search.stiffness());
  }
  return found;
}

// For linear physics, twice the least objective has the chi-squared distribution, with a degree of
// freedom for each measurement. A search that ends far above that may be in a false minimum, so it
// starts again from draws of the prior, unless it has several fields to find at once.
inline FieldEstimate estimate_fields(const FieldProblem& problem, Index first, Batch<double> z,
                                     const Stopping& stopping, int threads) {
  constexpr int restarts = 3;
  const Index p = problem.coefficients();
  const auto m = static_cast<double>(problem.outputs() * z.rows());
  FieldEstimate best =
      estimate_from({problem, first, z, Eigen::VectorXd::Zero(p), stopping, threads}, stopping);
  if (problem.is_quadratic() || (z.rows() > 1 && z.cols() > 0)) return best;
  Random random(Seed{}, stream_named("again"));
  for (int again = 0; again < restarts; ++again) {
    const double least = best.search.objective();
    const bool is_sound = succeeded(best.status) && 2 * least <= m + 3 * std::sqrt(2 * m);
    if (is_sound || best.status == RowStatus::out_of_steps) break;
    z.row(0) = white_noise(z.cols(), 1, random);
    FieldEstimate next =
        estimate_from({problem, first, z, white_noise(p, 1, random), stopping, threads}, stopping);
    const double other = next.search.objective();
    if (is_finite(other) && (!is_finite(least) || other < least)) best = std::move(next);
  }
  return best;
}

}  // namespace leftinv::detail
