// Importance sampling: at samples y of a flow q, the mean of p(y) / q(y) estimates the integral of
// p.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "leftinv/base/report.hpp"
#include "leftinv/inference/flow_rows.hpp"
#include "leftinv/inference/widening.hpp"
#include "leftinv/runtime/sampling.hpp"

namespace leftinv {

struct ImportanceOptions {
  int samples = 100000;
  Seed seed = {};
  bool widen = true;  // whether a tenth of the samples come from stretched latents
};

// The report has one row, for the whole estimate.
struct WeightedSamples : RowReport {
  Batch<double> values;
  Eigen::VectorXd log_weights;  // ln p - ln q, where q includes the stretched latents
  Eigen::VectorXd weights;      // p / q, scaled to a sum of 1
  double log_evidence = 0;      // ln of the integral of p
  double standard_error = 0;    // of log_evidence
  double effective_size = 0;    // 1 / sum of the squares of the weights
  double pareto_k = 0;          // above ½ the weights seem to have no variance
};

namespace detail {

// The most that one of these weights, which sum to 1, may add to the evidence. The limit is sqrt(n)
// mean weights (Ionides 2008), so that a stray sample cannot decide the result. But many large
// weights are real mass, so only the largest four may be cut. By Cauchy-Schwarz that takes at most
// sqrt(4) standard errors off the total.
inline double weight_limit(std::span<const double> weights) {
  std::array<double, 5> largest{};
  std::ranges::partial_sort_copy(weights, largest, std::greater{});
  return std::max(largest.back(), 1 / std::sqrt(static_cast<double>(weights.size())));
}

// Fills in the result from its log_weights.
inline void summarise(WeightedSamples& result) {
  const std::span<const double> logs(result.log_weights.data(), result.log_weights.size());
  const auto count = static_cast<double>(logs.size());
  const double top = std::ranges::max(logs);
  if (top == no_mass) {
    fail("importance_sample: expected a log-density above minus infinity at some of ", logs.size(),
         " samples, found none");
  }
  result.weights.resize(result.log_weights.size());
  const std::span<double> weights(result.weights.data(), logs.size());
  double total = 0;
  for (std::size_t i = 0; i < logs.size(); ++i) total += weights[i] = std::exp(logs[i] - top);
  for (double& weight : weights) weight /= total;
  const double limit = weight_limit(weights);
  double scatter = 0;
  double kept = 0;
  for (const double weight : weights) {
    kept += std::min(weight, limit);
    scatter += (weight - 1 / count) * (weight - 1 / count);
  }
  result.log_evidence = top + std::log(kept * total / count);
  result.standard_error = std::sqrt(scatter * count / (count - 1));
  result.effective_size = 1 / (scatter + 1 / count);
  result.pareto_k = pareto_shape(weights);
  const bool is_trusted = result.pareto_k <= 0.7 && result.effective_size >= 100;
  result.add_row(is_trusted ? RowStatus::ok : RowStatus::inaccurate);
}

template <class T>
WeightedSamples weighted_samples(const GivenNetwork<T>& flow, const LogDensity& target,
                                 const ImportanceOptions& options) {
  require_flow_for(flow, target, "importance_sample");
  const Index count = options.samples;
  if (count < 2) fail("importance_sample, samples: expected at least 2, found ", count);
  const Index n = target.size();
  const FlowRoute<T> route(flow);
  const Widening widening(count, options.widen && flow.network.outline().input.is_whole());
  FlowRows<T> latents = route.latents(count, options.seed);
  for (Index i = 0; i < count * n; ++i)
    latents.numbers[i] *= static_cast<T>(widening.factor_of(i / n));
  WeightedSamples result;
  result.values.resize(count, n);
  result.log_weights.resize(count);
  constexpr Index batch = 4096;
  for (Index first = 0; first < count; first += batch) {
    const Samples<const T> z = latents.in().part(first, std::min(batch, count - first));
    FlowRows<T> log_det{z.rows, 1};
    double* const y = &result.values(first, 0);
    double* const logs = &result.log_weights[first];
    std::ranges::copy(route.answer(Task::forward_with_log_det, z, n, log_det.out()).numbers, y);
    const std::vector<double> base = widening.log_density(route, z);
    // A stretched latent may overflow. The first sample then stands in for it, so that the function
    // sees only finite points, and an infinite ln q gives it the weight 0 below.
    for (Index i = 0; i < z.rows; ++i) {
      const auto point = std::span(y + i * n, n);
      if (widening.factor_of(first + i) == 1 || std::ranges::all_of(point, is_finite<double>))
        continue;
      std::copy_n(result.values.data(), n, point.begin());
      log_det.numbers[i] = static_cast<T>(no_mass);
    }
    density_of(target)(z.rows, y, logs, nullptr);
    for (Index i = 0; i < z.rows; ++i) {
      if (logs[i] == no_mass) continue;
      const double log_q = base[i] - log_det.numbers[i];
      if (!is_finite(logs[i] - log_q) && widening.factor_of(first + i) > 1) {
        logs[i] = no_mass;
        continue;
      }
      if (!is_finite(logs[i] - log_q)) {
        refuse_sample("importance_sample", std::span(y + i * n, n),
                      "expected a finite log-density or minus infinity, found ", logs[i],
                      " where the flow has ", log_q);
      }
      logs[i] -= log_q;
    }
  }
  summarise(result);
  return result;
}

}  // namespace detail

template <detail::IsModelOrGiven M>
WeightedSamples importance_sample(const M& flow, const LogDensity& target,
                                  const ImportanceOptions& options = {}) {
  return detail::weighted_samples(detail::given_network(flow), target, options);
}

}  // namespace leftinv
