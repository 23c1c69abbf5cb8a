// out = x B + C with vectors along the rows of B, for one sample or for many. Many go through one
// block of B at a time, which stays in the first-level cache while each skips its own zeros.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "leftinv/cpu/loops/panel_sums.hpp"
#include "leftinv/graph/panel_layout.hpp"
#include "leftinv/graph/program.hpp"

namespace leftinv::detail::LEFTINV_SET {

// One sample, from a packed matrix.
template <class T, int Vectors, bool IsSparse, class Weight>
[[gnu::always_inline]] inline void multiply_one(const Call& call, const Memory& memory,
                                                const T* bias) {
  constexpr std::ptrdiff_t width = PanelSums<T, Vectors>::width;
  const PanelOptions options = PanelOptions::from(call.options);
  const T* const x = memory.at<T>(call.in[1]);
  T* out = memory.at<T>(call.out[0]);
  const T* const end = bias + options.panels * width;
  const auto* rows = reinterpret_cast<const Weight*>(end);
  for (; bias != end; bias += width, out += width, rows += options.features * width) {
    PanelSums<T, Vectors> sums(bias);
    if constexpr (IsSparse) {
      for (int k = 0; k < options.features; k += 64) {
        sums.add_active(x + k, active_bits(x + k, std::min(options.features - k, 64)),
                        rows + k * width);
      }
    } else {
      sums.add_all(x, call.in[1].stride, options.features, rows);
    }
    sums.store(out, call.function ? &call.slope : nullptr);
  }
}

template <class T, int Vectors, bool IsSparse>
[[gnu::flatten]] void run_one_sample(const Call& call, const Memory& memory) {
  const T* const packed = memory.at<T>(call.in[0]);
  if constexpr (reads_halves<T>) {
    if (packed[0] != 0)
      return multiply_one<T, Vectors, IsSparse, Half>(call, memory, packed + packed_header);
  }
  multiply_one<T, Vectors, IsSparse, T>(call, memory, packed + packed_header);
}

// Some samples, at most 64 rows of B, and one panel.
template <class T>
struct BlockProduct {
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
  const char* ahead;  // what the next block will read
  int lines_ahead;    // for each sample
};

template <class T, int Vectors>
[[gnu::flatten]] void multiply_block(const BlockProduct<T>& given) {
  BlockProduct<T> p = given;
  for (int sample = 0; sample < p.samples; ++sample) {
    PanelSums<T, Vectors> sums(p.start);
    for (int i = 0; i < p.lines_ahead; ++i, p.ahead += 64) __builtin_prefetch(p.ahead, 0, 2);
    if (p.active != nullptr) {
      sums.add_active(p.x, p.active[sample], p.rows);
    } else {
      sums.add_all(p.x, p.x_step, p.depth, p.rows);
    }
    sums.store(p.out, p.slope);
    p.x += p.x_sample;
    p.start += p.start_sample;
    p.out += p.out_sample;
  }
}

template <class T>
struct PanelLoops {
  Run dense_sample;
  Run sparse_sample;
  void (*block)(const BlockProduct<T>&);
};

template <class T>
const PanelLoops<T>& panel_loops(int vectors) {
  static constexpr auto all = []<int... I>(std::integer_sequence<int, I...> /*indices*/) {
    return std::array{PanelLoops<T>{&run_one_sample<T, I + 1, false>,
                                    &run_one_sample<T, I + 1, true>, &multiply_block<T, I + 1>}...};
  }(std::make_integer_sequence<int, most_panel_vectors>{});
  return all[vectors - 1];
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
  const double* slope;
};

inline constexpr int block_bytes = 24576;

// A block of B whose rows are halves, or lie apart, is first copied.
template <class T>
const T* block_at(const PanelProduct<T>& p, std::ptrdiff_t first, int depth, T* room) {
  const int width = p.options.vectors * vector_size<T>;
  const auto copy = [&](const auto* from) {
    T* to = room;
    for (int k = 0; k < depth; ++k, from += p.b_row) {
      for (int j = 0; j < width; j += vector_size<T>, to += vector_size<T>)
        load_weights<T>(from + j).store_aligned(to);
    }
    return room;
  };
  if constexpr (reads_halves<T>) {
    if (p.has_halves) return copy(reinterpret_cast<const Half*>(p.b) + first);
  }
  return p.b_row == width ? p.b + first : copy(p.b + first);
}

template <class T>
[[gnu::noinline]] void multiply_panels(const PanelProduct<T>& p) {
  constexpr int most_samples = 256;
  const auto [features, panels, vectors, flags] = p.options;
  const int width = vectors * vector_size<T>;
  const int most_depth = std::min(64, block_bytes / (vectors * LEFTINV_VECTOR_BYTES) / 16 * 16);
  const std::ptrdiff_t weight_bytes = p.has_halves ? sizeof(Half) : sizeof(T);
  const bool is_sparse = p.options.has(PanelOptions::is_sparse);
  alignas(64) Table<T, block_bytes / sizeof(T)> room;
  Table<std::uint64_t, most_samples> active;
  for (int first = 0; first < p.samples; first += most_samples) {
    const int samples = std::min(most_samples, p.samples - first);
    for (int k = 0; k < features; k += most_depth) {
      const int depth = std::min(most_depth, features - k);
      const bool is_last = k + depth == features;
      const T* const x = p.x + first * p.x_sample + k * p.x_step;
      for (int i = 0; is_sparse && i < samples; ++i)
        active[i] = active_bits(x + i * p.x_sample, depth);
      for (int panel = 0; panel < panels; ++panel) {
        T* const out = p.out + first * p.out_sample + std::ptrdiff_t{panel} * width;
        const bool starts = k == 0 && p.bias != nullptr;
        const std::ptrdiff_t corner = panel * p.b_panel + k * p.b_row;
        std::ptrdiff_t next = corner + p.b_panel;
        if (panel + 1 == panels && !is_last) next = (k + depth) * p.b_row;
        const int lines =
            p.bias == nullptr ? 0 : static_cast<int>(depth * width * weight_bytes / 64);
        panel_loops<T>(vectors).block(
            {samples, depth, x, p.x_sample, p.x_step, is_sparse ? active : nullptr,
             block_at(p, corner, depth, room), starts ? p.bias + panel * width : out,
             starts ? 0 : p.out_sample, out, p.out_sample, is_last ? p.slope : nullptr,
             reinterpret_cast<const char*>(p.b) + next * weight_bytes,
             features * panels > 64 ? (lines + samples - 1) / samples : 0});
      }
    }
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
  multiply_panels<T>({memory.samples, options, memory.at<T>(x), by_sample ? x.stride : 1,
                      by_sample ? 1 : x.stride, bias + options.panels * width, width,
                      options.features * width, packed[0] != 0, bias, memory.at<T>(call.out[0]),
                      call.out[0].stride, call.function ? &call.slope : nullptr});
}

template <class T>
Run panel_product_for(const Call& call) {
  const PanelOptions options = PanelOptions::from(call.options);
  if (call.out[0].width() > 1) return &run_panel_product<T>;
  const PanelLoops<T>& loops = panel_loops<T>(options.vectors);
  return options.has(PanelOptions::is_sparse) ? loops.sparse_sample : loops.dense_sample;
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
                      std::ptrdiff_t{options.vectors} * vector_size<T>, false, nullptr,
                      memory.at<T>(call.out[0]), call.out[0].stride, nullptr});
}

}  // namespace leftinv::detail::LEFTINV_SET
