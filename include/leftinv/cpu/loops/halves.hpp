// Vectors of weights that are stored in half precision, where the processor can convert them.
#pragma once

#include <cstdint>
#include <type_traits>

#include "leftinv/cpu/loops/simd.hpp"

namespace leftinv::detail::LEFTINV_SET {

using Half = std::uint16_t;

#if defined(__F16C__) || defined(__AVX512F__) || defined(__aarch64__)
template <class T>
inline constexpr bool reads_halves = std::is_same_v<T, float>;

[[gnu::always_inline]] inline Vector<float> load_halves(const Half* from) {
#if defined(__AVX512F__)
  return _mm512_maskz_cvtph_ps(0xffff, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)));
#elif defined(__F16C__)
  return _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)));
#else
  return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from)));
#endif
}
#else
template <class T>
inline constexpr bool reads_halves = false;
#endif

// Reads the header of a packed matrix; see graph/panel_layout.hpp.
template <class T>
[[gnu::always_inline]] inline bool holds_halves(const T* packed) {
  return packed[0] > 0;
}

template <class T, class Weight>
[[gnu::always_inline]] inline Vector<T> load_weights(const Weight* from) {
  if constexpr (std::is_same_v<Weight, T>) {
    return Vector<T>::load_unaligned(from);
  } else {
    return load_halves(from);
  }
}

}  // namespace leftinv::detail::LEFTINV_SET
