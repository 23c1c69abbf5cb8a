// Markov chains on any log-density, and what can be said of their draws and of importance weights.
#pragma once

#include <span>
#include <vector>

#include "leftinv/base/linkage.hpp"
#include "leftinv/base/random.hpp"
#include "leftinv/runtime/sampling/options.hpp"

namespace leftinv::detail {

ChainRun run_chains(const ChainProblem& problem, const ChainOptions& options);

// Chains from one point, where the density is known to be near a normal one of covariance W'W.
struct LocalChains {
  std::span<const double> start;
  std::span<const double> spread;  // W
  int chains;
  int transitions;  // the first half tunes the step, and the others give draws
  int leaps;
};
ChainRun run_chains(const DensityFunction& density, const LocalChains& plan, Random& random);

// A few dozen points that have moved to where the density has its mass. Outliers are pulled in.
std::vector<double> scout(const Density& density, Seed seed);

ChainReport diagnose(std::span<const double> draws, Index size, Index chains);

// The shape of the generalised Pareto distribution that fits the largest weights.
double pareto_shape(std::span<const double> weights);

}  // namespace leftinv::detail

#ifndef LEFTINV_COMPILED
#include "leftinv/runtime/bodies/sampling.hpp"
#endif
