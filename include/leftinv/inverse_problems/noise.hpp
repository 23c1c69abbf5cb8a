// The noise of a problem: normal with one level or with a level for each measurement, or Poisson.
// The error of the physics itself may add to normal noise.
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <optional>
#include <utility>

#include "leftinv/base/batch.hpp"
#include "leftinv/base/error.hpp"
#include "leftinv/base/finite.hpp"
#include "leftinv/base/random.hpp"
#include "leftinv/inverse_problems/statistics.hpp"

namespace leftinv {

// The measurements are counts, with the mean exposure * physics(x) + background.
struct PoissonNoise {
  double exposure = 1;
  double background = 0;

  [[nodiscard]] double rate(double value) const { return exposure * value + background; }
};

namespace detail {

// A Poisson count: the events of a process of rate 1 before the time `mean`. A large mean takes the
// normal approximation instead, with a correction for the skew.
inline double poisson_count(double mean, Random& random) {
  if (mean > 300) {
    const double z = random.normal();
    return std::round(mean + std::sqrt(mean) * z + (z * z - 1) / 6);
  }
  double count = 0;
  for (double time = -std::log(random.uniform()); time < mean; time -= std::log(random.uniform()))
    ++count;
  return count;
}

}  // namespace detail

class NoiseModel {
 public:
  // NOLINTBEGIN(*-explicit-*): options are written as {.noise = 0.1}
  // The deviation of every measurement.
  NoiseModel(double deviation = 0) : levels_(Batch<double>::Constant(1, 1, deviation)) {}

  // The deviation of each measurement: a vector that all rows share, or a row for each.
  template <class Levels>
  NoiseModel(const Eigen::DenseBase<Levels>& deviations)
      : levels_(deviations.derived().matrix().template cast<double>()) {
    if constexpr (Levels::ColsAtCompileTime == 1) levels_.transposeInPlace();
  }

  NoiseModel(const PoissonNoise& counts) : counts_(counts) {}
  // NOLINTEND(*-explicit-*)

  // The sum of `normal` and a normal error with these statistics: those of truth - physics(x).
  NoiseModel(const NoiseModel& normal, PriorStatistics model_error)
      : levels_(normal.levels_), model_error_(std::move(model_error)) {
    if (normal.counts_ || normal.model_error_) {
      detail::fail("noise: expected deviations beside the model's error, found ",
                   normal.counts_ ? "Poisson noise" : "another such error");
    }
    if (model_error_->mean.size() == 0)
      detail::fail("noise, model error: expected a mean and a covariance, found none");
  }

  [[nodiscard]] const std::optional<PriorStatistics>& model_error() const { return model_error_; }
  [[nodiscard]] const std::optional<PoissonNoise>& poisson() const { return counts_; }

  // Whether every row has the same deviations, or none.
  [[nodiscard]] bool is_shared() const { return levels_.rows() <= 1; }

  [[nodiscard]] double deviation(Eigen::Index row = 0, Eigen::Index measurement = 0) const {
    if (counts_) detail::fail("noise: expected a deviation, found Poisson noise");
    return levels_(levels_.rows() == 1 ? 0 : row, levels_.cols() == 1 ? 0 : measurement);
  }

  // Throws unless it suits that many rows of that many measurements.
  void check(Eigen::Index rows, Eigen::Index outputs, bool may_be_zero = false) const {
    using detail::fail;
    using detail::is_finite;
    if (counts_) {
      if (!is_finite(counts_->exposure) || counts_->exposure <= 0)
        fail("noise, exposure: expected a positive number, found ", counts_->exposure);
      if (!is_finite(counts_->background) || counts_->background < 0)
        fail("noise, background: expected a finite number from 0, found ", counts_->background);
      return;
    }
    if (model_error_) detail::check_statistics(*model_error_, outputs, "noise, model error");
    if ((levels_.rows() != 1 && levels_.rows() != rows) ||
        (levels_.cols() != 1 && levels_.cols() != outputs)) {
      fail("noise: expected one deviation, ", outputs, " of them, or ", rows, " x ", outputs,
           ", found ", levels_.rows(), " x ", levels_.cols());
    }
    for (Eigen::Index i = 0; i < levels_.size(); ++i) {
      const double level = levels_.data()[i];
      if (is_finite(level) && (level > 0 || (may_be_zero && level == 0))) continue;
      const char* const wanted = may_be_zero ? "a finite number from 0" : "a positive deviation";
      if (levels_.size() == 1) fail("noise: expected ", wanted, ", found ", level);
      fail("noise, row ", i / levels_.cols(), ", column ", i % levels_.cols(), ": expected ",
           wanted, ", found ", level);
    }
  }

  // What is measured where the physics gives these values.
  [[nodiscard]] Eigen::VectorXd drawn(Eigen::VectorXd values, Eigen::Index row,
                                      Random& random) const {
    if (model_error_) values += model_error_->mean + model_error_->covariance.draw(random);
    for (Eigen::Index i = 0; i < values.size(); ++i) {
      if (!counts_) {
        values[i] += deviation(row, i) * random.normal();
        continue;
      }
      const double mean = counts_->rate(values[i]);
      // Rounding leaves a little below 0 where the physics gives nothing.
      if (!detail::is_finite(mean) || mean < -1e-6) {
        detail::fail("measure, row ", row, ", column ", i, ": expected a mean count from 0, found ",
                     mean);
      }
      values[i] = detail::poisson_count(mean, random);
    }
    return values;
  }

 private:
  Batch<double> levels_;
  std::optional<PoissonNoise> counts_;
  std::optional<PriorStatistics> model_error_;
};

}  // namespace leftinv
