// What the sampler is told, and what it reports.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/base/random.hpp"
#include "leftinv/base/report.hpp"
#include "leftinv/runtime/density.hpp"

namespace leftinv {

struct ChainOptions {
  int chains = 32;
  int draws = 500;        // of each chain
  int warmup = 200;       // transitions that tune the chains, and give no draws
  int particles = 2048;   // that look for the modes; with 0 there is no search, and no jumps
  int most_thinning = 8;  // transitions for each draw, if the chains have not converged with fewer
  Seed seed = {};
  std::vector<std::vector<double>> start = {};  // points at which the density is positive
  std::function<void()> on_transition = {};     // may throw to stop
};

// Its rows are the coordinates.
struct ChainReport : RowReport {
  std::vector<double> r_hat = {};
  std::vector<double> effective_size = {};       // for the centre of the distribution
  std::vector<double> tail_effective_size = {};  // for its 5% and 95% quantiles
  // These are of all chains after their warm-up.
  std::int64_t transitions = 0;
  std::int64_t divergences = 0;
  double acceptance = 0;
  double jump_acceptance = 0;
};

namespace detail {

// Chains follow prior times likelihood, inside the boxes of both.
struct ChainProblem {
  Density prior;
  Density likelihood;
  // Rows that are drawn from `proposal`, to temper from. Without one they are only worth a try as
  // starts.
  std::vector<double> first_rows = {};
  DensityFunction proposal = {};
  // Turns points into the draws to report, in place.
  std::function<void(Index rows, double* x)> to_draws = {};
};

// Row i of the draws is from chain i mod chains.
struct ChainRun {
  ChainReport report;
  std::vector<double> draws;
};

namespace sampling {

inline void check_options(const ChainOptions& options, Index size) {
  const auto at_least = [](const char* name, int value, int least) {
    if (value < least) fail("chains, ", name, ": expected at least ", least, ", found ", value);
  };
  at_least("chains", options.chains, 1);
  at_least("draws", options.draws, 4);
  at_least("warmup", options.warmup, 0);
  at_least("most_thinning", options.most_thinning, 1);
  if (options.particles != 0 && options.particles < 64)
    fail("chains, particles: expected 0 or at least 64, found ", options.particles);
  for (Index i = 0; i < std::ssize(options.start); ++i) {
    if (std::ssize(options.start[i]) != size)
      fail("start, row ", i, ": expected ", size, " numbers, found ", options.start[i].size());
  }
}

}  // namespace sampling
}  // namespace detail
}  // namespace leftinv
