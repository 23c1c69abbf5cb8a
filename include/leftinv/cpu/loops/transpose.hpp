// Transposes a square of vectors in registers.
#pragma once

#include <cstddef>
#include <utility>

#include "leftinv/formula/tape.hpp"
#include "leftinv/cpu/loops/simd.hpp"

namespace leftinv::detail {

// (a_First, b_First, a_(First + 1), b_(First + 1), ...). xsimd 8 zips only within 128 bits.
template <int First, class V, int... Lane>
[[gnu::always_inline]] inline V interleaved(const V& a, const V& b,
                                            std::integer_sequence<int, Lane...> /*lanes*/) {
  constexpr int size = sizeof...(Lane);
  return V(__builtin_shufflevector(a.data, b.data, (First + Lane / 2 + Lane % 2 * size)...));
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

}  // namespace leftinv::detail
