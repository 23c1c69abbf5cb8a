// Kernel ridge regression: coefficients (K + alpha I)^-1 y.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <utility>
#include <vector>

#include "leftinv/kernel_methods/cancellation.hpp"
#include "leftinv/kernel_methods/expansion.hpp"
#include "leftinv/kernel_methods/factorisations.hpp"

namespace leftinv {

struct KernelRidgeOptions {
  bool intercept = false;  // an offset that is not penalised
  GramOptions gram = {};
};

struct KernelRidge : KernelExpansion {
  double alpha = 0;
  // The mean squared leave-one-out error of each candidate, if there were candidates. It is
  // infinite for one whose system is singular to rounding.
  std::vector<double> leave_one_out = {};
};

namespace detail {

// The targets as right sides of G = K + alpha I. If there is an intercept they are centred, and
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

  // From G^-1 times the sides. The offset b makes the coefficients G^-1 (y - b) add up to 0.
  // Returns whether the predictions survive rounding, for entries of K up to `largest`.
  bool set_solution(KernelRidge& ridge, const RowMatrix& solved, double largest) const {
    const Eigen::Index outputs = means_.size();
    ridge.coefficients = solved.leftCols(outputs);
    ridge.offset = means_;
    bool accurate = true;
    for (Eigen::Index j = 0; j < outputs; ++j) {
      if (solved.cols() > outputs) {
        const double b = solved.col(j).sum() / solved.col(outputs).sum();
        ridge.coefficients.col(j) -= b * solved.col(outputs);
        ridge.offset[j] += b;
      }
      accurate &= survives_rounding(ridge.coefficients.col(j), largest, sizes_[j]);
    }
    return accurate;
  }

 private:
  RowMatrix sides_;
  Eigen::RowVectorXd means_;
  Eigen::RowVectorXd sizes_;
};

// The coefficients are P y for a matrix P, and without sample i the residual there is
// (P y)_i / P_ii. P is G^-1, less G^-1 1 1' G^-1 / (1' G^-1 1) if there is an intercept.
inline void choose_alpha(KernelRidge& ridge, const RowMatrix& gram, const RowMatrix& y,
                         const std::vector<double>& alphas, bool intercept) {
  const char* const place = "kernel_ridge_cv";
  constexpr double unusable = std::numeric_limits<double>::infinity();
  const Spectrum k = raw_spectrum(gram, true, place);
  const RidgeTargets targets(y, intercept);
  const RowMatrix sides = times(transposed(targets.sides()), k.vectors);
  const double unit = targets.size() > 0 ? targets.size() : 1;  // keeps the squares in range
  const auto solve = [&](double alpha) {
    if (is_singular(k.values, alpha)) return unusable;
    const Eigen::ArrayXd inverse = 1 / (k.values.array() + alpha);
    const RowMatrix solved =
        inner_products(k.vectors, sides.array().rowwise() * inverse.transpose());
    if (!targets.set_solution(ridge, solved, gram.diagonal().maxCoeff())) return unusable;
    const double ones = solved.col(solved.cols() - 1).sum();
    double error = 0;
    for (Eigen::Index i = 0; i < y.rows(); ++i) {
      double p = (k.vectors.row(i).array().square() * inverse.transpose()).sum();
      if (intercept) p -= solved(i, y.cols()) / ones * solved(i, y.cols());
      error += (ridge.coefficients.row(i) / p / unit).squaredNorm();
    }
    return is_finite(error) ? error / static_cast<double>(y.size()) : unusable;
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

}  // namespace detail

// y has a row for each sample. Alpha is absolute: it is not scaled by the number of samples.
template <class X, class Y>
KernelRidge kernel_ridge(const AnyKernel& kernel, const Eigen::DenseBase<X>& x,
                         const Eigen::DenseBase<Y>& y, double alpha,
                         const KernelRidgeOptions& options = {}) {
  const char* const place = "kernel_ridge";
  detail::require_nonnegative(alpha, place, "alpha");
  KernelRidge ridge{{kernel, detail::gram_points(x, options.gram, place), {}, {}}, alpha};
  const RowMatrix& points = ridge.centres;
  detail::require_samples(points.rows(), place);
  const detail::RidgeTargets targets(detail::targets_of(y, points.rows(), place),
                                     options.intercept);
  if (options.intercept) ridge.origin = detail::move_origin(kernel, ridge.centres);
  RowMatrix k = detail::gram_of(kernel, points, points, options.gram.threads, place);
  const double largest = k.diagonal().maxCoeff();
  const RowMatrix solved = detail::solve_shifted(std::move(k), alpha, targets.sides(), place);
  if (!targets.set_solution(ridge, solved, largest)) detail::fail_singular(place, alpha);
  return ridge;
}

// The same, with the candidate of least leave-one-out error, from one eigendecomposition.
template <class X, class Y>
KernelRidge kernel_ridge_cv(const AnyKernel& kernel, const Eigen::DenseBase<X>& x,
                            const Eigen::DenseBase<Y>& y, const std::vector<double>& alphas,
                            const KernelRidgeOptions& options = {}) {
  const char* const place = "kernel_ridge_cv";
  if (alphas.empty()) detail::fail(place, ": expected at least one alpha, found none");
  for (const double alpha : alphas) detail::require_nonnegative(alpha, place, "alpha");
  KernelRidge ridge{{kernel, detail::gram_points(x, options.gram, place), {}, {}}};
  const RowMatrix& points = ridge.centres;
  if (points.rows() < 2)
    detail::fail(place, ": expected at least 2 samples, found ", points.rows());
  const RowMatrix targets = detail::targets_of(y, points.rows(), place);
  if (options.intercept) ridge.origin = detail::move_origin(kernel, ridge.centres);
  const RowMatrix k = detail::gram_of(kernel, points, points, options.gram.threads, place);
  detail::choose_alpha(ridge, k, targets, alphas, options.intercept);
  return ridge;
}

}  // namespace leftinv
