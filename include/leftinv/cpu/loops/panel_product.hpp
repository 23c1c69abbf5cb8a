// out = x B + C with vectors along the rows of B, for many samples. They go through one block of B
// at a time, which stays in the first-level cache while each skips its own zeros.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "leftinv/cpu/loops/multiply.hpp"
#include "leftinv/cpu/loops/panel_sample.hpp"
#include "leftinv/cpu/loops/panel_sums.hpp"
#include "leftinv/graph/panel_layout.hpp"
#include "leftinv/graph/program.hpp"

namespace leftinv::detail::LEFTINV_SET {

// Some samples, at most 64 rows of B, and one panel.
template <class T>
struct PanelBlock {
  int samples;
  int depth;
  const T* x;
  std::ptrdiff_t x_sample;
  std::ptrdiff_t x_step;
  const std::uint64_t* active;  // for each sample, or null
  const T* rows;
  const T* start;
  std::ptrdiff_t start_sample;
  T* out;
  std::ptrdiff_t out_sample;
  const double* slope;
  const T* rectified;   // lies as `out` does, which it gates; or null
  const T* later;       // the next block, if it is to be fetched
  std::ptrdiff_t pace;  // so many numbers of it for each active row
};

// The samples from `first` on, one by one.
template <class T, int Vectors>
[[gnu::flatten]] void multiply_each(const PanelBlock<T>& p, std::ptrdiff_t first) {
  const auto each = [&](const auto& add, auto is_gated) {
    const double* const slope = is_gated ? nullptr : p.slope;
    const T* const rectified = p.rectified;
    const std::ptrdiff_t x_sample = p.x_sample;
    const std::ptrdiff_t start_sample = p.start_sample;
    const std::ptrdiff_t out_sample = p.out_sample;
    const T* x = p.x + first * x_sample;
    const T* start = p.start + first * start_sample;
    T* out = p.out + first * out_sample;
    for (std::ptrdiff_t i = first, end = p.samples; i < end;
         ++i, x += x_sample, start += start_sample, out += out_sample) {
      PanelSums<T, Vectors> sums(start);
      add(sums, x, i);
      sums.store(out, slope, is_gated ? rectified + i * out_sample : nullptr);
    }
  };
  const bool is_gated = p.rectified != nullptr;
  if (p.active == nullptr) {
    return each(
        [&](auto& sums, const T* x, auto /*i*/) { sums.add_all(x, p.x_step, p.depth, p.rows); },
        is_gated);
  }
  if (Vectors >= 4 && p.later != nullptr) {
    const T* later = p.later;
    return each(
        [&, active = p.active, rows = p.rows, pace = p.pace](auto& sums, const T* x, auto i) {
          sums.add_active(x, active[i], rows, [&] { __builtin_prefetch(later += pace, 0, 2); });
        },
        is_gated);
  }
  const auto add_active = [active = p.active, rows = p.rows](auto& sums, const T* x, auto i) {
    sums.add_active(x, active[i], rows);
  };
  is_gated ? each(add_active, std::true_type{}) : each(add_active, std::false_type{});
}

inline constexpr int dense_group = 4;

// Without zeros to skip, a group of samples shares each load. It takes `Vectors` from `column` on.
template <class T, int Vectors>
[[gnu::flatten, gnu::noinline]] void multiply_groups(const PanelBlock<T>& p, std::ptrdiff_t width,
                                                     int column) {
  const std::ptrdiff_t x_sample = p.x_sample;
  const std::ptrdiff_t x_step = p.x_step;
  for (std::ptrdiff_t first = 0; first + dense_group <= p.samples; first += dense_group) {
    RegisterBlock<T, dense_group, Vectors> block;
    block.start(nullptr, p.start + first * p.start_sample + column, p.start_sample);
    const T* x = p.x + first * x_sample;
    const T* row = p.rows + column;
    for (int left = p.depth; left > 0; --left, x += x_step, row += width)
      block.add_outer(x, x_sample, row);
    block.rectify(p.slope);
    if (p.rectified != nullptr) {
      LEFTINV_UNROLL for (int i = 0; i < dense_group; ++i) {
        gate(block.sum[i], p.rectified + (first + i) * p.out_sample + column);
      }
    }
    block.store(p.out + first * p.out_sample + column, p.out_sample, vector_size<T>);
  }
}

template <class T>
void multiply_block(const PanelBlock<T>& p, int vectors) {
  static constexpr auto one_by_one = []<int... I>(std::integer_sequence<int, I...> /*indices*/) {
    return std::array{&multiply_each<T, I + 1>...};
  }(std::make_integer_sequence<int, most_panel_vectors>{});
  constexpr int size = vector_size<T>;
  const int grouped =
      p.active == nullptr && vectors > 1 ? p.samples / dense_group * dense_group : 0;
  if (grouped > 0) {
    int done = 0;
    for (; vectors - done > 4 || vectors - done == 3; done += 3)
      multiply_groups<T, 3>(p, vectors * size, done * size);
    for (; done < vectors; done += 2) multiply_groups<T, 2>(p, vectors * size, done * size);
  }
  if (grouped < p.samples) one_by_one[vectors - 1](p, grouped);
}

template <class T>
struct PanelProduct {
  int samples;
  PanelOptions options;
  const T* x;
  std::ptrdiff_t x_sample;
  std::ptrdiff_t x_step;
  const T* b;
  std::ptrdiff_t b_row;
  std::ptrdiff_t b_panel;
  bool has_halves;
  const T* bias;  // without one it adds to `out`
  T* out;
  std::ptrdiff_t out_sample;
  const double* slope = nullptr;
  const T* rectified = nullptr;
};

inline constexpr int block_bytes = 24576;

// A block of B whose rows are halves, or lie apart, is first copied.
template <class T>
const T* block_at(const PanelProduct<T>& p, std::ptrdiff_t first, int depth, T* room) {
  const int width = p.options.vectors * vector_size<T>;
  constexpr int size = vector_size<T>;
  if constexpr (reads_halves<T>) {
    if (p.has_halves) {
      const Half* const from = reinterpret_cast<const Half*>(p.b) + first;
      LEFTINV_UNROLL for (int i = 0, end = depth * width; i < end; i += size)
          load_weights<T>(from + i)
              .store_aligned(room + i);
      return room;
    }
  }
  const std::ptrdiff_t pitch = p.b_row;
  if (pitch == width) return p.b + first;
  const T* from = p.b + first;
  for (T* to = room; depth > 0; --depth, from += pitch) {
    for (int j = 0; j < width; j += size, to += size)
      Vector<T>::load_unaligned(from + j).store_aligned(to);
  }
  return room;
}

// The rows of a block, for a panel of that many vectors.
constexpr int block_depth(int vectors) {
  const int row_bytes = vectors * LEFTINV_VECTOR_BYTES;
  return 64 * row_bytes <= block_bytes ? 64 : (48 * row_bytes <= block_bytes ? 48 : 32);
}

inline constexpr int most_panel_samples = 128;
inline constexpr int most_blocks = 8;

// At most most_panel_samples samples from `first` on, and most_blocks blocks from the row `top` on.
// B is read in the order of its memory.
template <class T>
[[gnu::always_inline]] inline void multiply_stretch(const PanelProduct<T>& p, std::ptrdiff_t first,
                                                    int top) {
  const int vectors = p.options.vectors;
  const std::ptrdiff_t width = std::ptrdiff_t{vectors} * vector_size<T>;
  const int samples = std::min(most_panel_samples, p.samples - static_cast<int>(first));
  const int step = block_depth(vectors);
  const int bottom = std::min(p.options.features, top + most_blocks * step);
  const bool is_sparse = p.options.has(PanelOptions::is_sparse);
  const T* const x = p.x + first * p.x_sample;
  // With few samples, each block of a large matrix would be waited for. So each active row
  // prefetches `pace` numbers of the next block, which covers it if two rows in five are active.
  const bool fetches = samples <= 12 && p.bias != nullptr && !p.has_halves &&
                       p.options.panels * width * p.options.features >= far_weights;
  const std::ptrdiff_t pace = std::min<std::ptrdiff_t>(width * 5 / 2 / samples, 64 / sizeof(T));
  alignas(64) Table<T, block_bytes / sizeof(T)> room;
  Table<std::uint64_t, most_blocks * most_panel_samples> active;
  std::uint64_t* bits = active;
  for (int k = top; is_sparse && k < bottom; k += step) {
    const int depth = std::min(step, bottom - k);
    const T* from = x + k;
    const std::ptrdiff_t x_sample = p.x_sample;
    for (int i = 0; i < samples; ++i, from += x_sample) *bits++ = active_bits(from, depth);
  }
  for (int panel = 0; panel < p.options.panels; ++panel) {
    T* const out = p.out + first * p.out_sample + panel * width;
    bits = active;
    for (int k = top; k < bottom; k += step, bits += samples) {
      const int depth = std::min(step, bottom - k);
      const bool starts = k == 0 && p.bias != nullptr;
      const std::ptrdiff_t at = panel * p.b_panel + k * p.b_row;
      const bool ends = k + depth == p.options.features;
      multiply_block<T>(
          {samples, depth, x + k * p.x_step, p.x_sample, p.x_step, is_sparse ? bits : nullptr,
           block_at(p, at, depth, room), starts ? p.bias + panel * width : out,
           starts ? 0 : p.out_sample, out, p.out_sample, ends ? p.slope : nullptr,
           ends && p.rectified != nullptr ? p.rectified + (out - p.out) : nullptr,
           fetches ? p.b + at + depth * width : nullptr, pace},
          vectors);
    }
  }
}

template <class T>
[[gnu::noinline]] void multiply_panels(const PanelProduct<T>& p) {
  const int stretch = most_blocks * block_depth(p.options.vectors);
  for (int first = 0; first < p.samples; first += most_panel_samples) {
    for (int top = 0; top < p.options.features; top += stretch) multiply_stretch(p, first, top);
  }
}

template <class T>
void run_panel_product(const Call& call, const Memory& memory) {
  const PanelOptions options = PanelOptions::from(call.options);
  const std::ptrdiff_t width = std::ptrdiff_t{options.vectors} * vector_size<T>;
  const T* const packed = memory.at<T>(call.in[0]);
  const T* const bias = packed + packed_header;
  const Operand& x = call.in[1];
  const bool by_sample = options.has(PanelOptions::x_by_sample);
  multiply_panels<T>(
      {memory.samples, options, memory.at<T>(x), by_sample ? x.stride : 1, by_sample ? 1 : x.stride,
       bias + options.panels * width, width, options.features * width, holds_halves(packed), bias,
       memory.at<T>(call.out[0]), call.out[0].stride, call.function ? &call.slope : nullptr,
       call.in.size() > 2 ? memory.at<T>(call.in[2]) : nullptr});
}

template <class T>
Run panel_product_for(const Call& call) {
  return call.out[0].width() > 1 ? &run_panel_product<T> : one_sample_for<T>(call);
}

// The same product with the roles exchanged: each feature of x is a sample, the sum runs over the
// tile, and the cotangents are the rows of B.
template <class T>
void run_panel_outer(const Call& call, const Memory& memory) {
  PanelOptions options = PanelOptions::from(call.options);
  options.features = memory.samples;
  const Operand& seed = call.in[0];
  const Operand& x = call.in[1];
  multiply_panels<T>({x.rows, options, memory.at<T>(x), x.stride, x.lanes == 1 ? 0 : 1,
                      memory.at<T>(seed), seed.stride,
                      std::ptrdiff_t{options.vectors} * vector_size<T>, /*has_halves=*/false,
                      /*bias=*/nullptr, memory.at<T>(call.out[0]), call.out[0].stride});
}

}  // namespace leftinv::detail::LEFTINV_SET
