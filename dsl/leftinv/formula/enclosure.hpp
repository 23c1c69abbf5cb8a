// The range of one operation over intervals, rounded outwards.
#pragma once

#include <initializer_list>

#include "leftinv/formula/arithmetic.hpp"
#include "leftinv/formula/interval.hpp"
#include "leftinv/formula/operations.hpp"
#include "leftinv/formula/real.hpp"
#include "leftinv/formula/tape.hpp"

namespace leftinv::detail::intervals {

// Fifty times the error of the functions in real.hpp.
inline constexpr double slack = 1e-13;
inline constexpr Interval absolute_slack = Interval::open(-3e-13, 3e-13);

constexpr Interval value_at(const Increasing& f, double x) {
  if (x <= f.domain.low) return Interval::point(f.range.low);
  if (x >= f.domain.high) return Interval::point(f.range.high);
  if (x == f.exact_at) return Interval::point(f.exact_value);
  const double y = f.evaluate(x);
  Interval value = around(y, slack);
  // Next to a zero or a pole, the gap between x and its reading counts for more than the slack.
  if (!is_plain(x) && (f.domain.low > -infinity) && f.op != Op::sqrt) {
    const double step = real::abs(x) * 0x1p-52;
    for (const double near : {x - step, x + step}) {
      const bool inside = near > f.domain.low && near < f.domain.high;
      value = hull(value, inside ? around(f.evaluate(near), slack) : f.range);
    }
  }
  return f.op == Op::softplus_inverse ? add(value, absolute_slack) : value;
}

constexpr Interval image(const Increasing& f, const Interval& a) {
  if (!f.domain.contains(a)) return f.range;
  return intersect(between(value_at(f, a.low), a.low_open, value_at(f, a.high), a.high_open),
                   f.range);
}

// e^t, where t has a relative error under 1e-15, which the exponential multiplies by |t|.
// The reading of the base adds `power` roundings.
constexpr Interval exponential_near(double t, double power) {
  const double passed_on = 2e-15 * real::abs(t) + 2e-16 * power;
  return around(real::exp(t), passed_on > slack ? passed_on : slack);
}

// The next two are x^p and x^(1/p), for x >= 0 and p > 0.
constexpr Interval power_at(double x, double p) {
  if (x == 0 || x == 1 || x == infinity) return Interval::point(x);
  if (p == 1 || p == 2) return p == 1 ? Interval::point(x) : product_of(x, x);
  return exponential_near(real::product(real::log(x), p), is_plain(x) ? 0 : p);
}

constexpr Interval root_at(double x, double p) {
  if (x == 0 || x == 1 || x == infinity) return Interval::point(x);
  if (p == 0.5) return product_of(x, x);
  return exponential_near(real::quotient(real::log(x), p), is_plain(x) ? 0 : real::quotient(1, p));
}

// The image of an interval under an odd increasing function, given on x >= 0.
constexpr Interval odd_image(const Interval& a, auto at) {
  const auto signed_at = [&](double x) { return x < 0 ? negate(at(-x)) : at(x); };
  return between(signed_at(a.low), a.low_open, signed_at(a.high), a.high_open);
}

constexpr Interval power(const Interval& a, double p) {
  if (p == 0) return Interval::point(1);
  if (p < 0) return reciprocal(power(a, -p));
  return odd_image(is_odd(p) ? a : magnitude(a), [p](double x) { return power_at(x, p); });
}

constexpr Interval hyperbolic_cosine(const Interval& a) {
  const Interval size = magnitude(a);
  const auto at = [](double x) {
    if (x == 0 || x == infinity) return Interval::point(x == 0 ? 1 : x);
    return around(real::cosh(x), slack);
  };
  return intersect(between(at(size.low), size.low_open, at(size.high), size.high_open),
                   Interval::closed(1, infinity));
}

// sin(a + quarter_turns pi / 2), which is exact at the multiples of pi / 2 that are literals.
constexpr Interval sine(const Interval& a, int quarter_turns) {
  const Interval whole = Interval::closed(-1, 1);
  if (a.low < -1e3 || a.high > 1e3) return whole;
  constexpr double quarter = real::pi / 2;
  const auto at_quarter = [&](int k) {
    const int turn = ((k + quarter_turns) % 4 + 4) % 4;
    return Interval::point(turn % 2 == 0 ? 0 : 2 - turn);
  };
  const auto at = [&](double x, bool open) {
    const int k = real::nearest(x / quarter);
    if (k < -4 || k > 4) return add(around(real::sin(x, quarter_turns)), absolute_slack);
    if (x == k * quarter) return between(at_quarter(k), open, at_quarter(k), open);
    // Between two such multiples it lies strictly between their values.
    const Interval ends = hull(at_quarter(k), at_quarter(x < k * quarter ? k - 1 : k + 1));
    const Interval value = around(real::sin(x, quarter_turns), slack);
    return intersect(k == 0 ? value : add(value, absolute_slack),
                     Interval::open(ends.low, ends.high));
  };
  Interval result = hull(at(a.low, a.low_open), at(a.high, a.high_open));
  const int start = real::nearest(a.low / quarter);
  for (int k = start; k < start + 6; ++k) {
    const double doubt = k < -4 || k > 4 ? 1e-9 : 0;
    if (a.low - doubt < k * quarter && k * quarter < a.high + doubt)
      result = hull(result, at_quarter(k));
  }
  return intersect(result, whole);
}

// It rises between two poles.
constexpr Interval tangent(const Interval& a) {
  const Interval cosine = sine(a, 1);
  if (!cosine.nonzero()) return {};
  const auto at = [&](double x, double pole) {
    const Interval below = sine(Interval::point(x), 1);
    if (below == Interval::point(0)) return Interval::point(pole);
    return divide(sine(Interval::point(x), 0), below);
  };
  return between(at(a.low, -infinity), a.low_open, at(a.high, infinity), a.high_open);
}

constexpr Interval leaky(const Interval& a, double slope) {
  if (a.low >= 0) return a;
  const Interval left =
      multiply(intersect(a, Interval::closed(-infinity, 0)), Interval::point(slope));
  return a.high <= 0 ? left : hull(left, intersect(a, ranges::nonnegative));
}

constexpr Interval clipped(const Interval& a, double bound) {
  const auto at = [bound](double x) {
    if (x == 0 || x == infinity) return Interval::point(x == 0 ? 0 : bound);
    const Interval exact = divide(product_of(x, bound), sum_of(x, bound));
    if (exact.is_point()) return exact;
    // x bound / (x + bound) is symmetric, and the lesser over the greater cannot overflow.
    const double lesser = x < bound ? x : bound;
    return around(real::quotient(lesser, 1 + lesser / (x < bound ? bound : x)), slack);
  };
  return intersect(odd_image(a, at), Interval::open(-bound, bound));
}

// Whether the operation is defined throughout the ranges of its operands.
constexpr bool is_defined(Op op, const Interval& a, const Interval& b) {
  if (is_increasing(op)) return increasing(op).domain.contains(a);
  switch (op) {
    case Op::tan: return sine(a, 1).nonzero();
    case Op::divide: return b.nonzero();
    case Op::pow: return (is_whole(b.low) || a.low >= 0) && (b.low >= 0 || a.nonzero());
    case Op::root:
    case Op::soft_clip: return b.positive();
    default: return true;
  }
}

// An enclosure of the operation's values, wherever it is defined.
constexpr Interval enclose(Op op, const Interval& a, const Interval& b, const Interval& c = {},
                           const Interval& d = {}) {
  if (is_increasing(op)) return image(increasing(op), a);
  switch (op) {
    case Op::negate: return negate(a);
    case Op::abs: return magnitude(a);
    case Op::sin: return sine(a, 0);
    case Op::cos: return sine(a, 1);
    case Op::tan: return tangent(a);
    case Op::cosh: return hyperbolic_cosine(a);
    case Op::sech2: return reciprocal(power(hyperbolic_cosine(a), 2));
    case Op::rectify: return leaky(a, 0);
    case Op::leaky_rectify: return leaky(a, b.low);
    case Op::pow: return power(a, b.low);
    case Op::root:
      if (!b.positive()) return {};
      return odd_image(a, [&](double x) { return root_at(x, b.low); });
    case Op::soft_clip: return b.positive() ? clipped(a, b.low) : Interval{};
    case Op::add: return add(a, b);
    case Op::subtract: return add(a, negate(b));
    case Op::multiply: return multiply(a, b);
    case Op::divide: return divide(a, b);
    case Op::hypot:
    case Op::atan2:
    case Op::erf_inverse: return {};
    default: {
      const Interval gap = add(a, negate(b));
      if (gap.negative()) return c;
      return gap.low >= 0 ? d : hull(c, d);
    }
  }
}

}  // namespace leftinv::detail::intervals
