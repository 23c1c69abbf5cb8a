// What a measurement r = A e + noise says of a normal e with mean 0 and covariance C.
// S = A C A' + deviation^2 I is the covariance of r.
#pragma once

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>

#include "leftinv/inverse_problems/sensors.hpp"

namespace leftinv::detail {

// It refers to the operator and to C, which may be empty and is then zero.
class GaussianNoise {
 public:
  GaussianNoise(const Sensor& sensor, const Batch<double>& covariance, double deviation)
      : sensor_(&sensor), covariance_(&covariance), variance_(deviation * deviation) {
    if (covariance.size() == 0) return;
    Eigen::MatrixXd s = sensor.apply_to_rows(sensor.apply_to_rows(covariance).transpose());
    s.diagonal().array() += variance_;
    if (factor_.compute(s).info() != Eigen::Success) {
      fail(
          "noise: expected A C A' + noise^2 I to be positive definite, found that it is not at "
          "noise ",
          deviation, "; raise it, or check the prior's statistics");
    }
  }

  [[nodiscard]] const Sensor& sensor() const { return *sensor_; }

  // S^-1 r
  [[nodiscard]] Eigen::VectorXd weighted(const Eigen::VectorXd& r) const {
    if (covariance_->size() == 0) return r / variance_;
    return factor_.solve(r);
  }

  // The mean of e, given r: C A' S^-1 r.
  [[nodiscard]] Eigen::VectorXd explained(const Eigen::VectorXd& r) const {
    if (covariance_->size() == 0) return Eigen::VectorXd::Zero(sensor_->inputs());
    return *covariance_ * sensor_->adjoint(weighted(r));
  }

  // The variance of each entry of e, given any r: the diagonal of C - C A' S^-1 A C.
  [[nodiscard]] Eigen::VectorXd variances() const {
    Eigen::VectorXd left = Eigen::VectorXd::Zero(sensor_->inputs());
    for (Index i = 0; i < covariance_->rows(); ++i) {
      const Eigen::VectorXd seen = sensor_->apply(covariance_->row(i));
      left[i] = std::max((*covariance_)(i, i) - seen.dot(weighted(seen)), 0.0);
    }
    return left;
  }

 private:
  const Sensor* sensor_;
  const Batch<double>* covariance_;
  double variance_;
  Eigen::LLT<Eigen::MatrixXd> factor_;
};

}  // namespace leftinv::detail
