// Vectors of exact integers, and the passage to and from floating point.
// Z is WideInteger during compilation and a Boost.Multiprecision integer at run time.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "leftinv/formula/arithmetic.hpp"

namespace leftinv::detail::exact {

using Indices = std::vector<std::size_t>;

// With libstdc++ 12, clang cannot evaluate std::vector<double>(count) as a constant expression.
template <class T>
constexpr std::vector<T> zeros(std::size_t count) {
  return std::vector<T>(count, T{});
}

// Long loops call `check` on a meter, which may throw to stop them. This one never does.
struct Unmetered {
  constexpr void check() const {}
};

// Reads the bits, so that it also holds under -ffinite-math-only.
constexpr bool is_finite(double value) {
  return (std::bit_cast<std::uint64_t>(value) >> 52 & 0x7ff) != 0x7ff;
}

// mantissa * 2^exponent, with an odd or zero mantissa.
struct Dyadic {
  std::int64_t mantissa = 0;
  int exponent = 0;
};

constexpr Dyadic to_dyadic(double finite) {
  constexpr std::uint64_t hidden_bit = std::uint64_t{1} << 52;
  const auto bits = std::bit_cast<std::uint64_t>(finite);
  const auto biased = static_cast<int>(bits >> 52 & 0x7ff);
  const std::uint64_t digits = (bits & (hidden_bit - 1)) | (biased != 0 ? hidden_bit : 0);
  if (digits == 0) return {};
  const int trailing = std::countr_zero(digits);
  const auto odd = static_cast<std::int64_t>(digits >> trailing);
  return {bits >> 63 != 0 ? -odd : odd, std::max(biased, 1) - 1075 + trailing};
}

// The values times the least power of two that makes them all integers. Nothing is rounded.
template <class Z>
constexpr std::vector<Z> to_integers(const std::vector<double>& values) {
  int lowest = std::numeric_limits<int>::max();
  for (const double value : values) {
    const Dyadic parts = to_dyadic(value);
    if (parts.mantissa != 0) lowest = std::min(lowest, parts.exponent);
  }
  std::vector<Z> integers(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto [mantissa, exponent] = to_dyadic(values[i]);
    if (mantissa == 0) continue;
    const Z magnitude = Z(mantissa < 0 ? -mantissa : mantissa) << (exponent - lowest);
    integers[i] = mantissa < 0 ? -magnitude : magnitude;
  }
  return integers;
}

// The least k with |a| < 2^k.
template <class Z>
constexpr int bit_length(const Z& a) {
  return a.sign() == 0 ? 0 : static_cast<int>(msb(abs(a))) + 1;
}

template <class Z>
constexpr int bit_length(const std::vector<Z>& values) {
  int longest = 0;
  for (const Z& value : values) longest = std::max(longest, bit_length(value));
  return longest;
}

// About a / 2^shift: zero below the range of normal doubles, and infinite above it.
template <class Z>
constexpr double scaled_down(const Z& a, int shift) {
  const int length = bit_length(a);
  if (length == 0 || length - shift < -1021) return 0;
  if (length - shift > 1024) return a.sign() * std::numeric_limits<double>::infinity();
  const Z top = length > 53 ? abs(a) >> (length - 53) : abs(a) << (53 - length);
  const auto power = std::bit_cast<double>(static_cast<std::uint64_t>(length - shift + 1022) << 52);
  return a.sign() * (static_cast<double>(static_cast<std::uint64_t>(top)) * 0x1p-52) * power;
}

// About numerator / denominator, for a positive denominator.
template <class Z>
constexpr double approximate_ratio(const Z& numerator, const Z& denominator) {
  const int shift = bit_length(denominator) - 1;
  return scaled_down(numerator, shift) / scaled_down(denominator, shift);
}

// About the same direction, with the largest entry between 1/2 and 1 in size.
template <class Z>
constexpr std::vector<double> approximate_direction(const std::vector<Z>& values) {
  const int shift = bit_length(values);
  std::vector<double> direction = zeros<double>(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) direction[i] = scaled_down(values[i], shift);
  return direction;
}

// Runs over the entries of v, so an affine row (w, b) and a direction v give w.v.
template <class Z>
constexpr Z dot(const std::vector<Z>& row, const std::vector<Z>& v) {
  Z sum{};
  const Z* factor = row.data();
  for (const Z *entry = v.data(), *end = entry + v.size(); entry != end; ++entry, ++factor) {
    if (entry->sign() != 0) sum += *factor * *entry;
  }
  return sum;
}

template <class Number>
constexpr std::vector<Number> negated(std::vector<Number> values) {
  for (Number& value : values) value = -value;
  return values;
}

}  // namespace leftinv::detail::exact
