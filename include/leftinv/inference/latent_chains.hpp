// Chains in the latent space of a flow f, on the density p(f(z)) |det f'(z)|. Their draws f(z)
// follow p for any flow. The nearer the flow's own density is to p, the faster the chains mix.
#pragma once

#include <algorithm>
#include <vector>

#include "leftinv/inference/chains.hpp"
#include "leftinv/inference/flow_rows.hpp"
#include "leftinv/runtime/procedure.hpp"

namespace leftinv {
namespace detail {

template <class T>
class LatentSpace {
 public:
  LatentSpace(const GivenNetwork<T>& flow, const Density& target, Index rows)
      : flow_(flow),
        route_(flow),
        target_(target),
        n_(target.size()),
        pull_(flow.network, record_pull, rows),
        base_(flow.network, record_base, rows) {}

  [[nodiscard]] Chains sample(ChainOptions options) const {
    sampling::check_options(options, n_);
    for (std::vector<double>& start : options.start)
      start = route_.answer(Task::inverse, FlowRows<T>::of(start.data(), 1, n_).in(), n_).widened();
    const Density box = within(everywhere(n_), domains_of(flow_.network.outline().input));
    return chains_of(
        {box, everywhere(n_, [this](auto... arrays) { pulled_back(arrays...); }),
         route_.latents(std::max(options.particles, options.chains), options.seed).widened(),
         [this](auto... arrays) { base(arrays...); },
         [this](Index rows, double* z) {
           FlowRows<T> log_det{rows, 1};
           std::ranges::copy(forward(FlowRows<T>::of(z, rows, n_), log_det), z);
         }},
        options);
  }

 private:
  // (z, v) -> the gradient of v . f(z) + ln |det f'(z)|
  static Ports record_pull(Tracer& tracer) {
    const Tensor<T> z = input_in<T>(tracer, tracer.definition().outline.input);
    const Tensor<T> v = input_in<T>(tracer, tracer.definition().outline.output);
    const auto [y, log_det] = Net<UnknownNetwork, T>(tracer).forward_with_log_det(z);
    return {{z.handle(), v.handle()},
            {tracer.gradient((sum(v * y) + log_det).handle(), z.handle())}};
  }

  static Ports record_base(Tracer& tracer) {
    const Handle z = input_in<T>(tracer, tracer.definition().outline.input).handle();
    const Handle value = tracer.ask(Task::base_log_prob, z).first;
    return {{z}, {value, tracer.gradient(value, z)}};
  }

  std::vector<double> forward(const FlowRows<T>& z, FlowRows<T>& log_det) const {
    return route_.answer(Task::forward_with_log_det, z.in(), n_, log_det.out()).widened();
  }

  void pulled_back(Index rows, const double* x, double* values, double* gradients) const {
    const auto z = FlowRows<T>::of(x, rows, n_);
    FlowRows<T> log_det{rows, 1};
    target_(rows, forward(z, log_det).data(), values, gradients);
    for (Index i = 0; i < rows; ++i) {
      if (values[i] != no_mass) values[i] += log_det.numbers[i];
    }
    FlowRows<T> slopes{rows, n_};
    pull_.run(
        {z.in(), FlowRows<T>::of(gradients, rows, n_).in(), context_for<T>(flow_.context, rows)},
        {slopes.out()});
    std::ranges::copy(slopes.numbers, gradients);
  }

  void base(Index rows, const double* x, double* values, double* gradients) const {
    FlowRows<T> found{rows, 1};
    FlowRows<T> slopes{rows, n_};
    base_.run({FlowRows<T>::of(x, rows, n_).in(), context_for<T>(flow_.context, rows)},
              {found.out(), slopes.out()});
    std::ranges::copy(found.numbers, values);
    std::ranges::copy(slopes.numbers, gradients);
  }

  const GivenNetwork<T>& flow_;
  FlowRoute<T> route_;
  const Density& target_;
  Index n_;
  Procedure<T> pull_;
  Procedure<T> base_;
};

}  // namespace detail

template <detail::IsModelOrGiven M>
Chains sample_chains(const M& flow, const LogDensity& target, const ChainOptions& options = {}) {
  const auto given = detail::given_network(flow);
  detail::require_flow_for(given, target, "sample_chains");
  return detail::LatentSpace(given, density_of(target), std::max(options.chains, options.particles))
      .sample(options);
}

}  // namespace leftinv
