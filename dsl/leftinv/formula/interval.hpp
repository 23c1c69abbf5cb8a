// Intervals of real numbers with open or closed ends, and arithmetic that rounds outwards.
// A result that is exact stays exact, so that "onto (0, 2)" can be proved of 2 * sigmoid(x).
#pragma once

#include <bit>
#include <cstdint>
#include <limits>

#include "leftinv/formula/real.hpp"

namespace leftinv {

// The default is the whole line. An infinite end is always open.
struct Interval {
  static constexpr double infinity = std::numeric_limits<double>::infinity();

  double low = -infinity;
  double high = infinity;
  bool low_open = true;
  bool high_open = true;

  static constexpr Interval open(double low, double high) { return {low, high, true, true}; }
  static constexpr Interval closed(double low, double high) {
    return {low, high, low == -infinity, high == infinity};
  }
  static constexpr Interval point(double value) { return closed(value, value); }

  friend constexpr bool operator==(const Interval&, const Interval&) = default;

  // It holds a number, and no infinity. False if an end is NaN.
  [[nodiscard]] constexpr bool is_proper() const {
    return (low < high || (low == high && !low_open && !high_open)) &&
           (low_open || (low > -infinity && low < infinity)) && (high_open || high < infinity);
  }
  [[nodiscard]] constexpr bool is_point() const { return low == high; }
  [[nodiscard]] constexpr bool positive() const { return low > 0 || (low == 0 && low_open); }
  [[nodiscard]] constexpr bool negative() const { return high < 0 || (high == 0 && high_open); }
  [[nodiscard]] constexpr bool nonzero() const { return positive() || negative(); }
  [[nodiscard]] constexpr bool contains(const Interval& inner) const {
    return (low < inner.low || (low == inner.low && (!low_open || inner.low_open))) &&
           (high > inner.high || (high == inner.high && (!high_open || inner.high_open)));
  }
};

namespace detail::intervals {

inline constexpr double infinity = Interval::infinity;
inline constexpr double largest = std::numeric_limits<double>::max();
inline constexpr double tiny = 1e-300;

constexpr bool is_finite(double value) { return value >= -largest && value <= largest; }

constexpr Interval negate(const Interval& a) {
  return {0 - a.high, 0 - a.low, a.high_open, a.low_open};
}

constexpr Interval hull(Interval a, const Interval& b) {
  if (b.low <= a.low) a.low_open = b.low_open && (b.low < a.low || a.low_open);
  if (b.low < a.low) a.low = b.low;
  if (b.high >= a.high) a.high_open = b.high_open && (b.high > a.high || a.high_open);
  if (b.high > a.high) a.high = b.high;
  return a;
}

constexpr Interval intersect(Interval a, const Interval& b) {
  if (b.low >= a.low) a.low_open = b.low_open || (b.low == a.low && a.low_open);
  if (b.low > a.low) a.low = b.low;
  if (b.high <= a.high) a.high_open = b.high_open || (b.high == a.high && a.high_open);
  if (b.high < a.high) a.high = b.high;
  return a;
}

// An open interval around a value whose sign is right and whose relative error is under `slack`,
// less the 2^-53 by which the ends round. The default covers one rounding of the value.
constexpr Interval around(double value, double slack = 0x3p-53) {
  const double size = real::abs(value);
  Interval result = Interval::open(0, 2 * tiny);
  if (size > 1 / tiny) {
    result = Interval::open(0.5 / tiny, infinity);
  } else if (size >= tiny) {
    result = Interval::open(size - size * slack, size + size * slack);
  } else if (size == 0) {
    result = Interval::open(-tiny, tiny);
  }
  return value < 0 ? negate(result) : result;
}

constexpr bool is_ordinary(double value) {
  return real::abs(value) >= tiny && real::abs(value) <= 1 / tiny;
}

constexpr int significant_bits(double value) {
  return 53 - std::countr_zero(std::bit_cast<std::uint64_t>(value) | (std::uint64_t{1} << 52U));
}

// The next three enclose the result of one operation on two ends; an exact result is a point.
constexpr Interval sum_of(double a, double b) {
  if (!is_finite(a)) return Interval::point(a);
  if (!is_finite(b) || a == 0) return Interval::point(b);
  if (b == 0) return Interval::point(a);
  if (a == -b) return Interval::point(0);
  const double sum = real::sum(a, b);
  // Taking away the larger term is exact (Dekker 1971).
  const bool exact = is_ordinary(sum) && sum - a == b && sum - b == a;
  return exact ? Interval::point(sum) : around(sum);
}

constexpr Interval product_of(double a, double b) {
  if (a == 0 || b == 0) return Interval::point(0);
  if (!is_finite(a) || !is_finite(b)) {
    return Interval::point((a < 0) == (b < 0) ? infinity : -infinity);
  }
  const double product = real::product(a, b);
  const int bits_a = significant_bits(a);
  const int bits_b = significant_bits(b);
  const bool exact = is_ordinary(product) && (bits_a + bits_b <= 53 || bits_a == 1 || bits_b == 1);
  return exact ? Interval::point(product) : around(product);
}

// For b >= 0. An infinite a stays so, whatever b is.
constexpr Interval quotient_of(double a, double b) {
  if (a == 0 || !is_finite(a)) return Interval::point(a);
  if (b == 0) return Interval::point(a < 0 ? -infinity : infinity);
  if (!is_finite(b)) return Interval::point(0);
  const double quotient = real::quotient(a, b);
  const bool exact = is_ordinary(quotient) && product_of(quotient, b) == Interval::point(a);
  return exact ? Interval::point(quotient) : around(quotient);
}

// From the lower end of one enclosure to the upper end of another.
constexpr Interval between(const Interval& low, bool low_open, const Interval& high,
                           bool high_open) {
  return {low.low, high.high, low_open || low.low_open || !is_finite(low.low),
          high_open || high.high_open || !is_finite(high.high)};
}

constexpr Interval add(const Interval& a, const Interval& b) {
  return between(sum_of(a.low, b.low), a.low_open || b.low_open, sum_of(a.high, b.high),
                 a.high_open || b.high_open);
}

constexpr Interval multiply(const Interval& a, const Interval& b) {
  const auto corner = [](double u, bool u_open, double v, bool v_open) {
    const bool attained = (!u_open && (u == 0 || !v_open)) || (!v_open && v == 0);
    const Interval product = product_of(u, v);
    return between(product, !attained, product, !attained);
  };
  return hull(hull(corner(a.low, a.low_open, b.low, b.low_open),
                   corner(a.low, a.low_open, b.high, b.high_open)),
              hull(corner(a.high, a.high_open, b.low, b.low_open),
                   corner(a.high, a.high_open, b.high, b.high_open)));
}

// a / b wherever b is not zero.
constexpr Interval divide(const Interval& a, const Interval& b) {
  if (b.low < 0 && b.high <= 0) return divide(negate(a), negate(b));
  if (b.low < 0 || b.high == 0) return multiply(a, {});
  // The greatest quotient has the least b if it is positive, and otherwise the greatest.
  const auto up_to_greatest = [&](const Interval& u) {
    const bool open = u.high_open || (u.high != 0 && (u.high > 0 ? b.low_open : b.high_open));
    return between({}, true, quotient_of(u.high, u.high > 0 ? b.low : b.high), open);
  };
  return intersect(up_to_greatest(a), negate(up_to_greatest(negate(a))));
}

constexpr Interval reciprocal(const Interval& a) { return divide(Interval::point(1), a); }

constexpr Interval magnitude(const Interval& a) {
  if (a.low >= 0) return a;
  if (a.high <= 0) return negate(a);
  return intersect(hull(a, negate(a)), Interval::closed(0, infinity));
}

}  // namespace detail::intervals
}  // namespace leftinv
