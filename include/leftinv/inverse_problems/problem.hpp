// The rows of y = Ax + noise under a prior, and the objectives that the solvers descend.
// Nothing here depends on the type of the network or of the operator.
#pragma once

#include <Eigen/Core>
#include <span>
#include <utility>
#include <vector>

#include "leftinv/inverse_problems/gaussian_noise.hpp"
#include "leftinv/inverse_problems/prior.hpp"
#include "leftinv/manifold/descent.hpp"

namespace leftinv::detail {

struct InverseProblem {
  Sensors sensors;
  Batch<double> y;
  double noise;
  const PriorStatistics& statistics;

  template <class As, class Y>
  InverseProblem(const As& operators, const Y& measurements, double deviation,
                 const PriorStatistics& known)
      : sensors(operators),
        y(sensors.rows_of<1>(measurements, sensors.outputs(), "measurements")),
        noise(deviation),
        statistics(known) {
    if (!is_finite(noise) || noise <= 0) {
      fail("noise: expected a positive deviation, found ", noise);
    }
    check_statistics(statistics, sensors.inputs(), "prior");
    sensors.check_adjoints();
  }
};

// Neighbouring rows of a problem, counted from 0, with an error term of covariance C.
class ProblemPart {
 public:
  ProblemPart(const InverseProblem& problem, Index first, Index count,
              const Batch<double>& covariance, double deviation)
      : y_(problem.y.middleRows(first, count)) {
    for (Index i = 0; i < (problem.sensors.shared() ? 1 : count); ++i) {
      noises_.emplace_back(problem.sensors[first + i], covariance, deviation);
    }
  }

  [[nodiscard]] const GaussianNoise& noise(Index row) const {
    return noises_[noises_.size() == 1 ? 0 : row];
  }

  // x + C A' S^-1 (y - A x)
  [[nodiscard]] Eigen::VectorXd corrected(Index row, const Eigen::VectorXd& x) const {
    return x + noise(row).explained(-misfit(row, x));
  }

  // r' S^-1 r / 2 with r = A f(z) - y, plus the terms of the prior.
  template <class T>
  [[nodiscard]] Slopes at(const Mapping<T>& f, std::span<const Index> rows, const Batch<double>& z,
                          const PriorWeights& weights) const {
    Batch<double> seeds = f(z);
    Eigen::VectorXd fits(z.rows());
    for (Index i = 0; i < z.rows(); ++i) {
      const Eigen::VectorXd r = misfit(rows[i], seeds.row(i));
      const Eigen::VectorXd weighted = noise(rows[i]).weighted(r);
      fits[i] = r.dot(weighted) / 2;
      seeds.row(i) = noise(rows[i]).sensor().adjoint(weighted);
    }
    Slopes slopes = f.pull(z, seeds, weights);
    slopes.values += fits;
    return slopes;
  }

 private:
  [[nodiscard]] Eigen::VectorXd misfit(Index row, const Eigen::VectorXd& x) const {
    return noise(row).sensor().apply(x) - y_.row(row).transpose();
  }

  Batch<double> y_;
  std::vector<GaussianNoise> noises_;
};

inline Batch<double> back_projections(const InverseProblem& problem, Index first, Index count) {
  Batch<double> x(count, problem.sensors.inputs());
  for (Index i = 0; i < count; ++i) {
    x.row(i) = problem.sensors[first + i].back_projection(problem.y.row(first + i));
  }
  return x;
}

inline Batch<double> wiener_estimates(const InverseProblem& problem, Index first, Index count) {
  const ProblemPart part(problem, first, count, problem.statistics.covariance, problem.noise);
  Batch<double> x(count, problem.sensors.inputs());
  for (Index i = 0; i < count; ++i) x.row(i) = part.corrected(i, problem.statistics.mean);
  return x;
}

// Rows that are solved together. Each may hold a factor of S.
inline constexpr Index rows_in_part = 64;

}  // namespace leftinv::detail
