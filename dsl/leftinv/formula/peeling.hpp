// Closed-form inverses. Where x occurs once, undo the operations from the outside in.
#pragma once

#include "leftinv/formula/calculus.hpp"
#include "leftinv/formula/interval.hpp"
#include "leftinv/formula/monotony.hpp"
#include "leftinv/formula/operations.hpp"
#include "leftinv/formula/tape.hpp"

namespace leftinv::detail {

struct Peeled {
  Scalar value;
  bool found = false;
};

// The a in `range` with op(a, constant) = y, where the function is strictly monotone on `range`.
constexpr Peeled undo_function(Op op, const Scalar& y, const Interval& range, double constant) {
  const auto on_its_side = [&](const Scalar& size) { return range.low >= 0 ? size : -size; };
  switch (op) {
    case Op::negate: return {-y, true};
    case Op::abs:
    case Op::rectify: return {on_its_side(y), true};
    case Op::sqrt: return {y * y, true};
    case Op::sin: {
      const Scalar cosine = sqrt((1 - y) * (y + 1));
      return {atan(y / cosine), intervals::closure(ranges::half_turn).contains(range)};
    }
    case Op::cos:
      return {on_its_side(2 * atan(sqrt((1 - y) / (y + 1)))),
              range.low >= -real::pi && range.high <= real::pi};
    case Op::tan: return {atan(y), ranges::half_turn.contains(range)};
    case Op::cosh: return {on_its_side(asinh(sqrt(y - 1) * sqrt(y + 1))), true};
    case Op::pow: {
      const double degree = constant < 0 ? -constant : constant;
      Scalar size = y;
      if (degree != 1) {
        size = is_odd(degree) ? root(y, degree) : (degree == 2 ? sqrt(y) : pow(y, 1 / degree));
      }
      if (constant < 0) size = 1 / size;
      return {is_odd(degree) ? size : on_its_side(size), true};
    }
    case Op::root: return {y * pow(abs(y), constant - 1), constant > 1};
    case Op::leaky_rectify:
      if (constant > 0) return {if_less(y, 0, y / constant, y), true};
      return {range.low >= 0 ? y : y / constant, true};
    case Op::soft_clip: return {y / (1 - abs(y) / constant), true};
    default:
      if (!is_increasing(op)) return {y, false};
      return {Scalar(*y.tape, y.tape->apply(increasing(op).inverse, y.index)), true};
  }
}

// The first operand, or the second, at which an arithmetic operation with `other` gives y.
constexpr Scalar undo_arithmetic(Op op, const Scalar& y, bool is_first, const Scalar& other) {
  switch (op) {
    case Op::add: return y - other;
    case Op::subtract: return is_first ? y + other : other - y;
    case Op::multiply: return y / other;
    default: return is_first ? y * other : other / y;
  }
}

struct Unamended {
  constexpr Scalar operator()(const Scalar& /*node*/, const Scalar& value) const { return value; }
};

// Solves node = target for x. `slopes` marks the nodes that depend on x. `amend` sees the value
// that each node on the way must have, and may replace it.
template <class Amend = Unamended>
constexpr Peeled peel(const Scalar& node, const Scalar& target, const NodeSums& slopes,
                      const Ranges& ranges, const Amend& amend = {}) {
  const Scalar y = amend(node, target);
  if (node.op() == Op::input) return {y, true};
  const Scalar a = node.operand(0);
  const Scalar b = node.operand(1);
  if (!has_several_variables(node.op())) {
    const Peeled inner = undo_function(node.op(), y, ranges[a], b.value());
    return inner.found ? peel(a, inner.value, slopes, ranges, amend) : inner;
  }
  const bool left = slopes.has(a.index);
  if (left == slopes.has(b.index) || node.op() == Op::select) return {y, false};
  return peel(left ? a : b, undo_arithmetic(node.op(), y, left, left ? b : a), slopes, ranges,
              amend);
}

}  // namespace leftinv::detail
