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

// Holds |f(a) - f(b)| / |a - b| for all a and b in x, and all values of the other symbols. A
// formula is continuous, so a bound on its derivative is enough. With `at_zero` the two sides of 0
// are taken apart, which is tighter.
template <class Formula>
constexpr Interval slope_bounds(const Formula& formula, const Interval& x = {}, bool at_zero = true) {
  const Interval unbounded = Interval::closed(0, Interval::infinity);
  Tape tape;
  const Study study(tape, formula);
  if (study.is_flawed() || !x.is_proper()) return unbounded;
  algebra::Budget budget(2 * algebra::Budget::whole_amount);  // for two bounds
  Prover prover(study, x, budget);
  if (prover.first_irregular() <= study.y.index) return unbounded;
  const Scalar slope = study.slopes.of(study.y);
  Interval values = prover.ranges()[slope];
  if (at_zero && x.low < 0 && x.high > 0 && !values.is_point()) {
    values = intervals::intersect(values, intervals::hull(study.ranges_on(Interval::open(x.low, 0))[slope],
                                                          study.ranges_on(Interval::open(0, x.high))[slope]));
  }
  Interval size = intervals::closure(intervals::magnitude(values));
  if (intervals::is_finite(size.high) || x != Interval{}) return size;

  // A tenth above the steepest of some points, in eighths, may be a bound that can be proved.
  double seen = 0;
  for (const double at : {-3.0, -1.5, 0.0, 1.0, 1.5, 2.5}) {
    const double steepness = intervals::magnitude(study.ranges_on(Interval::point(at))[slope]).high;
    if (steepness > seen) seen = steepness;
  }
  if (!(seen < 1e6)) return size;
  const double bound = (static_cast<int>(8.8 * seen) + 1) / 8.0;
  if (!prover.sign_of_slope(bound).above && !prover.sign_of_slope(-bound).below)
    size = Interval::closed(size.low, bound);
  return size;
}

template <auto formula, Interval Domain>
inline constexpr Interval known_slope_bounds = slope_bounds(formula, Domain);

}  // namespace leftinv::detail
