// What r = B e + standard normal noise says of a normal e with mean 0 and covariance C = U'U + D.
// S = B C B' + I is the covariance of r. For a few measurements it is factorised. For many it is
// never formed, and the low-rank part guides conjugate gradients through Woodbury's identity.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

#include "leftinv/inverse_problems/covariance.hpp"
#include "leftinv/inverse_problems/definite.hpp"
#include "leftinv/inverse_problems/sensors.hpp"

namespace leftinv::detail {

// C may be empty, and is then zero. Threads may use it at once.
class GaussianNoise {
 public:
  static constexpr Index few = 4096;

  GaussianNoise(Sensor b, Covariance c) : b_(std::move(b)), c_(std::move(c)) {
    if (c_.size() == 0) return;
    seen_ = b_.apply_to_rows(c_.factor());
    is_factorised() ? factorise() : prepare_guess();
    // Physics that overflows is the failure of one row, which its search reports.
    if (!factor_.ok() && is_finite(seen_.sum())) {
      fail(
          "noise: expected a level at which the covariance of the measurements stays positive "
          "definite, found one that is lost in rounding; raise it, or check the prior's "
          "statistics");
    }
    if (is_factorised()) seen_ = {};
  }

  // The numbers that a row needs, beside those that rows share.
  static Index footprint(Index outputs, const Covariance& c, bool is_shared) {
    if (c.size() == 0) return 0;
    if (outputs <= few) return is_shared ? 0 : outputs * outputs;
    return PastSolutions::most_numbers;
  }

  [[nodiscard]] const Sensor& sensor() const { return b_; }

  // S^-1 r
  [[nodiscard]] Eigen::VectorXd weighted(const Eigen::VectorXd& r, PastSolutions& past) const {
    if (c_.size() == 0) return r;
    if (is_factorised()) return factor_.solve(r);
    const auto times = [&](const Eigen::VectorXd& v) -> Eigen::VectorXd {
      return v + through_diagonal(v) + combined_rows(seen_, row_products(seen_, v));
    };
    return past.solve(times, [&](const Eigen::VectorXd& v) { return guess(v); }, r, 1e-9);
  }

  // A draw of e less its mean, given any r: a draw from before, less what its measurement explains.
  [[nodiscard]] Eigen::VectorXd draw(Random& random) const {
    if (c_.size() == 0) return Eigen::VectorXd::Zero(b_.inputs());
    const Eigen::VectorXd e = c_.draw(random);
    Eigen::VectorXd r = b_.apply(e);
    for (double& entry : r) entry += random.normal();
    PastSolutions none;
    return e - c_ * b_.adjoint(weighted(r, none));
  }

  // The variance of each entry of e, given any r: the diagonal of C - C B' S^-1 B C. For many
  // measurements it is estimated from draws.
  [[nodiscard]] Eigen::VectorXd variances(Random& random) const {
    Eigen::VectorXd left = Eigen::VectorXd::Zero(b_.inputs());
    if (c_.size() == 0) return left;
    if (b_.outputs() > few / 4) {
      constexpr int draws = 64;
      for (int i = 0; i < draws; ++i) left += draw(random).cwiseAbs2() / draws;
      return left;
    }
    left = c_.diagonal();
    for (Index j = 0; j < b_.outputs(); ++j)
      left -= (c_ * b_.adjoint(factor_.backward(unit(j)))).cwiseAbs2();
    return left.cwiseMax(0);
  }

 private:
  [[nodiscard]] bool is_factorised() const { return b_.outputs() <= few; }
  [[nodiscard]] Eigen::VectorXd unit(Index j) const {
    return Eigen::VectorXd::Unit(b_.outputs(), j);
  }

  // B D B' v
  [[nodiscard]] Eigen::VectorXd through_diagonal(const Eigen::VectorXd& v) const {
    return b_.apply(c_.diagonal_part().cwiseProduct(b_.adjoint(v)));
  }

  void factorise() {
    const Batch<double> columns = seen_.transpose();
    Batch<double> s = products_of_rows(columns, columns);
    const bool has_diagonal = c_.diagonal_part().sum() > 0;
    for (Index j = 0; j < s.rows(); ++j) {
      if (has_diagonal) s.row(j) += through_diagonal(unit(j));
      s(j, j) += 1;
    }
    factor_ = CholeskyFactor(std::move(s));
  }

  // The guess takes B D B' as diagonal. Random signs find that diagonal, exactly so for a mask.
  void prepare_guess() {
    constexpr int probes = 64;
    Random random(Seed{}, stream_named("probe"));
    Eigen::VectorXd diagonal = Eigen::VectorXd::Ones(b_.outputs());
    for (int i = 0; i < probes; ++i) {
      Eigen::VectorXd probe = c_.diagonal_part().cwiseSqrt();
      for (double& entry : probe) entry *= random.bits() % 2 == 0 ? 1 : -1;
      diagonal += b_.apply(probe).cwiseAbs2() / probes;
    }
    precisions_ = diagonal.cwiseInverse();
    const Batch<double> scaled = seen_ * precisions_.asDiagonal();
    Batch<double> core = products_of_rows(scaled, seen_);
    for (Index k = 0; k < core.rows(); ++k) core(k, k) += 1;
    factor_ = CholeskyFactor(std::move(core));
  }

  [[nodiscard]] Eigen::VectorXd guess(const Eigen::VectorXd& r) const {
    const Eigen::VectorXd shares = factor_.solve(row_products(seen_, precisions_.cwiseProduct(r)));
    return precisions_.cwiseProduct(r - combined_rows(seen_, shares));
  }

  Sensor b_;
  Covariance c_;
  Batch<double> seen_;          // U B'
  Eigen::VectorXd precisions_;  // of the diagonal part of the guess
  CholeskyFactor factor_;       // of S, or of the small matrix in Woodbury's identity
};

}  // namespace leftinv::detail
