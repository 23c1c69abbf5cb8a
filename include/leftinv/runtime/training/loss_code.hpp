// The programs of a loss: its value, its gradient, and the values that reach each layer.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "leftinv/model/net.hpp"
#include "leftinv/transforms/planner.hpp"
#include "leftinv/transforms/pullback.hpp"
#include "leftinv/runtime/compiled.hpp"
#include "leftinv/model/dataset.hpp"
#include "leftinv/model/losses.hpp"

namespace leftinv {

struct GradientOptions {
  bool parameters = true;
  bool inputs = false;                   // with respect to the data too
  std::vector<std::string> frozen = {};  // blocks or layers, as in "0.bias" or "1"
  bool recompute = false;  // recover activations by the inverse instead of keeping them
  int threads = 1;
};

namespace detail {

using LossInputs = std::array<Rows, column_names.size()>;

// A loss with its types erased.
struct LossText {
  std::function<Rows(Recording&, const LossInputs&)> record;
  const Toolkit* forward;
  const Toolkit* backward;
  Recording::Undo undo = nullptr;
  Side data = Side::either;
  Side targets = Side::either;
  bool has_targets = false;
  Noise noise = {};
  bool is_likelihood = false;
  // For rows that are computed from the user's: what messages put before "data", and what stands
  // for them in the identity of the problem.
  std::string prefix = {};
  std::string origin = {};
};

template <class F, class T, class Loss>
LossText loss_text(const Loss& loss) {
  using Net = Passes<F, Differentiation<T>>;
  using Tensor = typename Net::Tensor;
  constexpr bool pairs = std::is_invocable_v<const Loss&, Net&, const Tensor&, const Tensor&>;
  const auto record = [loss](Recording& recording, const LossInputs& in) {
    Net net(recording, in[context_column]);
    const Tensor x(recording, in[x_column]);
    if constexpr (pairs) {
      const Tensor y(recording, in[y_column]);
      return loss(net, x, y).list();
    } else {
      return loss(net, x).list();
    }
  };
  LossText text{record, &toolkit_of<Differentiation<T>>, &toolkit_of<Evaluation<T>>};
  if constexpr (HasLogDet<F>) text.undo = &Passes<F, Evaluation<T>>::undo;
  if constexpr (requires { Loss::data; }) text.data = Loss::data;
  if constexpr (requires { Loss::targets; }) text.targets = Loss::targets;
  text.has_targets = pairs;
  text.is_likelihood = std::is_base_of_v<Likelihood, Loss>;
  text.noise = noise_of<F>;
  return text;
}

inline std::vector<bool> frozen_blocks(const Outline& outline, const GradientOptions& options) {
  std::vector<bool> frozen(outline.blocks.size(), !options.parameters);
  for (const std::string& name : options.frozen) {
    bool found = false;
    for (std::size_t i = 0; i < frozen.size(); ++i) {
      if (!(outline.blocks[i].name + ".").starts_with(name + ".")) continue;
      found = true;
      frozen[i] = true;
    }
    if (!found) fail("frozen: expected a block or a layer that has blocks, found '", name, "'");
  }
  return frozen;
}

using Widths = std::array<Index, column_names.size()>;

struct LossCode {
  struct Trained {
    std::size_t offset;
    Operand gradient;
  };

  Widths widths;
  int lanes;
  std::vector<bool> frozen;
  bool has_output_targets;                            // the loss says that they are outputs
  std::vector<Column> reads;                          // the inputs of every program
  std::array<Index, column_names.size()> sites{};     // of each channel of a column
  std::array<Interval, column_names.size()> domains;  // of the space in which a column lies
  Program value;
  Program gradient;  // gives the loss, then the gradient of the data if it is wanted
  Program probe;     // gives the values of `visits`
  std::vector<Visit> visits;
  std::vector<Trained> trained;
  Preparation preparation;

