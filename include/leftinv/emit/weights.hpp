// Packs the shared numbers that programs read into one array, and points the programs at it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <tuple>
#include <vector>

#include "leftinv/graph/program.hpp"

namespace leftinv::detail {

template <class T>
std::vector<T> pack_weights(std::span<Program> programs, const Memory& memory) {
  struct Reach {
    Arena arena;
    std::ptrdiff_t first;
    std::ptrdiff_t end;
    Operand* operand;
  };
  std::vector<Reach> reaches;
  for (Program& program : programs) {
    for (Step& step : program.steps) {
      for (Operand& in : step.call.in) {
        if (in.absent || in.arena == Arena::scratch) continue;
        const std::ptrdiff_t last = in.offset + (in.rows - 1) * in.stride;
        reaches.push_back(
            {in.arena, std::min(in.offset, last), std::max(in.offset, last) + in.width(), &in});
      }
    }
  }
  std::sort(reaches.begin(), reaches.end(), [](const Reach& a, const Reach& b) {
    return std::tie(a.arena, a.first, b.end) < std::tie(b.arena, b.first, a.end);
  });

  std::vector<T> weights;
  Reach run{Arena::scratch, 0, 0, nullptr};  // the stretch that `weights` ends with
  for (const Reach& next : reaches) {
    if (next.arena != run.arena || next.first >= run.end) {
      // Long stretches start at a whole vector.
      if (next.end - next.first >= 64)
        weights.resize((weights.size() + padding - 1) / padding * padding);
      run = {next.arena, next.first, next.first, nullptr};
    }
    const T* const arena = memory.at<T>(*next.operand) - next.operand->offset;
    for (; run.end < next.end; ++run.end) weights.push_back(arena[run.end]);
    next.operand->offset += std::ssize(weights) - run.end;
  }
  return weights;
}

}  // namespace leftinv::detail
