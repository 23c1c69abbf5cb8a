// Trains an injective flow f = g after h: first g, so that its range passes near the data, and then
// h, by the likelihood of the codes g^-1(x) (Brehmer and Cranmer 2020).
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/layers/injective_flow.hpp"
#include "leftinv/manifold/parts.hpp"
#include "leftinv/runtime/procedure.hpp"
#include "leftinv/principal_components.hpp"
#include "leftinv/model/fit.hpp"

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

// The mean of (g(g^-1(x)) - x)^2.
template <class F, class T>
auto error_of_generator(Recording& recording, const Rows& x) {
  using Parts = FlowParts<F, Differentiation<T>>;
  const Rows code = Parts::template g<Direction::inverse>(recording, x).list();
  return mean(square(Parts::template g<Direction::forward>(recording, code) -
                     typename Parts::Tensor(recording, x)));
}

template <class F, class T>
Rows surprise_of_codes(Recording& recording, const LossInputs& in) {
  const auto [z, log_det] =
      FlowParts<F, Differentiation<T>>::template h<Direction::inverse>(recording, in[x_column]);
  return (-(Passes<F, Differentiation<T>>(recording, {}).base_log_prob(z) + log_det)).list();
}

// Its logarithm. The floor keeps a sample that is fitted exactly from taking over.
template <class F, class T>
Rows log_error_of_generator(Recording& recording, const LossInputs& in) {
  const auto error = error_of_generator<F, T>(recording, in[x_column]);
  const Outline& outline = recording.outline();
  const std::size_t spread = outline.layers[outline.top.back()].first_block + 1;
  if (!is_data_units(outline.layers[outline.top.back()]) || outline.blocks[spread].size() == 0)
    return log(error + 1e-10).list();
  const decltype(error) unit(recording, recording.whole(recording.block(spread)));
  return log(error + 1e-10 * square(unit)).list();
}

// The same rows and weights, with g^-1(x) in place of x.
template <class F, class T>
Dataset<T> codes_of(const Network<T>& network, const Dataset<T>& data) {
  const auto text = [](Recording& recording, int lanes) -> Ports {
    const Rows in = recording.input(shape_of(output_space<F>, recording.grid(), lanes));
    return {{in},
            {FlowParts<F, Evaluation<T>>::template g<Direction::inverse>(recording, in).list()}};
  };
  Columns<T> columns = Access::columns(data);
  const auto codes =
      std::make_shared<Batch<T>>(data.rows(), extents_of(input_space<F>, network.grid()).numbers());
  Procedure<T>(network, toolkit_of<Evaluation<T>>, text, data.rows())
      .run({columns[x_column]}, {rows_in(*codes)});
  columns[x_column] = Held<T>::of(rows_in(std::as_const(*codes)), codes);
  const Dataset<T>* const held_out = Access::validation(data);
  const Dataset<T> coded(columns);
  return held_out != nullptr ? coded.validated_on(codes_of<F>(network, *held_out)) : coded;
}

// The last bits of codes depend on the build, so they are known by the data and by g.
template <class T>
std::string origin_of_codes(const Network<T>& network, const Batches<T>& data) {
  Fingerprint generator;
  for (const NamedBlock& block : network.outline().blocks) {
    if (!block.name.starts_with("0."))
      generator.add_all(network.stored().subspan(block.offset, block.size()));
  }
  return rows_text(data) + generator.line("generator");
}

template <class T>
LossText part_loss(Side data, Rows (*record)(Recording&, const LossInputs&)) {
  return {record, &toolkit_of<Differentiation<T>>, &toolkit_of<Evaluation<T>>, nullptr, data};
}

// Decorrelates the codes, if h ends in a square Linear on vectors.
template <class T>
void start_at_codes(Network<T>& network, const LayerOutline& last, const Dataset<T>& codes) {
  if (last.start != Start::at_principal_components || last.output.kind != Space::Kind::vec) return;
  const Batches<T> batches(codes, {});
  const auto rows_of = [](const Selection<T>& part) -> Batch<T> {
    const Held<T> rows = gathered(part)[x_column];
    return Eigen::Map<const Batch<T>>(rows.data, rows.rows, rows.columns);
  };
  Numbers<T> stored = numbers_of(network);
  start_linear(network, last, moments_of(batches.training(), rows_of), stored.data());
  network.store({stored.data(), network.outline().numbers}, "principal components");
}

// Calls start() and trains. A phase that is refused before its first step takes the start back.
template <class T>
FitReport run_phase(Network<T>& network, const auto& start, const Dataset<T>& data,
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
void check_second_phase(const Outline& outline, const Dataset<T>& data, const TwoPhases& phases) {
  const FitOptions& options = phases.density;
  check_options(options);
  thread_count(options.threads);
  frozen_blocks(outline, {.frozen = options.frozen});
  const Batches<T> trial(data, options);
  if (!options.checkpoint) return;
  options.checkpoint->require_writable();
  if (phases.manifold.checkpoint &&
      phases.manifold.checkpoint->name() == options.checkpoint->name()) {
    fail("fit_in_two_phases: expected a checkpoint for each phase, found ",
         options.checkpoint->name(), " for both");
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
  detail::check_second_phase(outline, data, phases);

  const auto start_generator = [&] {
    const auto is_tall = [&](std::size_t at) { return detail::is_tall_linear(outline.layers[at]); };
    if (phases.start_from_data && std::ranges::any_of(outline.top, is_tall))
      start_at_principal_components(flow, data);
  };
  const auto error = [](detail::Recording& recording, const detail::LossInputs& in) {
    return detail::error_of_generator<F, T>(recording, in[detail::x_column]).list();
  };
  TwoPhaseReport report;
  report.manifold = detail::run_phase(
      network, start_generator, data,
      detail::part_loss<T>(Side::output,
                           phases.logarithmic ? &detail::log_error_of_generator<F, T> : +error),
      phases.manifold);

  if constexpr (constexpr std::size_t cut = detail::Leaves<typename F::Latent>::size; cut > 0) {
    const Dataset<T> codes = detail::codes_of<F>(network, data);
    detail::LossText surprise = detail::part_loss<T>(Side::input, detail::surprise_of_codes<F, T>);
    surprise.prefix = "codes of the ";
    if (phases.density.checkpoint || phases.density.cluster != nullptr)
      surprise.origin = detail::origin_of_codes(network, {data, phases.density});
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
