// Turns a scalar function into a routine: a pruned list of the few operations that both
// the vector loops and C have. The derived functions are defined here, in forms that hold in the
// tails.
#pragma once

#include "leftinv/formula/operations.hpp"
#include "leftinv/formula/tape.hpp"
#include "leftinv/formula/trace.hpp"

namespace leftinv::detail {

constexpr Scalar lowered_power(const Scalar& a, double p) {
  Tape& tape = *a.tape;
  if (p == 0) return a.constant(1);
  if (p == 0.5) return sqrt(a);
  if (!is_whole(p) && !(p > -64 && p < 64 && is_whole(2 * p))) return pow(a, p);
  if (p < 0) return 1 / (is_whole(p) ? lowered_power(a, -p) : abs(lowered_power(a, -p)));
  if (!is_whole(p)) {
    const Scalar whole = lowered_power(a, p - 0.5);
    return whole * sqrt(a);
  }
  if (p == 1) return a;
  const Scalar rest = lowered_power(a, is_odd(p) ? p - 1 : p / 2);
  return {tape, tape.append(Op::multiply, rest.index, is_odd(p) ? a.index : rest.index)};
}

constexpr Scalar lowered_root(const Scalar& a, double degree) {
  if (!(degree > 1e-300)) return a.constant(not_a_number);
  Scalar size = lowered_power(abs(a), 1 / degree);
  if (is_whole(degree) && degree > 2) {
    // One of Newton's steps takes back the rounding of 1 / degree.
    const Scalar excess = abs(a) / size / lowered_power(size, degree - 1) - 1;
    size = if_less(abs(excess), 1e-3, size + size * excess * (1 / degree), size);
  }
  return if_less(a, 0, -size, if_less(0, a, size, a));
}

// Winitzki's approximation, which is right to 2e-3, and three of Halley's steps. Near 1 they solve
// erfc x = 1 - |a|, whose right side is exact.
constexpr Scalar lowered_erf_inverse(const Scalar& a) {
  const Scalar size = abs(a);
  const Scalar rest = 1 - size;
  const Scalar w = -log(rest * (1 + size));
  const Scalar b = 4.3307 - 0.5 * w;
  const Scalar b_squared = lowered_power(b, 2);
  Scalar x = sqrt(abs(sqrt(b_squared + abs(w) * 6.8027) - b));
  x = if_less(size, 0.05, size * 0.8862, x);
  for (int turn = 0; turn < 3; ++turn) {
    const Scalar outer = rest - Scalar::make<Op::erfc>(x);
    const Scalar residual = if_less(size, 0.5, erf(x) - size, outer);
    const Scalar step = residual * (1 / erf_slope) * exp(lowered_power(x, 2));
    x = x - step / (1 + x * step);
  }
  x = if_less(0, rest, x, w);
  return if_less(a, 0, -x, x);
}

constexpr Scalar lowered(Tape& tape, Op op, const Table<int, 4>& operands) {
  const Scalar a(tape, operands[0]);
  const Scalar b(tape, operands[1]);
  switch (op) {
    case Op::cosh: {
      // exp |a| would overflow before cosh a does.
      const Scalar half = exp(0.5 * abs(a));
      const Scalar e = 0.5 * half * half;
      return e + 0.25 / e;
    }
    case Op::sech2: {
      const Scalar e = exp(-2 * abs(a));
      return 4 * e / lowered_power(1 + e, 2);
    }
    case Op::sigmoid: {
      const Scalar e = exp(-abs(a));
      return if_less(a, 0, e, 1) / (1 + e);
    }
    case Op::logit: {
      const Scalar upper = log1p((2 * a - 1) / (1 - a));
      return if_less(a, 0.25, log(a / (1 - a)), upper);
    }
    case Op::softplus: {
      const Scalar tail = log1p(exp(-abs(a)));
      return if_less(a, 0, 0, a) + tail;
    }
    case Op::softplus_inverse: return a + log(-expm1(-a));
    case Op::rectify: return if_less(a, 0, 0, a);
    case Op::tan: {
      const Scalar above = sin(a);
      return above / cos(a);
    }
    case Op::erf_inverse: return lowered_erf_inverse(a);
    case Op::hypot: {
      const Scalar size_a = abs(a);
      const Scalar greater = at_least(size_a, abs(b));
      const Scalar ratio = if_less(abs(b), size_a, b, a) / greater;
      return if_less(0, greater, greater * sqrt(1 + lowered_power(ratio, 2)), greater);
    }
    case Op::atan2: {
      const Scalar size_a = abs(a);
      const Scalar is_flat = if_less(size_a, abs(b), 1, -1);
      const Scalar above = if_less(0, is_flat, a, -b);
      const Scalar small = atan(above / if_less(0, is_flat, b, a));
      const Scalar half_turn = if_less(a, 0, -real::pi, real::pi);
      const Scalar behind = if_less(b, 0, half_turn, 0);
      return small + if_less(0, is_flat, behind, 0.5 * half_turn);
    }
    case Op::amend: return b;
    case Op::pow: return lowered_power(a, b.value());
    case Op::root: return lowered_root(a, b.value());
    case Op::leaky_rectify: return if_less(a, 0, b.value() == 0 ? b : b * a, a);
    case Op::soft_clip: {
      const Scalar ratio = abs(a) * (1 / b.value());
      const Scalar bound = if_less(a, 0, -b, b);
      return if_less(0x1p60, ratio, bound, a / (1 + ratio));
    }
    default: return {tape, tape.append(op, operands[0], operands[1], operands[2], operands[3])};
  }
}

// The limit of the soft clip that a node is, or is the negative of; otherwise 0.
constexpr double clip_of(const Trace& function, int index) {
  const Node& node = function.nodes[index];
  if (node.op == Op::negate) return clip_of(function, node.operand[0]);
  return node.op == Op::soft_clip ? function.nodes[node.operand[1]].value : 0;
}

// `target` is an empty tape that simplifies nothing. Returns the count of `nodes`.
constexpr int lower(const Trace& function, Tape& target, Node* nodes, int* results) {
  Table<int, Tape::capacity> moved;
  for (int index = 0; index < function.size; ++index) {
    const Node& node = function.nodes[index];
    if (node.op == Op::input) {
      moved[index] = target.input(static_cast<int>(node.value));
    } else if (node.op == Op::constant) {
      moved[index] = target.constant(node.value);
    } else {
      Table<int, 4> operands{};
      for (int slot = arity(node.op); slot-- > 0;) operands[slot] = moved[node.operand[slot]];
      moved[index] = lowered(target, node.op, operands).index;
      if (node.op == Op::exp) target.note_bound(moved[index], clip_of(function, node.operand[0]));
    }
  }
  for (int i = 0; i < function.outputs; ++i) results[i] = moved[function.results[i]];
  return prune(target, results, function.outputs, nodes);
}

template <int Outputs>
constexpr Routine<Outputs> lowered_routine(const Trace& function) {
  Tape target(true);
  Routine<Outputs> full{};
  full.size = lower(function, target, full.nodes, full.results);
  return full;
}

template <class Function>
inline constexpr auto routine_of = [] {
  constexpr auto full = lowered_routine<Function::outputs>(trace_of<Function>);
  return trimmed<full.size>(full);
}();

}  // namespace leftinv::detail
