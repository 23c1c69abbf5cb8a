// Ridge regression on features that arrive in pieces. Memory is quadratic in the number of features
// and independent of the number of rows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>

#include "leftinv/kernel_methods/cancellation.hpp"
#include "leftinv/kernel_methods/factorisations.hpp"
#include "leftinv/kernel_methods/gram.hpp"
#include "leftinv/kernel_methods/per_sample.hpp"
#include "leftinv/runtime/training/options.hpp"

namespace leftinv {

// offset + features weights
struct LinearReadout {
  RowMatrix weights;  // a row for each feature and a column for each output
  Eigen::RowVectorXd offset;
  double alpha = 0;  // as it was fitted, in absolute terms

  template <class X>
  RowMatrix operator()(const Eigen::DenseBase<X>& features) const {
    const RowMatrix rows = detail::points_of(features, "readout");
    if (offset.size() != weights.cols()) {
      detail::fail("readout: expected an offset for each of ", weights.cols(), " outputs, found ",
                   offset.size());
    }
    if (rows.cols() != weights.rows()) {
      detail::fail("readout: expected ", weights.rows(), " features, found ", rows.cols());
    }
    return detail::times(rows, weights).rowwise() + offset;
  }
};

// The penalty is alpha + relative_alpha tr(F'F) / m, for m features F, centred if there is an
// intercept.
struct FeatureRidgeOptions {
  double alpha = 0;
  double relative_alpha = 0;
  bool intercept = false;                      // an offset that is not penalised
  int threads = 1;                             // 0 for all cores; each has sums of its own
  std::size_t max_bytes = default_gram_bytes;  // of the sums that feature_ridge makes, together
  const Cluster* cluster = nullptr;            // whose sums are added, by one all-reduce
  PerSample weights = {};                      // of the squared errors, for feature_ridge
};

namespace detail {

inline void require_penalty(const FeatureRidgeOptions& options) {
  require_nonnegative(options.alpha, "feature_ridge", "alpha");
  require_nonnegative(options.relative_alpha, "feature_ridge", "relative_alpha");
}

struct NormalEquations {
  RowMatrix system;      // F'WF
  RowMatrix sides;       // F'Wy
  Eigen::VectorXd mean;  // of the features, 1 and the targets, if they were centred
};

}  // namespace detail

// The sums over all rows of w z z', where w is a row's weight and z holds its features, 1 and its
// targets. Features and targets are measured from the first row, so that a large offset cancels
// before it is squared.
class FeatureSums {
 public:
  FeatureSums(Eigen::Index features, Eigen::Index outputs,
              std::size_t max_bytes = default_gram_bytes)
      : features_(features), outputs_(outputs) {
    if (features < 1 || outputs < 1) {
      detail::fail("FeatureSums: expected at least one feature and one output, found ", features,
                   " and ", outputs);
    }
    const double rows = static_cast<double>(features) + 1;
    if (8 * rows * (rows + static_cast<double>(outputs)) > static_cast<double>(max_bytes)) {
      detail::fail("FeatureSums: expected sums of at most ", max_bytes, " bytes, found ", features,
                   " features and ", outputs, " outputs. Use fewer, or raise max_bytes");
    }
    sums_.setZero(features + 1, features + 1 + outputs);
    origin_.setZero(sums_.cols());
  }

  // Bad input throws before anything is added.
  template <class X, class Y>
  void add(const Eigen::DenseBase<X>& features, const Eigen::DenseBase<Y>& targets,
           const PerSample& weights = {}) {
    const char* const place = "FeatureSums::add";
    if (features.cols() != features_ || targets.cols() != outputs_ ||
        targets.rows() != features.rows()) {
      detail::fail(place, ": expected ", features_, " features and ", outputs_,
                   " targets in equally many rows, found ", features.rows(), " x ", features.cols(),
                   " and ", targets.rows(), " x ", targets.cols());
    }
    const auto& f = features.derived().eval();
    const auto& y = targets.derived().eval();
    detail::require_finite(f, place, "features");
    detail::require_finite(y, place, "targets");
    weights.require_for(f.rows(), place, "weights");
    for (Eigen::Index top = 0; top < f.rows(); top += band) {
      const Eigen::Index rows = std::min(band, f.rows() - top);
      RowMatrix z(sums_.cols(), rows);
      z.topRows(features_) = f.middleRows(top, rows).transpose().template cast<double>();
      z.row(features_).setOnes();
      z.bottomRows(outputs_) = y.middleRows(top, rows).transpose().template cast<double>();
      const Eigen::VectorXd roots = weights.part(top, rows, 1).cwiseSqrt();
      if (Eigen::Index heaviest = 0; is_empty() && roots.maxCoeff(&heaviest) > 0) {
        origin_ = z.col(heaviest);
        origin_[features_] = 0;
      }
      z.colwise() -= origin_;
      if (!weights.empty()) z.array().rowwise() *= roots.transpose().array();
      add_products(z);
    }
  }

