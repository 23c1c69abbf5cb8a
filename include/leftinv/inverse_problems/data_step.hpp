// The x that minimises D(x) + rho |x - z|^2 / 2, for a z and a rho that change a little from call
// to call.
#pragma once

#include <Eigen/Core>
#include <array>
#include <cmath>
#include <functional>
#include <optional>
#include <utility>

#include "leftinv/base/random.hpp"
#include "leftinv/inverse_problems/definite.hpp"
#include "leftinv/inverse_problems/likelihood.hpp"

namespace leftinv::detail {

// A solve ends once it moves x by less than `precision` a pixel, or after that many steps.
struct Accuracy {
  double precision;
  int steps = 100;
};

// The data must outlive it.
class DataStep {
 public:
  // Each solve starts at z plus the share `memory` of the last x - z, which is the pull of the
  // data. So what the physics cannot see is right from the start.
  DataStep(const DataTerm& data, Eigen::VectorXd start, double memory = 1)
      : data_(&data),
        memory_(memory),
        x_(std::move(start)),
        pull_(Eigen::VectorXd::Zero(x_.size())) {
    if (data.is_quadratic()) fixed_ = data.around(x_);
  }

  // Where D is not quadratic, this is one damped step of Gauss and Newton.
  const Eigen::VectorXd& nearest(const Eigen::VectorXd& z, double rho, const Accuracy& accuracy) {
    if (fixed_) {
      x_ = solved(*fixed_, z, rho, z + pull_, accuracy);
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
      const Eigen::VectorXd step = solved(data_->around(x_), z, rho, x_, accuracy) - x_;
      halve_until(12, [&](double share) { return moves_to(x_ + share * step); });
    }
    pull_ = memory_ * (x_ - z);
    return x_;
  }

  // A draw from exp(-D(x) - rho |x - z|^2 / 2), with D taken as quadratic around its minimum: the
  // minimum again, once the target and z have been given noise of their own.
  Eigen::VectorXd drawn(const Eigen::VectorXd& z, double rho, const Accuracy& accuracy,
                        Random& random) {
    if (!fixed_) nearest(z, rho, accuracy);
    LinearFit fit = fixed_ ? *fixed_ : data_->around(x_);
    fit.target += white_noise(fit.target.size(), 1, random);
    const Eigen::VectorXd shaken = z + white_noise(z.size(), 1 / std::sqrt(rho), random);
    return solved(fit, shaken, rho, shaken + pull_, accuracy);
  }

 private:
  // The minimum of |B x - target|^2 / 2 + rho |x - z|^2 / 2, by conjugate gradients from x. Badly
  // conditioned physics changes to exact solves once it has spent the products that they need.
  Eigen::VectorXd solved(const LinearFit& fit, const Eigen::VectorXd& z, double rho,
                         const Eigen::VectorXd& x, const Accuracy& accuracy) {
    if (data_->spectrum() != nullptr && long_steps_ > GramSpectrum::side_of(fit.b))
      return z + data_->spectrum()->solve(fit.b, fit.target - fit.b.apply(z), rho);
    const double enough = rho * static_cast<double>(x.size()) * std::pow(accuracy.precision, 2);
    const auto times = [&](const Eigen::VectorXd& v) -> Eigen::VectorXd {
      return fit.b.adjoint(fit.b.apply(v)) + rho * v;
    };
    std::array<double, 3> gains{};  // of the last steps, since one alone can be small by chance
    const auto goes_on = [&](int step, double size, double gain) {
      gains[step % 3] = gain;
      if (step >= 3 && gains[0] + gains[1] + gains[2] <= enough) return false;
      if (step > 5) ++long_steps_;
      return step < accuracy.steps && size > 1e-4 * rho * enough;  // no step gains over size / rho
    };
    return x + conjugate_gradients(times, std::identity{},
                                   fit.b.adjoint(fit.target - fit.b.apply(x)) + rho * (z - x),
                                   goes_on);
  }

  const DataTerm* data_;
  double memory_;
  std::optional<LinearFit> fixed_;  // if D is quadratic
  Eigen::VectorXd x_;
  Eigen::VectorXd pull_;
  Index long_steps_ = 0;  // those beyond the first few of each solve
};

}  // namespace leftinv::detail
