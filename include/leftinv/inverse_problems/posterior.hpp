// Samples of z given y, by Hamiltonian Monte Carlo (Neal 2011). Each sample is the end of a chain
// of its own that starts at the MAP estimate, and the chains of a row move through the network as
// one batch.
#pragma once

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "leftinv/inverse_problems/restore.hpp"

namespace leftinv {

struct PosteriorOptions {
  double noise = 0;      // its deviation, which must be given
  int samples = 64;      // for each row
  int transitions = 30;  // of each chain; the first half tunes the step
  int leaps = 8;         // gradients in a transition
  Seed seed = {};
  Stopping stopping = {};  // of the search for the start
  int threads = 1;         // 0 means all cores; the result is the same for any number
};

// The report is of the search for the mode, at which the chains start.
template <class T, int N, int M>
struct Posterior : SearchReport {
  Batch<T, M> mean;
  Batch<T, M> deviation;             // of each entry of x, the residual included
  std::vector<Batch<T, N>> latents;  // the samples of each row
  Batch<T, 1> acceptance;            // in the second half; near 0, the chains have not moved
};

namespace detail {

// Chains for the one row of `part`.
template <class T>
class MarkovChains {
 public:
  MarkovChains(const Mapping<T>& f, const ProblemPart& part, const Eigen::RowVectorXd& mode,
               Index count)
      : f_(f),
        part_(part),
        rows_(count),
        spread_(spread_at(mode)),
        z_(mode.replicate(count, 1)),
        slopes_(part.at(f, rows_, z_, {1})) {}

  [[nodiscard]] const Batch<double>& points() const { return z_; }

  // Returns the share of the moves that were accepted after tuning.
  double run(const PosteriorOptions& options, Random& random) {
    // A quarter of a period makes a standard normal forget its past.
    const double longest = std::min(1.6 / options.leaps, 0.8);
    const int tuning = options.transitions / 2;
    double step = longest;
    double accepted = 0;
    for (int turn = 0; turn < options.transitions; ++turn) {
      const double share = move(step * (0.75 + 0.5 * random.uniform()), options.leaps, random);
      if (turn < tuning) {
        step = std::min(step * std::exp(share - 0.7), longest);
      } else {
        accepted += share;
      }
    }
    return accepted / (options.transitions - tuning);
  }

 private:
  // W with W'W = (B' S^-1 B + I)^-1 and B = A J: the covariance if f were linear. It only sets the
  // pace, so J is a secant, which sees across the creases of a ReLU.
  [[nodiscard]] Batch<double> spread_at(const Eigen::RowVectorXd& mode) const {
    constexpr double reach = 0.1;
    const Index n = mode.size();
    Batch<double> around = mode.replicate(2 * n, 1);
    for (Index i = 0; i < 2 * n; ++i) around(i, i % n) += i < n ? reach : -reach;
    const GaussianNoise& noise = part_.noise(0);
    const Batch<double> seen = noise.sensor().apply_to_rows(f_(around));
    const Batch<double> b = (seen.topRows(n) - seen.bottomRows(n)) / (2 * reach);
    Eigen::MatrixXd precision = Eigen::MatrixXd::Identity(n, n);
    for (Index i = 0; i < n; ++i) precision.col(i) += b * noise.weighted(b.row(i));
    const Eigen::LLT<Eigen::MatrixXd> factor(precision);
    Batch<double> w = Batch<double>::Identity(n, n);
    if (factor.info() != Eigen::Success || !is_finite(precision.squaredNorm())) return w;
    for (Index i = 0; i < n; ++i) w.col(i) = factor.matrixL().solve(Eigen::VectorXd::Unit(n, i));
    return w;
  }

  double move(double step, int leaps, Random& random) {
    Batch<double> momenta(z_.rows(), z_.cols());
    for (double& entry : std::span(momenta.data(), momenta.size())) entry = random.normal();
    const Eigen::VectorXd before = slopes_.values + momenta.rowwise().squaredNorm() / 2;
    Batch<double> z = z_;
    Slopes slopes = slopes_;
    for (int leap = 0; leap < leaps; ++leap) {
      momenta -= (leap == 0 ? step / 2 : step) * slopes.gradients.lazyProduct(spread_.transpose());
      z += step * momenta.lazyProduct(spread_);
      slopes = part_.at(f_, rows_, z, {1});
    }
    momenta -= step / 2 * slopes.gradients.lazyProduct(spread_.transpose());
    double accepted = 0;
    for (Index i = 0; i < z.rows(); ++i) {
      const double gain = before[i] - slopes.values[i] - momenta.row(i).squaredNorm() / 2;
      if (std::log(random.uniform()) >= gain || !is_finite(gain)) continue;
      z_.row(i) = z.row(i);
      slopes_.values[i] = slopes.values[i];
      slopes_.gradients.row(i) = slopes.gradients.row(i);
      ++accepted;
    }
    return accepted / static_cast<double>(z.rows());
  }

  const Mapping<T>& f_;
  const ProblemPart& part_;
  std::vector<Index> rows_;  // all 0
  Batch<double> spread_;
  Batch<double> z_;
  Slopes slopes_;
};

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
  result.convergence.resize(rows);
  const Restorer<T> searching(prior.model, problem, 1);
  const auto f = Mapping<T>::template of<Direction::forward>(prior.model, options.samples);

  for_each_share(rows, options.threads, 1, [&](Index row, Index /*count*/) {
    const ProblemPart part(problem, row, 1, prior.statistics.residual, options.noise);
    MarkovChains<T> chains(
        f, part,
        searching.mode(part, row, 1, {.stopping = options.stopping}, &result.convergence[row]),
        options.samples);
    Random random(options.seed, static_cast<std::uint64_t>(row));
    result.acceptance[row] = static_cast<T>(chains.run(options, random));
    result.latents[row] = latents_at(prior.model, chains.points());

    // Given z, x is normal. Its variance is that of the means plus the mean of the variances.
    Batch<double> x = f(chains.points());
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
  const detail::InverseProblem problem(operators, y, options.noise, prior.statistics);
  detail::check_posterior(options);
  return detail::posterior_of(prior, problem, options);
}

}  // namespace leftinv
