// Recovers x from y = Ax + noise, row by row. docs/inverse-problems.md states each objective.
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "leftinv/inverse_problems/options.hpp"
#include "leftinv/inverse_problems/problem.hpp"
#include "leftinv/manifold/geometry.hpp"

namespace leftinv {

template <class T, int N, int M>
struct Restored : SearchReport {
  Batch<T, M> values;
  Batch<T, N> latents;
};

namespace detail {

template <class T>
class Restorer {
 public:
  template <class F>
  Restorer(const Model<F, T>& model, const InverseProblem& problem, Index rows)
      : problem_(problem),
        f_(Mapping<T>::template of<Direction::forward>(model, rows)),
        encode_(Mapping<T>::template of<Direction::inverse>(model, rows)) {}

  // A MAP estimate of z, from the code of the best linear estimate.
  Batch<double> mode(const ProblemPart& part, Index first, Index count,
                     const RestoreOptions& options, Convergence* reports) const {
    Batch<double> z =
        encode_(problem_.statistics.mean.size() > 0 ? wiener_estimates(problem_, first, count)
                                                    : back_projections(problem_, first, count));
    for (Index i = 0; i < count; ++i) {
      if (!is_finite(z.row(i).squaredNorm())) z.row(i).setZero();
    }
    const auto landscape = [&](std::span<const Index> rows, const Batch<double>& at) {
      return part.at(f_, rows, at, {1, options.code_weight});
    };
    // Logarithms of densities have no natural zero, and each measurement and latent adds about 1/2.
    descend(landscape, z, options.stopping, reports,
            static_cast<double>(problem_.y.cols() + z.cols()) / 2);
    return z;
  }

  // Returns the coordinates of the latents.
  [[gnu::noinline]] Batch<double> solve(const RestoreOptions& options, const Samples<T>& values,
                                        Convergence* reports) const {
    Batch<double> found(values.rows, encode_.width());
    const bool in_pixels = options.method == Method::iflow || options.method == Method::iflow_l;
    const Batch<double> none;
    const auto solve_part = [&](Index first, Index count) {
      // With S = I / 2 the first term is |r|^2.
      const ProblemPart part(
          problem_, first, count,
          options.method == Method::residual_map ? problem_.statistics.residual : none,
          in_pixels ? std::sqrt(0.5) : problem_.noise);
      const Batch<double> z = in_pixels ? iflow(part, first, count, options, reports + first)
                                        : mode(part, first, count, options, reports + first);
      const Batch<double> x = f_(z);
      for (Index i = 0; i < count; ++i) put_row(values, first + i, part.corrected(i, x.row(i)));
      found.middleRows(first, count) = z;
    };
    for_each_share(values.rows, options.threads, rows_in_part, solve_part, f_.lanes());
    return found;
  }

  static void put_row(const Samples<T>& to, Index row, const Eigen::VectorXd& numbers) {
    for (Index i = 0; i < to.columns; ++i) to(row, i) = static_cast<T>(numbers[i]);
  }

 private:
  // The search runs over x, which reaches the objective through its code.
  Batch<double> iflow(const ProblemPart& part, Index first, Index count,
                      const RestoreOptions& options, Convergence* reports) const {
    const double weight = options.method == Method::iflow_l ? options.likelihood_weight : 0;
    const auto landscape = [&](std::span<const Index> rows, const Batch<double>& x) {
      Slopes slopes = part.at(f_, rows, encode_(x), {weight, weight * options.code_weight});
      slopes.gradients = encode_.pull(x, slopes.gradients).gradients;
      return slopes;
    };
    Batch<double> x = back_projections(problem_, first, count);
    descend(landscape, x, options.stopping, reports);
    return encode_(x);
  }

  const InverseProblem& problem_;
  Mapping<T> f_;
  Mapping<T> encode_;
};

}  // namespace detail

// `operators` is one operator, or a std::vector with one for each row of y.
template <class F, class T, detail::IsOperators As, detail::IsSamples Y>
  requires rule::Obeyed<decltype(detail::as_measured<F, As>())>
auto restore(const Prior<F, T>& prior, const As& operators, const Y& y,
             const RestoreOptions& options) {
  const detail::InverseProblem problem(operators, y, options.noise.deviation(), prior.statistics);
  detail::check_stopping(options.stopping);
  if (!detail::is_finite(options.likelihood_weight) || options.likelihood_weight < 0) {
    detail::fail("likelihood_weight: expected a finite number from 0, found ",
                 options.likelihood_weight);
  }
  if (!detail::is_finite(options.code_weight) || options.code_weight < 0 ||
      options.code_weight > 1) {
    detail::fail("code_weight: expected a number from 0 to 1, found ", options.code_weight);
  }
  const Eigen::Index rows = problem.y.rows();
  Restored<T, detail::latent_size<F>, detail::data_size<F>> result;
  result.values.resize(rows, Eigen::NoChange);
  result.convergence.resize(rows);
  const detail::Restorer<T> restorer(prior.model, problem, rows);
  result.latents = detail::latents_at(
      prior.model,
      restorer.solve(options, detail::rows_in(result.values), result.convergence.data()));
  detail::summarise(result);
  return result;
}

// The posterior mean under a normal prior with the mean and covariance of `statistics`.
template <detail::IsOperators As, detail::IsSamples Y>
Batch<double> wiener(const PriorStatistics& statistics, const As& operators, const Y& y,
                     double noise, Threads threads = {1}) {
  const detail::InverseProblem problem(operators, y, noise, statistics);
  if (statistics.mean.size() == 0) {
    detail::fail("wiener: expected the mean and covariance of the data, found none");
  }
  Batch<double> x(problem.y.rows(), problem.sensors.inputs());
  detail::for_each_share(
      x.rows(), threads.count, detail::rows_in_part, [&](Eigen::Index first, Eigen::Index count) {
        x.middleRows(first, count) = detail::wiener_estimates(problem, first, count);
      });
  return x;
}

}  // namespace leftinv
