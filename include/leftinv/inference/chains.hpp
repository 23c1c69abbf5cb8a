// Draws from a log-density, by Hamiltonian Monte Carlo on many chains at once.
#pragma once

#include <Eigen/Core>
#include <span>
#include <utility>

#include "leftinv/inference/log_density.hpp"
#include "leftinv/runtime/sampling.hpp"

namespace leftinv {

struct Chains : ChainReport {
  Batch<double> draws;  // row i is from chain i mod chains, so any first rows are from all of them
};

namespace detail {

inline Chains chains_of(const ChainProblem& problem, const ChainOptions& options) {
  const Index n = problem.likelihood.size();
  if (problem.prior.size() != n)
    fail("the prior: expected ", n, " parameters, as the likelihood has, found ",
         problem.prior.size());
  ChainRun run = run_chains(problem, options);
  return {std::move(run.report),
          Eigen::Map<const Batch<double>>(run.draws.data(), std::ssize(run.draws) / n, n)};
}

}  // namespace detail

inline Chains sample_chains(const LogDensity& target, const ChainOptions& options = {}) {
  return detail::chains_of({detail::everywhere(target.size()), density_of(target)}, options);
}

// Draws from prior times likelihood. The search for modes covers the whole prior.
inline Chains sample_parameters(const LogDensity& likelihood, const LogDensity& prior,
                                const ChainOptions& options = {}) {
  return detail::chains_of({density_of(prior), density_of(likelihood)}, options);
}

// For the draws of any sampler, laid out like Chains::draws.
inline ChainReport diagnose_chains(const Batch<double>& draws, Eigen::Index chains) {
  if (chains < 1 || draws.rows() < 4 * chains || draws.rows() % chains != 0 || draws.cols() == 0) {
    detail::fail("diagnose_chains: expected the same number of draws, at least 4, from each of ",
                 chains, " chains, found ", draws.rows(), " x ", draws.cols(), " numbers");
  }
  return detail::diagnose(std::span(draws.data(), draws.size()), draws.cols(), chains);
}

}  // namespace leftinv