  FeatureSums& operator+=(const FeatureSums& other) {
    if (other.features_ != features_ || other.outputs_ != outputs_) {
      detail::fail("FeatureSums: expected sums of ", features_, " features and ", outputs_,
                   " outputs, found ", other.features_, " and ", other.outputs_);
    }
    if (is_empty()) origin_ = other.origin_;
    const Eigen::VectorXd totals = other.totals();
    sums_ += other.sums_;
    add_move(other.origin_ - origin_, totals);
    return *this;
  }

  // Each counts as often as its weight says.
  [[nodiscard]] std::int64_t rows() const { return std::llround(sums_(features_, features_)); }

  // With a cluster, every process calls it, and all get the readout for the rows of all. Without
  // a penalty it is the best fit of least norm.
  [[nodiscard]] LinearReadout solve(const FeatureRidgeOptions& options) const {
    detail::require_penalty(options);
    if (!options.weights.empty())
      detail::fail("FeatureSums::solve: expected no weights, found some. Give them to `add`");
    if (options.cluster == nullptr) return solve_here(options);
    FeatureSums all = *this;
    all.reduce(*options.cluster);
    if (!detail::is_finite(all.sums_(features_, features_))) {
      detail::fail("feature_ridge: expected the sums of every process, found that one has failed");
    }
    return all.solve_here(options);
  }

  [[nodiscard]] detail::NormalEquations equations(bool centred) const;

  // Instead of `solve`, after an error: the other processes then throw, and do not wait for ever.
  void abandon(const Cluster& cluster) {
    sums_.setConstant(std::numeric_limits<double>::quiet_NaN());
    reduce(cluster);
  }

 private:
  static constexpr Eigen::Index band = 256;

  [[nodiscard]] bool is_empty() const { return sums_(features_, features_) == 0; }

  // The sum of w z.
  [[nodiscard]] Eigen::VectorXd totals() const {
    Eigen::VectorXd s = sums_.row(features_);
    s.head(features_) = sums_.col(features_).head(features_);
    return s;
  }

  // What entry (i, j) gains when d is added to each z of rows whose sum is s.
  [[nodiscard]] double gain(const Eigen::VectorXd& d, const Eigen::VectorXd& s, Eigen::Index i,
                            Eigen::Index j) const {
    return d[i] * s[j] + (s[i] + s[features_] * d[i]) * d[j];
  }

  void add_move(const Eigen::VectorXd& d, const Eigen::VectorXd& s) {
    for (Eigen::Index i = 0; i <= features_; ++i) {
      for (Eigen::Index j = i; j < sums_.cols(); ++j) sums_(i, j) += gain(d, s, i, j);
    }
  }

  // The origin and the totals of each process travel in two more rows of its own.
  void reduce(const Cluster& cluster) {
    const Eigen::Index first = sums_.rows();
    const Eigen::Index count = 2 * Eigen::Index{cluster.size()};
    const Eigen::Index own = first + 2 * Eigen::Index{cluster.rank()};
    sums_.conservativeResize(first + count, Eigen::NoChange);
    sums_.bottomRows(count).setZero();
    sums_.row(own) = origin_;
    sums_.row(own + 1) = totals();
    cluster.sum(std::span(sums_.data(), static_cast<std::size_t>(sums_.size())));
    bool has_origin = false;
    for (Eigen::Index at = first; at < first + count; at += 2) {
      if (sums_(at + 1, features_) == 0) continue;
      if (!std::exchange(has_origin, true)) origin_ = sums_.row(at);
      add_move(sums_.row(at).transpose() - origin_, sums_.row(at + 1));
    }
    sums_.conservativeResize(first, Eigen::NoChange);
  }

