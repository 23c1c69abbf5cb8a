// The options and the data of a Gaussian process.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "leftinv/kernel_methods/gram.hpp"
#include "leftinv/kernel_methods/lengths.hpp"
#include "leftinv/kernel_methods/per_sample.hpp"

namespace leftinv {

// y_i = f(x_i) + e_i. The function f has the covariance scale k and a constant mean, and e_i has
// the variance noise / weights_i + known_noise_i.
struct GaussianProcessOptions {
  double scale = 1;
  double noise = 0;
  PerSample weights = {};  // a sample of weight 0 is left out
  PerSample known_noise = {};
  std::optional<double> mean = {};  // by default, the mean of each column of targets
  // With either of these, f is summarised by its values at some points, and memory does not grow
  // with the rows. The first is the most that are chosen among the samples.
  int inducing = 0;
  RowMatrix inducing_points = {};
  Seed seed = {};  // of that choice, and of the starts of a fit
  GramOptions gram = {};
};

namespace detail {

inline constexpr const char* process_place = "gaussian_process";

// The kernel times `scale`, its first hyperparameter. A kernel is never given two scales.
inline AnyKernel with_scale(const AnyKernel& kernel, double scale) {
  require_positive(scale, process_place, "scale");
  const std::vector<Hyperparameter> all = kernel.hyperparameters();
  if (all.empty() || all[0].name != "scale") return ConstantKernel(scale, "scale") * kernel;
  return with_hyperparameters(kernel, {{"scale", scale * all[0].value}});
}

// Some samples of weight above 0. The targets are measured from the mean.
struct SampleBand {
  RowMatrix x;
  RowMatrix y;
  Eigen::VectorXd shares;  // 1 / weight
  Eigen::VectorXd known;

  [[nodiscard]] Eigen::VectorXd variances(double noise) const { return noise * shares + known; }

  // The samples that are nearest to the middle one, in units of each input's spread.
  [[nodiscard]] SampleBand neighbourhood(Eigen::Index most) const {
    const RowMatrix scaled = divided(x, lengths_of(x));
    const Eigen::VectorXd distances =
        (scaled.rowwise() - scaled.row(x.rows() / 2)).rowwise().squaredNorm();
    std::vector<Eigen::Index> rows(x.rows());
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::sort(rows, {}, [&](Eigen::Index i) { return std::pair{distances[i], i}; });
    rows.resize(std::min(most, x.rows()));
    return {rows_at(x, rows), rows_at(y, rows), rows_at(shares, rows), rows_at(known, rows)};
  }
};

// It refers to the caller's arrays and options, and copies only what is asked for.
class Observations {
 public:
  template <class X, class Y>
  Observations(const Eigen::DenseBase<X>& x, const Eigen::DenseBase<Y>& y,
               const GaussianProcessOptions& options)
      : options_(options), rows_(x.rows()) {
    check_options(x.cols());
    if (y.rows() != rows_ || y.cols() == 0) {
      fail(process_place, ": expected a row of targets for each of ", rows_, " samples, found ",
           y.rows(), " x ", y.cols());
    }
    x_ = reader_of(x.derived(), !is_sparse(), "inputs");
    y_ = reader_of(y.derived(), true, "targets");
    find_mean(y.cols());
  }

  [[nodiscard]] const GaussianProcessOptions& options() const { return options_; }
  [[nodiscard]] bool is_sparse() const {
    return options_.inducing > 0 || options_.inducing_points.size() > 0;
  }
  [[nodiscard]] Eigen::Index rows() const { return rows_; }
  [[nodiscard]] Eigen::Index count() const { return count_; }  // of weight above 0
  [[nodiscard]] const Eigen::RowVectorXd& mean() const { return mean_; }

  [[nodiscard]] SampleBand band(Eigen::Index top, Eigen::Index rows) const {
    Rows chosen;
    for (Eigen::Index i = top; i < top + rows; ++i) {
      if (options_.weights.at(i, 1) > 0) chosen.push_back(i);
    }
    return at(chosen);
  }

