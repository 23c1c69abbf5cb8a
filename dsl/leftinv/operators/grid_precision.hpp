// Grids on which a model's numbers would keep too few digits. These checks are about rounding, and
// not about facts. A grid that comes from a file passes them, so that every stored model opens.
#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

namespace leftinv::detail {

// float or double, of the model that `op` records.
template <class Op>
using NumberOf = typename std::remove_cvref_t<Op>::Number;

// `growth` is the factor by which the grid enlarges a rounding error. About half of the digits must
// be left: 3 in float and 7 in double.
bool keeps_half_the_digits(const auto& op, double growth) {
  const double epsilon = std::numeric_limits<NumberOf<decltype(op)>>::epsilon();
  return op.grid().is_from_file() || growth * epsilon <= 3 * std::sqrt(epsilon);
}

// A coordinate as the model holds it.
double as_held(const auto& op, double exact) {
  return op.grid().is_from_file() ? exact : static_cast<NumberOf<decltype(op)>>(exact);
}

// A coordinate of node i as the model holds it, and 0 along an axis that the grid lacks.
double held_coordinate(const auto& op, int i, int axis) {
  return axis < op.grid().dim() ? as_held(op, op.grid().node(i, axis)) : 0;
}

// For a layer that reads the coordinates themselves, and not their fractions of the interval.
void require_held_coordinates(const auto& op, int axis) {
  const auto& grid = op.grid();
  const double unit = std::numeric_limits<NumberOf<decltype(op)>>::epsilon();
  for (int i = 0; axis < grid.dim() && i < grid.size(); ++i) {
    const double length = grid.high(axis) - grid.low(axis);
    const double error = std::abs(held_coordinate(op, i, axis) - grid.node(i, axis));
    op.require(keeps_half_the_digits(op, error / length / unit),
               "expected a grid whose coordinates fit in float, found that rounding moves node ", i,
               " by ", error, " in an interval of length ", length,
               ". Shift or scale the interval, or use double");
  }
}

}  // namespace leftinv::detail
