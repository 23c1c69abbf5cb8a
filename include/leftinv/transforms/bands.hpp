// A tile of a wide output overflows the cache. So if the last steps of a program compute each
// output row independently, they run on one band of rows at a time. Each band is copied to the
// caller before the next is computed.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <vector>

#include "leftinv/graph/program.hpp"

namespace leftinv::detail {

inline constexpr int band_rows = 384;

// The first step of such an ending: a primitive that has `narrow`, followed only by maps of its
// output. If there is none, the end of the steps.
inline auto separable_ending(const Program& program) {
  Operand result = program.outputs[0];
  for (auto step = program.steps.rbegin(); step != program.steps.rend(); ++step) {
    if (step->call.out.size() != 1 || step->call.out[0] != result) break;
    if (step->primitive->narrow != nullptr) return std::prev(step.base());
    if (step->primitive->name != "map" || step->call.in.size() != 1) break;
    result = step->call.in[0];
  }
  return program.steps.end();
}

// Moves the ending into the bands. All its steps work in place in the first step's output, since
// only that memory is sure not to overlap the inputs that later bands need.
LEFTINV_SETUP inline void cut_into_bands(Program& program) {
  if (program.outputs.size() != 1) return;
  const Operand whole = program.outputs[0];
  if (whole.sites > 1 || whole.rows <= 3 * band_rows) return;
  const auto ending = separable_ending(program);
  if (ending == program.steps.end() || program.steps.end() - ending > 8) return;
  for (int first = 0; first < whole.rows; first += band_rows) {
    Operand rows = ending->call.out[0];
    rows.rows = std::min(band_rows, whole.rows - first);
    Program part{{ending, program.steps.cend()}, {}, {rows}, 0, {}};
    for (Step& step : part.steps) {
      step.call.out[0] = rows;
      if (step.primitive->name == "map") {
        step.call.in[0] = rows;
      } else {
        step.primitive->narrow(step.call, first);
      }
    }
    program.bands.push_back({first, part});
  }
  program.steps.erase(ending, program.steps.end());
}

}  // namespace leftinv::detail
