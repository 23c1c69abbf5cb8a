// Targets on uniform inputs that suit one wiring or another: a linear part, and either a sum of
// functions of one input or a sum of three products of three inputs.
#pragma once

#include <array>
#include <cmath>
#include <numeric>

#include "kernels/trials.hpp"

namespace examples {

class WiringProblem {
 public:
  static constexpr int inputs = 16;
  static constexpr double noise_deviation = 0.05;

  WiringProblem(bool additive, int rows, int seed) : x_(rows, inputs) {
    leftinv::Random random(leftinv::Seed{seed}, 1);
    for (Eigen::Index i = 0; i < x_.size(); ++i) x_(i) = random.uniform();
    const auto column = [&](int i) -> Eigen::ArrayXd { return x_.col(i); };
    linear_ = nonlinear_ = Eigen::ArrayXd::Zero(rows);
    for (int i = 0; i < inputs; ++i) linear_ += random.normal() * column(i);
    for (int i = 0; additive && i < inputs; ++i) {
      const Eigen::ArrayXd t = 2 * column(i) - 1;
      const double a = random.normal();
      nonlinear_ += t * t * (a + random.normal() * t);
    }
    std::array<int, inputs> order{};
    std::iota(order.begin(), order.end(), 0);
    for (int term = 0; !additive && term < 3; ++term) {
      random.shuffle<int>(order);
      nonlinear_ += random.normal() * column(order[0]) * column(order[1]) * column(order[2]);
    }
    noise_ = noise_deviation * normal_matrix(rows, 1, random);
  }

  [[nodiscard]] const leftinv::RowMatrix& x() const { return x_; }

  // Of variance about 1, with the nonlinear share eta.
  [[nodiscard]] leftinv::RowMatrix signal(double eta) const {
    const double size = std::hypot(eta, 1 - eta);
    return (1 - eta) / size / deviation(linear_) * linear_ +
           eta / size / deviation(nonlinear_) * nonlinear_;
  }
  [[nodiscard]] leftinv::RowMatrix targets(double eta) const { return signal(eta) + noise_; }

 private:
  static double deviation(const Eigen::ArrayXd& values) {
    return std::sqrt((values - values.mean()).square().mean());
  }

  leftinv::RowMatrix x_;
  Eigen::ArrayXd linear_;
  Eigen::ArrayXd nonlinear_;
  leftinv::RowMatrix noise_;
};

}  // namespace examples
