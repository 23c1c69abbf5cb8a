// Reverse KL against a function that cannot be traced. Each step calls it at the flow's samples y0,
// and then descends ln q(y) - ln p(y0) - g . (y - y0), where g is its gradient there. At y = y0
// that has the value and the gradient of the true loss.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/inference/flow_rows.hpp"
#include "leftinv/model/bounds.hpp"
#include "leftinv/model/fit.hpp"
#include "leftinv/runtime/sampling.hpp"
#include "leftinv/runtime/unit_blocks.hpp"

namespace leftinv {
namespace detail {

// Each row of `known` holds y0, g and ln p(y0), side by side.
struct LinearisedKl {
  static constexpr Side data = Side::noise;

  auto operator()(auto& net, const auto& noise, const auto& known) const {
    const auto z = net.latent(noise);
    const auto [values, log_det] = net.forward_with_log_det(z);
    const int n = values.rows() * values.sites();
    const auto change = sum(known.slice(n, n) * (net.reshape(values, n, 1) - known.slice(0, n)));
    return net.base_log_prob(z) - log_det - known.slice(2 * n, 1) - change;
  }
};

template <class T>
Held<T> held(std::vector<T> numbers, Index width) {
  const auto kept = std::make_shared<const std::vector<T>>(std::move(numbers));
  return {{kept->data(), std::ssize(*kept) / width, width, width}, kept};
}

template <class T>
Held<T> repeated_context(const GivenNetwork<T>& flow, Index rows) {
  Held<T> context{context_for<T>(flow.context, rows), flow.context.copy};
  context.rows = rows;
  return context;
}

template <class T>
TrainingData<T> linearised_at_samples(const GivenNetwork<T>& flow, const Density& target,
                                      const BatchRequest& request) {
  const Index rows = request.rows;
  const Index n = target.size();
  const Held<T> noise = noise_for<T>(flow.network.definition(), request);
  const FlowRoute<T> route(flow);
  const std::vector<double> y =
      route.answer(Task::forward, route.answer(Task::latent, noise, n).in(), n).widened();
  std::vector<double> values(rows);
  std::vector<double> gradients(rows * n);
  target(rows, y.data(), values.data(), gradients.data());

  std::vector<T> known;
  for (Index i = 0; i < rows; ++i) {
    const std::span point(&y[i * n], n);
    const auto add = [&](double number, const char* what, const char* advice) {
      known.push_back(static_cast<T>(number));
      if (is_finite(known.back())) return;
      refuse_sample("fit, step " + std::to_string(request.step), point, "expected ", what,
                    ", found ", number, advice);
    };
    for (const double entry : point)
      add(entry, "finite numbers", "; try a lower learning_rate, or clip");
    if (values[i] == no_mass) {
      refuse_sample("fit, step " + std::to_string(request.step), point,
                    "expected a finite log-density, found -inf. Reverse KL needs a flow that "
                    "stays where the target has mass; end it with Onto<...>");
    }
    for (Index k = 0; k < n; ++k) add(gradients[i * n + k], "a finite gradient", "");
    add(values[i], "a finite log-density", "");
  }
  return {{noise, held(std::move(known), 2 * n + 1), repeated_context(flow, rows)}};
}

// The interval of each output channel: from a last layer OntoBounds, or else from the type.
template <class T>
std::vector<Interval> box_of_values(const Network<T>& network) {
  const Outline& outline = network.outline();
  const LayerOutline& last = outline.layers[outline.top.back()];
  if (last.block_count == 2) {
    const NamedBlock* const blocks = &outline.blocks[last.first_block];
    const int channels = outline.output.channels;
    if (blocks[0].holds == Holds::lows_then_highs && blocks[0].size() == 2 * channels &&
        blocks[1].size() == channels)
      return intervals_in(network, blocks);
  }
  return domains_of(outline.output);
}

// A new ActNorm needs a mean and a deviation, and there are no data. So short chains on the target
// supply rows, and a step at the rate 0 lets the trainer measure them.
template <class T>
void take_units(Network<T>& network, const GivenNetwork<T>& flow, const Density& target,
                const FitOptions& options) {
  const auto is_new = [&](const LayerOutline& layer) {
    return !is_context(layer) &&
           unit_blocks(network.outline(), layer, network.stored().data()).are_new();
  };
  if (options.steps == 0 || std::ranges::none_of(network.outline().layers, is_new)) return;
  const Index n = target.size();
  const std::vector<double> scouts = scout(within(target, box_of_values(network)), options.seed);
  const Index rows = std::ssize(scouts) / n;
  const TrainingData<T> data{{Held<T>::of(Samples<const double>{scouts.data(), rows, n, n}),
                              {},
                              repeated_context(flow, rows)}};
  LossText likelihood = loss_text<UnknownNetwork, T>(Likelihood{});
  likelihood.prefix = "the target's draws as ";
  train(
      network, data, likelihood,
      {.steps = 1, .learning_rate = 0, .threads = 1, .frozen = options.frozen, .progress = false});
}

template <class T>
FitReport fit_to_target(Network<T>& network, const Held<T>& context, const LogDensity& target,
                        const FitOptions& options) {
  const GivenNetwork<T> flow{network, context};
  require_flow_for(flow, target, "fit");
  check_options(options);
  const std::vector<T> untouched(network.stored().begin(), network.stored().end());
  const Stream<T> stream = [&](const BatchRequest& request) {
    return linearised_at_samples(flow, density_of(target), request);
  };
  bool has_stepped = false;
  FitOptions noting = options;
  noting.on_step = [&](const FitReport& report) {
    has_stepped = true;
    return !options.on_step || options.on_step(report);
  };
  try {
    take_units(network, flow, density_of(target), options);
    return train(network, stream, loss_text<UnknownNetwork, T>(LinearisedKl{}), noting, true);
  } catch (...) {
    if (!has_stepped) network.store(untouched, "fit");
    throw;
  }
}

}  // namespace detail

// An AnyModel may have been given one context.
template <detail::IsTrainable M, class T = typename M::Scalar>
FitReport fit(M& flow, const ReverseKl<LogDensity>& loss, const FitOptions& options = {}) {
  const detail::Held<T> context = detail::given_network(flow).context;
  return detail::changing(flow, [&](detail::Network<T>& network) {
    return detail::fit_to_target(network, context, loss.log_target, options);
  });
}

}  // namespace leftinv
