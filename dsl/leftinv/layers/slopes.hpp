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

// Holds |f(a) - f(b)| / |a - b| for all a and b in x, and all values of the other symbols. Where
// intervals find no upper bound on the line, as for SiLU, one is guessed and then proved.
template <class Formula>
constexpr Interval slope_bounds(const Formula& formula, const Interval& x = {}) {
  const Interval any_size = Interval::closed(0, Interval::infinity);
  Tape tape;
  const Study study(tape, formula);
  if (study.is_flawed() || !x.is_proper()) return any_size;
  algebra::Budget budget(2 * algebra::Budget::whole_amount);  // for two bounds
  Prover prover(study, x, budget);
  if (prover.first_irregular() <= study.y.index) return any_size;
  const Scalar slope = study.slopes.of(study.y);
  Interval size = prover.slope_sizes(false);
  if (intervals::is_finite(size.high) || x != Interval{}) return size;

  // The guess is a tenth above the steepest slope at some points, rounded to eighths.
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
