// Transposes matrices, a square of vectors at a time.
#pragma once

#include <bit>
#include <cstddef>
#include <utility>

#include "leftinv/cpu/loops/simd.hpp"
#include "leftinv/formula/tape.hpp"

namespace leftinv::detail::LEFTINV_SET {

template <class V>
inline constexpr int lanes_in_16_bytes = 16 / sizeof(typename V::value_type);

// Half of the lanes of a and half of those of b, in one instruction. For a `Distance` within 16
// bytes: the even lanes of each such part, or the odd ones. Beyond: of each pair of runs of that
// many lanes, the first or the second.
template <int Distance, bool Second, class V>
[[gnu::always_inline]] inline V crossed(const V& a, const V& b) {
  constexpr int size = V::size;
  constexpr auto source = [](int lane) {
    constexpr int part = lanes_in_16_bytes<V>;
    if (Distance >= part)
      return (lane & ~Distance) + (Second ? Distance : 0) + ((lane & Distance) != 0 ? size : 0);
    return lane / part * part + 2 * lane % part + (Second ? 1 : 0) +
           (lane % part >= part / 2 ? size : 0);
  };
  return [&]<int... Lane>(
             std::integer_sequence<int, Lane...> /*lanes*/) __attribute__((always_inline)) {
    return std::bit_cast<V>(__builtin_shufflevector(lanes_of(a), lanes_of(b), source(Lane)...));
  }(std::make_integer_sequence<int, size>{});
}

// Each round exchanges one bit of an entry's row with a bit of its lane.
template <int Distance = 1, class V, int Size>
[[gnu::always_inline]] inline void exchange_bits(V (&rows)[Size]) {
  if constexpr (Distance < Size) {
    LEFTINV_UNROLL for (int i = 0; i < Size; ++i) {
      if ((i & Distance) != 0) continue;
      const V first = crossed<Distance, false>(rows[i], rows[i + Distance]);
      rows[i + Distance] = crossed<Distance, true>(rows[i], rows[i + Distance]);
      rows[i] = first;
    }
    exchange_bits<2 * Distance>(rows);
  }
}

// Lane i is the total of sums[i % Count].
template <int Distance = 1, class V, int Count>
[[gnu::always_inline]] inline V totals_of(const V (&sums)[Count]) {
  if constexpr (Distance == V::size) {
    return sums[0];
  } else {
    Table<V, (Count + 1) / 2> fewer;
    LEFTINV_UNROLL for (int i = 0; i < Count; i += 2) {
      const V& other = sums[Count > 1 ? i + 1 : i];
      fewer[i / 2] =
          crossed<Distance, false>(sums[i], other) + crossed<Distance, true>(sums[i], other);
    }
    return totals_of<2 * Distance>(fewer);
  }
}

// to(j)[i] = from(i)[j], for i and j below vector_size<T>.
template <class T>
[[gnu::always_inline]] inline void transpose_square(const auto& from, const auto& to) {
  constexpr int size = vector_size<T>;
  Table<Vector<T>, size> rows;
  LEFTINV_UNROLL for (int i = 0; i < size; ++i) rows[i] = Vector<T>::load_unaligned(from(i));
  exchange_bits(rows);
  LEFTINV_UNROLL for (int j = 0; j < size; ++j) rows[j].store_unaligned(to(j));
}

// out is rows x columns.
template <class T>
void transpose_into(const T* in, std::ptrdiff_t stride, T* out, std::ptrdiff_t out_stride,
                    std::ptrdiff_t rows, std::ptrdiff_t columns) {
  constexpr int size = vector_size<T>;
  const std::ptrdiff_t whole_rows = rows / size * size;
  const std::ptrdiff_t whole_columns = columns / size * size;
  for (std::ptrdiff_t row = 0; row < whole_rows; row += size) {
    for (std::ptrdiff_t column = 0; column < whole_columns; column += size) {
      transpose_square<T>([&](int i) { return in + (column + i) * stride + row; },
                          [&](int j) { return out + (row + j) * out_stride + column; });
    }
  }
  for (std::ptrdiff_t column = 0; column < columns; ++column) {
    for (std::ptrdiff_t row = column < whole_columns ? whole_rows : 0; row < rows; ++row)
      out[row * out_stride + column] = in[column * stride + row];
  }
}

template <class T>
void transpose_matrix(const T* in, std::ptrdiff_t stride, T* out, std::ptrdiff_t rows,
                      std::ptrdiff_t columns) {
  transpose_into(in, stride, out, columns, rows, columns);
}

}  // namespace leftinv::detail::LEFTINV_SET
