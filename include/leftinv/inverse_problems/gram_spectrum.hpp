// Exact solutions of (B'B + rho I) d = B'r for every rho, from the eigenvectors of the smaller of
// B'B and BB'. They are found at the first call, which several threads may make at once.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <mutex>

#include "leftinv/inverse_problems/sensor.hpp"
#include "leftinv/runtime/factorisations.hpp"

namespace leftinv::detail {

class GramSpectrum {
 public:
  // The work grows as the cube of the side, and takes some seconds at this one.
  static constexpr Index largest_side = 2304;

  static Index side_of(const Sensor& b) { return std::min(b.inputs(), b.outputs()); }

  // B is the same at every call.
  void prepare(const Sensor& b) {
    std::call_once(found_, [&] { find(b); });
  }

  // Once it is prepared. They are those of BB', unless B has more outputs than inputs.
  [[nodiscard]] const Batch<double>& vectors() const { return vectors_; }
  [[nodiscard]] const Eigen::VectorXd& values() const { return values_; }

  Eigen::VectorXd solve(const Sensor& b, const Eigen::VectorXd& r, double rho) {
    prepare(b);
    const auto inverted = [&](const Eigen::VectorXd& v) {
      Eigen::VectorXd total = Eigen::VectorXd::Zero(v.size());
      for (Index k = 0; k < v.size(); ++k)
        total += vectors_.row(k).dot(v) / (values_[k] + rho) * vectors_.row(k).transpose();
      return total;
    };
    return b.outputs() <= b.inputs() ? b.adjoint(inverted(r)) : inverted(b.adjoint(r));
  }

 private:
  void find(const Sensor& b) {
    const Index side = side_of(b);
    vectors_ = b.gram();
    values_.resize(side);
    if (!factorisations().symmetric_eigen(side, vectors_.data(), values_.data(), true))
      fail("operator: expected finite products with its adjoint, found others");
    // Below this they are rounding, which a tiny rho would let through.
    values_ = values_.cwiseMax(1e-14 * values_.maxCoeff());
  }

  std::once_flag found_;
  Batch<double> vectors_;  // one in each row
  Eigen::VectorXd values_;
};

}  // namespace leftinv::detail
