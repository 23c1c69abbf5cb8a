// Importance sampling: at samples y of a flow q, the mean of p(y) / q(y) estimates the integral of
// p.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "leftinv/base/report.hpp"
#include "leftinv/inference/flow_rows.hpp"
#include "leftinv/runtime/sampling.hpp"

namespace leftinv {

struct ImportanceOptions {
  int samples = 100000;
  Seed seed = {};
  bool widen = true;  // whether a tenth of the samples come from wider latents
};

// The report has one row, for the whole estimate.
struct WeightedSamples : RowReport {
  Batch<double> values;
  Eigen::VectorXd log_weights;  // ln p - ln q, where q includes the wider latents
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
  double kept = 0;  // no weight counts for more than sqrt(count) mean ones (Ionides 2008)
  for (double& weight : weights) {
    weight /= total;
    kept += std::min(weight, 1 / std::sqrt(count));
    scatter += (weight - 1 / count) * (weight - 1 / count);
  }
  result.log_evidence = top + std::log(kept * total / count);
  result.standard_error = std::sqrt(scatter * count / (count - 1));
  result.effective_size = 1 / (scatter + 1 / count);
  result.pareto_k = pareto_shape(weights);
  const bool is_trusted = result.pareto_k <= 0.7 && result.effective_size >= 100;
  result.add_row(is_trusted ? RowStatus::ok : RowStatus::inaccurate);
}

// A flow that is too narrow has even weights, and nothing shows the mass that it leaves out. So
// some latents are stretched, and q is the mixture of all (Hesterberg 1995).
class Widening {
 public:
  Widening(Index count, bool is_wanted) : is_wanted_(is_wanted) {
    for (Index row = 0; row < count; ++row) shares_[kind_of(row)] += 1 / static_cast<double>(count);
  }

  [[nodiscard]] double factor_of(Index row) const { return factors[kind_of(row)]; }

  template <class T>
  [[nodiscard]] std::vector<double> log_density(const FlowRoute<T>& route,
                                                const Samples<const T>& z) const {
    std::vector<double> total(z.rows, no_mass);
    for (std::size_t kind = 0; kind < factors.size() && shares_[kind] > 0; ++kind) {
      FlowRows<T> shrunk{z.rows, z.columns};
      std::transform(z.data, z.data + shrunk.numbers.size(), shrunk.numbers.begin(),
                     [&](T entry) { return static_cast<T>(entry / factors[kind]); });
      const FlowRows<T> base = route.answer(Task::base_log_prob, shrunk.in(), 1);
      const double log_share =
          std::log(shares_[kind]) - static_cast<double>(z.columns) * std::log(factors[kind]);
      for (Index i = 0; i < z.rows; ++i) {
        const auto [low, high] = std::minmax({total[i], log_share + base.numbers[i]});
        total[i] = low == no_mass ? high : high + std::log1p(std::exp(low - high));
      }
    }
    return total;
  }

 private:
  static constexpr std::array factors{1.0, 1.5, 2.5, 5.0};

  [[nodiscard]] std::size_t kind_of(Index row) const {
    return is_wanted_ && row % 10 == 9 ? static_cast<std::size_t>(1 + row / 10 % 3) : 0;
  }

  bool is_wanted_;
  std::array<double, factors.size()> shares_{};
};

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
  constexpr Index most = 4096;
  for (Index first = 0; first < count; first += most) {
    const Samples<const T> z = latents.in().part(first, std::min(most, count - first));
    FlowRows<T> log_det{z.rows, 1};
    double* const y = &result.values(first, 0);
    double* const logs = &result.log_weights[first];
    std::ranges::copy(route.answer(Task::forward_with_log_det, z, n, log_det.out()).numbers, y);
    const std::vector<double> base = widening.log_density(route, z);
    // A stretched latent may overflow. It then takes the first one's point, and no weight.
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
