// Samples of x = f(z) + e given y. Each z is the end of a chain of Hamiltonian Monte Carlo (Neal
// 2011) that starts at the MAP estimate, or comes in one pass from a prior that has a context.
// Given z, the residual is normal.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "leftinv/inverse_problems/restore.hpp"
#include "leftinv/runtime/sampling.hpp"

namespace leftinv {

// The report is of the mode at which the chains start, or of the mean of samples from one pass.
template <class T, int N, int M>
struct Posterior : RestoreReport {
  Batch<T, M> mean;
  Batch<T, M> deviation;             // of each entry of x, the residual included
  std::vector<Batch<T, M>> samples;  // of x, for each row
  std::vector<Batch<T, N>> latents;  // of those samples
  Batch<T, 1> acceptance;            // in the second half; near 0, the chains have not moved
  std::vector<ChainReport> chains;   // of the second half, for each row
};

namespace detail {

// W with W'W = (J' B' S^-1 B J + I / temperature)^-1: the covariance of z if f were linear. It only
// preconditions the chains, so J may be a wide difference, which averages over the creases of
// ReLUs.
template <class T>
Batch<double> spread_at(const Mapping<T>& f, const Marginal& marginal, const Eigen::RowVectorXd& z,
                        double temperature) {
  constexpr double reach = 0.1;
  constexpr Index most = 16;
  const Index n = z.size();
  const Sensor& b = marginal.noise().sensor();
  Batch<double> seen(n, b.outputs());
  for (Index first = 0; first < n; first += most) {
    const Index count = std::min(most, n - first);
    Batch<double> around = z.replicate(2 * count, 1);
    for (Index i = 0; i < 2 * count; ++i) around(i, first + i / 2) += i % 2 == 0 ? reach : -reach;
    const Batch<double> x = f(around);
    for (Index i = 0; i < count; ++i)
      seen.row(first + i) = b.apply((x.row(2 * i) - x.row(2 * i + 1)) / (2 * reach));
  }
  Batch<double> precision = Batch<double>::Identity(n, n) / temperature;
  for (Index i = 0; i < n; ++i)
    precision.row(i) += row_products(seen, marginal.weighted(seen.row(i)));
  const CholeskyFactor factor(std::move(precision));
  Batch<double> w = Batch<double>::Identity(n, n);
  for (Index i = 0; factor.ok() && i < n; ++i) w.row(i) = factor.backward(w.row(i));
  return w;
}

// The chains of a row move through the network as one batch.
template <class T>
ChainRun chains_from(const Eigen::RowVectorXd& mode, const Mapping<T>& f, const Marginal& marginal,
                     double temperature, const PosteriorOptions& options, Random& random) {
  const Index n = mode.size();
  const auto density = [&](Index rows, const double* z, double* values, double* gradients) {
    const Slopes slopes =
        latent_slopes<T>(f, {&marginal, 1}, std::vector<Index>(rows),
                         Eigen::Map<const Batch<double>>(z, rows, n), {1 / temperature});
    std::transform(slopes.values.data(), slopes.values.data() + rows, values, std::negate{});
    std::transform(slopes.gradients.data(), slopes.gradients.data() + rows * n, gradients,
                   std::negate{});
  };
  const Batch<double> spread = spread_at(f, marginal, mode, temperature);
  return run_chains(density,
                    {std::span(mode.data(), n), std::span(spread.data(), n * n), options.samples,
                     options.transitions, options.leaps},
                    random);
}

struct DrawnImages {
  Eigen::VectorXd mean;
  Eigen::VectorXd deviation;
  Batch<double> samples;
};

// From the rows f(z). The variance of x is that of its means given z, plus that of e given z.
inline DrawnImages with_residuals(Batch<double> x, const Marginal& marginal, Random& random) {
  const auto count = static_cast<double>(x.rows());
  Eigen::VectorXd mean = Eigen::VectorXd::Zero(x.cols());
  for (Index i = 0; i < x.rows(); ++i) {
    x.row(i) += marginal.residual(marginal.pull(x.row(i)));
    mean += x.row(i) / count;
  }
  Eigen::VectorXd variance = marginal.noise().variances(random);
  for (Index i = 0; i < x.rows(); ++i) {
    variance += (x.row(i).transpose() - mean).cwiseAbs2() / (count - 1);
    x.row(i) += marginal.noise().draw(random);
  }
  return {std::move(mean), variance.cwiseSqrt(), std::move(x)};
}

inline void check_posterior(const PosteriorOptions& options) {
  const auto at_least = [](const char* name, int value, int least) {
    if (value < least) fail("posterior, ", name, ": expected at least ", least, ", found ", value);
  };
  at_least("samples", options.samples, 2);
  at_least("transitions", options.transitions, 1);
  at_least("leaps", options.leaps, 1);
  check_stopping(options.stopping);
}

template <class F, class T>
auto empty_posterior(const Prior<F, T>& prior, const Measurements& measured,
                     const PosteriorOptions& options) {
  check_problem(prior, measured);
  check_posterior(options);
  const Index rows = measured.rows();
  Posterior<T, latent_size<F>, data_size<F>> result;
  make_room(result, rows);
  result.mean.resize(rows, Eigen::NoChange);
  result.deviation.resize(rows, Eigen::NoChange);
  result.samples.resize(rows);
  result.latents.resize(rows);
  result.acceptance.setOnes(rows);
  result.chains.resize(rows);
  return result;
}

template <class T, int N, int M>
void put_images(Posterior<T, N, M>& result, Index row, const DrawnImages& images) {
  put_row(rows_in(result.mean), row, images.mean);
  put_row(rows_in(result.deviation), row, images.deviation);
  result.samples[row] = images.samples.cast<T>();
  if (!is_finite(images.deviation.sum())) mark_non_finite(result, row);
}

template <class F, class T>
auto posterior_by_chains(const Prior<F, T>& prior, const Measurements& measured,
                         const PosteriorOptions& options) {
  auto result = empty_posterior(prior, measured, options);
  const RestoreOptions search{
      .stopping = options.stopping, .threads = options.threads, .start = options.start};
  const Restorer<T> restorer(prior, measured, search, options.samples);
  for_each_share(measured.rows(), options.threads, 1, [&](Index row, Index /*count*/) {
    std::vector<Marginal> marginal = restorer.marginals(row, 1);
    const Estimate mode = restorer.solve(marginal, row, result)[0];
    marginal[0].linearise(mode.x);
    Random random(options.seed, static_cast<std::uint64_t>(row));
    ChainRun run = chains_from(mode.z, restorer.f(), marginal[0], prior.statistics.temperature,
                               options, random);
    const Batch<double> ends = Eigen::Map<const Batch<double>>(
        std::span(run.draws).last(options.samples * mode.z.size()).data(), options.samples,
        mode.z.size());
    result.acceptance[row] = static_cast<T>(run.report.acceptance);
    result.chains[row] = std::move(run.report);
    result.latents[row] = latents_at(prior.model, ends);
    put_images(result, row, with_residuals(restorer.f()(ends), marginal[0], random));
  });
  summarise(result);
  return result;
}

template <class F, class T>
auto posterior_in_one_pass(const Prior<F, T>& prior, const Measurements& measured,
                           const Batch<double>& contexts, const PosteriorOptions& options) {
  auto result = empty_posterior(prior, measured, options);
  if (contexts.rows() != measured.rows()) {
    fail("context: expected ", measured.rows(), " rows, as the measurements have, found ",
         contexts.rows());
  }
  const Marginals marginals(measured, prior.statistics.residual);
  for_each_share(measured.rows(), options.threads, 1, [&](Index row, Index /*count*/) {
    Random random(options.seed, static_cast<std::uint64_t>(row));
    const auto model = prior.model.given(Batch<T>(contexts.row(row).template cast<T>()));
    result.latents[row] = model.sample_base(options.samples, Seed{random.bits()});
    const Batch<double> u = model(result.latents[row]).template cast<double>();
    const Eigen::VectorXd middle = u.colwise().mean();
    Marginal marginal = marginals[row];
    const Estimate found = estimate_around(marginal, middle, middle, options.stopping);
    result.convergence[row] = found.search;
    judge_estimate(result, row, marginal, found, {});
    marginal.linearise(found.x);
    put_images(result, row, with_residuals(u, marginal, random));
  });
  summarise(result);
  return result;
}

}  // namespace detail

template <class F, class T, detail::IsOperators As, detail::IsSamples Y>
  requires rule::Obeyed<decltype(detail::as_measured<F, As>())>
auto sample_posterior(const Prior<F, T>& prior, const As& operators, const Y& y,
                      const PosteriorOptions& options) {
  detail::require_no_context<F>();
  return detail::posterior_by_chains(prior, {operators, y, options.noise}, options);
}

// For a prior that has learned the images given a summary of their measurements. `context` has that
// summary for each row of y.
template <class F, class T, detail::IsOperators As, detail::IsSamples Y, detail::IsSamples C>
  requires rule::Obeyed<decltype(detail::as_measured<F, As>())>
auto sample_posterior(const Prior<F, T>& prior, const As& operators, const Y& y, const C& context,
                      const PosteriorOptions& options) {
  constexpr int size = context_size<F>;
  static_assert(size > 0, "a context needs a network that starts with Context<Size>");
  const Batch<double> contexts = detail::finite_rows(
      detail::hold<double>(context, detail::is_point<C, size, 1>(), {1, {size}}, "context"),
      "context");
  return detail::posterior_in_one_pass(prior, {operators, y, options.noise}, contexts, options);
}

}  // namespace leftinv
