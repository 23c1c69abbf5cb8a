// Estimates what a step of a program costs.
#pragma once

#include <algorithm>
#include <string_view>

#include "leftinv/base/linkage.hpp"
#include "leftinv/graph/panel_layout.hpp"
#include "leftinv/graph/program.hpp"
#include "leftinv/graph/tape_function.hpp"

namespace leftinv::detail {

// The cost of one evaluation, counted in additions.
LEFTINV_SETUP inline double operations_of(const TapeFunction& function) {
  double count = 0;
  for (const Node& node : function.routine()) {
    switch (node.op) {
      case Op::input:
      case Op::constant:
      case Op::negate:
      case Op::abs:
      case Op::add:
      case Op::subtract:
      case Op::multiply:
      case Op::select: count += 1; break;
      case Op::divide:
      case Op::sqrt: count += 6; break;
      default: count += 12;
    }
  }
  return count;
}

LEFTINV_SETUP inline Cost cost_of(const Step& step, bool is_single, const Primitives& primitives) {
  constexpr double overhead = 40;
  constexpr double overhead_of_blocks = 200;
  constexpr double first_level_bytes = 32768;
  const Call& call = step.call;
  const Operand& out = call.out[0];
  const std::string_view name = step.primitive->name;
  const auto vectors = [&](double entries) { return entries / primitives.vector_size; };
  double shared = 0;
  for (const Operand& in : call.in)
    shared += in.arena == Arena::scratch ? 0 : static_cast<double>(in.size());

  if (name == "panel_product" || name == "dots" || name == "gated_dots") {
    const bool skips =
        name == "gated_dots" || PanelOptions::from(call.options).has(PanelOptions::is_sparse);
    const double work = vectors(shared) / (skips ? 4 : 2);
    if (!is_single) return {overhead_of_blocks + vectors(shared) / 2 + work, work};
    const bool stays = shared * static_cast<double>(primitives.number_bytes) <= first_level_bytes;
    return {overhead + 2 * work, 0.75 * overhead + (stays ? 1 : 1.5) * work};
  }
  const double operations = call.function ? operations_of(*call.function) : 1;
  if (name == "map_by_sample") {
    const double work = vectors(out.sites) * operations / 2;
    return {overhead + work, work};
  }
  const double work = std::max(vectors(static_cast<double>(out.size())), 1.0) * operations +
                      (name == "map" ? 0 : vectors(shared) * out.width());
  // One sample waits for each result, and one vector of lanes loads a weight for each operation.
  const bool is_slow = out.lanes <= (name == "map" ? 1 : primitives.vector_size);
  const double cost = overhead + (is_slow ? work : work / 2);
  return {cost, is_single ? 0.75 * cost : 0};
}

}  // namespace leftinv::detail
