// The x that minimises D(x) + rho |x - z|^2 / 2, for a z and a rho that change a little from call
// to call. It takes only products with the physics and its adjoint.
#pragma once

#include <Eigen/Core>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "leftinv/base/random.hpp"
#include "leftinv/inverse_problems/likelihood.hpp"

namespace leftinv::detail {

inline Eigen::VectorXd white_noise(Index size, double deviation, Random& random) {
  Eigen::VectorXd noise(size);
  for (double& entry : noise) entry = deviation * random.normal();
  return noise;
}

// A solve ends once it moves x by less than `precision` a pixel, or after that many steps.
struct Accuracy {
  double precision;
  int steps = 40;
};

// Conjugate gradients on |B x - target|^2 / 2 + rho |x - z|^2 / 2, from the x that is given.
inline Eigen::VectorXd least_squares_near(const LinearFit& fit, const Eigen::VectorXd& z,
                                          double rho, Eigen::VectorXd x, const Accuracy& accuracy) {
  const double enough =
      rho * static_cast<double>(x.size()) * accuracy.precision * accuracy.precision;
  Eigen::VectorXd residual = fit.b.adjoint(fit.target - fit.b.apply(x)) + rho * (z - x);
  Eigen::VectorXd direction = residual;
  double size = residual.squaredNorm();
  std::array<double, 3> gains{};  // of the last steps, since one alone can be small by chance
  // No step can gain more than size / rho.
  for (int step = 0; step < accuracy.steps && size > 1e-4 * rho * enough; ++step) {
    const Eigen::VectorXd seen = fit.b.apply(direction);
    const double length = size / (seen.squaredNorm() + rho * direction.squaredNorm());
    x += length * direction;
    gains[step % 3] = length * size;
    if (step >= 2 && gains[0] + gains[1] + gains[2] <= enough) break;
    residual -= length * (fit.b.adjoint(seen) + rho * direction);
    const double last = std::exchange(size, residual.squaredNorm());
    direction = residual + size / last * direction;
  }
  return x;
}

// It refers to the data.
class DataStep {
 public:
  DataStep(const DataTerm& data, Eigen::VectorXd start)
      : data_(&data), x_(std::move(start)), pull_(Eigen::VectorXd::Zero(x_.size())) {
    if (data.is_quadratic()) exact_ = data.around(x_);
  }

  // The search starts at z plus the last pull of the data, so what the physics cannot see is right
  // from the start. Where D is not quadratic, this is one damped step of Gauss and Newton.
  const Eigen::VectorXd& nearest(const Eigen::VectorXd& z, double rho, const Accuracy& accuracy) {
    if (exact_) {
      x_ = least_squares_near(*exact_, z, rho, z + pull_, accuracy);
    } else {
      const auto cost = [&](const Eigen::VectorXd& x) {
        return data_->value(x) + rho * (x - z).squaredNorm() / 2;
      };
      double least = cost(x_);
      const auto moves_to = [&](const Eigen::VectorXd& x) {
        const double there = cost(x);
        if (!is_finite(there) || there > least) return false;
        least = there;
        x_ = x;
        return true;
      };
      moves_to(z + pull_);
      const Eigen::VectorXd step = least_squares_near(data_->around(x_), z, rho, x_, accuracy) - x_;
      for (int halved = 0; halved < 12 && !moves_to(x_ + std::ldexp(1, -halved) * step);) ++halved;
    }
    pull_ = x_ - z;
    return x_;
  }

  // A draw from exp(-D(x) - rho |x - z|^2 / 2), with D taken as quadratic around its minimum: the
  // minimum again, once the target and z have been given noise of their own.
  Eigen::VectorXd drawn(const Eigen::VectorXd& z, double rho, const Accuracy& accuracy,
                        Random& random) {
    if (!exact_) nearest(z, rho, accuracy);
    LinearFit fit = exact_ ? *exact_ : data_->around(x_);
    fit.target += white_noise(fit.target.size(), 1, random);
    const Eigen::VectorXd shaken = z + white_noise(z.size(), 1 / std::sqrt(rho), random);
    return least_squares_near(fit, shaken, rho, shaken + pull_, accuracy);
  }

 private:
  const DataTerm* data_;
  std::optional<LinearFit> exact_;
  Eigen::VectorXd x_;
  Eigen::VectorXd pull_;  // x - z
};

}  // namespace leftinv::detail
