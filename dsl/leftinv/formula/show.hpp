// A formula, its derivative and its inverse as text.
#pragma once

#include <string>

#include "leftinv/formula/analysis.hpp"
#include "leftinv/formula/calculus.hpp"
#include "leftinv/formula/expression.hpp"
#include "leftinv/formula/printing.hpp"

namespace leftinv {

inline std::string to_string(const Interval& interval) {
  return (interval.low_open ? "(" : "[") + detail::number_text(interval.low) + ", " +
         detail::number_text(interval.high) + (interval.high_open ? ")" : "]");
}

// The formula as it was written.
std::string to_string(const symbolic::IsExpression auto& formula) {
  detail::Tape tape(true);
  const detail::Study study(tape, formula);
  std::string text;
  detail::print(text, study.y, study.names);
  return text;
}

std::string derivative_text(const symbolic::IsExpression auto& formula) {
  detail::Tape tape;
  const detail::Study study(tape, formula);
  std::string text;
  detail::print(text, study.slopes.of(study.y), study.names);
  return text;
}

// x as a formula of y, or a sentence that says how x is found, or why it is not.
std::string inverse_text(const symbolic::IsExpression auto& formula, const Interval& x = {}) {
  const FormulaFacts facts = facts_of(formula, x);
  const std::string part = facts.offending_part.chars;
  if (facts.flaw != detail::Flaw::none) return "none: the formula is malformed at " + part;
  if (!facts.defined) return "none: " + part + " may be undefined on " + to_string(x);
  if (facts.injective != Verdict::proved) {
    return "none: " + part + " is not proved strictly monotone on " + to_string(x);
  }
  if (!facts.closed_form) return "the x with " + to_string(formula) + " = y, by Newton's method";
  detail::Tape tape;
  const detail::Study study(tape, formula);
  std::string text;
  detail::print(text, study.inverse(study.ranges_on(x)).value, study.names);
  return text;
}

namespace detail {

// The formula and what its symbols stand for, as files record it.
template <symbolic::IsExpression Formula>
std::string signature_of(const Formula& formula) {
  std::string text = to_string(formula);
  const Symbols symbols = symbols_of(formula);
  for (int i = 1; i < symbols.count; ++i) {
    const Symbol& symbol = symbols.symbol[i];
    text += symbol.source == Source::trained ? "; parameter " : "; conditioned ";
    text += symbol.name;
    if (symbol.range != Interval{}) text += " in " + to_string(symbol.range);
  }
  return text;
}

}  // namespace detail
}  // namespace leftinv
