// Kernel ridge regression: coefficients (K + alpha W^-1)^-1 y, for the diagonal W of weights.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "leftinv/kernel_methods/cancellation.hpp"
#include "leftinv/kernel_methods/expansion.hpp"
#include "leftinv/kernel_methods/factorisations.hpp"
#include "leftinv/kernel_methods/per_sample.hpp"

namespace leftinv {

struct KernelRidgeOptions {
  bool intercept = false;  // an offset that is not penalised
  GramOptions gram = {};
  PerSample weights = {};  // of the squared errors
};

struct KernelRidge : KernelExpansion {
  double alpha = 0;
  // The weighted mean squared leave-one-out error of each candidate, if there were candidates. It
  // is infinite for one whose system is singular to rounding.
  std::vector<double> leave_one_out = {};
  // Then also, at the chosen alpha: each target less its prediction from the other samples.
  RowMatrix left_out_residuals = {};
};

namespace detail {

// The numbers of a fitted KernelExpansion.
struct RidgeSolution {
  RowMatrix coefficients;
  Eigen::RowVectorXd offset;
};

inline void set_solution(KernelRidge& ridge, RidgeSolution solution) {
  ridge.coefficients = std::move(solution.coefficients);
  ridge.offset = std::move(solution.offset);
}

// The targets as right sides of G = K + alpha W^-1. If there is an intercept they are centred, and
// beside them stands a column of ones.
class RidgeTargets {
 public:
  RidgeTargets(const RowMatrix& y, bool intercept)
      : sides_(RowMatrix::Ones(y.rows(), y.cols() + (intercept ? 1 : 0))),
        means_(Eigen::RowVectorXd::Zero(y.cols())),
        sizes_(y.cols()) {
    for (Eigen::Index j = 0; j < y.cols(); ++j) {
      if (intercept) means_[j] = y(0, j) + (y.col(j).array() - y(0, j)).mean();
      sides_.col(j) = y.col(j).array() - means_[j];
      sizes_[j] = sides_.col(j).cwiseAbs().maxCoeff();
    }
  }

  [[nodiscard]] const RowMatrix& sides() const { return sides_; }
  [[nodiscard]] double size() const { return sizes_.maxCoeff(); }

  // `solved` is G^-1 times the sides. The offset b makes the coefficients G^-1 (y - b) add up to 0.
  // Nothing if rounding would spoil the predictions, for entries of K up to `largest`.
  [[nodiscard]] std::optional<RidgeSolution> solution(const RowMatrix& solved,
                                                      double largest) const {
    const Eigen::Index outputs = means_.size();
    RidgeSolution found{solved.leftCols(outputs), means_};
    for (Eigen::Index j = 0; j < outputs; ++j) {
      if (solved.cols() > outputs) {
        const double b = solved.col(j).sum() / solved.col(outputs).sum();
        found.coefficients.col(j) -= b * solved.col(outputs);
        found.offset[j] += b;
      }
      if (!survives_rounding(found.coefficients.col(j), largest, sizes_[j])) return {};
    }
    return found;
  }

