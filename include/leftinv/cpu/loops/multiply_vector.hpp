// out = x B + bias for one sample, with lanes along the rows of B. Reading B is the cost,
// so the rows that meet a zero of x, half of them after a ReLU, are skipped.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "leftinv/cpu/loops/multiply.hpp"
#include "leftinv/cpu/loops/simd.hpp"

namespace leftinv::detail::LEFTINV_SET {

// It reads and writes up to a vector past the end of each array.
template <class T>
struct VectorProduct {
  int depth;
  int columns;
  const T* x;
  std::ptrdiff_t x_step;
  const T* b;
  std::ptrdiff_t b_row;
  const T* bias;
  T* out;
  const double* slope;
};

// Bit k tells whether x[k] is not zero, for count <= 64.
template <class T>
std::uint64_t nonzero_bits(const T* x, int count) {
  std::uint64_t bits = 0;
  for (int k = 0; k < count; k += vector_size<T>)
    bits |= zero_lanes(Vector<T>::load_unaligned(x + k)) << k;
  return ~bits & ~std::uint64_t{0} >> (64 - count);
}

template <class T, int Vectors>
void multiply_columns(const VectorProduct<T>& p, int column) {
  // Several sums hide the latency of the multiply-add.
  constexpr int ways = 8 / Vectors;
  Table<RegisterBlock<T, 1, Vectors>, ways> block;
  LEFTINV_UNROLL for (int w = 0; w < ways; ++w) {
    block[w].start(nullptr, w == 0 && p.bias != nullptr ? p.bias + column : nullptr, 0);
  }
  const T* b = p.b + column;
  const T* x = p.x;
  const std::ptrdiff_t b_row = p.b_row;
  int left = p.depth;
  if (Vectors > 1 && p.x_step == 1 && left >= 16) {
    for (; left > 0; left -= 64, x += 64, b += 64 * b_row) {
      std::uint64_t bits = nonzero_bits(x, std::min(left, 64));
      const auto add_next = [&](RegisterBlock<T, 1, Vectors>& sums) {
        if (bits == 0) return false;
        const std::ptrdiff_t k = std::countr_zero(bits);
        bits &= bits - 1;
        sums.add_outer(x + k, 0, b + k * b_row);
        return true;
      };
      while (add_next(block[0]) && add_next(block[ways - 1])) {
      }
    }
  }
  const auto add_all = [&](std::ptrdiff_t x_step) {
    for (; left >= ways; left -= ways) {
      LEFTINV_UNROLL for (int w = 0; w < ways; ++w, x += x_step, b += b_row) block[w].add_outer(
          x, 0, b);
    }
  };
  p.x_step == 1 ? add_all(1) : add_all(p.x_step);  // the usual step gets simpler addresses
  for (; left > 0; --left, x += p.x_step, b += b_row) block[0].add_outer(x, 0, b);
  LEFTINV_UNROLL for (int w = ways - 1; w > 0; --w) {
    LEFTINV_UNROLL for (int j = 0; j < Vectors; ++j) {
      block[(w - 1) / 2].sum[0][j] += block[w].sum[0][j];
    }
  }
  block[0].rectify(p.slope);
  block[0].store(p.out + column, 0, vector_size<T>);
}

template <class T>
[[gnu::flatten]] void affine_of_column(const Call& call, const Memory& memory) {
  const Operand& w = call.in[0];
  const Operand& x = call.in[1];
  const Operand& y = call.out[0];
  const VectorProduct<T> p{x.rows,
                           y.rows,
                           memory.at<T>(x),
                           x.stride,
                           memory.at<T>(w),
                           w.stride,
                           call.in.size() > 2 ? memory.at<T>(call.in[2]) : nullptr,
                           memory.at<T>(y),
                           call.function ? &call.slope : nullptr};
  constexpr int size = vector_size<T>;
  int column = 0;
  for (; column + 7 * size < p.columns; column += 8 * size) multiply_columns<T, 8>(p, column);
  if (column + 5 * size < p.columns) {
    multiply_columns<T, 6>(p, std::exchange(column, column + 6 * size));
  } else if (column + 3 * size < p.columns) {
    multiply_columns<T, 4>(p, std::exchange(column, column + 4 * size));
  }
  for (; column < p.columns; column += size) multiply_columns<T, 1>(p, column);
}

}  // namespace leftinv::detail::LEFTINV_SET
