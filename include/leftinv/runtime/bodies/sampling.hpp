// The bodies of runtime/sampling.hpp.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "leftinv/runtime/sampling.hpp"
#include "leftinv/runtime/sampling/pareto.hpp"
#include "leftinv/runtime/sampling/sampler.hpp"

namespace leftinv::detail {

LEFTINV_BODY ChainRun run_chains(const ChainProblem& problem, const ChainOptions& options) {
  sampling::check_options(options, problem.likelihood.size());
  return sampling::Sampler(problem, options).run();
}

LEFTINV_BODY ChainRun run_chains(const DensityFunction& density, const LocalChains& plan,
                                 Random& random) {
  using namespace sampling;
  const Index n = std::ssize(plan.start);
  Metric metric(Matrix(plan.spread, n));
  Points points(density, picked(Matrix(plan.start, n), std::vector<Index>(plan.chains)));
  // A quarter of a period makes a standard normal forget its past.
  const double longest = std::min(1.6 / plan.leaps, 0.8);
  double step = longest;
  Record record;
  for (int turn = 0; turn < plan.transitions; ++turn) {
    const Transition last = Trajectories(points, metric, {&step, 1}, random)
                                .run(density, plan.leaps, /*teaches=*/false);
    if (turn < plan.transitions / 2) {
      step = std::min(tuned_step(step, last, 0.5), longest);
    } else {
      record.add(last);
      record.draws.push_back(points.x);
    }
  }
  return record.judged([](const Matrix& x) { return x; });
}

// A flow that starts too wide meets huge gradients, so the outer half is pulled in.
LEFTINV_BODY std::vector<double> scout(const Density& density, Seed seed) {
  using namespace sampling;
  Random random(seed, streams::scouts);
  const Unbounded space(density.low, density.high);
  Matrix x = space.points_at(
      scouts_on(space, space.pulled_back(density.function), Matrix(0, density.size()), random));
  for (Index k = 0; k < x.columns(); ++k) {
    std::vector<double> column = x.column(k);
    const double median = quantile(sorted(column), 0.5);
    for (double& entry : column) entry = std::abs(entry - median);
    const double reach = quantile(sorted(column), 0.5);
    for (Index i = 0; i < x.rows(); ++i)
      x[i][k] = std::clamp(x[i][k], median - reach, median + reach);
  }
  return {x.all().begin(), x.all().end()};
}

LEFTINV_BODY ChainReport diagnose(std::span<const double> draws, Index size, Index chains) {
  return sampling::report_on(draws, size, chains);
}

// The tail, and the pull towards ½, are those of Vehtari, Simpson, Gelman, Yao and Gabry (2024).
LEFTINV_BODY double pareto_shape(std::span<const double> weights) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const auto count = static_cast<double>(weights.size());
  const double length = std::ceil(std::min(count / 5, 3 * std::sqrt(count)));
  if (length < 5) return infinity;
  const std::vector<double> order = sampling::sorted({weights.begin(), weights.end()});
  std::vector<double> tail(order.end() - static_cast<Index>(length), order.end());
  const double edge = order[order.size() - tail.size() - 1];
  // Weights that differ only by rounding have no tail.
  if (edge > 0.999 * tail.back()) return -infinity;
  std::erase(tail, edge);
  if (tail.size() < 5) return infinity;
  for (double& weight : tail) weight -= edge;
  const double shape = (length * sampling::shape_of_excesses(tail) + 5) / (length + 10);
  return is_finite(shape) ? shape : infinity;
}

}  // namespace leftinv::detail
