// Trains an injective flow f = g after h: first g, so that its range passes near the data, and then
// h, by the likelihood of the codes g^-1(x) (Brehmer and Cranmer 2020).
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/base/fingerprint.hpp"
#include "leftinv/layers/injective_flow.hpp"
#include "leftinv/manifold/parts.hpp"
#include "leftinv/model/fit.hpp"
#include "leftinv/principal_components.hpp"
#include "leftinv/runtime/procedure.hpp"
#include "leftinv/runtime/unit_blocks.hpp"

namespace leftinv {

struct TwoPhases {
  FitOptions manifold = {};
  FitOptions density = {};
  // Tall linear layers start at the principal components of the data, and a square one at the end
  // of h at those of the codes. Turn it off to go on from a trained model.
  bool start_from_data = true;
  // Phase one takes the logarithm of each sample's squared error, as the PSNR does.
  bool logarithmic = false;
};

struct TwoPhaseReport {
  FitReport manifold;
  FitReport density;
};

namespace detail {

// The mean of (g(g^-1(x)) - x)^2, or its logarithm. The floor of that keeps a sample that is fitted
// exactly from taking over.
template <class T>
LossText error_of_generator(std::size_t cut, bool logarithmic) {
  const auto record = [=](Tracer& tracer, Handle data, Handle /*targets*/) {
    const FlowParts<T> parts{tracer, cut};
    const Tensor<T> x(tracer, data);
    const Tensor<T> error =
        mean(square(parts.g(Direction::forward, parts.g(Direction::inverse, x)) - x));
    if (!logarithmic) return error.handle();
    const Outline& outline = tracer.definition().outline;
    const LayerOutline& last = outline.layers[outline.top.back()];
    const std::size_t spread = last.first_block + 1;
    if (!is_data_units(last) || outline.blocks[spread].size() == 0)
      return log(error + 1e-10).handle();
    return log(error + 1e-10 * square(Tensor<T>(tracer, tracer.block(spread)))).handle();
  };
  return {record, Side::output};
}

template <class T>
LossText surprise_of_codes(std::size_t cut) {
  const auto record = [=](Tracer& tracer, Handle codes, Handle /*targets*/) {
    const FlowParts<T> parts{tracer, cut};
    const auto [z, log_det] = parts.h(Direction::inverse, {tracer, codes});
    return (-(parts.base_log_prob(z) + log_det)).handle();
  };
  return {.record = record, .data = Side::input, .prefix = "codes of the "};
}

// The same rows and weights, with g^-1(x) in place of x.
template <class T>
TrainingData<T> codes_of(const Network<T>& network, std::size_t cut, TrainingData<T> data) {
  const auto text = [&](Tracer& tracer) -> Ports {
    const FlowParts<T> parts{tracer, cut};
    const Tensor<T> x = parts.input(Direction::inverse);
    return {{x.handle()}, {parts.g(Direction::inverse, x).handle()}};
  };
  const auto codes = std::make_shared<Batch<T>>(
      data.rows(), extents_of(network.outline().input, network.grid()).numbers());
  Procedure<T>(network, text, data.rows()).run({data.columns[x_column]}, {rows_in(*codes)});
  data.columns[x_column] = Held<T>::of(rows_in(std::as_const(*codes)), codes);
  if (data.validation != nullptr)
    data.validation =
        std::make_shared<const TrainingData<T>>(codes_of(network, cut, *data.validation));
  return data;
}

// The last bits of codes depend on the build, so they are known by the data and by g.
template <class T>
std::string origin_of_codes(const Network<T>& network, const TrainingData<T>& data,
                            const FitOptions& options) {
  Fingerprint generator;
  for (const NamedBlock& block : network.outline().blocks) {
    if (!block.name.starts_with("0."))
      generator.add_all(network.stored().subspan(block.offset, block.size()));
  }
  return data_identity(data, options) + generator.line("generator");
}

// Calls start() and trains. A phase that is refused before its first step takes the start back.
template <class T>
FitReport run_phase(Network<T>& network, const auto& start, const TrainingData<T>& data,
                    const LossText& loss, const FitOptions& options) {
  const std::vector<T> before(network.stored().begin(), network.stored().end());
  start();
  const std::vector<T> started(network.stored().begin(), network.stored().end());
  try {
    return train(network, data, loss, options);
  } catch (...) {
    if (std::ranges::equal(network.stored(), started)) network.store(before, "fit");
    throw;
  }
}

// What would otherwise be found only after phase one.
template <class T>
void check_second_phase(const Network<T>& network, const TrainingData<T>& data,
                        const TwoPhases& phases) {
  const FitOptions& options = phases.density;
  check_training(network, data, options);
  if (!data.columns.integers.empty())
    fail("fit_in_two_phases: expected real data, found dequantised columns");
  if (options.checkpoint && phases.manifold.checkpoint &&
      phases.manifold.checkpoint->path == options.checkpoint->path) {
    fail("fit_in_two_phases: expected a checkpoint for each phase, found ",
         options.checkpoint->path, " for both");
  }
}

}  // namespace detail

template <IsInjectiveFlow F, class T>
  requires rule::Obeyed<decltype(detail::as_generator<F>())>
TwoPhaseReport fit_in_two_phases(Model<F, T>& flow, const Dataset<T>& data,
                                 const TwoPhases& phases = {}) {
  static_assert(context_size<F> == 0, "two-phase training takes a flow without a Context");
  detail::Network<T>& network = detail::Access::network(flow);
  const detail::Outline& outline = network.outline();
  const detail::TrainingData<T>& rows = detail::Access::data(data);
  detail::check_second_phase(network, rows, phases);

  const auto start_generator = [&] {
    const auto is_tall = [&](std::size_t at) { return detail::is_tall_linear(outline.layers[at]); };
    if (phases.start_from_data && std::ranges::any_of(outline.top, is_tall))
      start_at_principal_components(flow, data);
  };
  constexpr std::size_t cut = detail::cut_of<F>;
  TwoPhaseReport report;
  report.manifold =
      detail::run_phase(network, start_generator, rows,
                        detail::error_of_generator<T>(cut, phases.logarithmic), phases.manifold);

  if constexpr (cut > 0) {
    const detail::TrainingData<T> codes = detail::codes_of(network, cut, rows);
    detail::LossText surprise = detail::surprise_of_codes<T>(cut);
    if (phases.density.checkpoint || phases.density.cluster != nullptr)
      surprise.origin = detail::origin_of_codes(network, rows, phases.density);
    const auto start_latent = [&] {
      if (phases.start_from_data)
        detail::start_at_codes(network, outline.layers[outline.top[cut - 1]], codes);
    };
    report.density = detail::run_phase(network, start_latent, codes, surprise, phases.density);
  }
  return report;
}

template <IsInjectiveFlow F, class T, detail::IsSamples X>
  requires rule::Obeyed<decltype(detail::as_generator<F>())>
TwoPhaseReport fit_in_two_phases(Model<F, T>& flow, const X& data, const TwoPhases& phases = {}) {
  const detail::Columns<T> columns{
      detail::column_of(detail::Access::network(flow), data, Side::output, detail::x_column)};
  return fit_in_two_phases(flow, Dataset<T>(columns), phases);
}

}  // namespace leftinv
