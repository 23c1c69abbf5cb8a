// The left inverse of a proved model, unit by unit from the last, in floating point.
#pragma once

#include <Eigen/Core>
#include <Eigen/QR>
#include <limits>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "leftinv/certify/inverse.hpp"
#include "leftinv/certify/model_proof.hpp"
#include "leftinv/certify/regions.hpp"

namespace leftinv::detail::exact {

// Least squares for y = Wx + b. Samples are columns.
class AffineInverse {
 public:
  AffineInverse(const Eigen::MatrixXd& W, Eigen::VectorXd b)
      : exponent_(binary_scale(W)), qr_(times_power_of_two(W, -exponent_)), b_(std::move(b)) {}

  [[nodiscard]] Eigen::MatrixXd operator()(Eigen::MatrixXd y) const {
    for (Eigen::Index k = 0; k < y.cols(); ++k) y.col(k) -= b_;
    return qr_.solve(times_power_of_two(y, -exponent_));
  }

 private:
  int exponent_;
  Eigen::ColPivHouseholderQR<Eigen::MatrixXd> qr_;
  Eigen::VectorXd b_;
};

inline SampleMap inverse_of(const Unit& unit) {
  if (unit.make_inverse) return unit.make_inverse();
  if (!unit.certificate) {
    const AffineStage stage = unit.stage();
    return [back = AffineInverse(stage.W, stage.b)](const Eigen::MatrixXd& y) -> Eigen::MatrixXd {
      return back(y.transpose()).transpose();
    };
  }
  const Eigen::VectorXd start =
      centre_of(unit.certificate->domain(), unit.certificate->weights().cols());
  return [back = LayerInverse(*unit.certificate), start](const Eigen::MatrixXd& y) {
    Eigen::MatrixXd result(y.rows(), start.size());
    for (Eigen::Index k = 0; k < y.rows(); ++k) {
      Eigen::VectorXd x = start;
      if (!back.minimise(y.row(k).transpose(), x).converged) {
        x.setConstant(std::numeric_limits<double>::quiet_NaN());
      }
      result.row(k) = x;
    }
    return result;
  };
}

// For stages that are injective only together. Each linear region proposes an input, and the one
// whose output is nearest wins. Proposals are moved into the domain, as others may collide.
class RegionInverse {
 public:
  RegionInverse(std::vector<AffineStage> stages, InputDomain domain)
      : stages_(std::move(stages)), domain_(std::move(domain)) {
    const Eigen::Index n = stages_.front().W.cols();
    const Eigen::Index m = stages_.back().W.rows();
    const std::vector<IntegerStage> exact_stages = checked_stages(stages_);
    Meter unlimited(
        {.budget = {std::numeric_limits<std::int64_t>::max(), std::numeric_limits<double>::max()}});
    for (RegionWalk walk(exact_stages, ExactDomain(domain_, n)); !walk.finished();) {
      const Projective map = walk.next(unlimited).map;
      Eigen::MatrixXd affine(m, n + 1);
      for (Eigen::Index j = 0; j < m; ++j) {
        for (Eigen::Index i = 0; i <= n; ++i)
          affine(j, i) = approximate_ratio(map[j][i], map[m][n]);
      }
      regions_.emplace_back(affine.leftCols(n), affine.col(n));
    }
  }

  Eigen::MatrixXd operator()(const Eigen::MatrixXd& samples) const {
    using Limits = std::numeric_limits<double>;
    const Eigen::MatrixXd y = samples.transpose();
    Eigen::MatrixXd best =
        Eigen::MatrixXd::Constant(stages_.front().W.cols(), y.cols(), Limits::quiet_NaN());
    std::vector<double> least(y.cols(), Limits::infinity());
    for (const AffineInverse& region : regions_) {
      const Eigen::MatrixXd proposals = region(y);
      for (Eigen::Index k = 0; k < y.cols(); ++k) {
        const Eigen::VectorXd x = nearest_in_domain(proposals.col(k));
        const double gap = Eigen::VectorXd(evaluate(x) - y.col(k)).stableNorm();
        if (!(gap < least[k])) continue;
        least[k] = gap;
        best.col(k) = x;
      }
    }
    return best.transpose();
  }

 private:
  [[nodiscard]] Eigen::VectorXd nearest_in_domain(const Eigen::VectorXd& x) const {
    if (const auto* box = std::get_if<Box>(&domain_))
      return x.cwiseMax(box->low).cwiseMin(box->high);
    const auto* ball = std::get_if<Ball>(&domain_);
    if (ball == nullptr) return x;
    const Eigen::VectorXd offset = x - ball->centre;
    const double length = offset.stableNorm();
    if (length <= ball->radius) return x;
    return ball->centre + offset * (ball->radius / length);
  }

  [[nodiscard]] Eigen::VectorXd evaluate(Eigen::VectorXd x) const {
    for (const auto& [W, b, slope] : stages_) {
      x = W * x;
      for (Eigen::Index j = 0; j < x.size(); ++j) {
        x[j] += b(j);
        if (x[j] < 0) x[j] *= slope;
      }
    }
    return x;
  }

  std::vector<AffineStage> stages_;
  InputDomain domain_;
  std::vector<AffineInverse> regions_;
};

// In the order in which they are applied.
inline std::vector<SampleMap> inverses_of(const std::vector<Unit>& units,
                                          const ModelFinding& finding) {
  std::vector<SampleMap> maps;
  for (std::size_t k = units.size(); k-- > finding.jointly;) {
    if (!units[k].is_identity) maps.push_back(inverse_of(units[k]));
  }
  if (finding.jointly > 0) {
    maps.emplace_back(
        RegionInverse(stages_of(std::span(units).first(finding.jointly)), finding.domain));
  }
  return maps;
}

}  // namespace leftinv::detail::exact