 private:
  RowMatrix sides_;
  Eigen::RowVectorXd means_;
  Eigen::RowVectorXd sizes_;
};

// The coefficients are P y for a matrix P, and without sample i the residual there is
// (P y)_i / P_ii. P is G^-1, less G^-1 1 1' G^-1 / (1' G^-1 1) if there is an intercept.
inline void choose_alpha(KernelRidge& ridge, const RowMatrix& gram, const RowMatrix& y,
                         const Eigen::VectorXd& weights, const std::vector<double>& alphas,
                         bool intercept) {
  const char* const place = "kernel_ridge_cv";
  constexpr double unusable = std::numeric_limits<double>::infinity();
  // G^-1 = S (S K S + alpha I)^-1 S for the root S of W.
  const Eigen::VectorXd roots = weights.cwiseSqrt();
  Spectrum k = raw_spectrum(roots.asDiagonal() * gram * roots.asDiagonal(), true, place);
  k.vectors.array().colwise() *= roots.array();
  ridge.left_out_residuals.resizeLike(y);
  const RidgeTargets targets(y, intercept);
  const RowMatrix sides = times(transposed(targets.sides()), k.vectors);
  const double unit = targets.size() > 0 ? targets.size() : 1;  // keeps the squares in range
  const auto solve = [&](double alpha) {
    if (is_singular(k.values, alpha)) return unusable;
    const Eigen::ArrayXd inverse = 1 / (k.values.array() + alpha);
    const RowMatrix solved =
        inner_products(k.vectors, sides.array().rowwise() * inverse.transpose());
    std::optional<RidgeSolution> found = targets.solution(solved, gram.diagonal().maxCoeff());
    if (!found) return unusable;
    set_solution(ridge, std::move(*found));
    const double ones = solved.col(solved.cols() - 1).sum();
    double error = 0;
    for (Eigen::Index i = 0; i < y.rows(); ++i) {
      double p = (k.vectors.row(i).array().square() * inverse.transpose()).sum();
      if (intercept) p -= solved(i, y.cols()) / ones * solved(i, y.cols());
      ridge.left_out_residuals.row(i) = ridge.coefficients.row(i) / p;
      error += weights[i] * (ridge.left_out_residuals.row(i) / unit).squaredNorm();
    }
    return is_finite(error) ? error / (weights.sum() * static_cast<double>(y.cols())) : unusable;
  };
  std::vector<double>& errors = ridge.leave_one_out;
  for (const double alpha : alphas) errors.push_back(solve(alpha));
  const auto [best, worst] = std::minmax_element(errors.begin(), errors.end());
  // Where cancellation has cost the small alphas, the best of the large ones is no answer.
  if (*worst == unusable) require_told_apart(gram, ridge.centres, place);
  if (*best == unusable) fail_singular(place, *std::max_element(alphas.begin(), alphas.end()));
  ridge.alpha = alphas[static_cast<std::size_t>(best - errors.begin())];
  solve(ridge.alpha);
  for (double& error : errors) error = error * unit * unit;
}

// Of the functions that fit best, the one of least norm: c = H'S (S H K H'S)^+ S H y, where S is
// the root of W, and H takes away the weighted mean if there is an intercept.
inline RidgeSolution least_norm_ridge(const RowMatrix& gram, const RowMatrix& y,
                                      const Eigen::VectorXd& weights, bool intercept) {
  const char* const place = "kernel_ridge";
  const Eigen::VectorXd roots = (weights / weights.maxCoeff()).cwiseSqrt();
  const Eigen::VectorXd shares = (intercept ? 1 / weights.sum() : 0) * weights;
  const auto mean_of = [&](const RowMatrix& a) -> Eigen::RowVectorXd {
    return times(transposed(shares), a);
  };
  const auto reduced = [&](const RowMatrix& a) -> RowMatrix {
    return roots.asDiagonal() * (a.rowwise() - mean_of(a));
  };
  const double largest = gram.diagonal().maxCoeff();
  const Spectrum k = spectrum_of(reduced(transposed(reduced(gram))), true, place, largest);
  const RowMatrix sides = reduced(y);
  RowMatrix c = roots.asDiagonal() * pseudo_solve(k, sides);
  for (Eigen::Index j = 0; j < y.cols(); ++j) {
    c.col(j) -= c.col(j).sum() * shares;
    if (!survives_rounding(c.col(j), largest, sides.col(j).cwiseAbs().maxCoeff()))
      fail_singular(place, 0);
  }
  return {c, mean_of(y - times(gram, c))};
}

// By Cholesky's factorisation. A system that is singular to rounding is an error at alpha > 0. At
// alpha = 0 it gives nothing, and is one for least_norm_ridge.
inline std::optional<RidgeSolution> definite_ridge(RowMatrix gram, const RowMatrix& y,
                                                   const Eigen::VectorXd& weights, double alpha,
                                                   bool intercept) {
  const RidgeTargets targets(y, intercept);
  // A singular matrix may pass for a definite one, with large coefficients. So without a penalty
  // they must keep four more digits.
  const double largest = gram.diagonal().maxCoeff() * (alpha == 0 ? 1e4 : 1);
  std::optional<RidgeSolution> found;
  if (const auto factor = factor_shifted(std::move(gram), alpha / weights.array()))
    found = targets.solution(solve_columns(*factor, targets.sides()), largest);
  if (!found && alpha > 0) fail_singular("kernel_ridge", alpha);
  return found;
}

inline void fit_ridge(KernelRidge& ridge, RowMatrix gram, const RowMatrix& y,
                      const Eigen::VectorXd& weights, bool intercept) {
  const char* const place = "kernel_ridge";
  const RowMatrix kept = ridge.alpha == 0 ? gram : RowMatrix();
  if (auto found = definite_ridge(std::move(gram), y, weights, ridge.alpha, intercept)) {
    set_solution(ridge, std::move(*found));
    return;
  }
  // A direction that only rounding has hidden must not be dropped as if it were absent.
  require_told_apart(kept, ridge.centres, place);
  const double degree = ridge.kernel.polynomial_degree();
  if (is_finite(degree) && ridge.centres.size() > 0 &&
      has_mixed_units(ridge.centres.cwiseAbs().colwise().maxCoeff(), std::pow(1e5, 1 / degree)))
    fail_mixed_units(place);
  set_solution(ridge, least_norm_ridge(kept, y, weights, intercept));
}

// Calls fit(ridge, K, y, weights) on the samples whose weight is above 0. The others get the
// coefficient 0.
inline KernelRidge ridge_by(const AnyKernel& kernel, RowMatrix x, const RowMatrix& y,
                            const KernelRidgeOptions& options, const char* place, const auto& fit) {
  require_samples(x.rows(), place);
  const Eigen::VectorXd weights = weights_of(options.weights, x.rows(), place);
  std::vector<Eigen::Index> kept;
  std::vector<Eigen::Index> others;
  for (Eigen::Index i = 0; i < x.rows(); ++i) (weights[i] > 0 ? kept : others).push_back(i);
  KernelRidge ridge{{kernel, rows_at(x, kept), {}, {}}};
  if (options.intercept) ridge.origin = move_origin(kernel, ridge.centres);
  fit(ridge, gram_of(kernel, ridge.centres, ridge.centres, options.gram, place), rows_at(y, kept),
      Eigen::VectorXd(rows_at(weights, kept)));
  if (others.empty()) return ridge;
  const auto spread_out = [&](const RowMatrix& of_kept, const RowMatrix& of_others) {
    RowMatrix all(y.rows(), y.cols());
    for (Eigen::Index i = 0; i < of_kept.rows(); ++i) all.row(kept[i]) = of_kept.row(i);
    for (Eigen::Index i = 0; i < of_others.rows(); ++i) all.row(others[i]) = of_others.row(i);
    return all;
  };
  if (ridge.left_out_residuals.size() > 0) {
    ridge.left_out_residuals = spread_out(
        ridge.left_out_residuals, rows_at(y, others) - ridge(rows_at(x, others), options.gram));
  }
  ridge.coefficients =
      spread_out(ridge.coefficients, RowMatrix::Zero(std::ssize(others), y.cols()));
  if (ridge.origin.size() > 0) x.rowwise() -= ridge.origin;
  ridge.centres = std::move(x);
  return ridge;
}

}  // namespace detail

// y has a row for each sample. Alpha is absolute: it is not scaled by the number of samples. At
// alpha = 0 the result is the best fit of least norm.
template <class X, class Y>
KernelRidge kernel_ridge(const AnyKernel& kernel, const Eigen::DenseBase<X>& x,
                         const Eigen::DenseBase<Y>& y, double alpha,
                         const KernelRidgeOptions& options = {}) {
  const char* const place = "kernel_ridge";
  detail::require_nonnegative(alpha, place, "alpha");
  const RowMatrix points = detail::gram_points(x, options.gram, place);
  const auto fit = [&](KernelRidge& ridge, RowMatrix k, const RowMatrix& targets,
                       const Eigen::VectorXd& weights) {
    ridge.alpha = alpha;
    detail::fit_ridge(ridge, std::move(k), targets, weights, options.intercept);
  };
  return detail::ridge_by(kernel, points, detail::targets_of(y, points.rows(), place), options,
                          place, fit);
}

// The same, with the candidate of least leave-one-out error, from one eigendecomposition.
template <class X, class Y>
KernelRidge kernel_ridge_cv(const AnyKernel& kernel, const Eigen::DenseBase<X>& x,
                            const Eigen::DenseBase<Y>& y, const std::vector<double>& alphas,
                            const KernelRidgeOptions& options = {}) {
  const char* const place = "kernel_ridge_cv";
  if (alphas.empty()) detail::fail(place, ": expected at least one alpha, found none");
  for (const double alpha : alphas) detail::require_nonnegative(alpha, place, "alpha");
  const RowMatrix points = detail::gram_points(x, options.gram, place);
  const auto fit = [&](KernelRidge& ridge, const RowMatrix& k, const RowMatrix& targets,
                       const Eigen::VectorXd& weights) {
    if (k.rows() < 2) detail::fail(place, ": expected at least 2 samples, found ", k.rows());
    detail::choose_alpha(ridge, k, targets, weights, alphas, options.intercept);
  };
  return detail::ridge_by(kernel, points, detail::targets_of(y, points.rows(), place), options,
                          place, fit);
}

}  // namespace leftinv
