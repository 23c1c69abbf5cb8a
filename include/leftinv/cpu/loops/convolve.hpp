// Convolution on images that are framed with zeros, so that no loop tests for an edge. A row of an
// image is width x lanes adjacent numbers, and vectors run along it whatever the number of lanes.
#pragma once

#include <algorithm>
#include <cstddef>

#include "leftinv/cpu/loops/simd.hpp"
#include "leftinv/cpu/tasks.hpp"
#include "leftinv/formula/tape.hpp"

namespace leftinv::detail::LEFTINV_SET {

// At most one vector of one row of the image.
struct Stretch {
  std::ptrdiff_t from;
  std::ptrdiff_t to;
  std::ptrdiff_t count;
};

inline constexpr int stretches_in_block = vector_registers / 8;

template <class T, int Rows>
[[gnu::flatten, gnu::noinline]] void convolve_block(const Convolved<T>& c, int row,
                                                    const Stretch* stretches) {
  using V = Vector<T>;
  constexpr int count = stretches_in_block;
  Table<Table<V, count>, Rows> sum;
  LEFTINV_UNROLL for (int o = 0; o < Rows; ++o) {
    const V bias(c.bias != nullptr ? c.bias[row + o] : T{0});
    LEFTINV_UNROLL for (int j = 0; j < count; ++j) sum[o][j] = bias;
  }
  // The channels are the inner loop, which is then long and has constant strides.
  const T* tap = c.weight + row * c.w_out;
  for (int u = 0; u < c.frame.kernel; ++u) {
    for (int v = 0; v < c.frame.kernel; ++v, tap += c.w_tap) {
      const T* x = c.framed + (u * c.frame.pitch() + v) * c.lanes;
      const T* w = tap;
      int left = c.inputs;
      do {
        Table<V, count> values;
        LEFTINV_UNROLL for (int j = 0; j < count; ++j) {
          values[j] = V::load_unaligned(x + stretches[j].from);
        }
        LEFTINV_UNROLL for (int o = 0; o < Rows; ++o) {
          const V factor(w[o * c.w_out]);
          LEFTINV_UNROLL for (int j = 0; j < count; ++j) {
            sum[o][j] = multiply_add(factor, values[j], sum[o][j]);
          }
        }
        x += c.framed_stride;
        w += c.w_in;
      } while (--left > 0);
    }
  }
  LEFTINV_UNROLL for (int j = 0; j < count; ++j) {
    LEFTINV_UNROLL for (int o = 0; o < Rows; ++o) {
      T* const to = c.out + (row + o) * c.out_stride + stretches[j].to;
      if (stretches[j].count == vector_size<T>) {
        sum[o][j].store_unaligned(to);
      } else {
        Table<T, vector_size<T>> numbers;
        sum[o][j].store_unaligned(numbers);
        std::copy_n(numbers, stretches[j].count, to);
      }
    }
  }
}

template <class T>
[[gnu::noinline]] void convolve(const Convolved<T>& c) {
  const std::ptrdiff_t length = c.frame.width * c.lanes;
  std::ptrdiff_t line = 0;
  std::ptrdiff_t done = 0;
  while (line < c.frame.height) {
    Table<Stretch, stretches_in_block> stretches{};  // those past the last row stay empty
    for (int j = 0; j < stretches_in_block && line < c.frame.height; ++j) {
      stretches[j] = {line * c.frame.pitch() * c.lanes + done, line * length + done,
                      std::min<std::ptrdiff_t>(vector_size<T>, length - done)};
      done = (done + stretches[j].count) % length;
      if (done == 0) ++line;
    }
    int row = 0;
    // 6 + 2 rows are slower than 4 + 4.
    for (; c.outputs - row >= 6 && c.outputs - row != 8; row += 6)
      convolve_block<T, 6>(c, row, stretches);
    for (; c.outputs - row >= 4; row += 4) convolve_block<T, 4>(c, row, stretches);
    for (; c.outputs - row >= 2; row += 2) convolve_block<T, 2>(c, row, stretches);
    if (row < c.outputs) convolve_block<T, 1>(c, row, stretches);
  }
}

inline constexpr int taps_in_block = vector_registers == 32 ? 6 : 3;

// A block that reaches past the last row or tap repeats it, and does not store the copy.
template <class T, int Rows>
[[gnu::flatten, gnu::noinline]] void correlate_block(const Correlated<T>& c, int row, int first) {
  using V = Vector<T>;
  const int kernel = c.frame.kernel;
  const int columns = c.inputs * kernel * kernel;
  Table<const T*, Rows> seed;
  Table<const T*, taps_in_block> x;
  Table<Table<V, taps_in_block>, Rows> sum;
  LEFTINV_UNROLL for (int o = 0; o < Rows; ++o) {
    seed[o] = c.seed + std::min(row + o, c.outputs - 1) * c.stride + c.frame.first_site() * c.lanes;
    LEFTINV_UNROLL for (int j = 0; j < taps_in_block; ++j) sum[o][j] = V(T{0});
  }
  LEFTINV_UNROLL for (int j = 0; j < taps_in_block; ++j) {
    const int t = std::min(first + j, columns - 1);
    x[j] = c.framed + t / (kernel * kernel) * c.stride +
           (t / kernel % kernel * c.frame.pitch() + t % kernel) * c.lanes;
  }
  const std::ptrdiff_t length = c.frame.span() * c.lanes;
  std::ptrdiff_t at = 0;
  do {
    Table<V, Rows> left;
    LEFTINV_UNROLL for (int o = 0; o < Rows; ++o) left[o] = V::load_unaligned(seed[o] + at);
    LEFTINV_UNROLL for (int j = 0; j < taps_in_block; ++j) {
      const V right = V::load_unaligned(x[j] + at);
      LEFTINV_UNROLL for (int o = 0; o < Rows; ++o) sum[o][j] =
          multiply_add(left[o], right, sum[o][j]);
    }
    at += vector_size<T>;
  } while (at < length);
  LEFTINV_UNROLL for (int o = 0; o < Rows; ++o) {
    LEFTINV_UNROLL for (int j = 0; j < taps_in_block; ++j) {
      if (row + o < c.outputs && first + j < columns) {
        c.out[(row + o) * columns + first + j] += total_of(sum[o][j]);
      }
    }
  }
}

template <class T>
[[gnu::noinline]] void correlate(const Correlated<T>& c) {
  const int columns = c.inputs * c.frame.kernel * c.frame.kernel;
  for (int row = 0; row < c.outputs; row += 4) {
    for (int first = 0; first < columns; first += taps_in_block) {
      if (c.outputs - row > 2) {
        correlate_block<T, 4>(c, row, first);
      } else {
        correlate_block<T, 2>(c, row, first);
      }
    }
  }
}

}  // namespace leftinv::detail::LEFTINV_SET
