// Transposes matrices, a square of vectors at a time.
#pragma once

#include <bit>
#include <cstddef>
#include <utility>

#include "leftinv/cpu/loops/simd.hpp"
#include "leftinv/formula/tape.hpp"

namespace leftinv::detail::LEFTINV_SET {

// (a_First, b_First, a_(First + 1), b_(First + 1), ...). xsimd 8 zips only within 128 bits.
template <int First, class V, int... Lane>
[[gnu::always_inline]] inline V interleaved(const V& a, const V& b,
                                            std::integer_sequence<int, Lane...> /*lanes*/) {
  constexpr int size = sizeof...(Lane);
  return std::bit_cast<V>(
      __builtin_shufflevector(lanes_of(a), lanes_of(b), (First + Lane / 2 + Lane % 2 * size)...));
}

// to(j)[i] = from(i)[j], for i and j below vector_size<T>.
template <class T>
[[gnu::always_inline]] inline void transpose_square(const auto& from, const auto& to) {
  constexpr int size = vector_size<T>;
  constexpr auto lanes = std::make_integer_sequence<int, size>{};
  Table<Vector<T>, size> rows;
  LEFTINV_UNROLL for (int i = 0; i < size; ++i) rows[i] = Vector<T>::load_unaligned(from(i));
  // Each perfect shuffle rotates the bits of an entry's position by one.
  LEFTINV_UNROLL for (int round = 0; 1 << round < size; ++round) {
    Table<Vector<T>, size> next;
    LEFTINV_UNROLL for (int i = 0; i < size / 2; ++i) {
      next[2 * i] = interleaved<0>(rows[i], rows[i + size / 2], lanes);
      next[2 * i + 1] = interleaved<size / 2>(rows[i], rows[i + size / 2], lanes);
    }
    LEFTINV_UNROLL for (int i = 0; i < size; ++i) rows[i] = next[i];
  }
  LEFTINV_UNROLL for (int j = 0; j < size; ++j) rows[j].store_unaligned(to(j));
}

// out is rows x columns.
template <class T>
void transpose_matrix(const T* in, std::ptrdiff_t stride, T* out, std::ptrdiff_t rows,
                      std::ptrdiff_t columns) {
  constexpr int size = vector_size<T>;
  const std::ptrdiff_t whole_rows = rows / size * size;
  const std::ptrdiff_t whole_columns = columns / size * size;
  for (std::ptrdiff_t row = 0; row < whole_rows; row += size) {
    for (std::ptrdiff_t column = 0; column < whole_columns; column += size) {
      transpose_square<T>([&](int i) { return in + (column + i) * stride + row; },
                          [&](int j) { return out + (row + j) * columns + column; });
    }
  }
  for (std::ptrdiff_t column = 0; column < columns; ++column) {
    for (std::ptrdiff_t row = column < whole_columns ? whole_rows : 0; row < rows; ++row)
      out[row * columns + column] = in[column * stride + row];
  }
}

}  // namespace leftinv::detail::LEFTINV_SET
