// The expected error of ridge regression against the number of samples (Bordelon, Canatar and
// Pehlevan 2020; Simon and others 2023). For eigenvalues l, squared coefficients p of the target,
// noise s and L = l / (l + kappa), kappa solves n = sum L + alpha / kappa, and the test error is
//   (sum (1 - L)^2 p + s) n / (n - sum L^2).
// That takes the values of the eigenfunctions as normal. With few inputs they are not, and it can
// be too low by orders of magnitude. So a curve that has a pool checks it against fits to the pool.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <optional>
#include <vector>

#include "leftinv/kernel_methods/ridge.hpp"

namespace leftinv {

// Mean squared errors, with the noise.
struct ExpectedError {
  double test = 0;
  double training = 0;
  double kappa = 0;  // eigenfunctions whose eigenvalue is above it are mostly learned

  // Whether the errors come from fits and not from the formula. Kappa is then 0.
  [[nodiscard]] bool is_measured() const { return kappa == 0; }
};

namespace detail {

// The x > 0 at which a test turns from false to true, by halving in ln x.
inline double turning_point(const auto& is_past) {
  double low = 1e-300;
  double high = 1e300;
  for (int halving = 0; halving < 64; ++halving) {
    const double middle = std::sqrt(low) * std::sqrt(high);
    (is_past(middle) ? high : low) = middle;
  }
  return high;
}

}  // namespace detail

class LearningCurve {
 public:
  // From the eigenvalues of a kernel under the distribution of the inputs, the squared coefficients
  // of the target on its orthonormal eigenfunctions, and the variance of the noise.
  LearningCurve(const PerSample& eigenvalues, const PerSample& power, double noise = 0)
      : eigenvalues_(eigenvalues.part(0, eigenvalues.size(), 0)), noise_(noise) {
    if (eigenvalues.empty() || power.size() != eigenvalues.size()) {
      detail::fail(place, ": expected eigenvalues and a power for each, found ", eigenvalues.size(),
                   " and ", power.size());
    }
    eigenvalues.require_for(eigenvalues.size(), place, "eigenvalues");
    power.require_for(eigenvalues.size(), place, "powers");
    detail::require_nonnegative(noise, place, "noise");
    power_ = power.part(0, power.size(), 0);
  }

  // From a pool of samples, for training sets that are smaller than it. `noise` is a variance that
  // the training targets will have and y has not. The errors of several outputs are averaged.
  template <class X, class Y>
  LearningCurve(const AnyKernel& kernel, const Eigen::DenseBase<X>& x, const Eigen::DenseBase<Y>& y,
                double noise = 0, const GramOptions& options = {})
      : noise_(noise), pool_(static_cast<double>(x.rows())) {
    detail::require_nonnegative(noise, place, "noise");
    const RowMatrix points = detail::gram_points(x, options, place);
    if (points.rows() < 2)
      detail::fail(place, ": expected at least 2 samples, found ", points.rows());
    read_pool(kernel, points, detail::targets_of(y, points.rows(), place), options);
  }

  [[nodiscard]] const Eigen::ArrayXd& eigenvalues() const { return eigenvalues_; }
  [[nodiscard]] const Eigen::ArrayXd& power() const { return power_; }

  // The errors of kernel_ridge on n samples: those of the formula, unless fits to the pool plainly
  // disagree with it, and then those of the fits.
  [[nodiscard]] ExpectedError at(double n, double alpha) const {
    const ExpectedError predicted = formula(n, alpha);
    if (!is_pool()) return predicted;
    const double whole = std::clamp(std::round(n), 1.0, pool_ - 1);
    const ExpectedError found = measured_until_settled(static_cast<int>(whole), alpha);
    return agree(formula(whole, alpha).test, found.test) ? predicted : found;
  }

  // The formula without that check. A pool of M samples hides all smaller eigenvalues, and its
  // spectrum alone would promise too much. So alpha and the noise join its spectrum, which makes
  // the formula the mean error over the whole pool, where the n training samples have none.
  [[nodiscard]] ExpectedError formula(double n, double alpha) const {
    check(n, alpha);
    if (!is_pool()) return solve(eigenvalues_, power_, noise_, n, alpha);
    require_part_of_pool(n);
    const double shift = std::max(alpha / pool_, floor_);
    ExpectedError error = solve(eigenvalues_ + shift, power_ + noise_ / pool_, 0, n, 0);
    const double unseen = 1 - n / pool_;
    error.test /= unseen;
    error.training = error.test * std::pow(alpha * unseen / (n * error.kappa), 2);
    return error;
  }

