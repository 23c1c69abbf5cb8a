// The nodes of a tape as fractions. `Rules` is Calls, or Asymptotics near an end of the domain.
#pragma once

#include "leftinv/formula/algebra/algebra.hpp"
#include "leftinv/formula/monotony.hpp"
#include "leftinv/formula/tape.hpp"

namespace leftinv::detail::algebra {

// The sides on which some kinks are taken to be.
struct Assumptions {
  struct Side {
    int left;  // the nodes that are compared; -1 is the number 0
    int right;
    int side;
  };
  Table<Side, 8> sides{};
  int count = 0;
};

template <class Rules>
class Translation {
 public:
  // A kink in a node that does not vary may stay one symbol, with that node's range.
  constexpr Translation(Rules& rules, const Ranges& ranges, const NodeSet& varying,
                        const Assumptions& assumptions = {})
      : rules_(rules),
        ring_(rules.ring()),
        ranges_(ranges),
        varying_(varying),
        assumptions_(assumptions) {}

  // Where a kink has stopped it; `left` is -1 if none has.
  Assumptions::Side undecided{-1, -1, 0};

  constexpr void bind(const Scalar& node, const Fraction& value) {
    if (count_ == capacity) {
      ring_.fail();
      return;
    }
    values_[count_] = value;
    places_[node.index] = ++count_;
  }

  constexpr Fraction operator()(const Scalar& node) {
    if (node.index >= formula_capacity || !ring_.spend(1)) return ring_.fail();
    if (places_[node.index] != 0) return values_[places_[node.index] - 1];
    const Fraction value = translated(node);
    bind(node, value);
    return value;
  }

 private:
  static constexpr int capacity = 192;

  constexpr Fraction symbol_for(const Scalar& node) {
    const Interval range = ranges_[node];
    if (range.is_point()) return ring_.literal(range.low);
    for (int index = 0; index < ring_.size(); ++index) {
      if (ring_[index].node == node.index) return ring_.atom(index);
    }
    return ring_.atom(
        ring_.add_symbol(node.op() == Op::input ? range : intervals::closure(range), node.index));
  }

  constexpr Fraction exp(const Fraction& a) { return rules_.call(Op::exp, a); }
  constexpr Fraction log(const Fraction& a) { return rules_.call(Op::log, a); }

  constexpr Fraction translated(const Scalar& node) {
    const Op op = node.op();
    if (arity(op) == 0) return symbol_for(node);
    const Fraction a = (*this)(node.operand(0));
    const Fraction b = arity(op) > 1 ? (*this)(node.operand(1)) : a;
    if (has_kink(op)) return beside_kink(node, a, b);
    switch (op) {
      case Op::negate: return -a;
      case Op::add: return a + b;
      case Op::subtract: return a - b;
      case Op::multiply: return a * b;
      case Op::divide: return a / b;
      case Op::pow: return power(a, b);
      case Op::sqrt: return rules_.power(a, ring_.number(Rational{1, 2}));
      case Op::expm1: return exp(a) - 1;
      case Op::log1p: return log(a + 1);
      case Op::atanh: return log((a + 1) / (1 - a)) / 2;
      case Op::logit: return log(a / (1 - a));
      case Op::softplus: return log(exp(a) + 1);
      case Op::softplus_inverse: return log(exp(a) - 1);
      case Op::tan: {
        const Fraction above = rules_.call(Op::sin, a);
        return above / rules_.call(Op::cos, a);
      }
      case Op::sigmoid:
      case Op::sinh:
      case Op::cosh:
      case Op::tanh:
      case Op::sech2: return of_exponential(op, exp(a));
      case Op::erfc:
      case Op::erf_inverse:
      case Op::hypot:
      case Op::atan2:
      case Op::amend: return ring_.fail();
      default: return rules_.call(op, a);
    }
  }

  static constexpr Fraction of_exponential(Op op, const Fraction& e) {
    if (op == Op::sigmoid) return e / (e + 1);
    const Fraction square = e * e;
    if (op == Op::sinh) return (square - 1) / (2 * e);
    const Fraction more = square + 1;
    if (op == Op::cosh) return more / (2 * e);
    return op == Op::tanh ? (square - 1) / more : 4 * square / (more * more);
  }

  constexpr Fraction power(const Fraction& a, const Fraction& p) {
    const auto [above, below] = p.term.coefficient;
    if (!p.is_number() || below != 1) return rules_.power(a, p);
    return above > 64 || above < -64 ? ring_.fail() : ring_.power(a, static_cast<int>(above));
  }

  constexpr Fraction beside_kink(const Scalar& node, const Fraction& a, const Fraction& b) {
    const bool selects = node.op() == Op::select;
    const Fraction gap = selects ? a - b : a;
    const Assumptions::Side kink{node.operand(0).index, selects ? node.operand(1).index : -1, 0};
    int side = 0;
    for (int i = 0; i < assumptions_.count; ++i) {
      const Assumptions::Side& assumed = assumptions_.sides[i];
      if (assumed.left == kink.left && assumed.right == kink.right) side = assumed.side;
    }
    if (side == 0) side = rules_.side(gap);
    if (side == 0 && !varying_.has(node.index)) return symbol_for(node);
    if (side == 0) {
      if (!ring_.failed()) undecided = kink;
      return rules_.stop_at(gap);
    }
    switch (node.op()) {
      case Op::abs: return side * a;
      case Op::rectify: return side < 0 ? ring_.number(0) : a;
      case Op::leaky_rectify: return side < 0 ? b * a : a;
      case Op::root: return side * power(side * a, 1 / b);
      case Op::soft_clip: return a / (side * a / b + 1);
      default: return (*this)(node.operand(side < 0 ? 2 : 3));
    }
  }

  Rules& rules_;
  Algebra& ring_;
  const Ranges& ranges_;
  const NodeSet& varying_;
  Assumptions assumptions_;
  Table<int, formula_capacity> places_{};  // in values_, plus 1
  Table<Fraction, capacity> values_{};
  int count_ = 0;
};

}  // namespace leftinv::detail::algebra
