// W x + b for a few outputs, as dot products with vectors along the features of x.
#pragma once

#include <algorithm>
#include <cstddef>

#include "leftinv/cpu/loops/panel_packing.hpp"
#include "leftinv/cpu/loops/simd.hpp"
#include "leftinv/cpu/loops/transpose.hpp"
#include "leftinv/graph/program.hpp"

namespace leftinv::detail::LEFTINV_SET {

// Lane i is row(i % Count) . common. Neither is read past `depth`, which is at least a vector.
template <class T, int Count>
[[gnu::always_inline]] inline Vector<T> dots(const auto& row, const T* common, int depth) {
  using V = Vector<T>;
  constexpr int size = vector_size<T>;
  Table<V, Count> sums;
  const V first = V::load_unaligned(common);
  LEFTINV_UNROLL for (int i = 0; i < Count; ++i) sums[i] = first * V::load_unaligned(row(i));
  std::ptrdiff_t k = size;
  for (; k + size <= depth; k += size) {
    const V next = V::load_unaligned(common + k);
    LEFTINV_UNROLL for (int i = 0; i < Count; ++i) sums[i] =
        multiply_add(next, V::load_unaligned(row(i) + k), sums[i]);
  }
  if (k < depth) {
    const auto is_counted =
        V::load_unaligned(lane_numbers<T>.data()) < V(lane_numbers<T>[k + size - depth]);
    const V last = V::load_unaligned(common + depth - size);
    LEFTINV_UNROLL for (int i = 0; i < Count; ++i) {
      const V more = multiply_add(last, V::load_unaligned(row(i) + depth - size), sums[i]);
      sums[i] = xsimd::select(is_counted, sums[i], more);
    }
  }
  return totals_of(sums);
}

// One sample, and more than half of `Count` outputs.
template <class T, int Count, bool IsFull>
[[gnu::flatten]] void run_dots_of_sample(const Call& call, const Memory& memory) {
  const Operand& w = call.in[0];
  Table<const T*, Count> rows{memory.at<T>(w)};
  LEFTINV_UNROLL for (int i = 1; i < Count; ++i) rows[i] =
      rows[i - 1] + (IsFull || 2 * i <= Count || i < w.rows ? w.stride : 0);
  const auto row = [&](int i) { return rows[i]; };
  Table<Vector<T>, 1> y{dots<T, Count>(row, memory.at<T>(call.in[1]), w.sites)};
  if (call.in.size() > 2) y[0] += Vector<T>::load_unaligned(memory.at<T>(call.in[2]));
  rectify(y, call.function ? &call.slope : nullptr);
  y[0].store_unaligned(memory.at<T>(call.out[0]));
}

// From samples to lanes.
template <class T>
[[gnu::flatten]] void run_dots_of_tile(const Call& call, const Memory& memory) {
  constexpr int size = vector_size<T>;
  const Operand w = call.in[0];
  const Operand y = call.out[0];
  const std::ptrdiff_t pitch = call.in[1].stride;
  const T* const rows = memory.at<T>(w);
  const T* const bias = call.in.size() > 2 ? memory.at<T>(call.in[2]) : nullptr;
  const double* const slope = call.function ? &call.slope : nullptr;
  const T* x = memory.at<T>(call.in[1]);
  T* const out = memory.at<T>(y);
  for (int first = 0, end = memory.samples; first < end; first += size, x += size * pitch) {
    for (int row = 0; row < w.rows; ++row) {
      Table<Vector<T>, 1> sums{
          dots<T, size>([&](int i) { return x + i * pitch; }, rows + row * w.stride, w.sites)};
      if (bias != nullptr) sums[0] += Vector<T>(bias[row]);
      rectify(sums, slope);
      sums[0].store_unaligned(out + row * y.stride + first);
    }
  }
  fill_spare_lanes(out, y, memory.samples);
}

template <class T, int Count = vector_size<T>>
Run dots_for(const Call& call) {
  if (call.out[0].lanes > 1) return &run_dots_of_tile<T>;
  if constexpr (Count > 1) {
    if (2 * call.out[0].rows <= Count) return dots_for<T, Count / 2>(call);
  }
  if (call.out[0].rows == Count) return &run_dots_of_sample<T, Count, true>;
  return &run_dots_of_sample<T, Count, (Count <= 2)>;
}

}  // namespace leftinv::detail::LEFTINV_SET
