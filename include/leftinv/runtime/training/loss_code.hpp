// The programs of a loss: its value, its gradient, and the values that reach each layer.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "leftinv/runtime/tracing.hpp"
#include "leftinv/runtime/training/data.hpp"
#include "leftinv/runtime/training/loss_text.hpp"
#include "leftinv/runtime/training/options.hpp"
#include "leftinv/runtime/widths.hpp"
#include "leftinv/transforms/planner.hpp"
#include "leftinv/transforms/pullback.hpp"

namespace leftinv::detail {

using LossInputs = std::array<Rows, column_names.size()>;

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
  bool has_output_targets;                         // the loss says that they are outputs
  std::vector<Column> reads;                       // the inputs of every program
  std::array<Index, column_names.size()> sites{};  // of each channel of a column
  std::array<Space, column_names.size()> spaces;   // in which each column lies
  Program value;
  Program gradient;  // gives the loss, then those of the data and the context if they are wanted
  Program probe;     // gives the values of `visits`
  std::vector<Visit> visits;
  std::vector<Trained> trained;
  Preparation preparation;

  LEFTINV_SETUP LossCode(const Definition& model, const LossText& text, const Widths& column_widths,
                         int tile_lanes, const Primitives& primitives,
                         const GradientOptions& options)
      : widths(column_widths),
        lanes(tile_lanes),
        frozen(frozen_blocks(model.outline, options)),
        has_output_targets(text.has_targets && text.targets == Side::output) {
    Recording recording(primitives, model, lanes, frozen);
    if (options.recompute && !model.claims.has_log_det)
      fail("recompute: expected a bijection, found a network that is not proved to be one");
    recording.notes_segments = options.recompute;
    const LossInputs in = record_inputs(recording, text);
    std::vector<View> inputs;
    for (const Column column : reads) inputs.push_back(recording.view(in[column]));

    Tracing tracing(recording);
    const Handle x = tracing.handle(in[x_column]);
    const Handle y = tracing.handle(in[y_column]);
    const Rows loss = tracing.rows(text.record(tracing, x, y));
    if (loss.rows * loss.sites != 1)
      fail("loss: expected one number a sample, found ", loss.rows * loss.sites,
           "; use sum or mean");
    std::vector<View> outputs{recording.view(recording.broadcast(loss, in[weight_column]))};
    const std::vector<View> probed = record_visits(recording);

    std::vector<View> totals;
    if (options.parameters || options.inputs) {
      std::vector<View> sources;
      for (const Column column : {x_column, context_column}) {
        if (options.inputs && widths[column] > 0) sources.push_back(recording.view(in[column]));
      }
      Pullback pullback(recording, sources);
      pullback.run(outputs[0], in[weight_column], recording.segments);
      for (const View& source : sources)
        outputs.push_back(recording.view(pullback.cotangent(source.value)));
      totals = record_totals(recording, pullback);
    }

    outputs.insert(outputs.end(), totals.begin(), totals.end());
    std::array jobs{Signature{inputs, outputs}, Signature{inputs, probed}};
    choose_layouts(recording, jobs, lanes, primitives);
    Planner planner(recording.graph());
    value = planner.plan(inputs, {jobs[0].outputs[0]});
    probe = planner.plan(inputs, jobs[1].outputs);
    gradient = planner.plan(inputs, jobs[0].outputs);
    for (std::size_t i = 0; i < trained.size(); ++i)
      trained[i].gradient = gradient.outputs[outputs.size() - trained.size() + i];
    preparation = planner.preparation();
  }

 private:
  // The shape of a column's rows. It also notes their space in `spaces`.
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
      spaces[column] = space_on(choice);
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
      in[column] = column == context_column ? recording.context_input()
                                            : recording.input(shape.rows, shape.sites);
    };
    const Noise& noise = recording.definition().noise;
    add(x_column,
        text.data == Side::noise
            ? Shape{noise.normal + noise.uniform, sites_of(outline.input, recording.grid()), lanes}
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
    std::vector<bool> seen(recording.outline().layers.size());
    for (const Visit& visit : recording.visits()) {
      if (recording.outline().layers[visit.layer].start == Start::as_filled ||
          visit.values.phase != Phase::sample || seen[visit.layer])
        continue;
      seen[visit.layer] = true;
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
      views.push_back(recording.dense_view(pullback.cotangent(block)));
    }
    return views;
  }
};

}  // namespace leftinv::detail
