// A tile of a wide output overflows the cache. So where a program ends by computing each row apart,
// that ending runs on one band of rows at a time, which is stored before the next.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <vector>

#include "leftinv/graph/program.hpp"

namespace leftinv::detail {

// Its program's output is the rows from `first` of the whole one.
struct Band {
  int first = 0;
  Program program;
};

inline constexpr int band_rows = 384;

// The first step of an ending "independent rows, then scalar maps", or the end if there is none.
inline auto separable_ending(const Program& program) {
  Operand result = program.outputs[0];
  for (auto step = program.steps.rbegin(); step != program.steps.rend(); ++step) {
    if (step->call.out.size() != 1 || step->call.out[0] != result) break;
    if (step->primitive->narrow != nullptr) return std::prev(step.base());
    if (!step->primitive->is_entrywise || step->call.in.size() != 1) break;
    result = step->call.in[0];
  }
  return program.steps.end();
}

// Takes the ending from the program. All bands work in place, in the first step's output: that
// alone is sure not to overlap the inputs that later bands still need.
LEFTINV_SETUP inline std::vector<Band> cut_into_bands(Program& program) {
  if (program.outputs.size() != 1) return {};
  const Operand whole = program.outputs[0];
  if (whole.sites > 1 || whole.rows <= 3 * band_rows) return {};
  const auto ending = separable_ending(program);
  if (ending == program.steps.end()) return {};
  std::vector<Band> bands;
  for (int first = 0; first < whole.rows; first += band_rows) {
    Operand rows = ending->call.out[0];
    rows.rows = std::min(band_rows, whole.rows - first);
    Program part{{ending, program.steps.cend()}, {}, {rows}};
    for (Step& step : part.steps) {
      step.call.out[0] = rows;
      if (step.primitive->is_entrywise) {
        step.call.in[0] = rows;
      } else {
        step.primitive->narrow(step.call, first);
      }
    }
    bands.push_back({first, part});
  }
  program.steps.erase(ending, program.steps.end());
  return bands;
}

}  // namespace leftinv::detail
