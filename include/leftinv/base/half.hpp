// IEEE binary16, or half precision: ±(1024 + f)·2^(e − 25), or ±f·2^−24 when e = 0.
#pragma once

#include <bit>
#include <cstdint>
#include <span>

namespace leftinv::detail {

// The bit patterns of the two formats. A float has 13 more bits of fraction.
namespace half_bits {
inline constexpr std::uint32_t sign = 0x8000;
inline constexpr std::uint32_t fraction = 0x03ff;
inline constexpr std::uint32_t least_normal = 0x0400;
inline constexpr std::uint32_t infinity = 0x7c00;
inline constexpr std::uint32_t quiet_nan = 0x7e00;
inline constexpr std::uint32_t float_sign = 0x80000000;
inline constexpr std::uint32_t float_fraction = 0x007fffff;
inline constexpr std::uint32_t float_leading_one = 0x00800000;
inline constexpr std::uint32_t float_infinity = 0x7f800000;
inline constexpr std::uint32_t extra_fraction = 13;
inline constexpr std::uint32_t bias_gap = (127U - 15U) << 23U;  // between the two exponents
}  // namespace half_bits

// Exact. No step meets a subnormal float, so a processor that flushes those gives the same.
constexpr float from_half(std::uint16_t bits) {
  const std::uint32_t sign = (bits & half_bits::sign) << 16U;
  const std::uint32_t size = bits & ~half_bits::sign;
  std::uint32_t wide = (size << half_bits::extra_fraction) + half_bits::bias_gap;
  if (size >= half_bits::infinity) wide |= half_bits::float_infinity;  // or NaN
  if (size < half_bits::least_normal)
    wide = std::bit_cast<std::uint32_t>(static_cast<float>(size) * 0x1p-24F);
  return std::bit_cast<float>(sign | wide);
}

// The nearest half, and the even one of two. From 65520 on it is infinite. A NaN stays one.
constexpr std::uint16_t to_half(float x) {
  const auto bits = std::bit_cast<std::uint32_t>(x);
  const std::uint32_t size = bits & ~half_bits::float_sign;
  const auto nearest_even = [](std::uint32_t n, std::uint32_t shift) {  // of n / 2^shift
    return (n + (1U << (shift - 1U)) - 1U + (n >> shift & 1U)) >> shift;
  };
  std::uint32_t narrow = 0;
  if (size > half_bits::float_infinity) {
    narrow = half_bits::quiet_nan | (size >> half_bits::extra_fraction & half_bits::fraction);
  } else if (size >= std::bit_cast<std::uint32_t>(65520.0F)) {
    narrow = half_bits::infinity;
  } else if (size >= std::bit_cast<std::uint32_t>(0x1p-14F)) {
    narrow = nearest_even(size - half_bits::bias_gap, half_bits::extra_fraction);
  } else if (size > std::bit_cast<std::uint32_t>(0x1p-25F)) {
    // A subnormal half counts steps of 2^-24, and x is significand · 2^(exponent - 150).
    const std::uint32_t significand =
        (size & half_bits::float_fraction) | half_bits::float_leading_one;
    const std::uint32_t exponent = size >> 23U;
    narrow = nearest_even(significand, 150U - 24U - exponent);
  }
  return static_cast<std::uint16_t>((bits >> 16U & half_bits::sign) | narrow);
}

template <class T>
constexpr T nearest_half(T x) {
  return from_half(to_half(static_cast<float>(x)));
}

template <class T>
constexpr bool are_halves(std::span<const T> numbers) {
  for (const T number : numbers) {
    if (nearest_half(number) != number) return false;
  }
  return true;
}

}  // namespace leftinv::detail
