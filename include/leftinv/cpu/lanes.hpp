// The widest vectors that this file's flags allow. Users' files compile this, so it needs only the
// compiler's own vector types.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

// Code for one instruction set lies in a namespace of its name, so the linker never mixes two.
#if defined(__AVX512F__)
#include <immintrin.h>
#define LEFTINV_SET avx512
#define LEFTINV_VECTOR_BYTES 64
#elif defined(__AVX__)
#include <immintrin.h>
#ifdef __AVX2__
#define LEFTINV_SET avx2
#else
#define LEFTINV_SET avx
#endif
#define LEFTINV_VECTOR_BYTES 32
#elif defined(__SSE2__)
#include <emmintrin.h>
#define LEFTINV_SET sse2
#define LEFTINV_VECTOR_BYTES 16
#elif defined(__aarch64__)
#include <arm_neon.h>
#define LEFTINV_SET neon
#define LEFTINV_VECTOR_BYTES 16
#else
#error "leftinv needs an x86-64 or a 64-bit Arm processor"
#endif

// Register blocks must be unrolled whatever the optimisation level.
#define LEFTINV_UNROLL _Pragma("GCC unroll 16")

#define LEFTINV_JOINED(first, second) first##second
#define LEFTINV_JOIN(first, second) LEFTINV_JOINED(first, second)
#define LEFTINV_FOR_THIS_SET(prefix) LEFTINV_JOIN(prefix, LEFTINV_SET)

namespace leftinv::detail::LEFTINV_SET {

using Floats [[gnu::vector_size(LEFTINV_VECTOR_BYTES)]] = float;
using Doubles [[gnu::vector_size(LEFTINV_VECTOR_BYTES)]] = double;
using Bits32 [[gnu::vector_size(LEFTINV_VECTOR_BYTES)]] = std::uint32_t;
using Bits64 [[gnu::vector_size(LEFTINV_VECTOR_BYTES)]] = std::uint64_t;

template <class T>
using Lanes = std::conditional_t<std::is_same_v<T, float>, Floats, Doubles>;

template <class T>
inline constexpr int vector_size = LEFTINV_VECTOR_BYTES / sizeof(T);

// Written as a subtraction, since -0 + 0 would lose the sign of a zero.
template <class T>
[[gnu::always_inline]] inline Lanes<T> in_all_lanes(T number) {
  return number - Lanes<T>{};
}

template <class T>
[[gnu::always_inline]] inline Lanes<T> load_lanes(const T* from) {
  Lanes<T> lanes;
  std::memcpy(&lanes, from, sizeof lanes);
  return lanes;
}

template <class T>
[[gnu::always_inline]] inline void store_lanes(const Lanes<T>& lanes, T* to) {
  std::memcpy(to, &lanes, sizeof lanes);
}

[[gnu::always_inline]] inline Floats magnitude(Floats a) {
  return __builtin_bit_cast(Floats, __builtin_bit_cast(Bits32, a) & 0x7fffffffU);
}
[[gnu::always_inline]] inline Doubles magnitude(Doubles a) {
  return __builtin_bit_cast(Doubles, __builtin_bit_cast(Bits64, a) & 0x7fffffffffffffffU);
}

// positive_part and at_most keep a NaN.
#if defined(__AVX512F__)
// With masks, since g++ 12 warns of the undefined operand in the plain forms.
[[gnu::always_inline]] inline Floats root_of(Floats a) { return _mm512_maskz_sqrt_ps(0xffff, a); }
[[gnu::always_inline]] inline Doubles root_of(Doubles a) { return _mm512_maskz_sqrt_pd(0xff, a); }
[[gnu::always_inline]] inline Floats positive_part(Floats a) {
  return _mm512_maskz_max_ps(0xffff, Floats{}, a);
}
[[gnu::always_inline]] inline Doubles positive_part(Doubles a) {
  return _mm512_maskz_max_pd(0xff, Doubles{}, a);
}
[[gnu::always_inline]] inline Floats at_most(Floats a, Floats limit) {
  return _mm512_maskz_min_ps(0xffff, limit, a);
}
[[gnu::always_inline]] inline bool all_less(Floats a, Floats b) {
  return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ) == 0xffff;
}
#elif defined(__AVX__)
[[gnu::always_inline]] inline Floats root_of(Floats a) { return _mm256_sqrt_ps(a); }
[[gnu::always_inline]] inline Doubles root_of(Doubles a) { return _mm256_sqrt_pd(a); }
[[gnu::always_inline]] inline Floats positive_part(Floats a) { return _mm256_max_ps(Floats{}, a); }
[[gnu::always_inline]] inline Doubles positive_part(Doubles a) {
  return _mm256_max_pd(Doubles{}, a);
}
[[gnu::always_inline]] inline Floats at_most(Floats a, Floats limit) {
  return _mm256_min_ps(limit, a);
}
[[gnu::always_inline]] inline bool all_less(Floats a, Floats b) {
  return _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_LT_OQ)) == 0xff;
}
#elif defined(__SSE2__)
[[gnu::always_inline]] inline Floats root_of(Floats a) { return _mm_sqrt_ps(a); }
[[gnu::always_inline]] inline Doubles root_of(Doubles a) { return _mm_sqrt_pd(a); }
[[gnu::always_inline]] inline Floats positive_part(Floats a) { return _mm_max_ps(Floats{}, a); }
[[gnu::always_inline]] inline Doubles positive_part(Doubles a) { return _mm_max_pd(Doubles{}, a); }
[[gnu::always_inline]] inline Floats at_most(Floats a, Floats limit) {
  return _mm_min_ps(limit, a);
}
[[gnu::always_inline]] inline bool all_less(Floats a, Floats b) {
  return _mm_movemask_ps(_mm_cmplt_ps(a, b)) == 0xf;
}
#else
[[gnu::always_inline]] inline Floats root_of(Floats a) { return vsqrtq_f32(a); }
[[gnu::always_inline]] inline Doubles root_of(Doubles a) { return vsqrtq_f64(a); }
[[gnu::always_inline]] inline Floats positive_part(Floats a) { return vmaxq_f32(Floats{}, a); }
[[gnu::always_inline]] inline Doubles positive_part(Doubles a) { return vmaxq_f64(Doubles{}, a); }
[[gnu::always_inline]] inline Floats at_most(Floats a, Floats limit) { return vminq_f32(limit, a); }
[[gnu::always_inline]] inline bool all_less(Floats a, Floats b) {
  return vminvq_u32(vcltq_f32(a, b)) != 0;
}
#endif

}  // namespace leftinv::detail::LEFTINV_SET
