// The derivative of a formula in x: as a scalar function, and as an interval that holds it.
#pragma once

#include "leftinv/formula/analysis.hpp"
#include "leftinv/formula/functions.hpp"

namespace leftinv::detail {

template <auto formula>
struct FormulaSlope : FormulaValue<formula> {
  static constexpr void trace(const Scalar* in, Scalar* out) {
    FormulaValue<formula>::trace(in, out);
    out[0] = derivative(out[0], in[0]);
  }
};

// Holds |f(a) - f(b)| / |a - b| for all a and b in x, and all values of the other symbols. Formulas
// are continuous where they are defined, so a bound on the derivative is enough.
template <class Formula>
constexpr Interval stretch_of(const Formula& formula, const Interval& x = {}) {
  Tape tape;
  const Study study(tape, formula);
  if (study.is_flawed() || !x.is_proper()) return Interval::closed(0, Interval::infinity);
  const Scalar slope = study.slopes.of(study.y);
  const Ranges ranges = study.ranges_on(x);
  if (first_undefined(study.y, ranges) <= study.y.index) {
    return Interval::closed(0, Interval::infinity);
  }
  const Interval size = intervals::enclose(Op::abs, ranges[slope], {});
  return Interval::closed(size.low, size.high);
}

}  // namespace leftinv::detail
