// Importance sampling: at samples y of a flow q, the mean of p(y) / q(y) estimates the integral of
// p without bias.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "leftinv/base/report.hpp"
#include "leftinv/inference/flow_rows.hpp"
#include "leftinv/runtime/sampling.hpp"

namespace leftinv {

struct ImportanceOptions {
  int samples = 100000;
  Seed seed = {};
};

// The report has one row, for the whole estimate.
struct WeightedSamples : RowReport {
  Batch<double> values;
  Eigen::VectorXd log_weights;  // ln p - ln q
  Eigen::VectorXd weights;      // the same as shares of 1
  double log_evidence = 0;      // ln of the integral of p
  double standard_error = 0;    // of log_evidence
  double effective_size = 0;    // 1 / sum of the squares of the weights
  double pareto_k = 0;          // above ½ the weights seem to have no variance
};

namespace detail {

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
  double scatter = 0;
  for (double& weight : weights) {
    weight /= total;
    scatter += (weight - 1 / count) * (weight - 1 / count);
  }
  result.log_evidence = top + std::log(total / count);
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
  const FlowRows<T> latents = route.latents(count, options.seed);
  WeightedSamples result;
  result.values.resize(count, n);
  result.log_weights.resize(count);
  constexpr Index most = 4096;
  for (Index first = 0; first < count; first += most) {
    const Samples<const T> z = latents.in().part(first, std::min(most, count - first));
    FlowRows<T> log_det{z.rows, 1};
    double* const y = &result.values(first, 0);
    double* const logs = &result.log_weights[first];
    std::ranges::copy(route.answer(Task::forward_with_log_det, z, n, log_det.out()).numbers, y);
    const FlowRows<T> base = route.answer(Task::base_log_prob, z, 1);
    density_of(target)(z.rows, y, logs, nullptr);
    for (Index i = 0; i < z.rows; ++i) {
      if (logs[i] == no_mass) continue;
      const double log_q = double{base.numbers[i]} - log_det.numbers[i];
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