  // At most this many, from all parts of the data.
  [[nodiscard]] SampleBand sample(Eigen::Index most) const {
    Rows chosen = spread_sample(count_, most, options_.seed);
    auto next = chosen.begin();
    for (Eigen::Index i = 0, rank = 0; count_ < rows_ && next != chosen.end(); ++i) {
      if (options_.weights.at(i, 1) > 0 && rank++ == *next) *next++ = i;
    }
    return at(chosen);
  }

 private:
  using Rows = std::vector<Eigen::Index>;
  using Reader = std::function<RowMatrix(const Rows&)>;

  // An expression may be slow to read by rows, or give other numbers each time.
  template <class X>
  static Reader reader_of(const X& x, bool may_evaluate, const char* what) {
    if (may_evaluate && (X::Flags & Eigen::DirectAccessBit) == 0) {
      RowMatrix values = x.template cast<double>();
      require_finite(values, process_place, what);
      return [all = std::move(values)](const Rows& rows) { return rows_at(all, rows); };
    }
    return [&x, what](const Rows& rows) {
      RowMatrix values = rows_at(x, rows);
      for (Eigen::Index i = 0; i < values.size(); ++i) {
        if (is_finite(values(i))) continue;
        fail(process_place, ": expected finite ", what, ", found ", values(i), " in row ",
             rows[i / values.cols()], ", column ", i % values.cols());
      }
      return values;
    };
  }

  void check_options(Eigen::Index inputs) const {
    const char* const place = process_place;
    const RowMatrix& points = options_.inducing_points;
    require_samples(rows_, place);
    require_nonnegative(options_.noise, place, "noise");
    require_nonnegative(options_.inducing, place, "number of inducing points");
    if (options_.mean && !is_finite(*options_.mean))
      fail(place, ": expected a finite mean, found ", *options_.mean);
    if (points.size() > 0 && (points.cols() != inputs || options_.inducing > 0)) {
      fail(place, ": expected either a number of inducing points or points with ", inputs,
           " columns, found ", options_.inducing, " and ", points.rows(), " x ", points.cols());
    }
    require_finite(points, place, "inducing points");
    const Eigen::Index size =
        is_sparse() ? std::max(points.rows(), std::min<Eigen::Index>(options_.inducing, rows_))
                    : rows_;
    require_room(size, size, options_.gram, place, "Use inducing points, such as .inducing = 1000");
    options_.weights.require_weights(rows_, place);
    options_.known_noise.require_for(rows_, place, "known noise");
  }

  // A running mean, which is exact for equal targets.
  void find_mean(Eigen::Index outputs) {
    mean_.setZero(outputs);
    Eigen::RowVectorXd mean = mean_;
    double total = 0;
    for (Eigen::Index top = 0; top < rows_; top += largest_tile) {
      const SampleBand part = band(top, std::min(largest_tile, rows_ - top));
      count_ += part.y.rows();
      for (Eigen::Index i = 0; i < part.y.rows(); ++i) {
        total += 1 / part.shares[i];
        mean += (1 / part.shares[i]) / total * (part.y.row(i) - mean);
      }
    }
    mean_ = options_.mean ? Eigen::RowVectorXd::Constant(outputs, *options_.mean) : mean;
  }

  [[nodiscard]] SampleBand at(const Rows& rows) const {
    const Eigen::Index count = std::ssize(rows);
    SampleBand band{x_(rows), y_(rows).rowwise() - mean_, Eigen::VectorXd(count),
                    Eigen::VectorXd(count)};
    for (Eigen::Index i = 0; i < count; ++i) {
      band.shares[i] = 1 / options_.weights.at(rows[i], 1);
      band.known[i] = options_.known_noise.at(rows[i], 0);
    }
    return band;
  }

  const GaussianProcessOptions& options_;
  Eigen::Index rows_;
  Eigen::Index count_ = 0;
  Reader x_;
  Reader y_;
  Eigen::RowVectorXd mean_;
};

}  // namespace detail
}  // namespace leftinv
