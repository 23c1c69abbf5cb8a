// The widest vectors that this file's flags allow, and the scalar operations on them. Users' files
// compile this, so it needs only the compiler's own vector types.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "leftinv/formula/operations.hpp"
#include "leftinv/graph/function_text.hpp"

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

// Subtraction keeps the sign of a zero.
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
[[gnu::always_inline]] inline bool all_less(Floats a, Floats b) {
  return _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_LT_OQ)) == 0xff;
}
#elif defined(__SSE2__)
[[gnu::always_inline]] inline Floats root_of(Floats a) { return _mm_sqrt_ps(a); }
[[gnu::always_inline]] inline Doubles root_of(Doubles a) { return _mm_sqrt_pd(a); }
[[gnu::always_inline]] inline Floats positive_part(Floats a) { return _mm_max_ps(Floats{}, a); }
[[gnu::always_inline]] inline Doubles positive_part(Doubles a) { return _mm_max_pd(Doubles{}, a); }
[[gnu::always_inline]] inline bool all_less(Floats a, Floats b) {
  return _mm_movemask_ps(_mm_cmplt_ps(a, b)) == 0xf;
}
#else
[[gnu::always_inline]] inline Floats root_of(Floats a) { return vsqrtq_f32(a); }
[[gnu::always_inline]] inline Doubles root_of(Doubles a) { return vsqrtq_f64(a); }
[[gnu::always_inline]] inline Floats positive_part(Floats a) { return vmaxq_f32(Floats{}, a); }
[[gnu::always_inline]] inline Doubles positive_part(Doubles a) { return vmaxq_f64(Doubles{}, a); }
[[gnu::always_inline]] inline bool all_less(Floats a, Floats b) {
  return vminvq_u32(vcltq_f32(a, b)) != 0;
}
#endif

// Adding this rounds a float below 2^22 to a whole number, which the last bits then hold.
inline constexpr float rounder = 0x1.8p23F;

inline constexpr float widest_short_exp = 86;

// exp(x) = 2^k exp(r) with |r| <= ln(2) / 2, where a minimax polynomial has the error 3e-9.
[[gnu::always_inline]] inline Floats short_exp(Floats x) {
  const Floats biased = x * 1.44269504F + (rounder + 127);  // ends in the exponent of 2^k
  const Floats k = biased - (rounder + 127);
  // The first part of ln 2 has 9 bits, so its product is exact.
  const Floats r = k * 2.12194440e-4F + (k * -0.693359375F + x);
  // In pairs, which wait less for each other.
  const Floats square = r * r;
  const Floats high = square * 0.00138145984F + (r * 0.0083687169F + 0.0416683881F);
  const Floats low = square * (r * 0.166665206F + 0.499999934F) + r;
  const Floats p = square * square * high + low;
  const auto power = __builtin_bit_cast(Floats, __builtin_bit_cast(Bits32, biased) << 23U);
  return p * power + power;
}

// ln x = k ln 2 + ln(1 + f) with sqrt(1/2) <= 1 + f < sqrt(2), for a normal positive x. With
// s = f / (2 + f), ln(1 + f) = 2 atanh s = f - s (f - 2 s^2 / 3 - 2 s^4 / 5 - ...).
[[gnu::always_inline]] inline Floats short_log(Floats x) {
  constexpr std::uint32_t root_of_half = 0x3f3504f3;
  const Bits32 moved = __builtin_bit_cast(Bits32, x) + (0x3f800000U - root_of_half);
  const Floats k = __builtin_bit_cast(Floats, (moved >> 23U) | 0x4b400000U) - (rounder + 127);
  const Floats f = __builtin_bit_cast(Floats, (moved & 0x007fffffU) + root_of_half) - 1.0F;
  const Floats s = f / (f + 2.0F);
  const Floats z = s * s;
  const Floats series = (z * z) * (z * (2.0F / 9) + 2.0F / 7) + (z * 0.4F + 2.0F / 3);
  const Floats rest = s * (f - z * series) + k * 2.12194440e-4F;
  return k * 0.693359375F + (f - rest);
}

inline constexpr float least_short_log = 0x1p-125F;
inline constexpr float greatest_short_log = 0x1p127F;

inline constexpr float widest_sine_wave = 6000;

// With q = 2k for the sine and 2k - 1 for the cosine, the value is (-1)^k sin(x - q pi / 2). The
// polynomial is the minimax one of degree 9 on [-pi / 2, pi / 2].
template <bool Cosine>
[[gnu::always_inline]] inline Floats sine_wave(Floats x) {
  const Floats rounded = (x * 0.318309886F + (Cosine ? 0.5F : 0.0F)) + rounder;
  const Floats q = (rounded - rounder) * 2.0F + (Cosine ? -1.0F : 0.0F);
  // q and the first two parts of pi / 2 have 12 bits each, so their products are exact.
  Floats r = q * -0x1.922p0F + x;
  r = q * 0x1.2aep-18F + r;
  r = q * 8.7055157e-10F + r;
  r = __builtin_bit_cast(Floats, __builtin_bit_cast(Bits32, r) ^ __builtin_bit_cast(Bits32, rounded)
                                                                     << 31U);
  const Floats s = r * r;
  Floats p = s * 2.60539946e-06F + -0.000198094398F;
  p = s * p + 0.00833306416F;
  p = s * p + -0.166666595F;
  const Floats one = in_all_lanes(1.0F);
  const Floats value = r * s * p + r;
  const Floats below = one < value ? one : value;
  return below < -one ? -one : below;
}

// Long functions are the runtime's. Calling them costs little, and saves much compile time.
template <class V>
struct LongFunctions {
  Table<V (*)(V), static_cast<int>(Op::pow)> of_one = {};  // indexed by Op
  V (*power)(V, V);
};

// An operation of a routine. A lane's result does not depend on its neighbours.
template <Op op, class V>
[[gnu::always_inline]] inline V operate(const V& a, const V& b, const V& c, const V& d,
                                        const void* long_functions) {
  [[maybe_unused]] const auto* const functions =
      static_cast<const LongFunctions<V>*>(long_functions);
  constexpr bool is_float = std::is_same_v<V, Floats>;
  constexpr auto index = static_cast<int>(op);
  if constexpr (op == Op::negate) {
    return -a;
  } else if constexpr (op == Op::abs) {
    return magnitude(a);
  } else if constexpr (op == Op::sqrt) {
    return root_of(a);
  } else if constexpr (op == Op::add) {
    return a + b;
  } else if constexpr (op == Op::subtract) {
    return a - b;
  } else if constexpr (op == Op::multiply) {
    return a * b;
  } else if constexpr (op == Op::divide) {
    return a / b;
  } else if constexpr (op == Op::select) {
    return a < b ? c : d;
  } else if constexpr (op == Op::pow) {
    return functions->power(a, b);
  } else if constexpr (is_float && op == Op::exp) {
    if (all_less(magnitude(a), in_all_lanes(widest_short_exp))) [[likely]]
      return short_exp(a);
    return functions->of_one[index](a);
  } else if constexpr (is_float && op == Op::log) {
    if (all_less(in_all_lanes(least_short_log), a) && all_less(a, in_all_lanes(greatest_short_log)))
        [[likely]]
      return short_log(a);
    return functions->of_one[index](a);
  } else if constexpr (is_float && (op == Op::sin || op == Op::cos)) {
    if (all_less(magnitude(a), in_all_lanes(widest_sine_wave))) [[likely]]
      return sine_wave < op == Op::cos > (a);
    return functions->of_one[index](a);
  } else {
    return functions->of_one[index](a);
  }
}

}  // namespace leftinv::detail::LEFTINV_SET
