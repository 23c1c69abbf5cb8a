// Functions made from the eigenvectors u_i and eigenvalues l_i of a Gram matrix, where
// kappa(x) = (k(x_j, x))_j. A function whose eigenvalue vanishes is 0.
#pragma once

#include <cmath>
#include <utility>

#include "leftinv/kernel_methods/cancellation.hpp"
#include "leftinv/kernel_methods/expansion.hpp"
#include "leftinv/kernel_methods/factorisations.hpp"

namespace leftinv {

struct KernelComponents : KernelExpansion {
  Eigen::VectorXd eigenvalues = {};  // descending
};

struct NystromOptions {
  double cutoff = 1e-12;  // eigenvalues up to this share of the largest are dropped
  GramOptions gram = {};
};

namespace detail {

// The first `count` of u_i . kappa(x) / l_i^power.
inline KernelComponents leading_components(const AnyKernel& kernel, RowMatrix x, const Spectrum& k,
                                           Eigen::Index count, double power) {
  KernelComponents result{
      {kernel, std::move(x), k.vectors.leftCols(count), Eigen::RowVectorXd::Zero(count)},
      k.values.head(count)};
  for (Eigen::Index i = 0; i < count; ++i) {
    result.coefficients.col(i) *= k.values[i] > 0 ? std::pow(k.values[i], -power) : 0;
  }
  return result;
}

inline void require_count(Eigen::Index count, Eigen::Index samples, const char* place) {
  require_samples(samples, place);
  if (count < 1 || count > samples) {
    fail(place, ": expected from 1 to ", samples, " components, found ", count);
  }
}

inline KernelComponents centred_components(const AnyKernel& kernel, RowMatrix points, int count,
                                           const GramOptions& options) {
  const char* const place = "kernel_pca";
  require_count(count, points.rows(), place);
  const Eigen::RowVectorXd origin = move_origin(kernel, points);
  RowMatrix k = gram_of(kernel, points, points, options, place);
  const double scale = k.diagonal().maxCoeff();
  const Eigen::RowVectorXd means = k.colwise().mean();
  const double mean = means.mean();
  for (Eigen::Index i = 0; i < k.rows(); ++i) {
    k.row(i).array() -= (means.array() + means[i]) - mean;
  }
  KernelComponents pca =
      leading_components(kernel, std::move(points), spectrum_of(k, true, place, scale), count, 0.5);
  // A component may vanish beside the first, and must not vanish beside what centring removed.
  const double noise = rounding_floor(k.rows()) * scale;
  if (noise > 1e-10 * pca.eigenvalues[0] && noise > tolerated_noise * pca.eigenvalues[count - 1] &&
      !are_all_alike(pca.centres)) {
    fail_cancelled(place, scale);
  }
  for (Eigen::Index i = 0; i < count; ++i) {
    pca.coefficients.col(i).array() -= pca.coefficients.col(i).mean();
    pca.offset[i] = -means.dot(pca.coefficients.col(i));
  }
  pca.origin = origin;
  return pca;
}

inline Spectrum gram_spectrum(const AnyKernel& kernel, const RowMatrix& x,
                              const GramOptions& options, const char* place) {
  const RowMatrix k = gram_of(kernel, x, x, options, place);
  require_told_apart(k, x, place);
  return spectrum_of(k, true, place);
}

}  // namespace detail

// u_i . H (kappa(x) - K 1 / n) / sqrt(l_i), from H K H with H = I - 1 1' / n.
template <class X>
KernelComponents kernel_pca(const AnyKernel& kernel, const Eigen::DenseBase<X>& x, int count,
                            const GramOptions& options = {}) {
  RowMatrix points = detail::gram_points(x, options, "kernel_pca");
  return detail::centred_components(kernel, std::move(points), count, options);
}

// Estimates of Mercer's expansion under the distribution of x: the eigenvalues l_i / n, and the
// eigenfunctions sqrt(n) u_i . kappa(x) / l_i, of mean square 1.
template <class X>
KernelComponents mercer_eigenfunctions(const AnyKernel& kernel, const Eigen::DenseBase<X>& x,
                                       int count, const GramOptions& options = {}) {
  const char* const place = "mercer_eigenfunctions";
  RowMatrix points = detail::gram_points(x, options, place);
  detail::require_count(count, points.rows(), place);
  const auto n = static_cast<double>(points.rows());
  const Spectrum k = detail::gram_spectrum(kernel, points, options, place);
  KernelComponents mercer = detail::leading_components(kernel, std::move(points), k, count, 1);
  mercer.coefficients *= std::sqrt(n);
  mercer.eigenvalues /= n;
  return mercer;
}

// Features whose inner products are k(x, Z) k(Z, Z)^+ k(Z, y), one for each eigenvalue kept.
template <class Z>
KernelComponents nystrom_features(const AnyKernel& kernel, const Eigen::DenseBase<Z>& landmarks,
                                  const NystromOptions& options = {}) {
  const char* const place = "nystrom_features";
  RowMatrix points = detail::gram_points(landmarks, options.gram, place);
  detail::require_samples(points.rows(), place);
  if (!(options.cutoff >= 0 && options.cutoff < 1)) {
    detail::fail(place, ": expected a cutoff from 0 to below 1, found ", options.cutoff);
  }
  const Spectrum k = detail::gram_spectrum(kernel, points, options.gram, place);
  const Eigen::Index kept = (k.values.array() > options.cutoff * k.values[0]).count();
  return detail::leading_components(kernel, std::move(points), k, std::max<Eigen::Index>(kept, 1),
                                    0.5);
}

}  // namespace leftinv
