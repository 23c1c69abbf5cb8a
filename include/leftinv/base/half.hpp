// IEEE binary16, or half precision: ±(1024 + f)·2^(e − 25), or ±f·2^−24 when e = 0.
#pragma once

#include <bit>
#include <cstdint>
#include <span>

namespace leftinv::detail {

// Exact. No step meets a subnormal float, so a processor that flushes those gives the same.
constexpr float from_half(std::uint16_t bits) {
  const std::uint32_t sign = (bits & 0x8000U) << 16U;
  const std::uint32_t size = bits & 0x7fffU;
  std::uint32_t wide = (size << 13U) + ((127U - 15U) << 23U);
  if (size >= 0x7c00U) wide |= 0x7f800000U;  // infinity or NaN
  if (size < 0x0400U) wide = std::bit_cast<std::uint32_t>(static_cast<float>(size) * 0x1p-24F);
  return std::bit_cast<float>(sign | wide);
}

// The nearest half, and the even one of two. From 65520 on it is infinite. A NaN stays one.
constexpr std::uint16_t to_half(float x) {
  const auto bits = std::bit_cast<std::uint32_t>(x);
  const std::uint32_t size = bits & 0x7fffffffU;
  const auto nearest_even = [](std::uint32_t n, std::uint32_t shift) {  // of n / 2^shift
    return (n + (1U << (shift - 1U)) - 1U + (n >> shift & 1U)) >> shift;
  };
  std::uint32_t narrow = 0;
  if (size > 0x7f800000U) {
    narrow = 0x7e00U | (size >> 13U & 0x03ffU);
  } else if (size >= std::bit_cast<std::uint32_t>(65520.0F)) {
    narrow = 0x7c00U;
  } else if (size >= std::bit_cast<std::uint32_t>(0x1p-14F)) {
    narrow = nearest_even(size - ((127U - 15U) << 23U), 13U);
  } else if (size > std::bit_cast<std::uint32_t>(0x1p-25F)) {
    narrow = nearest_even((size & 0x007fffffU) | 0x00800000U, 126U - (size >> 23U));
  }
  return static_cast<std::uint16_t>((bits >> 16U & 0x8000U) | narrow);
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
