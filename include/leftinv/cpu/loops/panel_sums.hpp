// One sample's sums over the rows of a panel. The rows that meet a zero of x, half of them after a
// ReLU, can be skipped.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "leftinv/cpu/loops/halves.hpp"
#include "leftinv/cpu/loops/simd.hpp"
#include "leftinv/cpu/loops/transpose.hpp"
#include "leftinv/formula/tape.hpp"

namespace leftinv::detail::LEFTINV_SET {

// From this size on, a network's matrices together rarely fit the second-level cache.
inline constexpr int far_weights = 128 * 128;

// Bit k is set if x[k] is not zero, for k < count <= 64. It may be set for a negative zero.
template <class T>
[[gnu::always_inline]] inline std::uint64_t active_bits(const T* x, int count) {
  std::uint64_t zeros = 0;
  int k = 0;
#if defined(__AVX2__) && !defined(__AVX512F__)
  // The packing instructions saturate, so a nonzero float stays a nonzero byte. One comparison then
  // tests 32 floats.
  const auto zeros_of_32 = [](const T* from) {
    const auto at = [&](int i) {
      return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from) + i);
    };
    const __m256i bytes =
        _mm256_packs_epi16(_mm256_packs_epi32(at(0), at(1)), _mm256_packs_epi32(at(2), at(3)));
    const __m256i in_order =
        _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    return std::uint64_t{static_cast<std::uint32_t>(
        _mm256_movemask_epi8(_mm256_cmpeq_epi8(in_order, _mm256_setzero_si256())))};
  };
  if constexpr (sizeof(T) == 4) {
    if (count == 64) return ~(zeros_of_32(x) | zeros_of_32(x + 32) << 32U);
    if (count >= 32) zeros = zeros_of_32(x), k = 32;
  }
#endif
  for (; k < count; k += vector_size<T>) zeros |= zero_lanes(Vector<T>::load_unaligned(x + k)) << k;
  return ~zeros & ~std::uint64_t{0} >> (64 - count);
}

struct FetchNothing {
  void operator()() const {}
};

template <class T, int Vectors>
class PanelSums {
  using V = Vector<T>;
  static constexpr int size = vector_size<T>;
  // A narrow panel keeps several sums, to hide the latency of the multiply-add.
  static constexpr int ways = Vectors <= 2 ? 4 : (Vectors <= 5 ? 2 : 1);

 public:
  static constexpr std::ptrdiff_t width = std::ptrdiff_t{Vectors} * size;

  [[gnu::always_inline]] explicit PanelSums(const T* start) {
    LEFTINV_UNROLL for (int j = 0; j < Vectors; ++j) {
      sums_[0][j] = V::load_unaligned(start + j * size);
      LEFTINV_UNROLL for (int w = 1; w < ways; ++w) sums_[w][j] = V(T{0});
    }
  }

  template <class Weight>
  [[gnu::always_inline]] void add_all(const T* x, std::ptrdiff_t step, int count,
                                      const Weight* rows) {
    for (; count >= ways; count -= ways) {
      LEFTINV_UNROLL for (int w = 0; w < ways; ++w, x += step, rows += width) add(w, *x, rows);
    }
    if constexpr (ways > 1) {
      for (; count > 0; --count, x += step, rows += width) add(0, *x, rows);
    }
  }

  template <class Weight>
  [[gnu::always_inline]] static void fetch(const Weight* row) {
    LEFTINV_UNROLL for (int j = 0; j < width; j += 64 / sizeof(Weight)) __builtin_prefetch(row + j);
  }

  // For rows that come from beyond the second-level cache.
  template <class Weight>
  [[gnu::always_inline]] void add_all_fetching(const T* x, std::ptrdiff_t step, int count,
                                               const Weight* rows) {
    for (; count > 0; --count, x += step, rows += width) {
      fetch(rows + 1024 / sizeof(Weight));
      add(0, *x, rows);
    }
  }

  // `meanwhile` is called once for each row, to fetch later ones.
  template <class Weight, class Fetch = FetchNothing>
  [[gnu::always_inline]] void add_active(const T* x, std::uint64_t bits, const Weight* rows,
                                         Fetch meanwhile = {}) {
    const auto add_next = [&](int way) __attribute__((always_inline)) {
      if (bits == 0) return false;
      const std::uint64_t k = static_cast<unsigned>(std::countr_zero(bits));
      bits &= bits - 1;
      const Weight* row = rows + k * width;
      asm("" : "+r"(row));  // one register: an index would cost Intel's cores a step for each load
      add(way, x[k], row);
      meanwhile();
      return true;
    };
    while (add_next(0) && add_next(ways > 1 ? 1 : 0)) {
    }
  }

  // With a slope s, each negative sum is first multiplied by s.
  [[gnu::always_inline]] Table<V, Vectors>& finished(const double* slope) {
    LEFTINV_UNROLL for (int w = ways - 1; w > 0; --w) {
      LEFTINV_UNROLL for (int j = 0; j < Vectors; ++j) sums_[(w - 1) / 2][j] += sums_[w][j];
    }
    rectify(sums_[0], slope);
    return sums_[0];
  }

  [[gnu::always_inline]] void store(T* out, const double* slope, const T* rectified = nullptr) {
    Table<V, Vectors>& all = finished(slope);
    if (rectified != nullptr) gate(all, rectified);
    LEFTINV_UNROLL for (int j = 0; j < Vectors; ++j) all[j].store_unaligned(out + j * size);
  }

  // Lane i is the dot product with row i % Count of a matrix that is as wide as the panel.
  template <int Count>
  [[gnu::always_inline]] V dots(const T* rows, const double* slope) {
    const Table<V, Vectors>& all = finished(slope);
    Table<V, Count> parts;
    asm("" : "+r"(rows));
    LEFTINV_UNROLL for (int j = 0; j < Vectors; ++j) {
      LEFTINV_UNROLL for (int i = 0; i < Count; ++i) {
        const V next = V::load_unaligned(rows + i * width + j * size);
        parts[i] = j == 0 ? all[j] * next : multiply_add(all[j], next, parts[i]);
      }
    }
    return totals_of(parts);
  }

 private:
  template <class Weight>
  [[gnu::always_inline]] void add(int way, T x, const Weight* row) {
    const V factor(x);
    LEFTINV_UNROLL for (int j = 0; j < Vectors; ++j) {
      sums_[way][j] = multiply_add(factor, load_weights<T>(row + j * size), sums_[way][j]);
    }
  }

  Table<Table<V, Vectors>, ways> sums_;
};

}  // namespace leftinv::detail::LEFTINV_SET