  // The same errors without the formula's assumption: means over fits to random parts of the pool,
  // each of which is tested on the rest.
  [[nodiscard]] ExpectedError measured(int n, double alpha, int draws = 20, Seed seed = {}) const {
    check(n, alpha);
    detail::require_positive(draws, place, "number of draws");
    if (!is_pool()) detail::fail(place, ": expected a pool to measure, found a spectrum");
    require_part_of_pool(n);
    Fits fits(*this, seed);
    while (fits.count() < draws) fits.add(n, alpha);
    return fits.mean();
  }

  // The test error of feature_ridge on m Gaussian features of the kernel (Simon and others 2024).
  // With z = sum L and q = sum L^2, kappa solves kappa (1 - z / m)(n - z) = alpha.
  [[nodiscard]] double with_features(double m, double n, double alpha) const {
    check(n, alpha);
    detail::require_positive(m, place, "number of features");
    if (is_pool()) detail::fail(place, ": expected a spectrum for with_features, found a pool");
    const double kappa = detail::turning_point([&](double k) {
      const double z = learned(eigenvalues_, k).sum();
      return z < std::min(n, m) && k * (1 - z / m) * (n - z) >= alpha;
    });
    const Eigen::ArrayXd kept = learned(eigenvalues_, kappa);
    const double z = kept.sum();
    const double q = kept.square().sum();
    const Eigen::ArrayXd missed = kappa / (eigenvalues_ + kappa);
    const double bias = (power_ * missed * (1 - kept * (m - z) / (m - q))).sum();
    if (alpha == 0 && m == n && z > n * (1 - 1e-12)) return infinity;
    return amplified(bias + noise_, 1 - (q * (m - 2 * z) + z * z) / (n * (m - q)));
  }

  // The fewest samples from which on the test error stays at most `error`. Nothing if that takes
  // more than nine tenths of the pool, or more than 10^12.
  [[nodiscard]] std::optional<std::int64_t> samples_needed(double error, double alpha) const {
    detail::require_positive(error, place, "error");
    const auto suffices = [&](double n) { return formula(n, alpha).test <= error; };
    const double most = is_pool() ? std::floor(0.9 * pool_) : 1e12;
    double high = most;
    if (!suffices(high)) return {};
    // The curve may have peaks, so it is followed down in small steps.
    double low = std::floor(0.95 * high);
    for (; low > 0 && suffices(low); low = std::floor(0.95 * low)) high = low;
    while (low + 1 < high) {
      const double middle = std::floor((low + high) / 2);
      (suffices(middle) ? high : low) = middle;
    }
    // The formula can promise too much, so fits to the pool must bear it out.
    while (is_pool() && measured_until_settled(static_cast<int>(high), alpha).test > error) {
      if (high == most) return {};
      high = std::min(std::ceil(1.1 * high), most);
    }
    return static_cast<std::int64_t>(high);
  }

  // Of the target in the kernel's Hilbert space: sum p / l. From a pool it is that of the
  // interpolant, which is a lower bound and needs targets without noise. With alpha it is that of
  // the ridge fit to the pool.
  [[nodiscard]] double squared_norm(double alpha = 0) const {
    detail::require_nonnegative(alpha, place, "alpha");
    if (alpha > 0 && !is_pool())
      detail::fail(place, ": expected a pool for alpha, found a spectrum");
    const Eigen::ArrayXd l = eigenvalues_.max(alpha > 0 ? 0 : floor_);
    const Eigen::ArrayXd kept =
        alpha > 0 ? learned(l, alpha / pool_) : Eigen::ArrayXd::Ones(l.size());
    return (power_ > 0).select(power_ * kept / (l + alpha / pool_), 0).sum();
  }

 private:
  static constexpr const char* place = "LearningCurve";
  static constexpr double infinity = std::numeric_limits<double>::infinity();

  // Fits to random parts of the pool, each of which is tested on the rest.
  class Fits {
   public:
    Fits(const LearningCurve& curve, Seed seed)
        : curve_(curve), random_(seed), order_(static_cast<std::size_t>(curve.pool_)) {
      std::iota(order_.begin(), order_.end(), 0);
    }

    void add(int n, double alpha) {
      random_.shuffle<Eigen::Index>(order_);
      RowMatrix y = detail::rows_at(curve_.targets_, order_);
      const double deviation = std::sqrt(curve_.noise_);
      for (Eigen::Index i = 0; i < y.size(); ++i) y(i) += deviation * random_.normal();
      const RowMatrix k = curve_.gram_(order_, std::vector(order_.begin(), order_.begin() + n));
      const Eigen::VectorXd weights = Eigen::VectorXd::Ones(n);
      auto fit = detail::definite_ridge(k.topRows(n), y.topRows(n), weights, alpha, false);
      if (!fit) fit = detail::least_norm_ridge(k.topRows(n), y.topRows(n), weights, false);
      const RowMatrix squares = (detail::times(k, fit->coefficients) - y).cwiseAbs2();
      training_ += squares.topRows(n).mean();
      tests_.push_back(squares.bottomRows(y.rows() - n).mean());
    }

