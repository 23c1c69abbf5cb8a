// The facts of a formula on an interval of x, for all values of its other symbols.
#pragma once

#include <type_traits>

#include "leftinv/formula/calculus.hpp"
#include "leftinv/formula/enclosure.hpp"
#include "leftinv/formula/expression.hpp"
#include "leftinv/formula/facts.hpp"
#include "leftinv/formula/limits.hpp"
#include "leftinv/formula/monotony.hpp"
#include "leftinv/formula/peeling.hpp"
#include "leftinv/formula/printing.hpp"
#include "leftinv/formula/text.hpp"

namespace leftinv {

struct FormulaFacts {
  bool defined = false;  // proved to be defined on the whole interval
  Interval range;        // holds every value
  Verdict injective = Verdict::unknown;
  Verdict onto_range = Verdict::unknown;  // every point of `range` is a value
  bool increasing = false;
  bool closed_form = false;  // the inverse is a formula; otherwise it is found by Newton's method
  detail::Note text;         // the start of the formula
  detail::Note offending_part;  // what is flawed, not defined, or not monotone
  detail::Flaw flaw = detail::Flaw::none;
};

namespace detail {

// A formula on a tape whose input i is symbol i, with the derivative of every node.
struct Study {
  Symbols symbols;
  Table<const char*, Symbols::capacity + 1> names{};
  Table<Scalar, Symbols::capacity> values;
  Scalar y;
  NodeSums slopes;

  template <class Formula>
  constexpr Study(Tape& tape, const Formula& formula) : symbols(symbols_of(formula)) {
    for (int i = 0; i < symbols.count; ++i) {
      names[i] = symbols.symbol[i].name;
      values[i] = Scalar(tape, tape.input(i));
    }
    names[symbols.count] = "y";
    // Arithmetic on NaN would end a constant evaluation with a long error.
    const bool skips =
        is_flawed() && (std::is_constant_evaluated() || symbols.count == Symbols::capacity);
    y = skips ? values[0].constant(not_a_number) : formula.trace(symbols, values);
    slopes.add(values[0], y.constant(1));
    if (y.index < formula_capacity) push_forward(tape, y.index + 1, slopes);
    if (tape.size() >= formula_capacity) symbols.report(Flaw::size, "too many operations");
  }

  [[nodiscard]] constexpr bool is_flawed() const { return symbols.flaw != Flaw::none; }

  [[nodiscard]] constexpr Ranges ranges_on(const Interval& x) const {
    return {*y.tape, symbols, x};
  }
  [[nodiscard]] constexpr Peeled inverse(const Ranges& ranges) const {
    return peel(y, Scalar(*y.tape, y.tape->input(symbols.count)), slopes, ranges);
  }
  [[nodiscard]] constexpr Note text_of(const Scalar& part) const {
    Note note;
    const bool square = part.op() == Op::pow && part.operand(1).value() == 2;
    const int base = part.operand(0).index;
    print(note, square ? Scalar(*y.tape, y.tape->append(Op::multiply, base, base)) : part, names);
    return note;
  }
};

// The first node up to y that may be undefined, or one past y.
constexpr int first_undefined(const Scalar& y, const Ranges& ranges) {
  int index = 0;
  for (; index <= y.index; ++index) {
    const Scalar node(*y.tape, index);
    if (arity(node.op()) == 0) continue;
    if (!intervals::is_defined(node.op(), ranges[node.operand(0)], ranges[node.operand(1)])) break;
  }
  return index;
}

// The innermost part to blame for `node` not being strictly monotone.
constexpr Scalar culprit(const Scalar& node, const Trends& trends, const NodeSums& slopes) {
  for (int slot = 0; slot < arity(node.op()); ++slot) {
    const Scalar part = node.operand(slot);
    if (slopes.has(part.index) && !trends[part].strict) return culprit(part, trends, slopes);
  }
  return node;
}

// A continuous function is not injective if it is flat somewhere, or rises here and falls there.
constexpr bool turns_or_rests(const Study& study, const Interval& x) {
  const bool has_low = intervals::is_finite(x.low);
  const bool has_high = intervals::is_finite(x.high);
  const double low = has_low ? x.low : (has_high ? x.high - 8 : -4);
  const double high = has_high ? x.high : low + 8;
  const Scalar slope = study.slopes.of(study.y);
  bool rises = false;
  bool falls = false;
  for (int k = 0; k < 8; ++k) {
    const double start = low / 8 * (7.5 - k) + high / 8 * (k + 0.5);
    const Interval probe = Interval::closed(start, start + (high / 1024 - low / 1024));
    if (probe.is_point() || !x.contains(probe)) continue;
    const Interval value = study.ranges_on(probe)[slope];
    rises |= value.positive();
    falls |= value.negative();
    if ((rises && falls) || value == Interval::point(0)) return true;
  }
  return false;
}

// A strictly monotone function takes exactly the values between its two limits.
constexpr void find_range(FormulaFacts& facts, const Study& study, const Ranges& ranges,
                          const Interval& x) {
  const bool up = facts.increasing;
  const Limit low = limit_of(study.y, up ? x.low : x.high, study.slopes, ranges);
  const Limit high = limit_of(study.y, up ? x.high : x.low, study.slopes, ranges);
  facts.range = intervals::intersect(
      facts.range, intervals::between(low.value, up ? x.low_open : x.high_open, high.value,
                                      up ? x.high_open : x.low_open));
  if (low.exact() && high.exact()) {
    facts.onto_range = Verdict::proved;
  } else if ((low.bounded() && !intervals::is_finite(facts.range.low)) ||
             (high.bounded() && !intervals::is_finite(facts.range.high))) {
    facts.onto_range = Verdict::refuted;
  }
}

}  // namespace detail

template <symbolic::IsExpression Formula>
constexpr FormulaFacts facts_of(const Formula& formula, const Interval& x = {}) {
  detail::Tape tape;
  const detail::Study study(tape, formula);
  FormulaFacts facts;
  facts.flaw = study.symbols.flaw;
  facts.offending_part = study.symbols.flawed;
  if (study.is_flawed()) return facts;
  facts.text = study.text_of(study.y);
  if (!x.is_proper()) {
    facts.offending_part = facts.text;
    return facts;
  }

  const detail::Ranges ranges = study.ranges_on(x);
  const int undefined = detail::first_undefined(study.y, ranges);
  if (undefined <= study.y.index) {
    facts.offending_part = study.text_of({tape, undefined});
    return facts;
  }
  facts.defined = true;
  facts.range = ranges[study.y];

  const detail::Trends trends(study.y, study.slopes, ranges);
  if (trends[study.y].strict) {
    facts.injective = Verdict::proved;
    facts.increasing = trends[study.y].rises;
    detail::find_range(facts, study, ranges, x);
    facts.closed_form = study.inverse(ranges).found;
  } else {
    if (detail::turns_or_rests(study, x)) facts.injective = Verdict::refuted;
    facts.offending_part = study.text_of(detail::culprit(study.y, trends, study.slopes));
  }
  return facts;
}

}  // namespace leftinv
