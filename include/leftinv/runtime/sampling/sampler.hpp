// A whole run: scouts, tempering, the warm-up of the chains, and their draws.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/runtime/sampling/diagnostics.hpp"
#include "leftinv/runtime/sampling/jumps.hpp"
#include "leftinv/runtime/sampling/unbounded.hpp"

namespace leftinv::detail::sampling {

// Prior times likelihood. The likelihood is not asked where the prior has no mass.
inline Density product_of(const Density& prior, const Density& likelihood) {
  Density both = likelihood;
  for (Index k = 0; k < both.size(); ++k) {
    both.low[k] = std::max(both.low[k], prior.low[k]);
    both.high[k] = std::min(both.high[k], prior.high[k]);
    if (both.low[k] >= both.high[k])
      fail("bounds, coordinate ", k, ": expected two intervals that overlap, found none that do");
  }
  if (!prior.function) return both;
  both.function = [&](Index rows, const double* x, double* values, double* gradients) {
    const Index n = prior.size();
    const Points first(prior.function, Matrix({x, x + rows * n}, n));
    Matrix kept = first.x;
    for (Index i = 0; i < rows; ++i) {
      if (!is_finite(first.values[i])) kept[i][0] = no_mass;
    }
    likelihood(rows, kept[0], values, gradients);
    for (Index i = 0; i < rows; ++i)
      values[i] = is_finite(first.values[i]) ? values[i] + first.values[i] : first.values[i];
    for (Index i = 0; i < rows * n; ++i) gradients[i] += first.gradients.all()[i];
  };
  return both;
}

// Scouts that have settled on a density that must have a finite mass.
inline Matrix scouts_on(const Unbounded& space, const DensityFunction& density, Matrix candidates,
                        Random& random, const std::function<void()>& on_transition = {}) {
  const Index count = std::max(scout_count, std::min(candidates.rows(), 16 * scout_count));
  auto found = settled(space, density, starts_for(density, std::move(candidates), count, random),
                       random, on_transition);
  if (!found) {
    fail(
        "the log-density: expected a finite mass, found chains that run off to infinity; give "
        "bounds, or a prior that falls off");
  }
  return *std::move(found);
}

// Each chain's draws, and the counts of the transitions that led to them.
struct Record {
  std::vector<Matrix> draws;
  std::int64_t rounds = 0;
  std::int64_t divergences = 0;
  double accepted = 0;
  double jumped = 0;

  void add(const Transition& last) {
    ++rounds;
    divergences += last.divergences;
    accepted += last.accepted;
  }

  [[nodiscard]] bool has_many_divergences(std::int64_t transitions) const {
    return 1000 * divergences > transitions;
  }

  // Turns the draws into the run's, and judges them.
  [[nodiscard]] ChainRun judged(const std::function<Matrix(const Matrix&)>& to_draws) const {
    const Index chains = draws[0].rows();
    ChainRun run;
    for (const Matrix& each : draws) {
      const Matrix rows = to_draws(each);
      run.draws.insert(run.draws.end(), rows.all().begin(), rows.all().end());
    }
    ChainReport& report = run.report = report_on(run.draws, draws[0].columns(), chains);
    report.transitions = rounds * chains;
    report.divergences = divergences;
    report.acceptance = accepted / static_cast<double>(rounds);
    report.jump_acceptance = jumped / static_cast<double>(rounds);
    if (!has_many_divergences(report.transitions)) return run;
    report.failed_rows.clear();
    for (const RowStatus status : std::exchange(report.status, {}))
      report.add_row(succeeded(status) ? RowStatus::inaccurate : status);
    return run;
  }
};

class Sampler {
 public:
  Sampler(const ChainProblem& problem, const ChainOptions& options)
      : Sampler(problem, options, product_of(problem.prior, problem.likelihood)) {}

  ChainRun run() {
    Points chains = options_.particles > 0 ? search() : start_cold();
    warm_up(chains);
    Record record;
    int halvings = 0;
    for (int thinning = 1;; thinning *= 2) {
      while (std::ssize(record.draws) < options_.draws) {
        for (int turn = 0; turn < thinning; ++turn) {
          record.add(mover_->move(density_, chains));
          record.jumped += jump(chains);
        }
        record.draws.push_back(chains.x);
        // Too many divergences mean a part that the step is too long for. The draws start again.
        const std::int64_t planned = std::int64_t{options_.chains} * options_.draws;
        if (halvings < 3 && thinning == 1 && record.has_many_divergences(planned)) {
          ++halvings;
          mover_->slow_down();
          record = {};
        }
      }
      ChainRun result = record.judged([&](const Matrix& u) { return draws_at(u); });
      if (std::ranges::count(result.report.status, RowStatus::not_converged) == 0 ||
          thinning > options_.most_thinning / 2)
        return result;
      // Every second draw stays, the last among them, and the chains go on as long again.
      std::vector<Matrix> kept;
      for (int i = 1 - options_.draws % 2; i < options_.draws; i += 2)
        kept.push_back(std::move(record.draws[i]));
      record.draws = std::move(kept);
    }
  }

