// What a double stands for in a proof: the fraction with a denominator up to 10^6 that rounds to
// it, a multiple of pi / 4 up to 2 pi, or pi / 180, and otherwise its binary value. So 0.1 + 0.6 is
// 0.7. A reading always rounds to its double, so readings are in the same order as doubles.
#pragma once

#include <bit>
#include <cstdint>

#include "leftinv/formula/real.hpp"

namespace leftinv::detail {

// In lowest terms, with q > 0. After an overflow q is 0, and stays so.
struct Rational {
  std::int64_t p;
  std::int64_t q;

  [[nodiscard]] constexpr bool exists() const { return q != 0; }
  [[nodiscard]] constexpr double rounded() const {
    return static_cast<double>(p) / static_cast<double>(q);
  }
  [[nodiscard]] constexpr Rational reciprocal() const {
    return p < 0 ? Rational{-q, -p} : Rational{q, q == 0 ? 0 : p};
  }
  friend constexpr bool operator==(const Rational&, const Rational&) = default;
};

constexpr std::int64_t common_divisor(std::int64_t a, std::int64_t b) {
  return b == 0 ? (a < 0 ? -a : a) : common_divisor(b, a % b);
}

constexpr Rational ratio_of(std::int64_t p, std::int64_t q) {
  constexpr std::int64_t most = std::int64_t{1} << 61U;
  if (q == 0 || p > most || p < -most || q > most) return {};
  if (q == 1) return {p, 1};
  const std::int64_t divisor = common_divisor(p, q);
  return {p / divisor, q / divisor};
}

constexpr Rational operator-(const Rational& a) { return {-a.p, a.q}; }

constexpr Rational operator*(const Rational& a, const Rational& b) {
  Rational c{};
  if (!__builtin_mul_overflow(a.p, b.p, &c.p) && !__builtin_mul_overflow(a.q, b.q, &c.q))
    return ratio_of(c.p, c.q);
  const Rational left = ratio_of(a.p, b.q);
  const Rational right = ratio_of(b.p, a.q);
  return __builtin_mul_overflow(left.p, right.p, &c.p) ||
                 __builtin_mul_overflow(left.q, right.q, &c.q)
             ? Rational{}
             : ratio_of(c.p, c.q);
}

constexpr Rational operator+(const Rational& a, const Rational& b) {
  if (a.q == b.q) return ratio_of(a.p + b.p, a.q);
  if (a.q == 0 || b.q == 0) return {};
  const std::int64_t divisor = common_divisor(a.q, b.q);
  Rational c{};
  std::int64_t other = 0;
  return __builtin_mul_overflow(a.p, b.q / divisor, &c.p) ||
                 __builtin_mul_overflow(b.p, a.q / divisor, &other) ||
                 __builtin_add_overflow(c.p, other, &c.p) ||
                 __builtin_mul_overflow(a.q, b.q / divisor, &c.q)
             ? Rational{}
             : ratio_of(c.p, c.q);
}

// factor * pi^pis
struct Reading {
  Rational factor;
  int pis;

  [[nodiscard]] constexpr bool exists() const { return factor.q != 0; }
  friend constexpr bool operator==(const Reading&, const Reading&) = default;
};

inline constexpr double least_with_a_reading = 9e-7;
inline constexpr double greatest_with_a_reading = 0x1p30;

constexpr int significant_bits(double value) {
  return 53 - std::countr_zero(std::bit_cast<std::uint64_t>(value) | (std::uint64_t{1} << 52U));
}

// A quick, sufficient test that a double stands for itself. No other small fraction is within half
// a rounding of a number with 32 bits.
constexpr bool is_plain(double value) {
  return (__builtin_bit_cast(std::uint64_t, value) & 0x1fffffU) == 0 ||
         !(value < greatest_with_a_reading && value > -greatest_with_a_reading) ||
         (value < least_with_a_reading && value > -least_with_a_reading);
}

// It does not exist for a double that only has its binary value. Fractions are found among the
// convergents of the continued fraction.
constexpr Reading reading_of(double value) {
  const double size = value < 0 ? -value : value;
  if (!(size < 0x1p53)) return {};
  const auto p = static_cast<std::int64_t>(size);
  if (static_cast<double>(p) == size) return {{value < 0 ? -p : p, 1}, 0};
  if (size < least_with_a_reading || size >= greatest_with_a_reading) return {};
  const int eighths = size < 6.3 ? real::nearest(value / (real::pi / 4)) : 0;
  if (eighths * (real::pi / 4) == value) return {ratio_of(eighths, 4), 1};
  if (size == real::pi / 180) return {{value < 0 ? -1 : 1, 180}, 1};
  Rational last{p, 1};
  Rational before{1, 0};
  for (double rest = size - static_cast<double>(p); rest > least_with_a_reading;) {
    const auto whole = static_cast<std::int64_t>(1 / rest);
    if (whole * last.q + before.q > 1000000) break;
    const Rational next{whole * last.p + before.p, whole * last.q + before.q};
    if (static_cast<double>(next.p) / static_cast<double>(next.q) == size)
      return {value < 0 ? -next : next, 0};
    rest = 1 / rest - static_cast<double>(whole);
    before = last;
    last = next;
  }
  return {};
}

// The double that stands for `exact`, or NaN.
constexpr double literal_for(const Reading& exact) {
  if (!exact.exists() || exact.pis < 0 || exact.pis > 1) return real::not_a_number;
  const double value = exact.factor.rounded() * (exact.pis == 1 ? real::pi : 1);
  return value == 0 || reading_of(value) == exact ? value : real::not_a_number;
}

}  // namespace leftinv::detail
