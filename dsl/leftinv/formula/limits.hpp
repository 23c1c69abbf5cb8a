// Limits of a formula as x tends to one end of its interval, operation by operation. They decide
// whether it is onto. What this leaves open goes to algebra/asymptotics.hpp.
#pragma once

#include <cstdint>

#include "leftinv/formula/calculus.hpp"
#include "leftinv/formula/enclosure.hpp"
#include "leftinv/formula/interval.hpp"
#include "leftinv/formula/monotony.hpp"
#include "leftinv/formula/tape.hpp"

namespace leftinv::detail {

// For every value of the other symbols, the node diverges in the stated direction, or it stays
// bounded and its cluster points lie in `value`.
struct Limit {
  enum class Kind : std::uint8_t { unknown, bounded, up, down };
  Kind kind = Kind::unknown;
  Interval value;
  bool moves = false;  // with the other symbols

  static constexpr Limit at(double end) {
    if (intervals::is_finite(end)) return {Kind::bounded, Interval::point(end)};
    return {end > 0 ? Kind::up : Kind::down, Interval::point(end)};
  }
  static constexpr Limit within(const Interval& value) { return {Kind::bounded, value}; }

  [[nodiscard]] constexpr bool bounded() const { return kind == Kind::bounded; }
  [[nodiscard]] constexpr bool diverges() const { return kind == Kind::up || kind == Kind::down; }
  [[nodiscard]] constexpr bool exact() const { return kind != Kind::unknown && value.is_point(); }
  [[nodiscard]] constexpr Limit negated() const {
    return diverges() ? at(-value.low) : Limit{kind, intervals::negate(value)};
  }
};

constexpr Limit limit_of_sum(const Limit& a, const Limit& b) {
  if (a.bounded() && b.bounded()) return Limit::within(intervals::add(a.value, b.value));
  if (a.diverges() && (b.bounded() || b.kind == a.kind)) return a;
  return b.diverges() && a.bounded() ? b : Limit{};
}

constexpr Limit limit_of_product(const Limit& a, const Limit& b) {
  if (a.bounded() && b.bounded()) return Limit::within(intervals::multiply(a.value, b.value));
  if (!a.value.nonzero() || !b.value.nonzero()) return {};
  return Limit::at(a.value.positive() == b.value.positive() ? Interval::infinity
                                                            : -Interval::infinity);
}

// `range` holds the values on the way, which tell from which side zero is approached.
constexpr Limit limit_of_reciprocal(const Limit& a, const Interval& range) {
  if (a.diverges()) return Limit::at(0);
  if (a.value.nonzero()) return Limit::within(intervals::reciprocal(a.value));
  if (!a.exact() || !range.nonzero()) return {};
  return Limit::at(range.positive() ? Interval::infinity : -Interval::infinity);
}

constexpr Limit limit_of_function(Op op, const Limit& a, const Interval& range, double constant) {
  const Interval second = Interval::point(constant);
  if (op == Op::pow && constant < 0) {
    return limit_of_reciprocal(limit_of_function(op, a, range, -constant),
                               intervals::power(range, -constant));
  }
  if (a.bounded() && intervals::is_defined(op, a.value, second)) {
    return Limit::within(intervals::enclose(op, a.value, second));
  }
  if (op == Op::sin || op == Op::cos) return Limit::within(Interval::closed(-1, 1));
  if (op == Op::tan) return {};
  if (is_increasing(op)) {
    return a.exact() ? Limit::at(intervals::value_at(increasing(op), a.value.low).low) : Limit{};
  }
  if (!a.diverges()) return {};
  // The remaining functions are monotone far out, so the limit is an end of the tail's image.
  const bool up = a.kind == Limit::Kind::up;
  const Interval tail =
      up ? Interval::open(1, Interval::infinity) : Interval::open(-Interval::infinity, -1);
  const Interval image = intervals::enclose(op, tail, second);
  return Limit::at(slope_sign(op, tail, constant).positive() == up ? image.high : image.low);
}

// Of one operation, from those of its operands.
constexpr Limit limit_through(const Scalar& node, const Limit& a, const Limit& b,
                              const Ranges& ranges) {
  const Scalar second = node.operand(1);
  if (!has_several_variables(node.op()))
    return limit_of_function(node.op(), a, ranges[node.operand(0)], second.value());
  switch (node.op()) {
    case Op::add: return limit_of_sum(a, b);
    case Op::subtract: return limit_of_sum(a, b.negated());
    case Op::multiply: return limit_of_product(a, b);
    case Op::divide:
      if (a.bounded() && b.bounded() && b.value.nonzero()) {
        return Limit::within(intervals::divide(a.value, b.value));
      }
      return limit_of_product(a, limit_of_reciprocal(b, ranges[second]));
    default: return {};
  }
}

constexpr Limit limit_of(const Scalar& node, double end, const NodeSums& slopes,
                         const Ranges& ranges) {
  if (!slopes.has(node.index)) return Limit::within(ranges[node]);
  if (node.op() == Op::input) return Limit::at(end);

  // A slope that is bounded away from zero carries the node to infinity with x.
  const Interval slope = ranges[slopes.of(node)];
  if (!intervals::is_finite(end) && (slope.low > 0 || slope.high < 0)) {
    return Limit::at(slope.low > 0 ? end : -end);
  }
  const Limit a = limit_of(node.operand(0), end, slopes, ranges);
  const Limit b =
      has_several_variables(node.op()) ? limit_of(node.operand(1), end, slopes, ranges) : a;
  if (node.op() != Op::select) return limit_through(node, a, b, ranges);
  const Limit gap = limit_of_sum(a, b.negated());
  if (gap.kind == Limit::Kind::unknown || !gap.value.nonzero()) return {};
  return limit_of(node.operand(gap.value.negative() ? 2 : 3), end, slopes, ranges);
}

}  // namespace leftinv::detail
