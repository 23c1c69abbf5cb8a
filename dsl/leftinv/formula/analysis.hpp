// The facts of a formula on an interval of x, for all values of its other symbols.
#pragma once

#include <initializer_list>

#include "leftinv/formula/expression.hpp"
#include "leftinv/formula/facts.hpp"
#include "leftinv/formula/limits.hpp"
#include "leftinv/formula/prover.hpp"
#include "leftinv/formula/study.hpp"
#include "leftinv/formula/text.hpp"
#include "leftinv/formula/trace.hpp"

namespace leftinv {

struct FormulaFacts {
  bool defined = false;  // proved to be defined on the whole interval
  Interval range;        // holds every value
  Verdict injective = Verdict::unknown;
  Verdict onto_range = Verdict::unknown;  // every point of `range` is a value
  bool increasing = false;
  bool closed_form = false;  // the inverse is a formula; otherwise it is found by Newton's method
  bool has_moving_end = false;  // an end of its image depends on the other symbols
  Interval slopes = Interval::closed(0, Interval::infinity);  // holds |f(a) - f(b)| / |a - b|
  detail::Note text;                                          // the start of the formula
  detail::Note offending_part;  // what is flawed, not defined, or not monotone
  detail::Flaw flaw = detail::Flaw::none;
  detail::Course course;  // for Newton's method
};

namespace detail {

// The innermost part to blame for `node` not being strictly monotone.
constexpr Scalar culprit(const Scalar& node, const Trends& trends, const NodeSums& slopes) {
  for (int slot = 0; slot < arity(node.op()) && node.op() != Op::select; ++slot) {
    const Scalar part = node.operand(slot);
    if (slopes.has(part.index) && !trends[part].strict) return culprit(part, trends, slopes);
  }
  return node;
}

constexpr Verdict injectivity_by(Prover& prover, const Scalar& y) {
  using enum Prover::Effort;
  if (prover.is_strict(y, whole)) return Verdict::proved;
  if (prover.turns_or_rests()) return Verdict::refuted;
  return prover.is_strict(y, parts) || prover.is_strict(y, halves) ? Verdict::proved
                                                                   : Verdict::unknown;
}

constexpr Course::End course_to(const Study& study, double x, bool open, const Limit& limit,
                                double widest) {
  const bool may_diverge = !limit.bounded() && !intervals::is_finite(x);
  return {x, open || !can_be_tried(study, x), limit.exact() || may_diverge,
          limit.exact() ? limit.value.low : widest};
}

constexpr void find_range(FormulaFacts& facts, const Study& study, Prover& prover,
                          const Interval& x) {
  const bool up = facts.increasing;
  const Limit at_low = prover.limit(study.y, true);
  const Limit at_high = prover.limit(study.y, false);
  facts.range = prover.between(study.y, at_low, at_high);
  facts.has_moving_end = at_low.moves || at_high.moves;
  if (at_low.exact() && at_high.exact()) {
    facts.onto_range = Verdict::proved;
  } else if (((up ? at_low : at_high).bounded() && !intervals::is_finite(facts.range.low)) ||
             ((up ? at_high : at_low).bounded() && !intervals::is_finite(facts.range.high))) {
    facts.onto_range = Verdict::refuted;
  }
  if (facts.closed_form) return;
  const double greatest = up ? Interval::infinity : -Interval::infinity;
  facts.course = {course_to(study, x.low, x.low_open, at_low, -greatest),
                  course_to(study, x.high, x.high_open, at_high, greatest), up};
}

// For a formula that is strictly monotone.
constexpr bool has_closed_form(const Study& study, const Ranges& ranges, const Interval& x) {
  if (!has_two_pieces(study, x)) return study.inverse(ranges).found;
  for (const int side : {-1, 1}) {
    const Interval part = domain_of_piece(study, x, side);
    Tape tape;
    const Study piece(tape, piece_of(study, side));
    algebra::Budget budget;
    Prover prover(piece, part, budget);
    if (!has_closed_form(piece, prover.ranges(), part) ||
        prover.first_irregular() <= piece.y.index ||
        !prover.is_strict(piece.y, Prover::Effort::whole)) {
      return false;
    }
  }
  return true;
}

constexpr FormulaFacts facts_by(const Study& study, const Interval& x, algebra::Budget& budget) {
  FormulaFacts facts;
  facts.flaw = study.symbols.flaw;
  facts.offending_part = study.symbols.flawed;
  if (study.is_flawed()) return facts;
  facts.text = study.text_of(study.y);
  if (!x.is_proper()) {
    facts.offending_part = facts.text;
    return facts;
  }

  Prover prover(study, x, budget);
  const Scalar irregular(*study.y.tape, prover.first_irregular());
  if (irregular.index <= study.y.index) {
    facts.offending_part = study.text_of(irregular);
    if (irregular.op() == Op::select) facts.flaw = Flaw::jump;
    return facts;
  }
  facts.defined = true;
  facts.injective = injectivity_by(prover, study.y);
  facts.range = prover.ranges()[study.y];
  facts.slopes = prover.slope_sizes(true);
  if (facts.injective == Verdict::proved) {
    facts.increasing = prover.trends()[study.y].rises;
    facts.closed_form = has_closed_form(study, prover.ranges(), x);
    find_range(facts, study, prover, x);
  } else {
    facts.offending_part = study.text_of(culprit(study.y, prover.trends(), study.slopes));
  }
  return facts;
}

}  // namespace detail

template <symbolic::IsExpression Formula>
constexpr FormulaFacts facts_of(const Formula& formula, const Interval& x = {}) {
  detail::Tape tape;
  detail::algebra::Budget budget;
  return detail::facts_by(detail::Study(tape, formula), x, budget);
}

namespace detail {

// A variable template, so that each formula and domain is proved once, in a constant evaluation
// that has the compiler's limit on steps to itself.
template <auto formula, Interval Domain>
inline constexpr FormulaFacts known_facts = facts_of(formula, Domain);

}  // namespace detail

}  // namespace leftinv
