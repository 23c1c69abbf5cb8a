// Samples of z given y, by Hamiltonian Monte Carlo (Neal 2011). Each sample is the end of a chain
// of its own that starts at the MAP estimate, and the chains of a row move through the network as
// one batch.
#pragma once

#include <Eigen/Cholesky>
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

// The report is of the search for the mode, at which the chains start.
template <class T, int N, int M>
struct Posterior : SearchReport {
  Batch<T, M> mean;
  Batch<T, M> deviation;             // of each entry of x, the residual included
  std::vector<Batch<T, N>> latents;  // the samples of each row
  Batch<T, 1> acceptance;            // in the second half; near 0, the chains have not moved
  std::vector<ChainReport> chains;   // of the second half, for each row
};

namespace detail {

// W with W'W = (B' S^-1 B + I)^-1 and B = A J: the covariance if f were linear. It only sets the
// pace, so J is a secant, which sees across the creases of a ReLU.
template <class T>
Batch<double> spread_at(const Mapping<T>& f, const GaussianNoise& noise,
                        const Eigen::RowVectorXd& mode) {
  constexpr double reach = 0.1;
  const Index n = mode.size();
  Batch<double> around = mode.replicate(2 * n, 1);
  for (Index i = 0; i < 2 * n; ++i) around(i, i % n) += i < n ? reach : -reach;
  const Batch<double> seen = noise.sensor().apply_to_rows(f(around));
  const Batch<double> b = (seen.topRows(n) - seen.bottomRows(n)) / (2 * reach);
  Eigen::MatrixXd precision = Eigen::MatrixXd::Identity(n, n);
  for (Index i = 0; i < n; ++i) precision.col(i) += b * noise.weighted(b.row(i));
  const Eigen::LLT<Eigen::MatrixXd> factor(precision);
  Batch<double> w = Batch<double>::Identity(n, n);
  if (factor.info() != Eigen::Success || !is_finite(precision.squaredNorm())) return w;
  for (Index i = 0; i < n; ++i) w.col(i) = factor.matrixL().solve(Eigen::VectorXd::Unit(n, i));
  return w;
}

// Chains for the one row of `part`.
template <class T>
ChainRun chains_from(const Eigen::RowVectorXd& mode, const Mapping<T>& f, const ProblemPart& part,
                     const PosteriorOptions& options, Random random) {
  const Index n = mode.size();
  const auto density = [&](Index rows, const double* z, double* values, double* gradients) {
    const Slopes slopes =
        part.at(f, std::vector<Index>(rows), Eigen::Map<const Batch<double>>(z, rows, n), {1});
    std::transform(slopes.values.data(), slopes.values.data() + rows, values, std::negate{});
    std::transform(slopes.gradients.data(), slopes.gradients.data() + rows * n, gradients,
                   std::negate{});
  };
  const Batch<double> spread = spread_at(f, part.noise(0), mode);
  return run_chains(density,
                    {std::span(mode.data(), n), std::span(spread.data(), n * n), options.samples,
                     options.transitions, options.leaps},
                    random);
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
auto posterior_of(const Prior<F, T>& prior, const InverseProblem& problem,
                  const PosteriorOptions& options) {
  const Index rows = problem.y.rows();
  Posterior<T, latent_size<F>, data_size<F>> result;
  result.mean.resize(rows, Eigen::NoChange);
  result.deviation.resize(rows, Eigen::NoChange);
  result.latents.resize(rows);
  result.acceptance.resize(rows);
  result.chains.resize(rows);
  result.convergence.resize(rows);
  const Restorer<T> searching(prior.model, problem, 1);
  const auto f = Mapping<T>::template of<Direction::forward>(prior.model, options.samples);

  for_each_share(rows, options.threads, 1, [&](Index row, Index /*count*/) {
    const ProblemPart part(problem, row, 1, prior.statistics.residual, problem.noise);
    const Eigen::RowVectorXd mode =
        searching.mode(part, row, 1, {.stopping = options.stopping}, &result.convergence[row]);
    ChainRun run =
        chains_from(mode, f, part, options, Random(options.seed, static_cast<std::uint64_t>(row)));
    const Batch<double> ends = Eigen::Map<const Batch<double>>(
        std::span(run.draws).last(options.samples * mode.size()).data(), options.samples,
        mode.size());
    result.acceptance[row] = static_cast<T>(run.report.acceptance);
    result.chains[row] = std::move(run.report);
    result.latents[row] = latents_at(prior.model, ends);

    // Given z, x is normal. Its variance is that of the means plus the mean of the variances.
    Batch<double> x = f(ends);
    Eigen::VectorXd mean = Eigen::VectorXd::Zero(x.cols());
    for (Index i = 0; i < x.rows(); ++i) {
      x.row(i) = part.corrected(0, x.row(i));
      mean += x.row(i) / options.samples;
    }
    Eigen::VectorXd variance = part.noise(0).variances();
    for (Index i = 0; i < x.rows(); ++i) {
      variance += (x.row(i).transpose() - mean).cwiseAbs2() / (options.samples - 1);
    }
    searching.put_row(rows_in(result.mean), row, mean);
    searching.put_row(rows_in(result.deviation), row, variance.cwiseSqrt());
  });
  summarise(result);
  return result;
}

}  // namespace detail

template <class F, class T, detail::IsOperators As, detail::IsSamples Y>
  requires rule::Obeyed<decltype(detail::as_measured<F, As>())>
auto sample_posterior(const Prior<F, T>& prior, const As& operators, const Y& y,
                      const PosteriorOptions& options) {
  const detail::InverseProblem problem(operators, y, options.noise.deviation(), prior.statistics);
  detail::check_posterior(options);
  return detail::posterior_of(prior, problem, options);
}

}  // namespace leftinv
