// One job has programs of several widths: for a single sample, for one or two vectors of lanes and
// for a whole tile. The last rows of a call take whichever are estimated to be quickest.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "leftinv/base/samples.hpp"
#include "leftinv/graph/program.hpp"
#include "leftinv/runtime/step_cost.hpp"
#include "leftinv/transforms/by_sample.hpp"
#include "leftinv/transforms/planner.hpp"

namespace leftinv::detail {

// The inputs and outputs of a program that is yet to be planned. Unused if it has no outputs.
struct Signature {
  std::vector<View> inputs;
  std::vector<View> outputs;
};

// The narrowest first.
using Programs = std::vector<Program>;

// The widths to record. A width of two vectors halves the overhead of the steps, which matters only
// in a small model.
inline std::vector<int> widths_up_to(int tile_lanes, std::size_t parameters,
                                     const Primitives& primitives) {
  const int size = primitives.vector_size;
  const bool is_small_model = parameters <= 1U << 17U;
  std::vector<int> widths{1};
  for (const int lanes : {size, is_small_model ? 2 * size : size, tile_lanes}) {
    if (lanes > widths.back() && lanes <= tile_lanes) widths.push_back(lanes);
  }
  return widths;
}

// The width for a job that has only one program, and usually runs on that many rows.
inline int lanes_for_rows(int tile_lanes, Index rows, const Primitives& primitives) {
  const int size = primitives.vector_size;
  if (rows <= std::max(size / 4, 1)) return 1;
  return static_cast<int>(std::min<Index>(tile_lanes, (rows + size - 1) / size * size));
}

// Rewrites products by sample where that is quicker. Call it once, with all the signatures of one
// width.
LEFTINV_SETUP inline void choose_layouts(Builder& op, std::span<Signature> signatures, int lanes,
                                         const Primitives& primitives) {
  std::vector<View*> outputs;
  for (Signature& signature : signatures) {
    for (View& output : signature.outputs) outputs.push_back(&output);
  }
  BySample::rewrite(op, outputs, lanes, primitives.vector_size);
}

inline constexpr std::size_t most_scratch_abreast = 1 << 14;

LEFTINV_SETUP inline void add_width(Programs& programs, Planner& planner,
                                    const Signature& signature, const Primitives& primitives) {
  Program& program = programs.emplace_back(planner.plan(signature.inputs, signature.outputs));
  if (signature.outputs.empty()) return;
  for (const Step& step : program.steps) {
    const Cost cost = cost_of(step, program.lanes() == 1, primitives);
    program.cost.first += cost.first;
    program.cost.further += cost.further;
  }
  // Fields do not run abreast: they need much scratch, and their steps are too long to gain from
  // it.
  if (program.lanes() == 1 && program.scratch <= most_scratch_abreast)
    program.abreast = std::max(primitives.vector_size / 2, 4);
}

// The program to run next, when `left` rows remain: the one with the least estimated cost for all
// of them.
inline const Program& program_for(std::span<const Program> programs, Index left) {
  const Program& single = programs.front();
  const Program* best = &programs.back();
  if (left >= best->lanes() || best == &single) return *best;
  if (left == 1) return single;
  const auto cost_of = [](const Program& program, int rows) {
    const int runs = (rows + program.most_samples() - 1) / program.most_samples();
    return runs * program.cost.first + (rows - runs) * program.cost.further;
  };
  const auto rows = static_cast<int>(left);
  double least = cost_of(*best, rows);
  for (std::size_t i = 1; i + 1 < programs.size() && programs[i - 1].lanes() < rows; ++i) {
    const Program& program = programs[i];
    const int rest = rows % program.lanes();
    double of_rest = cost_of(program, rest);
    for (const Program& narrower : programs.first(rest < rows ? i : 0))
      of_rest = std::min(of_rest, cost_of(narrower, rest));
    const double cost = cost_of(program, rows - rest) + of_rest;
    if (cost > least) continue;
    least = cost;
    best = &program;
  }
  return cost_of(single, rows) <= least ? single : *best;
}

}  // namespace leftinv::detail
