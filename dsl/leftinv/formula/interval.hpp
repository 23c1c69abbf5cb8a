// Intervals of real numbers with open or closed ends, and arithmetic that rounds outwards.
// An end stands for its reading (literal.hpp). A result that is exact stays exact, so that
// "onto (0.1, 0.7)" can be proved of 0.1 + 0.6 * sigmoid(x).
#pragma once

#include <limits>

#include "leftinv/formula/literal.hpp"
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

namespace detail {

// Interval without its default values, which a compiler would write into every entry of a table.
struct PlainInterval {
  double low;
  double high;
  bool low_open;
  bool high_open;

  [[nodiscard]] constexpr Interval interval() const { return {low, high, low_open, high_open}; }
};
constexpr PlainInterval plain(const Interval& a) {
  return {a.low, a.high, a.low_open, a.high_open};
}

}  // namespace detail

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
// less the 2^-52 by which the ends round and are read. The default covers one rounding of the
// value, and the readings of two operands.
constexpr Interval around(double value, double slack = 0x6p-53) {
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

// Whether the double stands for its binary value.
constexpr bool is_binary(double value) { return is_plain(value) || !reading_of(value).exists(); }

// The double that stands for the result of an operation on a and b, or NaN. `in_binary` says that
// `rounded` is exact for their binary values.
constexpr double exact_result(double a, double b, double rounded, bool in_binary, auto operation) {
  if (in_binary && is_binary(a) && is_binary(b) && is_binary(rounded)) return rounded;
  const Reading first = reading_of(a);
  return first.exists() ? literal_for(operation(first, reading_of(b))) : real::not_a_number;
}

// The next three enclose the result of one operation on two ends; an exact result is a point.
constexpr Interval sum_of(double a, double b) {
  if (!is_finite(a)) return Interval::point(a);
  if (!is_finite(b) || a == 0) return Interval::point(b);
  if (b == 0) return Interval::point(a);
  if (a == -b) return Interval::point(0);
  const double sum = real::sum(a, b);
  // Taking away the larger term is exact (Dekker 1971).
  const bool in_binary = is_ordinary(sum) && sum - a == b && sum - b == a;
  const double exact = exact_result(a, b, sum, in_binary, [](const Reading& u, const Reading& v) {
    return u.pis == v.pis ? Reading{u.factor + v.factor, u.pis} : Reading{};
  });
  if (is_finite(exact)) return Interval::point(exact);
  if ((a < 0) == (b < 0) || !is_ordinary(sum)) return around(sum);
  // Cancellation keeps the sign, and magnifies the gaps between the terms and their readings.
  const double gaps = (is_plain(a) ? 0 : real::abs(a)) + (is_plain(b) ? 0 : real::abs(b));
  const double slack = 0x1p-53 * (6 + gaps / real::abs(sum));
  return intersect(around(sum, slack),
                   sum > 0 ? Interval::open(0, infinity) : Interval::open(-infinity, 0));
}

constexpr Interval product_of(double a, double b) {
  if (a == 0 || b == 0) return Interval::point(0);
  if (!is_finite(a) || !is_finite(b)) {
    return Interval::point((a < 0) == (b < 0) ? infinity : -infinity);
  }
  if (a == 1 || a == -1 || b == 1 || b == -1) return Interval::point(a * b);
  const double product = real::product(a, b);
  const int bits_a = significant_bits(a);
  const int bits_b = significant_bits(b);
  const bool in_binary =
      is_ordinary(product) && (bits_a + bits_b <= 53 || bits_a == 1 || bits_b == 1);
  const double exact =
      exact_result(a, b, product, in_binary, [](const Reading& u, const Reading& v) {
        return Reading{u.factor * v.factor, u.pis + v.pis};
      });
  return is_finite(exact) ? Interval::point(exact) : around(product);
}

// For b >= 0. An infinite a stays so, whatever b is.
constexpr Interval quotient_of(double a, double b) {
  if (a == 0 || !is_finite(a) || b == 1) return Interval::point(a);
  if (b == 0) return Interval::point(a < 0 ? -infinity : infinity);
  if (!is_finite(b)) return Interval::point(0);
  if (a == b || a == -b) return Interval::point(a / b);
  const double quotient = real::quotient(a, b);
  const int bits = significant_bits(b);
  const bool in_binary = is_ordinary(quotient) && is_ordinary(a) &&
                         (bits == 1 || bits + significant_bits(quotient) <= 53) &&
                         quotient * b == a;
  const double exact =
      exact_result(a, b, quotient, in_binary, [](const Reading& u, const Reading& v) {
        return Reading{u.factor * v.factor.reciprocal(), u.pis - v.pis};
      });
  return is_finite(exact) ? Interval::point(exact) : around(quotient);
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
  if (a.low > 0 && b.low > 0) {
    return between(product_of(a.low, b.low), a.low_open || b.low_open, product_of(a.high, b.high),
                   a.high_open || b.high_open);
  }
  const auto corner = [](double u, bool u_open, double v, bool v_open) {
    const bool attained = (!u_open && (u == 0 || !v_open)) || (!v_open && v == 0);
    const Interval product = product_of(u, v);
    return between(product, !attained, product, !attained);
  };
  const auto side = [&](double u, bool u_open) {
    const Interval first = corner(u, u_open, b.low, b.low_open);
    return b.low == b.high ? first : hull(first, corner(u, u_open, b.high, b.high_open));
  };
  const Interval first = side(a.low, a.low_open);
  return a.low == a.high ? first : hull(first, side(a.high, a.high_open));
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

constexpr Interval closure(const Interval& a) { return Interval::closed(a.low, a.high); }

constexpr Interval magnitude(const Interval& a) {
  if (a.low >= 0) return a;
  if (a.high <= 0) return negate(a);
  return intersect(hull(a, negate(a)), Interval::closed(0, infinity));
}

}  // namespace detail::intervals
}  // namespace leftinv
