// Trains an injective flow f = g after h: first g, so that its range passes near the data, and then
// h, by the likelihood of the codes g^-1(x) (Brehmer and Cranmer 2020) of rows that g has not seen.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "leftinv/base/fingerprint.hpp"
#include "leftinv/layers/injective_flow.hpp"
#include "leftinv/manifold/held_out.hpp"
#include "leftinv/manifold/parts.hpp"
#include "leftinv/model/fit.hpp"
#include "leftinv/principal_components.hpp"
#include "leftinv/runtime/procedure.hpp"
#include "leftinv/runtime/training/checkpoint.hpp"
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

// The mean of (g(g^-1(x)) - x)^2, or its logarithm. A small floor is added before the logarithm, or
// a sample that is fitted exactly would dominate the loss.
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

// -ln of the density that the base and h give a code.
template <class T>
LossText surprise_of_codes(std::size_t cut) {
  const auto record = [=](Tracer& tracer, Handle codes, Handle /*targets*/) {
    const FlowParts<T> parts{tracer, cut};
    const auto [z, log_det] = parts.h(Direction::inverse, {tracer, codes});
    return (-(parts.base_log_prob(z) + log_det)).handle();
  };
  return {.record = record, .data = Side::input, .prefix = "codes of the "};
}

// What text(x) gives for these rows of the data, as `width` numbers for each.
template <class T>
Batch<T> of_each_row(const Network<T>& network, const Columns<T>& columns,
                     std::span<const Index> rows, Index width, const auto& text) {
  const auto ports = [&](Tracer& tracer) -> Ports {
    const Tensor<T> x = FlowParts<T>{tracer, 0}.input(Direction::inverse);
    return {{x.handle()}, {text(tracer, x)}};
  };
  const Procedure<T> procedure(network, ports, std::ssize(rows));
  Batch<T> results(std::ssize(rows), width);
  constexpr Index most = 64;
  for (Index first = 0; first < results.rows(); first += most) {
    const Index count = std::min(most, results.rows() - first);
    const Columns<T> part = gathered(Selection<T>{columns, rows.subspan(first, count)});
    procedure.run({part[x_column], part[context_column]}, {rows_in(results).part(first, count)});
  }
  return results;
}

// The same rows and weights, with g^-1(x) in place of x.
template <class T>
TrainingData<T> codes_of(const Network<T>& network, std::size_t cut, TrainingData<T> data) {
  const auto codes = std::make_shared<const Batch<T>>(
      of_each_row(network, data.columns, all_rows(data.rows()),
                  extents_of(network.outline().input, network.grid()).numbers(),
                  [&](Tracer& tracer, const Tensor<T>& x) {
                    return FlowParts<T>{tracer, cut}.g(Direction::inverse, x).handle();
                  }));
  data.columns[x_column] = Held<T>::of(rows_in(*codes), codes);
  if (data.validation != nullptr)
    data.validation =
        std::make_shared<const TrainingData<T>>(codes_of(network, cut, *data.validation));
  return data;
}

template <class T>
FitGap gap_of_generator(const Network<T>& network, std::size_t cut, const Columns<T>& columns,
                        const HeldOut& split) {
  const auto text = [&](Tracer& tracer, const Tensor<T>& x) {
    return error_of_generator<T>(cut, false).record(tracer, x.handle(), {});
  };
  return fit_gap(split, [&](std::span<const Index> rows) {
    return Point<T>(of_each_row(network, columns, rows, 1, text));
  });
}

// Checkpoints and ranks compare their data. The last bits of the codes depend on the build, so a
// fingerprint of the data and of g stands for them.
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

// What one phase trains on, and how.
template <class T>
struct PhasePlan {
  TrainingData<T> data;
  LossText loss;
  FitOptions options;
  // The rows from which layers such as ActNorm take their scales. If there are any, the starting
  // parameters are kept unless a step has a better validation loss.
  std::vector<Index> opening = {};
  // If set, they are also kept if held-out rows gain less than half as much as training rows.
  std::function<FitGap()> gap = {};

  // It trains on `training`, and validates on `validation` unless it was given rows for that.
  void divide(std::span<const Index> training, std::span<const Index> validation) {
    if (data.validation == nullptr) {
      const std::vector<Index> rows = thinned(validation, 1024);
      data.validation =
          std::make_shared<const TrainingData<T>>(TrainingData<T>{only_rows(data.columns, rows)});
      if (options.validation == 0) {
        const Index period = std::max<Index>(10, 16 * std::ssize(rows) / options.batch);
        options.validate_every = static_cast<int>(std::min<Index>(options.validate_every, period));
      }
      options.validation = 0;
    }
    data.columns = only_rows(data.columns, training);
  }
};

// The validation loss before training. One step at the rate 0 sets the scales, and nothing else.
template <class T>
double first_loss(Network<T>& network, const PhasePlan<T>& phase, const Columns<T>& all) {
  FitOptions still = phase.options;
  still.steps = 1;
  still.learning_rate = 0;
  still.checkpoint = nullptr;
  still.progress = false;
  still.on_step = nullptr;
  const TrainingData<T> data{only_rows(all, phase.opening), phase.data.validation};
  return train(network, data, phase.loss, still).best_validation_loss;
}

