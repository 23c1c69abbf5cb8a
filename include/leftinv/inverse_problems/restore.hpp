// Recovers x from its measurements under an injective prior, row by row. docs/injective-priors.md
// states each objective.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "leftinv/dsl.hpp"
#include "leftinv/inverse_problems/denoisers.hpp"
#include "leftinv/inverse_problems/iflow.hpp"
#include "leftinv/inverse_problems/latent_search.hpp"
#include "leftinv/inverse_problems/latent_size.hpp"
#include "leftinv/inverse_problems/options.hpp"
#include "leftinv/inverse_problems/prior.hpp"
#include "leftinv/inverse_problems/wiener.hpp"
#include "leftinv/manifold/geometry.hpp"

namespace leftinv {

template <class T, int N, int M>
struct Restored : RestoreReport {
  Batch<T, M> values;
  Batch<T, N> latents;
};

namespace detail {

inline void check_restore(const RestoreOptions& options) {
  check_stopping(options.stopping);
  if (!is_finite(options.likelihood_weight) || options.likelihood_weight < 0) {
    fail("likelihood_weight: expected a finite number from 0, found ", options.likelihood_weight);
  }
  if (!is_finite(options.code_weight) || options.code_weight < 0 || options.code_weight > 1) {
    fail("code_weight: expected a number from 0 to 1, found ", options.code_weight);
  }
}

template <class F, class T>
void check_problem(const Prior<F, T>& prior, const Measurements& measured) {
  measured.sensors.require_to_take(output_space<F>);
  check_statistics(prior.statistics, measured.sensors.inputs(), "prior");
}

// An estimate that needs no prior: the back-projection, or 0 for nonlinear physics.
inline Eigen::VectorXd plain_estimate(const Measurements& measured, Index row) {
  const Sensor& sensor = measured.sensors[row];
  if (!sensor.is_linear()) return Eigen::VectorXd::Zero(sensor.inputs());
  const PoissonNoise counts = measured.noise.poisson().value_or(PoissonNoise{});
  return sensor.back_projection((measured.y.row(row).array() - counts.background) /
                                counts.exposure);
}

// The mean variance of the noise of one row, in the units of the physics.
inline double mean_variance(const Measurements& measured, Index row) {
  if (const auto& counts = measured.noise.poisson())
    return std::max(measured.y.row(row).mean(), 1.0) / std::pow(counts->exposure, 2);
  double sum = 0;
  for (Index i = 0; i < measured.y.cols(); ++i)
    sum += std::pow(measured.noise.deviation(row, i), 2);
  return sum / static_cast<double>(measured.y.cols());
}

// The images from which the searches start: the user's, or else the best that are quickly found.
inline Batch<double> first_guesses(const PriorStatistics& statistics, const Measurements& measured,
                                   const RestoreOptions& options) {
  measured.check_start(options.start);
  if (options.start.size() > 0)
    return options.start.replicate(options.start.rows() == 1 ? measured.rows() : 1, 1);
  if (statistics.mean.size() > 0)
    return wiener_estimates(statistics, measured, options.threads, {20});
  Batch<double> x(measured.rows(), measured.sensors.inputs());
  for (Index row = 0; row < x.rows(); ++row) x.row(row) = plain_estimate(measured, row);
  return x;
}

template <class T>
void put_row(const Samples<T>& to, Index row, const Eigen::VectorXd& numbers) {
  for (Index i = 0; i < to.columns; ++i) to(row, i) = static_cast<T>(numbers[i]);
}

// Solves rows under an injective prior. The measurements and the options must outlive it.
template <class T>
class Restorer {
 public:
  // `rows` is the most that will be solved at once.
  template <class F>
  Restorer(const Prior<F, T>& prior, const Measurements& measured, const RestoreOptions& options,
           Index rows)
      : measured_(measured),
        options_(options),
        temperature_(options.method == Method::residual_map ? prior.statistics.temperature : 1),
        starts_(first_guesses(prior.statistics, measured, options)),
        marginals_(measured, options.method == Method::residual_map ? prior.statistics.residual
                                                                    : Covariance()),
        part_(has_own_weights() ? 1 : std::min(rows, marginals_.rows_in_part())),
        f_(Mapping<T>::template of<Direction::forward>(prior.model, part_)),
        encode_(Mapping<T>::template of<Direction::inverse>(prior.model, part_,
                                                            options.method == Method::iflow)),
        size_(prior.model, f_, temperature_) {}

