// What the two inverses need of a formula that is proved strictly monotone on a domain: the closed
// form made safe for rounded numbers, and the course that the solver follows.
#pragma once

#include "leftinv/formula/analysis.hpp"
#include "leftinv/formula/calculus.hpp"
#include "leftinv/formula/peeling.hpp"
#include "leftinv/formula/solver.hpp"
#include "leftinv/formula/tape.hpp"

namespace leftinv::detail {

// Copies the nodes of one tape to the tape of `values`, which replace its inputs.
class Substitution {
 public:
  constexpr explicit Substitution(const Scalar* values) : values_(values) {}

  constexpr Scalar operator()(const Scalar& node) {
    if (node.op() == Op::input) return values_[static_cast<int>(node.value())];
    if (node.op() == Op::constant) return values_[0].constant(node.value());
    Tape& tape = *values_[0].tape;
    if (copies_[node.index] == 0) {
      Table<int, 4> at{};
      for (int slot = 0; slot < arity(node.op()); ++slot)
        at[slot] = (*this)(node.operand(slot)).index;
      copies_[node.index] = tape.apply(node.op(), at[0], at[1], at[2], at[3]) + 1;
    }
    return {tape, copies_[node.index] - 1};
  }

 private:
  const Scalar* values_;
  Table<int, Tape::capacity> copies_{};  // index + 1
};

// NaN for a value that the node never has, where undoing it would give a number all the same: one
// that the node maps elsewhere, or one beyond a pole.
constexpr Scalar possible_value(const Scalar& node, const Scalar& value, const Study& study,
                                const Ranges& ranges) {
  const Scalar b = node.operand(1);
  switch (node.op()) {
    case Op::soft_clip: return if_less(b, abs(value), not_a_number, value);
    case Op::leaky_rectify:
      if (b.value() > 0) return value;
      break;
    case Op::pow:
      if (b.value() > 0 && is_odd(b.value())) return value;
      break;
    case Op::divide:
      if (!study.slopes.has(b.index)) return value;
      break;
    case Op::sqrt:
    case Op::abs:
    case Op::rectify: break;
    default: return value;
  }
  if (ranges[node].high <= 0 && ranges[node].low < 0)
    return if_less(0, value, not_a_number, -abs(value));
  return if_less(value, 0, not_a_number, abs(value));
}

// Whether the node divides by an operand, and then which.
constexpr bool divides(const Scalar& node) {
  return node.op() == Op::divide || (node.op() == Op::pow && node.operand(1).value() < 0);
}
constexpr Scalar divisor_of(const Scalar& node) {
  return node.operand(node.op() == Op::divide ? 1 : 0);
}

// Whether the formula has a value at this end, and no rounding of the end crosses a pole.
constexpr bool can_be_tried(const Study& study, double end) {
  if (!intervals::is_finite(end)) return false;
  const Interval point = Interval::point(end);
  if (first_undefined(study.y, study.ranges_on(point)) <= study.y.index) return false;
  const Ranges near =
      study.ranges_on(intervals::multiply(point, Interval::closed(1 - 0x1p-20, 1 + 0x1p-20)));
  for (int index = 0; index <= study.y.index; ++index) {
    const Scalar node(*study.y.tape, index);
    if (divides(node) && !near[divisor_of(node)].nonzero()) return false;
  }
  return true;
}

// An end of the domain that can be tried. Rounding must not carry a y that
// belongs to it, or lies inside, beyond the values that the nodes have there.
class DomainEnd {
 public:
  constexpr DomainEnd(const Study& study, const Ranges& ranges, const Trends& trends,
                      const Interval& domain, bool is_low, const Scalar& y)
      : trends_(trends), is_low_(is_low), gap_(y), tolerance_(y) {
    const double end = is_low ? domain.low : domain.high;
    exists_ = can_be_tried(study, end);
    if (!exists_) return;
    values_[0] = y.constant(end);
    for (int i = 1; i < study.symbols.count; ++i) values_[i] = study.values[i];
    gap_ = is_least(study.y) ? at_end_(study.y) - y : y - at_end_(study.y);
    const Scalar rounding = at_end_(rounding_of(study.y));
    tolerance_ =
        roundings_at_an_end * epsilon_of(y) * if_less(rounding, Interval::infinity, rounding, 0);
    // The values at the end say nothing if rounding has changed the sign of a divisor.
    for (int index = 0; index <= study.y.index; ++index) {
      const Scalar node(*y.tape, index);
      if (!divides(node) || !study.slopes.has(divisor_of(node).index)) continue;
      const Scalar divisor = at_end_(divisor_of(node));
      gap_ = if_less(0, ranges[divisor_of(node)].positive() ? divisor : -divisor, gap_,
                     Interval::infinity);
    }
  }

  constexpr Scalar limited(const Scalar& node, const Scalar& value) {
    if (!exists_ || !trends_[node].monotone()) return value;
    const Scalar end = at_end_(node);
    Scalar inside = is_least(node) ? at_least(value, end) : at_most(value, end);
    if (node.op() == Op::input) {
      inside = if_less(gap_, 0, inside, if_less(gap_, Interval::infinity, end, value));
    }
    return if_less(tolerance_, gap_, value, inside);
  }

 private:
  [[nodiscard]] constexpr bool is_least(const Scalar& node) const {
    return trends_[node].rises == is_low_;
  }

  const Trends& trends_;
  bool is_low_;
  bool exists_ = false;
  Table<Scalar, Symbols::capacity> values_;
  Substitution at_end_{values_};
  Scalar gap_;  // how far y is beyond the value at this end
  Scalar tolerance_;
};

// The x with formula(x) = values[0], or NaN; the symbols' values follow. For a y outside the range,
// x may lie outside the domain, so that a left inverse also serves points near the range.
constexpr Scalar closed_inverse(const auto& formula, const Interval& domain, const Scalar* values) {
  Tape tape;
  const Study study(tape, formula);
  const Ranges ranges = study.ranges_on(domain);
  const Trends trends(study.y, study.slopes, ranges);
  const int count = study.symbols.count;
  const Scalar y(tape, tape.input(count));
  DomainEnd low(study, ranges, trends, domain, true, y);
  DomainEnd high(study, ranges, trends, domain, false, y);
  const auto amend = [&](const Scalar& node, const Scalar& value) {
    const Scalar limited = high.limited(node, low.limited(node, value));
    return Scalar::make<Op::amend>(value, possible_value(node, limited, study, ranges));
  };
  Table<Scalar, Symbols::capacity + 1> inputs;
  for (int i = 0; i <= count; ++i) inputs[i] = values[i == count ? 0 : i];
  return Substitution(inputs)(peel(study.y, y, study.slopes, ranges, amend).value);
}

constexpr Course course_of(const auto& formula, const Interval& domain) {
  Tape tape;
  const Study study(tape, formula);
  const Ranges ranges = study.ranges_on(domain);
  const bool increasing = Trends(study.y, study.slopes, ranges)[study.y].rises;
  const auto end_at = [&](double x, bool open, bool is_low) {
    const Limit limit = limit_of(study.y, x, study.slopes, ranges);
    const bool may_diverge = !limit.bounded() && !intervals::is_finite(x);
    const double widest = is_low == increasing ? -Interval::infinity : Interval::infinity;
    return Course::End{x, open || !can_be_tried(study, x), limit.exact() || may_diverge,
                       limit.exact() ? limit.value.low : widest};
  };
  return {end_at(domain.low, domain.low_open, true), end_at(domain.high, domain.high_open, false),
          increasing};
}

}  // namespace leftinv::detail
