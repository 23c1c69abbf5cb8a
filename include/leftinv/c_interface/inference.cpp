// Fitting to, integrating and sampling from the caller's log-density.
#include <algorithm>
#include <cstdint>
#include <vector>

#include "leftinv/c_interface/fitting.hpp"
#include "leftinv/c_interface/tables.hpp"
#include "leftinv/inference/importance.hpp"
#include "leftinv/inference/latent_chains.hpp"
#include "leftinv/inference/learned_likelihood.hpp"
#include "leftinv/inference/reverse_kl.hpp"
#include "leftinv/leftinv.h"

using namespace leftinv;
using namespace leftinv::detail;
using namespace leftinv::detail::c_interface;

namespace {

LogDensity density_from(const leftinv_density* pointer, const char* what) {
  const leftinv_density given = *present(pointer, what);
  Density density = everywhere(given.size);
  if (given.function != nullptr) {
    density.function = [given, what](Index rows, const double* x, double* values,
                                     double* gradients) {
      stop_if_asked();
      const leftinv_query query{rows, given.size, x, values, gradients, given.user};
      if (given.function(&query) != 0) fail(what, ": its function reported a failure");
    };
  }
  const auto ends = [&](const double* own, const std::vector<double>& otherwise) {
    return own != nullptr ? std::vector(own, own + given.size) : otherwise;
  };
  return LogDensity(density).within(ends(given.low, density.low), ends(given.high, density.high));
}

template <class T>
AnyModel<T> at_context(const AnyModel<T>& model, const double* context) {
  return ContextRows(model.context_size(), context, context != nullptr ? 1 : 0, 1)
      .given_to(model, 0, 1);
}

void copy_if_wanted(const auto& from, double* to) {
  if (to != nullptr) std::copy_n(from.data(), from.size(), to);
}

ChainOptions options_from(const leftinv_chain_options* pointer, Index size) {
  const leftinv_chain_options& given = *present(pointer, "options");
  ChainOptions options{.chains = given.chains,
                       .draws = given.draws,
                       .warmup = given.warmup,
                       .particles = given.particles,
                       .most_thinning = given.most_thinning,
                       .seed = Seed{given.seed},
                       .on_transition = stop_if_asked};
  const auto starts = table_at(given.start, given.start_rows, size, "start");
  for (const auto& row : starts.rowwise()) options.start.emplace_back(row.begin(), row.end());
  return options;
}

void write(const ChainReport& report, leftinv_chains& out) {
  copy_if_wanted(report.r_hat, out.r_hat);
  copy_if_wanted(report.effective_size, out.effective_size);
  copy_if_wanted(report.tail_effective_size, out.tail_effective_size);
  out.transitions = report.transitions;
  out.divergences = report.divergences;
  out.acceptance = report.acceptance;
  out.jump_acceptance = report.jump_acceptance;
  out.ok = report.ok() ? 1 : 0;
}

// sample(target, options)
void run_into(leftinv_chains* out, const LogDensity& target, const leftinv_chain_options* options,
              const auto& sample) {
  present(out, "chains");
  const Chains chains = sample(target, options_from(options, target.size()));
  copy_if_wanted(chains.draws, out->draws);
  write(chains, *out);
}

}  // namespace

int leftinv_fit_to_density(leftinv_model* model, const leftinv_density* target,
                           const double* context, const leftinv_options* options,
                           leftinv_report* report) {
  return fitting(model, options, report, [&](auto& any, const FitOptions& how) {
    const auto given = at_context(any, context);
    const LogDensity density = density_from(target, "target");
    return changing(any, [&](auto& network) {
      return fit_to_target(network, given_network(given).context, density, how);
    });
  });
}

int leftinv_importance_sample(const leftinv_model* model, const leftinv_density* target,
                              const double* context, int samples, std::uint64_t seed, int widen,
                              leftinv_weighted_samples* result) {
  return with(model, [&](const auto& any) {
    leftinv_weighted_samples& out = *present(result, "result");
    const WeightedSamples found =
        importance_sample(at_context(any, context), density_from(target, "target"),
                          {.samples = samples, .seed = Seed{seed}, .widen = widen != 0});
    copy_if_wanted(found.values, out.values);
    copy_if_wanted(found.log_weights, out.log_weights);
    copy_if_wanted(found.weights, out.weights);
    out.log_evidence = found.log_evidence;
    out.standard_error = found.standard_error;
    out.effective_size = found.effective_size;
    out.pareto_k = found.pareto_k;
    out.ok = found.ok() ? 1 : 0;
  });
}

leftinv_chain_options leftinv_default_chain_options() {
  const ChainOptions usual;
  return {.chains = usual.chains,
          .draws = usual.draws,
          .warmup = usual.warmup,
          .particles = usual.particles,
          .most_thinning = usual.most_thinning,
          .seed = usual.seed.value,
          .start = nullptr,
          .start_rows = 0};
}

int leftinv_sample_chains(const leftinv_density* target, const leftinv_density* prior,
                          const leftinv_chain_options* options, leftinv_chains* chains) {
  return guarded([&] {
    run_into(chains, density_from(target, "target"), options,
             [&](const LogDensity& density, const ChainOptions& how) {
               return prior != nullptr
                          ? sample_parameters(density, density_from(prior, "prior"), how)
                          : sample_chains(density, how);
             });
  });
}

int leftinv_sample_through_flow(const leftinv_model* flow, const leftinv_density* target,
                                const double* context, const leftinv_chain_options* options,
                                leftinv_chains* chains) {
  return with(flow, [&](const auto& any) {
    run_into(chains, density_from(target, "target"), options,
             [&](const LogDensity& density, const ChainOptions& how) {
               return sample_chains(at_context(any, context), density, how);
             });
  });
}

int leftinv_sample_parameters(const leftinv_model* likelihood, std::int64_t rows,
                              const double* observed, const leftinv_density* prior,
                              const leftinv_chain_options* options, leftinv_chains* chains) {
  return with(likelihood, [&](const auto& any) {
    run_into(chains, density_from(prior, "prior"), options,
             [&](const LogDensity& density, const ChainOptions& how) {
               return sample_parameters(
                   any, table_at(observed, rows, any.outputs(), "observations"), density, how);
             });
  });
}

int leftinv_diagnose_chains(std::int64_t rows, std::int64_t size, const double* draws, int count,
                            leftinv_chains* chains) {
  return guarded([&] {
    if (size < 1) fail("draws: expected a size from 1, found ", size);
    write(diagnose_chains(table_at(draws, rows, size, "draws"), count), *present(chains, "chains"));
  });
}
