// One job has programs of several widths: for a single sample, for one vector of lanes and for a
// whole tile. The last rows of a call take whichever is estimated to be quickest.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "leftinv/base/samples.hpp"
#include "leftinv/graph/program.hpp"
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

inline std::vector<int> widths_up_to(int tile_lanes, const Primitives& primitives) {
  std::vector<int> widths{1};
  for (const int lanes : {std::min(primitives.vector_size, tile_lanes), tile_lanes}) {
    if (lanes > widths.back()) widths.push_back(lanes);
  }
  return widths;
}

// For a job that has only one program, and usually that many rows.
inline int lanes_for_rows(int tile_lanes, Index rows, const Primitives& primitives) {
  const int size = primitives.vector_size;
  if (rows <= std::max(size / 4, 1)) return 1;
  return static_cast<int>(std::min<Index>(tile_lanes, (rows + size - 1) / size * size));
}

// For all that one recording gives at this width, at once.
LEFTINV_SETUP inline void choose_layouts(Builder& op, std::span<Signature> signatures, int lanes,
                                         const Primitives& primitives) {
  std::vector<View*> outputs;
  for (Signature& signature : signatures) {
    for (View& output : signature.outputs) outputs.push_back(&output);
  }
  BySample::rewrite(op, outputs, lanes, primitives.vector_size);
}

// Roughly in cycles, without the work that grows with the samples in use.
LEFTINV_SETUP inline double fixed_cost(const Step& step, const Primitives& primitives) {
  const Call& call = step.call;
  const std::string_view name = step.primitive->name;
  const auto vectors = [&](double entries) { return entries / primitives.vector_size; };
  constexpr double overhead = 40;
  double shared = 0;
  for (const Operand& in : call.in)
    shared += in.arena == Arena::scratch ? 0 : static_cast<double>(in.size());
  if (name == "panel_product" || name == "dots" || name == "gated_dots")
    return overhead + vectors(shared) / 2;
  if (name == "map_by_sample") return overhead;
  const Operand& out = call.out[0];
  const double own = std::max(vectors(static_cast<double>(out.size())), 1.0);
  const double operations =
      call.function ? static_cast<double>(call.function->routine().size()) : 1;
  // One sample fills its vectors worse, and waits for each result.
  const double waste = out.lanes == 1 ? 2 : 1;
  if (name == "map") return overhead + waste * own * operations / 2;
  return overhead + waste * (own * operations + vectors(shared) * out.width()) / 2;
}

LEFTINV_SETUP inline void add_width(Programs& programs, Planner& planner,
                                    const Signature& signature, const Primitives& primitives) {
  Program& program = programs.emplace_back(planner.plan(signature.inputs, signature.outputs));
  for (const Step& step : program.steps) program.cost += fixed_cost(step, primitives);
}

// The program for the next of `left` rows.
inline const Program& program_for(std::span<const Program> programs, Index left) {
  if (left == 1) return programs.front();
  const Program* best = &programs.back();
  if (left >= best->lanes()) return *best;
  // For each program in turn, the cost of what its whole tiles leave over.
  double least = best->cost;
  for (std::size_t i = programs.size() - 1; i-- > 0;) {
    const Program& program = programs[i];
    const Index tiles = left / program.lanes();
    const auto rest = static_cast<double>(left - tiles * program.lanes());
    const double cost = static_cast<double>(tiles) * program.cost +
                        std::min(rest * programs.front().cost, program.cost);
    if (cost <= least) least = cost, best = &program;
  }
  return *best;
}

}  // namespace leftinv::detail
