// One sample's way back through y = W relu(t) + b. Only the active units get a cotangent: each is
// the dot product of g with a row of the packed matrix, which the way forward has just read.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "leftinv/cpu/loops/dots.hpp"
#include "leftinv/cpu/loops/panel_sums.hpp"
#include "leftinv/graph/panel_layout.hpp"
#include "leftinv/graph/program.hpp"

namespace leftinv::detail::LEFTINV_SET {

template <class T>
inline constexpr int gated_group = std::min(vector_size<T>, 8);

// Lane i is the dot product of g with the row units[i], through all the panels.
template <class T, class Weight>
[[gnu::always_inline]] inline Vector<T> dots_with_rows(const int* units, const Weight* panel,
                                                       const PanelOptions& options, const T* g,
                                                       int count) {
  using V = Vector<T>;
  constexpr int size = vector_size<T>;
  constexpr int group = gated_group<T>;
  const int width = options.vectors * size;
  Table<V, group> sums;
  LEFTINV_UNROLL for (int i = 0; i < group; ++i) sums[i] = V(T{0});
  for (; count > 0; count -= width, g += width, panel += std::ptrdiff_t{options.features} * width) {
    Table<const Weight*, group> rows;
    LEFTINV_UNROLL for (int i = 0; i < group; ++i) rows[i] =
        panel + std::ptrdiff_t{units[i]} * width;
    const auto add = [&](const V& factors, std::ptrdiff_t k) __attribute__((always_inline)) {
      LEFTINV_UNROLL for (int i = 0; i < group; ++i) {
        sums[i] = multiply_add(factors, load_weights<T>(rows[i] + k), sums[i]);
      }
    };
    const int columns = std::min(count, width);
    std::ptrdiff_t k = 0;
    for (; k + size <= columns; k += size) add(V::load_unaligned(g + k), k);
    if (k == columns) continue;
    const auto is_counted =
        V::load_unaligned(lane_numbers<T>.data()) < V(lane_numbers<T>[columns - k]);
    add(xsimd::select(is_counted, V::load_unaligned(g + k), V(T{0})), k);
  }
  return totals_of(sums);
}

template <class T, class Weight>
[[gnu::always_inline]] inline void gated_dots(const Call& call, const Memory& memory,
                                              const Weight* panels) {
  constexpr int group = gated_group<T>;
  constexpr int stretch = 256;
  const PanelOptions options = PanelOptions::from(call.options);
  const T* const g = memory.at<T>(call.in[1]);
  const T* const rectified = memory.at<T>(call.in[2]);
  T* const out = memory.at<T>(call.out[0]);
  std::fill_n(out, options.features, T{0});
  for (int first = 0; first < options.features; first += stretch) {
    const int end = std::min(first + stretch, options.features);
    Table<int, stretch + group> units;
    int count = 0;
    for (int k = first; k < end; k += 64) {
      for (std::uint64_t bits = active_bits(rectified + k, std::min(end - k, 64)); bits != 0;
           bits &= bits - 1)
        units[count++] = k + std::countr_zero(bits);
    }
    if (count == 0) continue;
    std::fill_n(units + count, group, int{units[count - 1]});
    for (int done = 0; done < count; done += group) {
      alignas(64) Table<T, vector_size<T>> totals;
      dots_with_rows(units + done, panels, options, g, call.in[1].rows).store_aligned(totals);
      LEFTINV_UNROLL for (int i = 0; i < group; ++i) {
        const int unit = units[done + i];
        out[unit] = rectified[unit] > 0 ? totals[i] : 0;  // not so for -0 or NaN
      }
    }
  }
}

template <class T>
[[gnu::flatten]] void run_gated_dots(const Call& call, const Memory& memory) {
  const PanelOptions options = PanelOptions::from(call.options);
  const T* const packed = memory.at<T>(call.in[0]);
  const T* const panels =
      packed + packed_header + options.panels * options.vectors * vector_size<T>;
  if constexpr (reads_halves<T>) {
    if (holds_halves(packed))
      return gated_dots<T>(call, memory, reinterpret_cast<const Half*>(panels));
  }
  gated_dots<T>(call, memory, panels);
}

}  // namespace leftinv::detail::LEFTINV_SET
