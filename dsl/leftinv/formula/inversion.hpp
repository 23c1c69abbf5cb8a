// The closed-form inverse of a formula that is proved strictly monotone on a domain, made safe for
// rounded numbers.
#pragma once

#include "leftinv/formula/analysis.hpp"
#include "leftinv/formula/calculus.hpp"
#include "leftinv/formula/peeling.hpp"
#include "leftinv/formula/solver.hpp"
#include "leftinv/formula/tape.hpp"

namespace leftinv::detail {

// NaN for a value that the node never has, where undoing it would give a number all the same: one
// that the node maps elsewhere, or one beyond a pole.
constexpr Scalar possible_value(const Scalar& node, const Scalar& value, const Interval& range,
                                bool divisor_varies) {
  const Scalar b = node.operand(1);
  switch (node.op()) {
    case Op::soft_clip: return if_less(b, abs(value), not_a_number, value);
    case Op::atan: {
      // In float, pi / 2 rounds beyond the pole.
      const Scalar edge = by_precision(value, 1.5707962513, real::pi / 2);
      return if_less(real::pi / 2, abs(value), not_a_number, at_most(at_least(value, -edge), edge));
    }
    case Op::leaky_rectify:
      if (b.value() > 0) return value;
      break;
    case Op::pow:
      if (b.value() > 0 && is_odd(b.value())) return value;
      break;
    case Op::divide:
      if (!divisor_varies) return value;
      break;
    case Op::sqrt:
    case Op::abs:
    case Op::rectify: break;
    default: return value;
  }
  if (range.high <= 0 && range.low < 0) return if_less(0, value, not_a_number, -abs(value));
  return if_less(value, 0, not_a_number, abs(value));
}

// Clamps the steps of an inverse at one end of the domain, if the formula has a value there. For a
// y in the range, rounding could otherwise push a step past that end, as to the root of -1e-17.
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

constexpr Scalar closed_inverse(const Study& study, const Interval& domain, const Scalar* values);

// Each piece sees y clamped to its own values.
constexpr Scalar inverse_in_pieces(const Study& study, const Interval& domain,
                                   const Scalar* values) {
  Table<Scalar, Symbols::capacity> in;
  for (int i = 1; i < study.symbols.count; ++i) in[i] = values[i];
  const Scalar y = values[0];
  const auto inverse_on = [&](int side, const Scalar& own) {
    Tape tape;
    in[0] = own;
    return closed_inverse(Study(tape, piece_of(study, side)), domain_of_piece(study, domain, side),
                          in);
  };
  in[0] = y.constant(study.y.operand(1).value());
  const Scalar value = piece_of(study, 1).trace(study.symbols, in);
  const int lower =
      facts_of(piece_of(study, 1), domain_of_piece(study, domain, 1)).increasing ? -1 : 1;
  const Scalar below = inverse_on(lower, if_less(y, value, y, value));
  return if_less(y, value, below, inverse_on(-lower, if_less(y, value, value, y)));
}

// The x with formula(x) = values[0], or NaN; the symbols' values follow. For a y outside the range,
// x may lie outside the domain, so that a left inverse also serves points near the range.
constexpr Scalar closed_inverse(const Study& study, const Interval& domain, const Scalar* values) {
  if (has_two_pieces(study, domain)) return inverse_in_pieces(study, domain, values);
  algebra::Budget budget;
  Prover prover(study, domain, budget);
  prover.first_irregular();
  injectivity_by(prover, study.y);
  const Ranges& ranges = prover.ranges();
  const int count = study.symbols.count;
  const Scalar y(*study.y.tape, study.y.tape->input(count));
  DomainEnd low(study, ranges, prover.trends(), domain, true, y);
  DomainEnd high(study, ranges, prover.trends(), domain, false, y);
  const auto amend = [&](const Scalar& node, const Scalar& value) {
    const Scalar limited = high.limited(node, low.limited(node, value));
    return Scalar::make<Op::amend>(value, possible_value(node, limited, ranges[node],
                                                         study.slopes.has(node.operand(1).index)));
  };
  Table<Scalar, Symbols::capacity + 1> inputs;
  for (int i = 0; i <= count; ++i) inputs[i] = values[i == count ? 0 : i];
  return Substitution(inputs)(peel(study.y, y, study.slopes, ranges, amend).value);
}

template <symbolic::IsExpression Formula>
constexpr Scalar closed_inverse(const Formula& formula, const Interval& domain,
                                const Scalar* values) {
  Tape tape;
  return closed_inverse(Study(tape, formula), domain, values);
}

}  // namespace leftinv::detail
