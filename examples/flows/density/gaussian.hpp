// The Gaussian that fits a table: the baseline, and the regression at which its flow starts.
#pragma once

#include <cmath>
#include <numbers>

#include "flows/density/rows.hpp"

namespace examples {

// For standardised columns u, the residual u_j - sum_(k < j) slopes(j, k) u_k has the deviation
// left[j], and the residuals are uncorrelated.
struct BestGaussian {
  // A column whose `left` is below this is a linear function of the columns before it.
  static constexpr double least = 1e-9;

  Eigen::VectorXd mean, deviation, left;
  Rows slopes;

  // By Gram-Schmidt on the columns. Signed weights may make a deviation NaN.
  BestGaussian(const Rows& x, const Eigen::VectorXd& weights)
      : mean(x.cols()),
        deviation(x.cols()),
        left(x.cols()),
        slopes(Rows::Zero(x.cols(), x.cols())) {
    const Eigen::VectorXd shares = weights / weights.sum();
    Eigen::MatrixXd residuals = x;
    for (Eigen::Index j = 0; j < x.cols(); ++j) {
      auto u = residuals.col(j);
      const auto mean_with = [&](const auto& other) { return shares.dot(u.cwiseProduct(other)); };
      u.array() -= x(0, j);
      const double rest = shares.dot(u);
      u.array() -= rest;
      mean[j] = x(0, j) + rest;
      u /= deviation[j] = std::sqrt(mean_with(u));
      for (Eigen::Index k = 0; k < j; ++k) {
        if (left[k] < least) continue;  // a context column that repeats others
        const double share = mean_with(residuals.col(k)) / (left[k] * left[k]);
        u -= share * residuals.col(k);
        slopes.row(j) -= share * slopes.row(k);
        slopes(j, k) += share;
      }
      left[j] = std::sqrt(mean_with(u));
    }
  }

  // The slopes, for the columns in their own units.
  [[nodiscard]] Rows coefficients() const {
    return deviation.asDiagonal() * slopes * deviation.cwiseInverse().asDiagonal();
  }

  // Each residual is divided by its own deviation.
  [[nodiscard]] Rows residuals(const Rows& x) const {
    const Rows u = (x.rowwise() - mean.transpose()) * deviation.cwiseInverse().asDiagonal();
    return (u - u.lazyProduct(slopes.transpose())) * left.cwiseInverse().asDiagonal();
  }

  // The log-density of the columns from `given` on, conditional on those before.
  [[nodiscard]] Eigen::VectorXd log_prob(const Rows& x, Eigen::Index given) const {
    const Eigen::Index n = x.cols() - given;
    const double log_volume = (std::sqrt(2 * std::numbers::pi) * left.cwiseProduct(deviation))
                                  .tail(n)
                                  .array()
                                  .log()
                                  .sum();
    return -residuals(x).rightCols(n).rowwise().squaredNorm().array() / 2 - log_volume;
  }
};

}  // namespace examples
