// Estimates what a step costs however few samples it has, roughly in cycles. It only serves to
// compare the widths of one job, so it leaves out the work that grows with the samples in use.
#pragma once

#include <algorithm>
#include <string_view>

#include "leftinv/base/linkage.hpp"
#include "leftinv/graph/panel_layout.hpp"
#include "leftinv/graph/program.hpp"
#include "leftinv/graph/tape_function.hpp"

namespace leftinv::detail {

struct StepCost {
  double first;
  double abreast;  // for each further single sample that follows at once
};

// In additions.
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

LEFTINV_SETUP inline StepCost fixed_cost(const Step& step, const Primitives& primitives) {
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

  if (name == "map_by_sample") return {overhead, overhead};
  if (name == "panel_product" || name == "dots" || name == "gated_dots") {
    if (out.width() > 1) return {overhead_of_blocks + vectors(shared) / 2, 0};
    const bool skips =
        name == "gated_dots" || PanelOptions::from(call.options).has(PanelOptions::is_sparse);
    const double reading = vectors(shared) / (skips ? 4 : 2);
    const bool stays = shared * static_cast<double>(primitives.number_bytes) <= first_level_bytes;
    return {overhead + reading, 0.75 * overhead + (stays ? 0 : reading / 2)};
  }
  const double own = std::max(vectors(static_cast<double>(out.size())), 1.0);
  const double work = own * (call.function ? operations_of(*call.function) : 1) +
                      (name == "map" ? 0 : vectors(shared) * out.width());
  // One sample waits for each result, and one vector of lanes loads a weight for each operation.
  const bool is_slow = out.lanes <= (name == "map" ? 1 : primitives.vector_size);
  const double cost = overhead + (is_slow ? work : work / 2);
  return {cost, 0.75 * cost};
}

}  // namespace leftinv::detail