  [[nodiscard]] const Mapping<T>& f() const { return f_; }

  [[nodiscard]] std::vector<Marginal> marginals(Index first, Index count) const {
    std::vector<Marginal> rows;
    for (Index i = 0; i < count; ++i) rows.push_back(marginals_[first + i]);
    return rows;
  }

  // Solves and judges the rows from `first` on.
  std::vector<Estimate> solve(std::span<Marginal> rows, Index first, RestoreReport& report) const {
    const Batch<double> starts = starts_.middleRows(first, std::ssize(rows));
    std::vector<Estimate> found =
        options_.method == Method::iflow
            ? projected_descent<T>(f_, encode_, rows, options_.stopping, starts)
            : likeliest(f_, rows, weights_for(first), options_.stopping, codes_of(starts), starts);
    for (Index i = 0; i < std::ssize(rows); ++i) {
      report.convergence[first + i] = found[i].search;
      judge_estimate(report, first + i, rows[i], found[i], size_(f_, found[i].z));
    }
    return found;
  }

  // Returns the coordinates of the latents.
  [[gnu::noinline]] Batch<double> solve_all(const Samples<T>& values, RestoreReport& report) const {
    Batch<double> z(values.rows, encode_.width());
    const auto solve_part = [&](Index first, Index count) {
      std::vector<Marginal> rows = marginals(first, count);
      const std::vector<Estimate> found = solve(rows, first, report);
      for (Index i = 0; i < count; ++i) {
        put_row(values, first + i, found[i].x);
        z.row(first + i) = found[i].z;
      }
    };
    for_each_share(values.rows, options_.threads, part_, solve_part, f_.lanes());
    return z;
  }

 private:
  [[nodiscard]] bool has_own_weights() const {
    return options_.method == Method::iflow_l &&
           (measured_.noise.poisson() || !measured_.noise.is_shared());
  }

  // iflow_l weighs the density against |r|^2, which is 2 D times the variance of the noise.
  [[nodiscard]] PriorWeights weights_for(Index row) const {
    const double weight = options_.method == Method::iflow_l
                              ? options_.likelihood_weight / (2 * mean_variance(measured_, row))
                              : 1 / temperature_;
    return {weight, weight * options_.code_weight};
  }

  [[nodiscard]] Batch<double> codes_of(const Batch<double>& x) const {
    Batch<double> z = encode_(x);
    for (Index i = 0; i < z.rows(); ++i) {
      if (!is_finite(z.row(i).squaredNorm())) z.row(i).setZero();
    }
    return z;
  }

  const Measurements& measured_;
  const RestoreOptions& options_;
  double temperature_;
  Batch<double> starts_;
  Marginals marginals_;
  Index part_;
  Mapping<T> f_;
  Mapping<T> encode_;
  LatentSize size_;
};

template <class F>
constexpr void require_no_context() {
  static_assert(
      context_size<F> == 0,
      "this prior has a Context: call sample_posterior(prior, operators, y, context, options)");
}

}  // namespace detail

// `operators` is one operator, or a std::vector with one for each row of y.
template <class F, class T, detail::IsOperators As, detail::IsSamples Y>
  requires rule::Obeyed<decltype(detail::as_measured<F, As>())>
auto restore(const Prior<F, T>& prior, const As& operators, const Y& y,
             const RestoreOptions& options) {
  detail::require_no_context<F>();
  const detail::Measurements measured(operators, y, options.noise);
  detail::check_problem(prior, measured);
  detail::check_restore(options);
  Restored<T, detail::latent_size<F>, detail::data_size<F>> result;
  result.values.resize(measured.rows(), Eigen::NoChange);
  detail::make_room(result, measured.rows());
  const detail::Restorer<T> restorer(prior, measured, options,
                                     std::max<Eigen::Index>(measured.rows(), 1));
  result.latents =
      detail::latents_at(prior.model, restorer.solve_all(detail::rows_in(result.values), result));
  detail::summarise(result);
  return result;
}

}  // namespace leftinv
