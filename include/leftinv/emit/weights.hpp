// Packs the shared numbers that programs read into one array, and points the programs at it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "leftinv/base/numbers.hpp"
#include "leftinv/emit/c_panels.hpp"
#include "leftinv/graph/program.hpp"

namespace leftinv::detail {

// Each matrix that is stored in panels goes in once, however many steps read it.
template <class T>
void append_panels(std::span<Program> programs, const Memory& memory, std::vector<T>& weights) {
  std::map<std::tuple<const T*, std::ptrdiff_t, int, int>, std::ptrdiff_t> places;
  for (Program& program : programs) {
    for (Step& step : program.steps) {
      if (!is_stored_in_panels(step)) continue;
      Operand& b = step.call.in[0];
      const T* const from = memory.at<T>(b);
      const auto [place, is_new] = places.try_emplace({from, b.stride, b.rows, b.sites});
      if (is_new) {
        if (b.size() >= 64) weights.resize(rounded_to_padding(weights.size()));
        place->second = std::ssize(weights);
        const CPanels panels(b, sizeof(T) == sizeof(float));
        for (int panel = 0; panel <= panels.full; ++panel) {
          for (int k = 0; k < b.rows; ++k) {
            const T* const row = from + k * b.stride + panel * panels.width;
            for (int j = 0; j < panels.stride(panel); ++j)
              weights.push_back(j < panels.columns(panel) ? row[j] : 0);
          }
        }
      }
      b.offset = place->second;
    }
  }
}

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
        if (is_stored_in_panels(step) && &in == step.call.in.data()) continue;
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
      if (next.end - next.first >= 64) weights.resize(rounded_to_padding(weights.size()));
      run = {next.arena, next.first, next.first, nullptr};
    }
    const T* const arena = memory.at<T>(*next.operand) - next.operand->offset;
    for (; run.end < next.end; ++run.end) weights.push_back(arena[run.end]);
    next.operand->offset += std::ssize(weights) - run.end;
  }
  append_panels(programs, memory, weights);
  weights.resize(weights.size() + padding);  // whole vectors are read
  return weights;
}

}  // namespace leftinv::detail