 private:
  Sampler(const ChainProblem& problem, const ChainOptions& options, const Density& target)
      : problem_(problem),
        options_(options),
        random_(options.seed, streams::chains),
        space_(target.low, target.high),
        density_(space_.pulled_back(target.function)) {}

  [[nodiscard]] Matrix draws_at(const Matrix& u) const {
    Matrix x = space_.points_at(u);
    if (problem_.to_draws) problem_.to_draws(x.rows(), x[0]);
    return x;
  }

  // The user's starts, each of which must have a finite density, or else the problem's first rows.
  [[nodiscard]] Matrix candidates() const {
    if (options_.start.empty()) return space_.coordinates_of({problem_.first_rows, space_.size()});
    Matrix x(std::ssize(options_.start), space_.size());
    for (Index i = 0; i < x.rows(); ++i) x.set_row(i, options_.start[i].data());
    const Points points(density_, space_.coordinates_of(x));
    for (Index i = 0; i < x.rows(); ++i) {
      if (is_finite(points.values[i])) continue;
      fail("start, row ", i, ": expected a point strictly inside the bounds with a finite ",
           "log-density and gradient, found ", points.values[i]);
    }
    return points.x;
  }

  Points start_cold() {
    mover_.emplace(Metric(std::vector<double>(space_.size(), 1)), random_, options_.on_transition);
    return starts_for(density_, candidates(), options_.chains, random_);
  }

  // A distribution to temper from: the problem's own proposal, or else one that covers the prior.
  // If the prior has no finite mass, or the user gave starts, it covers scouts on the whole
  // density.
  Proposal proposal() {
    const Index n = space_.size();
    std::optional<Matrix> scouts;
    if (options_.start.empty()) {
      if (problem_.proposal) return {space_.pulled_back(problem_.proposal), candidates()};
      if (problem_.prior.function) {
        const DensityFunction prior = space_.pulled_back(problem_.prior.function);
        scouts = settled(space_, prior, starts_for(prior, candidates(), scout_count, random_),
                         random_, options_.on_transition);
      } else if (space_.has_all_ends()) {
        return logistic(std::vector<double>(n), std::vector<double>(n, 1), options_.particles,
                        random_);
      }
    }
    if (!scouts)
      scouts = scouts_on(space_, density_, candidates(), random_, options_.on_transition);
    const auto [means, deviations] = moments_of(*scouts);
    return logistic(means, deviations, options_.particles, random_);
  }

  Points search() {
    const Proposal first = proposal();
    mover_.emplace(Metric(moments_of(first.draws).second), random_, options_.on_transition);
    const Points particles = tempered(first, density_, *mover_);
    if (space_.size() <= Metric::most_dense)
      jumps_.emplace(particles.x, mover_->metric().scales(), random_);
    const std::vector<double> alike(particles.x.rows(), 1);
    return {density_, picked(particles.x, resampled(alike, options_.chains, random_))};
  }

  double jump(Points& chains) { return jumps_ ? jumps_->jump(density_, chains, random_) : 0; }

  // For the first 40% of the warm-up the metric is learnt as often as possible, and then once more
  // at 70%. From 40% on, the rate at which the step and the length are tuned decays to 3% of its
  // first value.
  void warm_up(Points& chains) {
    const int turns = options_.warmup;
    const double first_rate = std::min(1.0, std::sqrt(options_.chains / 16.0));
    for (int turn = 0; turn < turns; ++turn) {
      const double done = static_cast<double>(turn) / turns;
      mover_->tune(density_, chains, first_rate * std::min(1.0, std::pow(0.03, (done - 0.4) / 0.6)),
                   /*most_leaps=*/128);
      if (done < 0.4 || turn == turns * 7 / 10) mover_->learn_metric();
      jump(chains);
    }
  }

  const ChainProblem& problem_;
  const ChainOptions& options_;
  Random random_;
  Unbounded space_;
  DensityFunction density_;  // of the unbounded coordinates
  std::optional<Mover> mover_;
  std::optional<Jumps> jumps_;
};

}  // namespace leftinv::detail::sampling