  LEFTINV_SETUP LossCode(const Compiled& model, const LossText& text, const Widths& column_widths,
                         int tile_lanes, const GradientOptions& options)
      : widths(column_widths),
        lanes(tile_lanes),
        frozen(frozen_blocks(model.outline, options)),
        has_output_targets(text.has_targets && text.targets == Side::output) {
    Recording recording(*text.forward, model.outline, model.grid, frozen);
    if (options.recompute && text.undo == nullptr)
      fail("recompute: expected a bijection, found a network that is not proved to be one");
    if (options.recompute) recording.undo = text.undo;
    const LossInputs in = record_inputs(recording, text);
    std::vector<View> inputs;
    for (const Column column : reads) inputs.push_back(recording.view(in[column]));

    const Rows loss = text.record(recording, in);
    if (loss.rows * loss.sites != 1)
      fail("loss: expected one number a sample, found ", loss.rows * loss.sites,
           "; use sum or mean");
    std::vector<View> outputs{recording.view(recording.broadcast(loss, in[weight_column]))};
    const std::vector<View> probed = record_visits(recording);

    std::vector<View> totals;
    if (options.parameters || options.inputs) {
      recording.use(*text.backward);
      Pullback pullback(recording, options.inputs ? std::vector{inputs[0]} : std::vector<View>{});
      pullback.run(outputs[0], in[weight_column], recording.segments);
      if (options.inputs) outputs.push_back(recording.view(pullback.cotangent(inputs[0].value)));
      totals = record_totals(recording, pullback);
    }

    Planner planner(recording.graph());
    value = planner.plan(inputs, {outputs[0]});
    probe = planner.plan(inputs, probed);
    outputs.insert(outputs.end(), totals.begin(), totals.end());
    gradient = planner.plan(inputs, outputs);
    for (std::size_t i = 0; i < trained.size(); ++i)
      trained[i].gradient = gradient.outputs[outputs.size() - trained.size() + i];
    preparation = planner.preparation();
  }

 private:
  // Notes the domain too.
  Shape shape_for(const Recording& recording, Column column, Side side, Side first_choice) {
    const auto space_on = [&](Side which) -> const Space& {
      return which == Side::input ? recording.outline().input : recording.outline().output;
    };
    const auto shape_on = [&](Side which) {
      return shape_of(space_on(which), recording.grid(), lanes);
    };
    const auto fits = [&](Side which) {
      return shape_on(which).rows * shape_on(which).sites == widths[column];
    };
    if (side != Side::either && !fits(side)) {
      fail(column_names[column], ": expected ", shape_on(side).rows * shape_on(side).sites,
           " numbers in each row, found ", widths[column], " from row 0 on");
    }
    for (const Side choice : {side, first_choice, Side::output, Side::input}) {
      if (choice == Side::either || !fits(choice)) continue;
      domains[column] = space_on(choice).domain;
      return shape_on(choice);
    }
    return {static_cast<int>(widths[column]), 1, lanes};
  }

  LossInputs record_inputs(Recording& recording, const LossText& text) {
    const Outline& outline = recording.outline();
    if (text.has_targets != (widths[y_column] > 0)) {
      fail(text.has_targets ? "targets: expected them for this loss, found none"
                            : "targets: expected none for this loss, found some");
    }
    if (widths[context_column] != outline.context_size) {
      fail("context: expected ", outline.context_size, " numbers in each row, found ",
           widths[context_column]);
    }
    LossInputs in;
    const auto add = [&](Column column, const Shape& shape) {
      reads.push_back(column);
      sites[column] = shape.sites;
      in[column] = recording.input(shape);
    };
    add(x_column, text.data == Side::noise
                      ? Shape{text.noise.normal + text.noise.uniform,
                              sites_of(outline.input, recording.grid()), lanes}
                      : shape_for(recording, x_column, text.data,
                                  text.has_targets ? Side::input : Side::output));
    if (text.has_targets) add(y_column, shape_for(recording, y_column, text.targets, Side::output));
    if (outline.context_size > 0) add(context_column, {outline.context_size, 1, lanes});
    add(weight_column, {1, 1, lanes});
    return in;
  }

  // The first visit to each layer that can be started from data.
  std::vector<View> record_visits(Recording& recording) {
    std::vector<View> views;
    for (const Visit& visit : recording.visits()) {
      const auto same = [&](const Visit& other) { return other.layer == visit.layer; };
      if (recording.outline().layers[visit.layer].start == Start::as_filled ||
          visit.values.phase != Phase::sample || std::any_of(visits.begin(), visits.end(), same))
        continue;
      visits.push_back(visit);
      views.push_back(recording.view(visit.values));
    }
    return views;
  }

  std::vector<View> record_totals(Recording& recording, Pullback& pullback) {
    std::vector<View> views;
    const std::vector<NamedBlock>& blocks = recording.outline().blocks;
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      if (!blocks[i].trainable || frozen[i] || blocks[i].size() == 0) continue;
      const int block = recording.block(i);
      if (!pullback.has(block)) continue;
      trained.push_back({blocks[i].offset, {}});
      views.push_back(recording.view(pullback.cotangent(block), true));
    }
    return views;
  }
};

}  // namespace detail
}  // namespace leftinv