// Calls start() and trains. If the phase throws before its first step, start() is undone.
template <class T>
FitReport run_phase(Network<T>& network, const auto& start, const PhasePlan<T>& phase,
                    const Columns<T>& all) {
  const auto numbers = [&] {
    return std::vector<T>(network.stored().begin(), network.stored().end());
  };
  const std::vector<T> before = numbers();
  start();
  std::vector<T> started = numbers();
  try {
    if (phase.opening.empty() || phase.options.steps == 0)
      return train(network, phase.data, phase.loss, phase.options);
    const double unmoved = first_loss(network, phase, all);
    started = numbers();
    const FitGap first = phase.gap ? phase.gap() : FitGap{};
    FitReport report = train(network, phase.data, phase.loss, phase.options);
    const FitGap last = phase.gap ? phase.gap() : FitGap{};
    const double gain = first.seen - last.seen;
    if ((!report.validation_losses.empty() && unmoved < report.best_validation_loss) ||
        (gain > 0 && first.unseen - last.unseen < gain / 2)) {
      network.store(started, "fit");
      report.best_step = 0;
      report.best_validation_loss = unmoved;
    }
    return report;
  } catch (...) {
    if (std::ranges::equal(network.stored(), started)) network.store(before, "fit");
    throw;
  }
}

// If conditioners of g read the context, its embedding is part of g.
inline void freeze_shared_embedding(const Outline& outline, std::size_t cut, FitOptions& options) {
  const auto holds_network = [&](std::size_t at) { return !outline.layers[at].inner.empty(); };
  const LayerOutline& first = outline.layers[outline.top[0]];
  if (outline.context_size > 0 && first.parameter_count > 0 &&
      std::ranges::any_of(std::span(outline.top).subspan(cut), holds_network))
    options.frozen.push_back(first.path);
}

// Refuses bad options for phase two before any time is spent on phase one.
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

// A checkpoint of format version 1 held out no rows, so a run that resumes from one holds out none.
template <class T>
HeldOut split_for(const TrainingData<T>& data, const TwoPhases& phases) {
  const std::vector<Index> rows = counted_rows(data.columns);
  const auto has_every_row = [&](const FitOptions& options) {
    return options.checkpoint && was_given_whole(*options.checkpoint, std::ssize(rows));
  };
  if (data.validation == nullptr &&
      (has_every_row(phases.manifold) || has_every_row(phases.density)))
    return {rows, {}};
  return hold_out_rows(data.columns);
}

template <class T>
FitReport fit_manifold(Network<T>& network, std::size_t cut, const TrainingData<T>& data,
                       const HeldOut& split, const TwoPhases& phases) {
  const Outline& outline = network.outline();
  const auto is_tall = [&](std::size_t at) { return is_tall_linear(outline.layers[at]); };
  const bool starts_flat = phases.start_from_data && std::ranges::any_of(outline.top, is_tall);
  PhasePlan<T> phase{data, error_of_generator<T>(cut, phases.logarithmic), phases.manifold};
  if (!split.unseen.empty()) {
    phase.opening = split.seen;
    phase.divide(split.seen, split.unseen);
    if (starts_flat)
      phase.gap = [&] { return gap_of_generator(network, cut, data.columns, split); };
  }
  const auto start = [&] {
    if (starts_flat) start_tall_linears(network, phase.data);
  };
  return run_phase(network, start, phase, data.columns);
}

// Held-out rows may be fewer than the numbers of a code, so the other rows give the axes, and the
// held-out ones the scales along them. A third of those choose the step to keep.
template <class T>
FitReport fit_density(Network<T>& network, std::size_t cut, const TrainingData<T>& data,
                      const HeldOut& split, const TwoPhases& phases) {
  const TrainingData<T> codes = codes_of(network, cut, data);
  PhasePlan<T> phase{codes, surprise_of_codes<T>(cut), phases.density};
  if (phases.density.checkpoint || phases.density.cluster != nullptr)
    phase.loss.origin = origin_of_codes(network, data, phases.density);
  freeze_shared_embedding(network.outline(), cut, phase.options);
  if (!split.unseen.empty()) {
    const bool all_serve = gap_of_generator(network, cut, data.columns, split).is_slight();
    phase.opening = all_serve ? counted_rows(data.columns) : split.unseen;
    const std::vector<Index> judges =
        thinned(split.unseen, std::clamp<Index>(std::ssize(split.unseen) / 3, 1, 1024));
    std::vector<Index> training = phase.opening;
    if (data.validation == nullptr)
      std::erase_if(training, [&](Index row) { return std::ranges::binary_search(judges, row); });
    phase.divide(training, judges);
  }
  const auto start = [&] {
    const Outline& outline = network.outline();
    if (!phases.start_from_data) return;
    start_at_codes(network, outline.layers[outline.top[cut - 1]],
                   {split.unseen.empty() ? codes.columns : only_rows(codes.columns, split.seen)});
  };
  return run_phase(network, start, phase, codes.columns);
}

}  // namespace detail

template <IsInjectiveFlow F, class T>
  requires rule::Obeyed<decltype(detail::as_generator<F>())>
TwoPhaseReport fit_in_two_phases(Model<F, T>& flow, const Dataset<std::type_identity_t<T>>& data,
                                 const TwoPhases& phases = {}) {
  detail::Network<T>& network = detail::Access::network(flow);
  const detail::TrainingData<T>& rows = detail::Access::data(data);
  detail::check_second_phase(network, rows, phases);
  detail::check_options(phases.manifold);
  const detail::HeldOut split = detail::split_for(rows, phases);
  constexpr std::size_t cut = detail::cut_of<F>;
  TwoPhaseReport report;
  report.manifold = detail::fit_manifold(network, cut, rows, split, phases);
  if constexpr (cut > 0) report.density = detail::fit_density(network, cut, rows, split, phases);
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
