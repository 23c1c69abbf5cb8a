// How many directions a kernel has, and how many random features it takes to reach it.
#pragma once

#include <cmath>
#include <cstdint>

#include "leftinv/kernel_methods/factorisations.hpp"

namespace leftinv {

// What ridge regression does with a Gram matrix K, averaged over its n inputs. One
// eigendecomposition serves every alpha.
class RidgeSpectrum {
 public:
  template <class K>
  explicit RidgeSpectrum(const Eigen::MatrixBase<K>& gram)
      : raw_(detail::raw_spectrum(gram.template cast<double>(), false, "RidgeSpectrum").values),
        values_(detail::without_noise(raw_)) {}

  [[nodiscard]] const Eigen::VectorXd& eigenvalues() const { return values_; }

  // tr K (K + alpha I)^-1
  [[nodiscard]] double effective_dimension(double alpha) const { return kept(alpha).sum(); }

  // Of the predictions, per unit of noise variance.
  [[nodiscard]] double variance(double alpha) const { return kept(alpha).square().mean(); }
  [[nodiscard]] double variance_bound(double alpha) const { return kept(alpha).mean(); }

  // On the squared bias, per unit of the target's squared norm in the kernel's Hilbert space.
  [[nodiscard]] double squared_bias_bound(double alpha) const {
    detail::require_positive(alpha, "RidgeSpectrum", "alpha");
    return alpha / (4 * static_cast<double>(values_.size()));
  }

 private:
  [[nodiscard]] Eigen::ArrayXd kept(double alpha) const {
    detail::require_positive(alpha, "RidgeSpectrum", "alpha");
    if (detail::is_singular(raw_, alpha)) detail::fail_singular("RidgeSpectrum", alpha);
    return raw_.array() / (raw_.array() + alpha);
  }

  Eigen::VectorXd raw_;  // beside a small alpha, even the smallest count
  Eigen::VectorXd values_;
};

template <class K>
double effective_dimension(const Eigen::MatrixBase<K>& gram, double alpha) {
  return RidgeSpectrum(gram).effective_dimension(alpha);
}

// (tr K)^2 / tr K^2, and 0 for K = 0. It ignores alpha, and bounds no variance.
template <class K>
double participation_ratio(const Eigen::MatrixBase<K>& gram) {
  RowMatrix k = gram.template cast<double>();
  detail::require_symmetric(k, "participation_ratio");
  const double largest = k.cwiseAbs().maxCoeff();
  if (largest == 0) return 0;
  k /= largest;
  return k.trace() * k.trace() / k.squaredNorm();
}

struct FeatureBudget {
  std::int64_t samples = 0;
  double error = 0;
  double failure_probability = 0.05;
  double bound = 2;  // on |h(u) h(v)|: 2 for Cosine, and 1 for erf and binary units
};

// With this many independent units, every entry of the Gram matrix is within `error` of its limit,
// except with the given probability (Hoeffding's inequality and a union bound).
inline std::int64_t features_needed(const FeatureBudget& budget) {
  const char* const place = "features_needed";
  const auto n = static_cast<double>(budget.samples);
  detail::require_positive(n, place, "number of samples");
  detail::require_positive(budget.error, place, "error");
  detail::require_positive(budget.bound, place, "bound");
  if (!(budget.failure_probability > 0 && budget.failure_probability < 1)) {
    detail::fail(place, ": expected a failure probability between 0 and 1, found ",
                 budget.failure_probability);
  }
  const double ratio = budget.bound / budget.error;
  const double count = 2 * ratio * ratio * std::log(n * (n + 1) / budget.failure_probability);
  if (count > 1e18) detail::fail(place, ": expected at most 1e18 features, found ", count);
  return std::max<std::int64_t>(1, std::llround(std::ceil(count)));
}

}  // namespace leftinv
