// xsimd's vectors for the instruction set of this file's flags, with its faults mended.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
// Without optimisation g++ makes these two intrinsics macros, whose casts refuse xsimd 8's batches.
#if defined(__AVX512BW__) && !defined(__OPTIMIZE__) && !defined(__clang__)
#include <immintrin.h>
#undef _mm512_mask_blend_epi8
#undef _mm512_mask_blend_epi16
#define _mm512_mask_blend_epi8(mask, a, b) _mm512_mask_mov_epi8(a, mask, b)
#define _mm512_mask_blend_epi16(mask, a, b) _mm512_mask_mov_epi16(a, mask, b)
#endif

#include <xsimd/xsimd.hpp>

#include "leftinv/cpu/lanes.hpp"

namespace leftinv::detail::LEFTINV_SET {

// Construct one from a number with parentheses: in xsimd 8 braces do not broadcast.
template <class T>
using Vector = xsimd::batch<T>;

static_assert(Vector<float>::size == vector_size<float>);

#if defined(__AVX512F__) || defined(__aarch64__)
inline constexpr int vector_registers = 32;
#else
inline constexpr int vector_registers = 16;
#endif

template <class T>
T total_of(const Vector<T>& lanes) {
#if XSIMD_VERSION_MAJOR >= 9  // hadd was renamed
  return xsimd::reduce_add(lanes);
#else
  return xsimd::hadd(lanes);
#endif
}

template <class V>
[[gnu::always_inline]] inline auto lanes_of(const V& vector) {
  return std::bit_cast<Lanes<typename V::value_type>>(vector);
}

// a b + c. With AVX-512, xsimd 8 multiplies and then adds, and clang does not fuse the two.
template <class V>
[[gnu::always_inline]] inline V multiply_add(const V& a, const V& b, const V& c) {
#ifdef __AVX512F__
  if constexpr (sizeof(typename V::value_type) == 4) {
    return _mm512_fmadd_ps(a, b, c);
  } else {
    return _mm512_fmadd_pd(a, b, c);
  }
#else
  return xsimd::fma(a, b, c);
#endif
}

// On Arm, xsimd 8 only estimates these two for floats, and is wrong for tiny and infinite ones.
template <class V>
[[gnu::always_inline]] inline V quotient(const V& a, const V& b) {
  return std::bit_cast<V>(lanes_of(a) / lanes_of(b));
}

template <class V>
[[gnu::always_inline]] inline V square_root(const V& a) {
  return std::bit_cast<V>(root_of(lanes_of(a)));
}

// With a slope s, each negative entry is multiplied by s. A NaN stays.
template <class V, int Count>
[[gnu::always_inline]] inline void rectify(V (&vectors)[Count], const double* slope) {
  if (slope == nullptr) return;
  using T = typename V::value_type;
  const V zero(T{0});
  if (*slope == 0) {
    LEFTINV_UNROLL for (V& each : vectors) each = std::bit_cast<V>(positive_part(lanes_of(each)));
    return;
  }
  const V factor(static_cast<T>(*slope));
  LEFTINV_UNROLL for (V& each : vectors) each = xsimd::select(each < zero, factor * each, each);
}

// The way back through a ReLU whose results are `rectified`.
template <class V, int Count, class T>
[[gnu::always_inline]] inline void gate(V (&vectors)[Count], const T* rectified) {
  const V zero(T{0});
  LEFTINV_UNROLL for (int j = 0; j < Count; ++j) {
    vectors[j] = xsimd::select(zero < V::load_unaligned(rectified + j * V::size), vectors[j], zero);
  }
}

template <class T>
inline constexpr std::array<T, 4> powers_of_two{1, 2, 4, 8};

template <class T>
inline constexpr std::array<T, 17> lane_numbers{0, 1,  2,  3,  4,  5,  6,  7, 8,
                                                9, 10, 11, 12, 13, 14, 15, 16};

template <class V, int... Lane>
[[gnu::always_inline]] inline V reversed(const V& a,
                                         std::integer_sequence<int, Lane...> /*lanes*/) {
  return std::bit_cast<V>(
      __builtin_shufflevector(lanes_of(a), lanes_of(a), (V::size - 1 - Lane)...));
}

// from[0], from[step], ..., with entry count - 1 repeated. It is built in a register, since a load
// stalls on the narrow stores before it.
template <class T>
[[gnu::always_inline]] inline Vector<T> gathered(const T* from, std::ptrdiff_t step, int count) {
  constexpr int size = vector_size<T>;
  Vector<T> lanes(*from);
  if (step == 0) return lanes;
  if (step == -1 && count == size)
    return reversed(Vector<T>::load_unaligned(from + 1 - size),
                    std::make_integer_sequence<int, size>{});
  const auto numbers = Vector<T>::load_unaligned(lane_numbers<T>.data());
  LEFTINV_UNROLL for (int lane = 1; lane < size; ++lane) {
    if (lane == count) break;
    lanes =
        xsimd::select(numbers < Vector<T>(static_cast<T>(lane)), lanes, Vector<T>(*(from += step)));
  }
  return lanes;
}

// The same for a step of 1, by a load that reads a whole vector.
template <class T>
Vector<T> leading(const T* from, int count) {
  const auto numbers = Vector<T>::load_unaligned(lane_numbers<T>.data());
  return xsimd::select(numbers < Vector<T>(lane_numbers<T>[count]), Vector<T>::load_unaligned(from),
                       Vector<T>(from[count - 1]));
}

// Bit i is set if lane i is zero. xsimd 8 has no portable way to ask.
template <class T>
std::uint64_t zero_lanes(const Vector<T>& lanes) {
  const auto is_zero = lanes == Vector<T>(T{0});
#if XSIMD_VERSION_MAJOR >= 10
  return is_zero.mask();
#elif defined(__AVX512F__)
  return std::bit_cast<std::conditional_t<sizeof(T) == 4, std::uint16_t, std::uint8_t>>(is_zero);
#elif defined(__AVX__)
  return sizeof(T) == 4 ? _mm256_movemask_ps(std::bit_cast<__m256>(is_zero))
                        : _mm256_movemask_pd(std::bit_cast<__m256d>(is_zero));
#else
  const Vector<T> powers =
      xsimd::select(is_zero, Vector<T>::load_unaligned(powers_of_two<T>.data()), Vector<T>(T{0}));
  return static_cast<std::uint64_t>(total_of(powers));
#endif
}

// to += factor from
template <class T>
void add_to(T* to, const T* from, int count, T factor) {
  int i = 0;
  for (; i + vector_size<T> <= count; i += vector_size<T>) {
    (Vector<T>::load_unaligned(to + i) + Vector<T>::load_unaligned(from + i) * factor)
        .store_unaligned(to + i);
  }
  for (; i < count; ++i) to[i] += from[i] * factor;
}

template <class T>
T total_of(const T* from, int count) {
  T total = 0;
  int i = 0;
  if (count >= vector_size<T>) {
    Vector<T> lanes(total);
    for (; i + vector_size<T> <= count; i += vector_size<T>) {
      lanes += Vector<T>::load_unaligned(from + i);
    }
    total = total_of(lanes);
  }
  for (; i < count; ++i) total += from[i];
  return total;
}

}  // namespace leftinv::detail::LEFTINV_SET
