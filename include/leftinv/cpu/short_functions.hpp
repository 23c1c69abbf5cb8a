// Elementary functions of floats, in forms short enough to inline. Most hold only for the usual
// arguments.
#pragma once

#include <cstdint>

#include "leftinv/cpu/lanes.hpp"

namespace leftinv::detail::LEFTINV_SET {

// Adding this rounds a float below 2^22 to a whole number, which the last bits then hold.
inline constexpr float rounder = 0x1.8p23F;

inline constexpr float widest_short_exp = 86;

// exp x = power (1 + rest), with a power of two.
struct ExpParts {
  Floats power;
  Floats rest;
};

// 2^k, from a float whose last bits hold k + 127: the shift moves them into the exponent.
[[gnu::always_inline]] inline Floats power_in(Floats biased) {
  return __builtin_bit_cast(Floats, __builtin_bit_cast(Bits32, biased) << 23U);
}

// x = k ln 2 + r with |r| <= ln(2) / 2, where a minimax polynomial has the error 3e-9.
[[gnu::always_inline]] inline ExpParts exp_parts(Floats x) {
  const Floats biased = x * 1.44269504F + (rounder + 127);  // ends in the exponent of 2^k
  const Floats k = biased - (rounder + 127);
  // The first part of ln 2 has 9 bits, so its product is exact.
  const Floats r = k * 2.12194440e-4F + (k * -0.693359375F + x);
  // In pairs, which wait less for each other.
  const Floats square = r * r;
  const Floats high = square * 0.00138145984F + (r * 0.0083687169F + 0.0416683881F);
  const Floats low = square * (r * 0.166665206F + 0.499999934F) + r;
  return {power_in(biased), square * square * high + low};
}

[[gnu::always_inline]] inline Floats short_exp(Floats x) {
  const auto [power, rest] = exp_parts(x);
  return rest * power + power;
}

// The size of `size`, which is not negative, with the sign of x.
[[gnu::always_inline]] inline Floats signed_as(Floats size, Floats x) {
  return __builtin_bit_cast(
      Floats, __builtin_bit_cast(Bits32, size) | (__builtin_bit_cast(Bits32, x) & 0x80000000U));
}

[[gnu::always_inline]] inline Floats short_expm1(Floats x) {
  const auto [power, rest] = exp_parts(x);
  return signed_as(magnitude(rest * power + (power - 1.0F)), x);
}

// 2^(a b) - 1 for |a b| < 126. With a b = k + r and |r| <= 1 / 2, a minimax polynomial gives
// (2^r - 1) / r to 1e-8.
[[gnu::always_inline]] inline Floats power_of_two_less_one(Floats a, Floats b) {
  const Floats biased = a * b + (rounder + 127);
  const Floats r = a * b - (biased - (rounder + 127));
  const Floats square = r * r;
  Floats p = square * (r * 0.000153821471F + 0.00133873825F) + (r * 0.00961831119F + 0.0555036739F);
  p = square * p + (r * 0.240226492F + 0.693147182F);
  const Floats power = power_in(biased);
  return p * (r * power) + (power - 1.0F);
}

// tanh a = e / (e + 2) = 1 - 2 / (e + 2) with e = exp(2 a) - 1, of which the second keeps the last
// bit near 1. This and short_erf hold for every argument.
[[gnu::always_inline]] inline Floats short_tanh(Floats x) {
  const Floats a = at_most(magnitude(x), in_all_lanes(10.0F));
  const Floats e = power_of_two_less_one(a, in_all_lanes(2.88539008F));
  const Floats part = at_most(e, in_all_lanes(2.0F)) / (e + 2.0F);
  return signed_as(e > 2.0F ? 1.0F - part : part, x);
}

// erf a = 1 - 2^(a q(a)), where the minimax polynomial q leaves the error 4e-8.
[[gnu::always_inline]] inline Floats short_erf(Floats x) {
  const Floats a = at_most(magnitude(x), in_all_lanes(4.0F));
  const Floats square = a * a;
  Floats q =
      square * (a * -5.97532453e-05F + 0.000557350286F) + (a * -0.0018281599F - 0.000265117444F);
  q = square * q + (a * 0.0278522111F - 0.148321569F);
  q = square * q + (a * -0.918444693F - 1.62790704F);
  return signed_as(magnitude(power_of_two_less_one(a, q)), x);
}

// ln x = k ln 2 + ln(1 + f) with sqrt(1/2) <= 1 + f < sqrt(2), for a normal positive x. With
// s = f / (2 + f), ln(1 + f) = 2 atanh s = f - s (f - 2 s^2 / 3 - 2 s^4 / 5 - ...).
[[gnu::always_inline]] inline Floats short_log(Floats x) {
  // The bits of three floats, and the mask of a fraction.
  constexpr std::uint32_t root_of_half = 0x3f3504f3;
  constexpr std::uint32_t one = 0x3f800000;
  constexpr std::uint32_t rounder_bits = 0x4b400000;
  constexpr std::uint32_t fraction = 0x007fffff;
  // The addition carries into the exponent just when the significand is at least sqrt(2).
  const Bits32 moved = __builtin_bit_cast(Bits32, x) + (one - root_of_half);
  const Floats k = __builtin_bit_cast(Floats, (moved >> 23U) | rounder_bits) - (rounder + 127);
  const Floats f = __builtin_bit_cast(Floats, (moved & fraction) + root_of_half) - 1.0F;
  const Floats s = f / (f + 2.0F);
  const Floats z = s * s;
  const Floats series = (z * z) * (z * (2.0F / 9) + 2.0F / 7) + (z * 0.4F + 2.0F / 3);
  const Floats rest = s * (f - z * series) + k * 2.12194440e-4F;
  return k * 0.693359375F + (f - rest);
}

// The second term takes back the rounding of 1 + x.
[[gnu::always_inline]] inline Floats short_log1p(Floats x) {
  const Floats u = x + 1.0F;
  return signed_as(magnitude(short_log(u) + (x - (u - 1.0F)) / u), x);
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
  // The last bit of `rounded` is that of k. Moved into the sign bit, it multiplies r by (-1)^k.
  const Bits32 sign = __builtin_bit_cast(Bits32, rounded) << 31U;
  r = __builtin_bit_cast(Floats, __builtin_bit_cast(Bits32, r) ^ sign);
  const Floats s = r * r;
  Floats p = s * 2.60539946e-06F + -0.000198094398F;
  p = s * p + 0.00833306416F;
  p = s * p + -0.166666595F;
  const Floats one = in_all_lanes(1.0F);
  const Floats value = r * s * p + r;
  const Floats below = one < value ? one : value;
  return below < -one ? -one : below;
}

}  // namespace leftinv::detail::LEFTINV_SET
