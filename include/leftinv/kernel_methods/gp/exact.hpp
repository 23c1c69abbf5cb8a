// A Gaussian process on all its samples (Rasmussen and Williams 2006). With A = K + diag(noise) and
// c = A^-1 y, the log evidence is -(y'c + ln det A + n ln 2 pi) / 2, and its derivative is
// tr((c c' - A^-1) dA) / 2. The columns of y are independent, so their evidences add.
#pragma once

#include <cmath>
#include <numbers>
#include <optional>
#include <utility>
#include <vector>

#include "leftinv/kernel_methods/cancellation.hpp"
#include "leftinv/kernel_methods/factorisations.hpp"
#include "leftinv/kernel_methods/gp/observations.hpp"

namespace leftinv::detail {

inline const double log_two_pi = std::log(2 * std::numbers::pi);

// The mean is k(x, centres) coefficients. With u = L^-1 k(centres, x) for the factor L, and
// v = M^-1 u for the inner factor M if there is one, the variance is k(x, x) - |u|^2 + |v|^2.
struct Conditional {
  RowMatrix centres;
  RowMatrix coefficients;
  CholeskyFactor factor;
  CholeskyFactor inner = {};
  double log_evidence = 0;
};

// Nothing if rounding would decide the result.
inline std::optional<Conditional> exact_conditional(const AnyKernel& kernel, double noise,
                                                    const SampleBand& data,
                                                    const GramOptions& options) {
  RowMatrix k = gram_of(kernel, data.x, data.x, options, process_place);
  const double largest = k.diagonal().maxCoeff();
  std::optional<CholeskyFactor> factor = factor_shifted(std::move(k), data.variances(noise));
  if (!factor) return {};
  RowMatrix c = solve_columns(*factor, data.y);
  for (Eigen::Index j = 0; j < c.cols(); ++j) {
    if (!survives_rounding(c.col(j), largest, data.y.col(j).cwiseAbs().maxCoeff())) return {};
  }
  const double volume = (factor->pivots().log() + log_two_pi).sum();
  const double evidence =
      -(c.cwiseProduct(data.y).sum() + static_cast<double>(c.cols()) * volume) / 2;
  return Conditional{data.x, std::move(c), std::move(*factor), {}, evidence};
}

// In the logarithms of the kernel's hyperparameters, and last in that of the noise.
inline std::vector<double> exact_slopes(const AnyKernel& kernel, double noise,
                                        const SampleBand& data, Conditional found, int threads) {
  const RowMatrix& c = found.coefficients;
  RowMatrix weights = std::move(found.factor).inverse();
  weights *= -static_cast<double>(c.cols()) / 2;
  for (Eigen::Index j = 0; j < c.cols(); ++j) {
    const Eigen::RowVectorXd column = c.col(j);
    for (Eigen::Index i = 0; i < c.rows(); ++i) weights.row(i) += column[i] / 2 * column;
  }
  std::vector<double> slopes(kernel.hyperparameters().size());
  add_gram_slopes(kernel, data.x, data.x, weights, threads, slopes);
  slopes.push_back(noise * weights.diagonal().dot(data.shares));
  return slopes;
}

}  // namespace leftinv::detail
