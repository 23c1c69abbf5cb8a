// `restore` and `sample_posterior` under any sum of priors.
#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <vector>

#include "leftinv/base/team.hpp"
#include "leftinv/inverse_problems/options.hpp"
#include "leftinv/inverse_problems/splitting.hpp"

namespace leftinv {

struct RestoredImages : RestoreReport {
  Batch<double> values;
};

struct ImagePosterior : RestoreReport {
  Batch<double> mean;  // the answer of `restore`, on which the samples are centred
  Batch<double> deviation;
  std::vector<Batch<double>> samples;  // the images that were drawn, for each row
};

namespace detail {

// An injective prior on its own has other solvers, whose rules must not fall through to these.
template <class P>
concept IsSolvedAsSum = IsSummand<P> && !requires(const P& prior) { prior.statistics.residual; };

inline void check_sum(const PriorSum& prior) {
  const auto positive = [](const char* name, double value, const char* advice = "") {
    if (!is_finite(value) || value <= 0)
      fail("prior, ", name, ": expected a positive number, found ", value, advice);
  };
  for (const Learned& term : prior.learned) positive("weight", term.weight);
  if (prior.variation)
    positive("weight of the total variation", prior.variation->weight, "; `tune` finds one");
  positive("finest", prior.finest);
  if (prior.levels < 2) fail("prior, levels: expected at least 2, found ", prior.levels);
  if (!(prior.bounds.low <= prior.bounds.high)) {
    fail("prior, bounds: expected the low one to be at most the high one, found ", prior.bounds.low,
         " and ", prior.bounds.high);
  }
}

inline RestoredImages restored_under(const PriorSum& prior, const Measurements& measured,
                                     const RestoreOptions& options) {
  check_sum(prior);
  check_stopping(options.stopping);
  measured.check_start(options.start);
  RestoredImages result;
  result.values.resize(measured.rows(), measured.sensors.inputs());
  make_room(result, measured.rows());
  for_each_share(measured.rows(), options.threads, 1, [&](Index row, Index /*count*/) {
    const DataTerm data = measured[row];
    Splitting splitting(prior, measured.sensors.space(), data);
    const Batch<double>& start = options.start;
    const Solution found =
        splitting.solve(start.size() == 0 ? splitting.plain_start()
                                          : Eigen::VectorXd(start.row(start.rows() == 1 ? 0 : row)),
                        options.stopping);
    result.values.row(row) = found.x;
    result.convergence[row] = found.search;
    judge(result, row, {data.misfit(found.judged), measured.y.cols()}, splitting.latents(found.x));
    result.misfits[row] = data.misfit(found.x);
  });
  summarise(result);
  return result;
}

inline ImagePosterior posterior_under(const PriorSum& prior, const Measurements& measured,
                                      const PosteriorOptions& options) {
  if (prior.learned.empty()) fail("posterior: expected a prior with a learned term, found none");
  const Index count = options.samples;
  if (count < 2) fail("posterior, samples: expected at least 2, found ", count);
  const RestoredImages answers = restored_under(
      prior, measured,
      {.stopping = options.stopping, .threads = options.threads, .start = options.start});
  const Index size = answers.values.cols();
  ImagePosterior result{static_cast<const RestoreReport&>(answers), answers.values, answers.values,
                        std::vector(measured.rows(), Batch<double>(count, size))};
  // Clamping the noise of a sample would bias the sums over regions that lie at a bound.
  PriorSum without_bounds = prior;
  without_bounds.bounds = {};
  for_each_share(measured.rows() * count, options.threads, 1, [&](Index draw, Index /*count*/) {
    const Index row = draw / count;
    const DataTerm data = measured[row];
    Random random(options.seed, static_cast<std::uint64_t>(draw));
    result.samples[row].row(draw % count) =
        Splitting(without_bounds, measured.sensors.space(), data)
            .drawn(answers.values.row(row), random);
  });
  for (Index row = 0; row < measured.rows(); ++row) {
    Batch<double>& samples = result.samples[row];
    samples.rowwise() -= samples.colwise().mean().eval();
    result.deviation.row(row) = samples.colwise().norm() / std::sqrt(count - 1);
    samples.rowwise() += result.mean.row(row);
    if (!is_finite(result.deviation.row(row).sum())) mark_non_finite(result, row);
  }
  static_cast<RowReport&>(result) = {};
  summarise(result);
  return result;
}

}  // namespace detail

// `operators` is one operator, or a std::vector with one for each row of y.
template <detail::IsSolvedAsSum P, detail::IsOperators As, detail::IsSamples Y>
RestoredImages restore(const P& prior, const As& operators, const Y& y,
                       const RestoreOptions& options) {
  return detail::restored_under(as_sum(prior), {operators, y, options.noise}, options);
}

template <detail::IsSolvedAsSum P, detail::IsOperators As, detail::IsSamples Y>
ImagePosterior sample_posterior(const P& prior, const As& operators, const Y& y,
                                const PosteriorOptions& options) {
  return detail::posterior_under(as_sum(prior), {operators, y, options.noise}, options);
}

}  // namespace leftinv
