// Whether an answer can be believed: it must fit the measurements, and be likely under the prior.
#pragma once

#include <Eigen/Core>
#include <cmath>

#include "leftinv/base/batch.hpp"
#include "leftinv/manifold/descent.hpp"

namespace leftinv {

// Both numbers are root mean squares, and near 1 or below it for a row that the prior explains.
struct RestoreReport : SearchReport {
  Batch<double, 1> misfits = {};       // of the residuals, each in units of its noise
  Batch<double, 1> latent_sizes = {};  // of the latents; 0 for a prior that has none
};

namespace detail {

// The root mean square of `count` numbers that should be standard normal.
struct RootMeanSquare {
  double size = 0;
  Index count = 1;

  // The limit is 1.5 rather than 1 for the model's errors, plus three standard errors for chance.
  [[nodiscard]] bool is_plausible() const {
    return size <= 1.5 + 3 / std::sqrt(2 * static_cast<double>(count));
  }
};

inline RootMeanSquare less_likely(const RootMeanSquare& a, const RootMeanSquare& b) {
  if (a.is_plausible() != b.is_plausible()) return a.is_plausible() ? b : a;
  return a.size < b.size ? b : a;
}

inline void make_room(RestoreReport& report, Index rows) {
  report.convergence.resize(rows);
  report.misfits.setZero(rows);
  report.latent_sizes.setZero(rows);
}

inline void mark_non_finite(RestoreReport& report, Index row) {
  report.convergence[row].status = RowStatus::non_finite;
  report.convergence[row].converged = false;
}

// Sets the status of a row after its search. Threads may judge different rows at once.
inline void judge(RestoreReport& report, Index row, const RootMeanSquare& misfit,
                  const RootMeanSquare& latents) {
  report.misfits[row] = misfit.size;
  report.latent_sizes[row] = latents.size;
  Convergence& search = report.convergence[row];
  if (!is_finite(misfit.size)) {
    search.status = RowStatus::non_finite;
  } else if (search.status != RowStatus::non_finite &&
             (!misfit.is_plausible() || !latents.is_plausible())) {
    search.status = RowStatus::unexplained;
  }
  search.converged = succeeded(search.status);
}

}  // namespace detail
}  // namespace leftinv
