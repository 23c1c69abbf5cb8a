// Packs a matrix and its bias into panels, and moves values between lanes and samples.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>

#include "leftinv/base/half.hpp"
#include "leftinv/cpu/loops/halves.hpp"
#include "leftinv/cpu/loops/transpose.hpp"
#include "leftinv/graph/panel_layout.hpp"
#include "leftinv/graph/program.hpp"

namespace leftinv::detail::LEFTINV_SET {

// Converts the numbers to halves in place, if that changes none of them. Returns whether it did.
inline bool narrow_to_halves(float* numbers, std::ptrdiff_t count) {
  if (!are_halves(std::span<const float>(numbers, count))) return false;
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    const Half half = to_half(numbers[i]);
    std::memcpy(reinterpret_cast<char*>(numbers) + i * sizeof half, &half, sizeof half);
  }
  return true;
}

template <class T>
void run_pack(const Call& call, const Memory& memory) {
  const PanelOptions options = PanelOptions::from(call.options);
  const bool is_transposed = options.has(PanelOptions::is_transposed);
  const Operand& w = call.in[0];
  const std::ptrdiff_t outputs = is_transposed ? w.sites : w.rows;
  const std::ptrdiff_t depth = options.features;
  const std::ptrdiff_t width = std::ptrdiff_t{options.vectors} * vector_size<T>;
  T* const packed = memory.at<T>(call.out[0]);
  T* const panels = std::fill_n(packed, packed_header + options.panels * width, T{0});
  if (call.in.size() > 1) std::copy_n(memory.at<T>(call.in[1]), outputs, packed + packed_header);
  for (std::ptrdiff_t first = 0; first < outputs; first += width) {
    T* const panel = panels + first * depth;
    const std::ptrdiff_t columns = std::min(width, outputs - first);
    if (columns < width) std::fill_n(panel, depth * width, T{0});
    if (is_transposed) {
      for (std::ptrdiff_t k = 0; k < depth; ++k)
        std::copy_n(memory.at<T>(w) + k * w.stride + first, columns, panel + k * width);
    } else {
      transpose_into(memory.at<T>(w) + first * w.stride, w.stride, panel, width, depth, columns);
    }
  }
  if constexpr (reads_halves<T>)
    packed[0] = narrow_to_halves(panels, options.panels * width * depth) ? 1 : 0;
}

// The lanes beyond the samples in use repeat the last of those.
template <class T>
void fill_spare_lanes(T* rows, const Operand& shape, int samples) {
  constexpr int size = vector_size<T>;
  if (samples == shape.lanes) return;
  const int whole = (samples - 1) / size * size;
  for (int row = 0; row < shape.rows; ++row, rows += shape.stride) {
    const Vector<T> last(rows[samples - 1]);
    leading(rows + whole, samples - whole).store_unaligned(rows + whole);
    for (int lane = whole + size; lane < shape.lanes; lane += size)
      last.store_unaligned(rows + lane);
  }
}

template <class T>
[[gnu::flatten]] void run_to_lanes(const Call& call, const Memory& memory) {
  constexpr int size = vector_size<T>;
  const Operand& y = call.out[0];
  const std::ptrdiff_t pitch = call.in[0].stride;
  const std::ptrdiff_t lanes = y.lanes;
  const T* const in = memory.at<T>(call.in[0]);
  T* const out = memory.at<T>(y);
  for (int first = 0, end = memory.samples; first < end; first += size) {
    for (int row = 0, rows = y.rows; row < rows; row += size) {
      transpose_square<T>([&](int i) { return in + (first + i) * pitch + row; },
                          [&](int j) { return out + (row + j) * lanes + first; });
    }
  }
  fill_spare_lanes(out, y, memory.samples);
}

// The sites beyond the features repeat the last of those.
template <class T>
[[gnu::flatten]] void run_to_samples(const Call& call, const Memory& memory) {
  constexpr int size = vector_size<T>;
  const PanelOptions options = PanelOptions::from(call.options);
  const Operand x = call.in[0];
  const std::ptrdiff_t pitch = call.out[0].stride;
  const T* const in = memory.at<T>(x);
  T* const out = memory.at<T>(call.out[0]);
  for (int first = 0, end = memory.samples; first < end; first += size) {
    for (int row = 0; row < options.panels * options.vectors * size; row += size) {
      transpose_square<T>(
          [&](int i) { return in + std::min(row + i, x.rows - 1) * x.stride + first; },
          [&](int j) { return out + (first + j) * pitch + row; });
    }
  }
}

}  // namespace leftinv::detail::LEFTINV_SET