  [[nodiscard]] LinearReadout solve_here(const FeatureRidgeOptions& options) const;
  [[nodiscard]] RowMatrix least_norm_weights(bool centred, double scale) const;
  void add_products(const RowMatrix& z);

  Eigen::Index features_;
  Eigen::Index outputs_;
  RowMatrix sums_;
  Eigen::VectorXd origin_;  // 0 where z holds the 1
};

inline detail::NormalEquations FeatureSums::equations(bool centred) const {
  const Eigen::Index m = features_;
  const Eigen::VectorXd s = totals();
  // To the mean of the rows, or to the true origin.
  Eigen::VectorXd d = centred ? Eigen::VectorXd(-s / s[m]) : origin_;
  d[m] = 0;
  RowMatrix system(m, m);
  RowMatrix sides(m, outputs_);
  for (Eigen::Index i = 0; i < m; ++i) {
    for (Eigen::Index j = i; j < m; ++j)
      system(i, j) = system(j, i) = sums_(i, j) + gain(d, s, i, j);
    for (Eigen::Index j = m + 1; j < s.size(); ++j)
      sides(i, j - m - 1) = sums_(i, j) + gain(d, s, i, j);
  }
  return {std::move(system), std::move(sides), origin_ - d};
}

inline LinearReadout FeatureSums::solve_here(const FeatureRidgeOptions& options) const {
  const char* const place = "feature_ridge";
  detail::require_finite(sums_, place, "sums");
  detail::require_samples(is_empty() ? 0 : 1, place);
  const Eigen::Index m = features_;
  auto [system, sides, mean] = equations(options.intercept);
  LinearReadout readout;
  readout.alpha = options.alpha + options.relative_alpha * system.diagonal().mean();
  // However few the features, a pivot must stand clear of the rounding of the sums.
  const double margin = std::max(1.0, 1 / (detail::tolerated_noise * 4 * static_cast<double>(m)));
  const double scale = std::max(sums_.diagonal().head(m).maxCoeff(), system.diagonal().maxCoeff());
  const auto factor = detail::factor_shifted(
      std::move(system), Eigen::VectorXd::Constant(m, readout.alpha), margin * scale);
  if (!factor && readout.alpha > 0) detail::fail_singular(place, readout.alpha);
  readout.weights = factor ? detail::solve_columns(*factor, std::move(sides))
                           : least_norm_weights(options.intercept, margin * scale);
  if (!readout.weights.allFinite()) detail::fail_singular(place, readout.alpha);
  readout.offset = mean.tail(outputs_);
  for (Eigen::Index i = 0; i < m; ++i) readout.offset -= mean[i] * readout.weights.row(i);
  return readout;
}

// (F'WF)^+ F'Wy, where eigenvalues within the rounding of `scale` count as 0. A feature in small
// units, or one that varies little beside its mean, would be dropped with them, and is refused.
inline RowMatrix FeatureSums::least_norm_weights(bool centred, double scale) const {
  const char* const place = "feature_ridge";
  const Eigen::ArrayXd spreads = equations(true).system.diagonal();
  const detail::NormalEquations all = equations(centred);
  const Eigen::ArrayXd squares = all.system.diagonal();
  const double least = 1e3 * detail::rounding_floor(features_) * scale;
  if ((squares > 0 && squares < least).any()) detail::fail_mixed_units(place);
  if ((spreads > 0 && spreads < least).any()) detail::fail_cancelled(place, squares.maxCoeff());
  return detail::pseudo_solve(detail::spectrum_of(all.system, true, place, scale), all.sides);
}

// Only the blocks on and above the diagonal are computed, and only that triangle is read.
inline void FeatureSums::add_products(const RowMatrix& z) {
  constexpr Eigen::Index block = 72;
  const detail::RightFactor columns(z.data(), z.cols(), z.rows(), 1, z.cols());
  for (Eigen::Index top = 0; top < sums_.rows(); top += block) {
    const Eigen::Index rows = std::min(block, sums_.rows() - top);
    sums_.block(top, top, rows, z.rows() - top) += columns.after(&z(top, 0), rows, top);
  }
}

}  // namespace leftinv