    [[nodiscard]] int count() const { return static_cast<int>(tests_.size()); }
    [[nodiscard]] ExpectedError mean() const {
      return {std::accumulate(tests_.begin(), tests_.end(), 0.0) / count(), training_ / count()};
    }

    // Whether the standard error of the mean test error is at most this share of it.
    [[nodiscard]] bool is_within(double share) const {
      const double centre = mean().test;
      if (centre == 0) return true;
      double squares = 0;
      for (const double test : tests_) squares += std::pow(test / centre - 1, 2);
      return squares <= share * share * count() * (count() - 1);
    }

   private:
    const LearningCurve& curve_;
    Random random_;
    std::vector<Eigen::Index> order_;
    std::vector<double> tests_;
    double training_ = 0;  // the sum over the fits
  };

  // With few inputs, rare training sets that leave a gap carry much of the mean. So fits are added
  // until it is known to 5%, or there are 400, or they have cost as much as ten on 1000 samples.
  [[nodiscard]] ExpectedError measured_until_settled(int n, double alpha) const {
    constexpr int fewest = 20;
    const double most = std::min(400.0, 10 * std::pow(1000.0 / n, 3));
    Fits fits(*this, Seed{});
    while (fits.count() < fewest || (fits.count() < most && !fits.is_within(0.05)))
      fits.add(n, alpha);
    return fits.mean();
  }

  // M samples give a mean square only to about sqrt(2 / M) of itself. A gap is plain if it is four
  // times that, and also well above the 5% of the fits.
  [[nodiscard]] bool agree(double predicted, double found) const {
    const double factor = 1 + std::max(0.25, 4 * std::sqrt(2 / pool_));
    return found <= factor * predicted && predicted <= factor * found;
  }

  [[nodiscard]] bool is_pool() const { return pool_ < infinity; }

  void require_part_of_pool(double n) const {
    if (n >= pool_)
      detail::fail(place, ": expected fewer samples than the pool's ", pool_, ", found ", n);
  }

  static void check(double n, double alpha) {
    detail::require_positive(n, place, "number of samples");
    detail::require_nonnegative(alpha, place, "alpha");
  }

  static Eigen::ArrayXd learned(const Eigen::ArrayXd& l, double kappa) { return l / (l + kappa); }

  static double amplified(double error, double share) {
    return error == 0 ? 0 : (share > 0 ? error / share : infinity);
  }

  static ExpectedError solve(const Eigen::ArrayXd& l, const Eigen::ArrayXd& p, double noise,
                             double n, double alpha) {
    const double kappa =
        detail::turning_point([&](double k) { return learned(l, k).sum() + alpha / k <= n; });
    const double bias = (p * (kappa / (l + kappa)).square()).sum();
    const double test = amplified(bias + noise, 1 - learned(l, kappa).square().sum() / n);
    // Without a penalty, this is the share of the samples that the eigenfunctions cannot fit.
    const double unfitted = alpha > 0 ? alpha / (n * kappa)
                                      : std::max(0.0, 1 - static_cast<double>((l > 0).count()) / n);
    return {test, unfitted > 0 ? test * unfitted * unfitted : 0, kappa};
  }

  void read_pool(const AnyKernel& kernel, const RowMatrix& x, const RowMatrix& y,
                 const GramOptions& options) {
    targets_ = y;
    gram_ = detail::gram_of(kernel, x, x, options, place);
    detail::require_told_apart(gram_, x, place);
    const Spectrum k = detail::raw_spectrum(gram_, true, place);
    eigenvalues_ = k.values / pool_;
    power_ = detail::times(detail::transposed(y), k.vectors).cwiseAbs2().colwise().mean() / pool_;
    floor_ = std::max(detail::rounding_floor(x.rows()) * eigenvalues_[0], 1e-200);
  }

  Eigen::ArrayXd eigenvalues_;
  Eigen::ArrayXd power_;
  RowMatrix gram_;  // of a pool
  RowMatrix targets_;
  double noise_;
  double pool_ = infinity;
  double floor_ = 0;  // what rounding can leave of an eigenvalue of 0
};

// c'Kc for each output: the squared norm in the kernel's Hilbert space, without the offset.
inline Eigen::RowVectorXd squared_rkhs_norm(const KernelExpansion& f,
                                            const GramOptions& options = {}) {
  const KernelExpansion bare{f.kernel, f.centres, f.coefficients,
                             Eigen::RowVectorXd::Zero(f.coefficients.cols())};
  return bare(f.centres, options).cwiseProduct(f.coefficients).colwise().sum().cwiseMax(0);
}

}  // namespace leftinv
