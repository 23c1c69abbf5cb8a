// A formula, its derivative, its image and its inverse as text.
#pragma once

#include <string>

#include "leftinv/formula/algebra/writing.hpp"
#include "leftinv/formula/analysis.hpp"
#include "leftinv/formula/calculus.hpp"
#include "leftinv/formula/expression.hpp"
#include "leftinv/formula/printing.hpp"

namespace leftinv {

inline std::string to_string(const Interval& interval) {
  return (interval.low_open ? "(" : "[") + detail::number_text(interval.low) + ", " +
         detail::number_text(interval.high) + (interval.high_open ? ")" : "]");
}

namespace detail {

// The formulas as they were written.
std::string written(const Symbols& symbols, const auto&... formulas) {
  Tape tape(true);
  Table<Scalar, Symbols::capacity> values;
  Table<const char*, Symbols::capacity> names{};
  for (int i = 0; i < symbols.count; ++i) {
    values[i] = Scalar(tape, tape.input(i));
    names[i] = symbols.symbol[i].name;
  }
  if (symbols.flaw == Flaw::size) return "nan";
  std::string text;
  (print(text += text.empty() ? "" : ", ", formulas.trace(symbols, values), names), ...);
  return text;
}

}  // namespace detail

std::string to_string(const symbolic::IsExpression auto& formula) {
  const detail::Symbols symbols = detail::symbols_of(formula);
  return detail::written(symbols.highest == 0 ? symbols : detail::symbols_of_system(formula),
                         formula);
}

std::string derivative_text(const symbolic::IsExpression auto& formula) {
  detail::Tape tape;
  const detail::Study study(tape, formula);
  std::string text;
  detail::print(text, study.slopes.of(study.y), study.names);
  return text;
}

// The image of a strictly monotone formula, with its ends as formulas where they are found.
// Otherwise it is an interval that holds the values.
std::string range_text(const symbolic::IsExpression auto& formula, const Interval& x = {}) {
  const FormulaFacts facts = facts_of(formula, x);
  if (facts.injective != Verdict::proved) return to_string(facts.range);
  detail::Tape tape;
  const detail::Study study(tape, formula);
  detail::algebra::Budget budget;
  detail::Prover prover(study, x, budget);
  const auto end = [&](bool is_least) {
    const bool at_low = is_least == facts.increasing;
    std::string text = detail::number_text(is_least ? facts.range.low : facts.range.high);
    bool is_open = is_least ? facts.range.low_open : facts.range.high_open;
    prover.exact_limit(study.y, at_low, [&](const auto& ring, const auto& value) {
      if (detail::intervals::is_finite(detail::literal_for(ring.reading(value)))) return;
      detail::print(text.erase(), detail::algebra::Writer(ring, tape)(value), study.names);
      is_open = at_low ? x.low_open : x.high_open;
    });
    return is_least ? (is_open ? "(" : "[") + text : text + (is_open ? ")" : "]");
  };
  return end(true) + ", " + end(false);
}

namespace detail {

inline std::string closed_inverse_text(const Study& study, const Interval& x) {
  std::string text;
  if (!has_two_pieces(study, x)) {
    print(text, study.inverse(study.ranges_on(x)).value, study.names);
    return text;
  }
  for (const int side : {-1, 1}) {
    const Interval part = domain_of_piece(study, x, side);
    Tape tape;
    const Excerpt piece = piece_of(study, side);
    const Study own(tape, piece);
    text += (text.empty() ? "" : "; ") + closed_inverse_text(own, part);
    if (!has_two_pieces(own, part)) text += " for y in " + range_text(piece, part);
  }
  return text;
}

}  // namespace detail

// x as a formula of y, or a sentence that says how x is found, or why it is not.
std::string inverse_text(const symbolic::IsExpression auto& formula, const Interval& x = {}) {
  const FormulaFacts facts = facts_of(formula, x);
  const std::string part = facts.offending_part.chars;
  if (facts.flaw == detail::Flaw::jump) return "none: the pieces of " + part + " may not meet";
  if (facts.flaw != detail::Flaw::none) return "none: the formula is malformed at " + part;
  if (!facts.defined) return "none: " + part + " may be undefined on " + to_string(x);
  if (facts.injective != Verdict::proved) {
    return "none: " + part + " is not proved strictly monotone on " + to_string(x);
  }
  if (!facts.closed_form) return "the x with " + to_string(formula) + " = y, by Newton's method";
  detail::Tape tape;
  return detail::closed_inverse_text(detail::Study(tape, formula), x);
}

namespace detail {

// What the symbols after the variables stand for, as files record it.
inline std::string meanings_of(const Symbols& symbols) {
  std::string text;
  for (int i = symbols.variables; i < symbols.count; ++i) {
    const Symbol& symbol = symbols.symbol[i];
    text += symbol.source == Source::trained ? "; parameter " : "; conditioned ";
    text += symbol.name;
    if (symbol.range != Interval{}) text += " in " + to_string(symbol.range);
  }
  return text;
}

template <symbolic::IsExpression Formula>
std::string signature_of(const Formula& formula) {
  return to_string(formula) + meanings_of(symbols_of(formula));
}

}  // namespace detail
}  // namespace leftinv
