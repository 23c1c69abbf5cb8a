// Derivatives of tapes. The rule for each operation stands once, in `chain_rule`, and serves the
// forward mode, the reverse mode and the proofs of monotonicity.
#pragma once

#include "leftinv/formula/operations.hpp"
#include "leftinv/formula/real.hpp"
#include "leftinv/formula/tape.hpp"

namespace leftinv::detail {

constexpr Scalar power_slope(const Scalar& a, double p) {
  if (p == 0) return a.constant(0);
  return p * pow(a, p - 1);
}

// seed * dy/d(operand `slot` of y). Constant operands and the condition of a select have none.
constexpr Scalar chain_rule(const Scalar& y, int slot, const Scalar& seed) {
  const Scalar a = y.operand(0);
  const Scalar b = y.operand(1);
  switch (y.op()) {
    case Op::negate: return -seed;
    case Op::abs: return if_less(a, 0, -seed, seed);
    case Op::exp: return seed * y;
    case Op::log: return seed / a;
    case Op::expm1: return seed * exp(a);
    case Op::log1p: return seed / (1 + a);
    case Op::sqrt: return 0.5 * seed / y;
    case Op::tanh: return seed * sech2(a);
    case Op::atanh: return seed / ((1 - a) * (1 + a));
    case Op::sinh: return seed * cosh(a);
    case Op::asinh: return seed / cosh(y);
    case Op::erf: return seed * (erf_slope * exp(-(a * a)));
    case Op::erf_inverse: return seed * (exp(y * y) / erf_slope);
    case Op::sin: return seed * cos(a);
    case Op::cos: return -(seed * sin(a));
    case Op::tan: return seed * (1 + y * y);
    case Op::atan: return seed / (1 + a * a);
    case Op::cosh: return seed * sinh(a);
    case Op::sech2: return seed * (-2 * tanh(a) * y);
    case Op::sigmoid: return seed * (0.25 * sech2(0.5 * a));
    case Op::logit: return seed / (a * (1 - a));
    case Op::softplus: return seed * sigmoid(a);
    case Op::softplus_inverse: return seed / -expm1(-a);
    case Op::rectify: return if_less(0, a, seed, 0);
    case Op::pow: return seed * power_slope(a, b.value());
    case Op::root: return seed * pow(abs(y), 1 - b.value()) / b;
    case Op::leaky_rectify: return if_less(a, 0, b * seed, seed);
    case Op::soft_clip: return seed / square(1 + abs(a) / b);
    case Op::amend:
    case Op::add: return seed;
    case Op::subtract: return slot == 0 ? seed : -seed;
    case Op::multiply: return seed * (slot == 0 ? b : a);
    case Op::divide: return slot == 0 ? seed / b : -(seed * y / b);
    case Op::hypot: return seed * ((slot == 0 ? a : b) / y);
    case Op::atan2: {
      const Scalar length = Scalar::make<Op::hypot>(a, b);
      return seed * ((slot == 0 ? b : -a) / length) / length;
    }
    default: return slot == 2 ? if_less(a, b, seed, 0) : if_less(a, b, 0, seed);
  }
}

constexpr int first_differentiable_slot(Op op) { return op == Op::select ? 2 : 0; }
constexpr int end_of_differentiable_slots(Op op) { return op == Op::amend ? 1 : arity(op); }

// A sum for each node of a tape, empty until something is added.
class NodeSums {
 public:
  [[nodiscard]] constexpr bool has(int node) const { return sums_[node] != 0; }
  [[nodiscard]] constexpr Scalar of(const Scalar& node) const {
    return has(node.index) ? Scalar(*node.tape, sums_[node.index] - 1) : node.constant(0);
  }
  constexpr void add(const Scalar& node, const Scalar& term) {
    sums_[node.index] = (has(node.index) ? of(node) + term : term).index + 1;
  }

 private:
  Table<int, Tape::capacity> sums_{};
};

// Forward mode: given the tangents of inputs, fills those of the first `count` nodes.
constexpr void push_forward(Tape& tape, int count, NodeSums& tangents) {
  for (int index = 0; index < count; ++index) {
    const Scalar y(tape, index);
    for (int slot = first_differentiable_slot(y.op()); slot < end_of_differentiable_slots(y.op());
         ++slot) {
      const Scalar operand = y.operand(slot);
      if (tangents.has(operand.index)) tangents.add(y, chain_rule(y, slot, tangents.of(operand)));
    }
  }
}

// Reverse mode: given the cotangents of outputs among the first `count` nodes, fills the rest.
constexpr void pull_back(Tape& tape, int count, NodeSums& cotangents) {
  for (int index = count - 1; index >= 0; --index) {
    if (!cotangents.has(index)) continue;
    const Scalar y(tape, index);
    for (int slot = first_differentiable_slot(y.op()); slot < end_of_differentiable_slots(y.op());
         ++slot) {
      const Scalar operand = y.operand(slot);
      if (operand.op() == Op::constant) continue;
      cotangents.add(operand, chain_rule(y, slot, cotangents.of(y)));
    }
  }
}

// dy/dx, where x is an input.
constexpr Scalar derivative(const Scalar& y, const Scalar& x) {
  NodeSums tangents;
  tangents.add(x, x.constant(1));
  push_forward(*y.tape, y.index + 1, tangents);
  return tangents.of(y);
}

// To first order, the roundings of all nodes move y by at most this many epsilons. What passes
// through an infinite slope is left out.
constexpr Scalar rounding_of(const Scalar& y) {
  NodeSums errors;
  for (int index = 0; index <= y.index; ++index) {
    const Scalar node(*y.tape, index);
    errors.add(node, abs(node));
    const int varying = needs_constant(node.op()) ? 1 : arity(node.op());
    for (int slot = first_differentiable_slot(node.op()); slot < varying; ++slot) {
      const Scalar error = errors.of(node.operand(slot));
      // The slope of a power overflows long before the power does.
      const Scalar passed =
          abs(node.op() == Op::pow ? error / abs(node.operand(0)) * node * node.operand(1).value()
                                   : chain_rule(node, slot, error));
      errors.add(node, if_less(passed, Interval::infinity, passed, 0));
    }
  }
  return errors.of(y);
}

// ln |y|, taken factor by factor so that it stays finite where y itself would underflow.
constexpr Scalar log_abs(const Scalar& y) {
  const Scalar a = y.operand(0);
  const Scalar b = y.operand(1);
  const auto log_cosh = [](const Scalar& u) {
    return abs(u) + log1p(exp(-2 * abs(u))) - real::ln2;
  };
  switch (y.op()) {
    case Op::constant:
      if (y.value() == 0) return log(y);
      return y.constant(real::log(real::abs(y.value())));
    case Op::negate:
    case Op::abs: return log_abs(a);
    case Op::exp: return a;
    case Op::sqrt: return 0.5 * log_abs(a);
    case Op::cosh: return log_cosh(a);
    case Op::sech2: return -2 * log_cosh(a);
    case Op::sigmoid: return -softplus(-a);
    case Op::pow: return b.value() == 0 ? b : b * log_abs(a);
    case Op::multiply: return log_abs(a) + log_abs(b);
    case Op::divide: return log_abs(a) - log_abs(b);
    case Op::select: return if_less(a, b, log_abs(y.operand(2)), log_abs(y.operand(3)));
    default: return log(abs(y));
  }
}

}  // namespace leftinv::detail
