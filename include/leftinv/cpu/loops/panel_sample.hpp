// out = x B + c for one sample, with vectors along the rows of B.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "leftinv/cpu/loops/panel_sums.hpp"
#include "leftinv/graph/panel_layout.hpp"
#include "leftinv/graph/program.hpp"

namespace leftinv::detail::LEFTINV_SET {

// `is_far` says that the matrix is too large for the cache. Each stretch of 64 rows then prefetches
// the active rows of the next stretch, which after the last is the first of the next panel.
template <class T, int Vectors, class Weight>
[[gnu::always_inline]] inline void add_sparse(PanelSums<T, Vectors>& sums, const T* x, int depth,
                                              const Weight* rows, bool is_far) {
  constexpr std::ptrdiff_t width = PanelSums<T, Vectors>::width;
  const auto bits_at = [&](int k) { return active_bits(x + k, std::min(depth - k, 64)); };
  if (!is_far) {
    for (int k = 0; k < depth; k += 64) sums.add_active(x + k, bits_at(k), rows + k * width);
    return;
  }
  std::uint64_t bits = bits_at(0);
  for (int k = 0; k < depth; k += 64) {
    const int next = std::min(k + 64, depth);
    const std::uint64_t later = bits_at(next == depth ? 0 : next);
    sums.add_active(x + k, bits, rows + k * width,
                    [left = later, from = rows + next * width]() mutable {
                      PanelSums<T, Vectors>::fetch(from + std::countr_zero(left) * width);
                      left &= left - 1;
                    });
    bits = later;
  }
}

// One sample, from a packed matrix. With `Dots` it has one panel, and ends in so many dot products.
template <class T, int Vectors, bool IsSparse, int Dots = 0>
[[gnu::flatten]] void run_one_sample(const Call& call, const Memory& memory) {
  constexpr std::ptrdiff_t width = PanelSums<T, Vectors>::width;
  const PanelOptions options = PanelOptions::from(call.options);
  const int panels = Dots > 0 ? 1 : options.panels;
  const T* const packed = memory.at<T>(call.in[0]);
  const T* const bias = packed + packed_header;
  const T* const x = memory.at<T>(call.in[1]);
  T* const out = memory.at<T>(call.out[0]);
  const double* const slope = call.function ? &call.slope : nullptr;
  const bool is_far = Vectors >= 4 && Dots == 0 && panels * width * options.features >= far_weights;
  for (std::ptrdiff_t column = 0; column < panels * width; column += width) {
    PanelSums<T, Vectors> sums(bias + column);
    const auto add = [&](const auto* rows) {
      rows += column * options.features;
      if constexpr (IsSparse) {
        add_sparse(sums, x, options.features, rows, is_far);
      } else if (is_far) {
        sums.add_all_fetching(x, call.in[1].stride, options.features, rows);
      } else {
        sums.add_all(x, call.in[1].stride, options.features, rows);
      }
    };
    using Narrow = std::conditional_t<reads_halves<T>, Half, T>;
    const T* const rows = bias + panels * width;
    if (reads_halves<T> && holds_halves(packed)) {
      add(reinterpret_cast<const Narrow*>(rows));
    } else {
      add(rows);
    }
    if constexpr (Dots > 0) {
      const auto last_bias = Vector<T>::load_unaligned(memory.at<T>(call.in[3]));
      (sums.template dots<Dots>(memory.at<T>(call.in[2]), slope) + last_bias).store_unaligned(out);
    } else {
      const bool is_gated = slope == nullptr && call.in.size() > 2;
      sums.store(out + column, slope, is_gated ? memory.at<T>(call.in[2]) + column : nullptr);
    }
  }
}

template <class T, int Vectors, int Outputs>
constexpr Run run_with_dots() {
  if constexpr (Vectors >= 2 && Vectors <= most_ending_vectors) {
    return &run_one_sample<T, Vectors, true, ending_dots_for(Outputs, vector_size<T>)>;
  } else {
    return nullptr;
  }
}

template <class T>
Run one_sample_for(const Call& call) {
  struct Runs {
    Run dense, sparse, with_few_dots, with_most_dots;
  };
  static constexpr auto all = []<int... I>(std::integer_sequence<int, I...> /*indices*/) {
    return std::array{Runs{&run_one_sample<T, I + 1, false>, &run_one_sample<T, I + 1, true>,
                           run_with_dots<T, I + 1, 1>(),
                           run_with_dots<T, I + 1, most_ending_dots>()}...};
  }(std::make_integer_sequence<int, most_panel_vectors>{});
  const PanelOptions options = PanelOptions::from(call.options);
  const Runs& runs = all[options.vectors - 1];
  if (call.in.size() > 3)
    return call.in[2].rows < most_ending_dots ? runs.with_few_dots : runs.with_most_dots;
  return options.has(PanelOptions::is_sparse) ? runs.sparse : runs.dense;
}

}  // namespace leftinv::detail::LEFTINV_SET
