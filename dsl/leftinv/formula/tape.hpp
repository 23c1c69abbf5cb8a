// A straight-line scalar program, recorded by running ordinary generic code on `Scalar`.
// Operands precede their users, equal nodes are shared, and constants fold only where that is
// exact, so a tape denotes the same real function as the code that it recorded.
#pragma once

#include <limits>
#include <stdexcept>
#include <type_traits>

#include "leftinv/formula/interval.hpp"
#include "leftinv/formula/operations.hpp"
#include "leftinv/formula/symbolic.hpp"

namespace leftinv::detail {

// Arrays that are filled during constant evaluation and indexed by int. std::array's operator[]
// is a call, which would spend most of the compilers' default budget of evaluation steps.
template <class T, int N>
using Table = T[N > 0 ? N : 1];  // NOLINT(modernize-avoid-c-arrays)

struct Node {
  Op op;
  Table<int, 4> operand;
  double value;  // of a constant; the position of an input; in a routine, see note_bound
};

// The lesser or the greater of the two numbers that it compares.
constexpr bool is_clamp(const Node& node) {
  const auto [a, b, c, d] = node.operand;
  return node.op == Op::select && ((a == c && b == d) || (a == d && b == c));
}

class Tape {
 public:
  static constexpr int capacity = 4096;

  constexpr Tape() = default;
  constexpr explicit Tape(bool verbatim) : verbatim_(verbatim) {}

  [[nodiscard]] constexpr int size() const { return size_; }
  constexpr const Node& operator[](int index) const { return nodes_[index]; }

  constexpr int input(int position) { return leaf(Op::input, position); }
  constexpr int constant(double value) { return leaf(Op::constant, value); }

  constexpr int apply(Op op, int a, int b = 0, int c = 0, int d = 0) {
    if (!verbatim_) {
      const int simpler = simplified(op, a, b, c, d);
      if (simpler != none) return simpler;
    }
    return append(op, a, b, c, d);
  }

  // As `apply`, without simplifying.
  constexpr int append(Op op, int a, int b = 0, int c = 0, int d = 0) {
    const int left = a > b ? a : b;
    const int right = c > d ? c : d;
    return intern({op, {a, b, c, d}, 0}, first_user_[left > right ? left : right]);
  }

  // For the exponential of a number that is known to be no larger in size.
  constexpr void note_bound(int index, double bound) { nodes_[index].value = bound; }

  [[nodiscard]] constexpr bool is_constant(int index) const {
    return nodes_[index].op == Op::constant;
  }
  [[nodiscard]] constexpr bool equals(int index, double value) const {
    return nodes_[index].op == Op::constant && nodes_[index].value == value;
  }

 private:
  static constexpr int none = -1;

  constexpr int leaf(Op op, double value) { return intern({op, {}, value}, first_leaf_); }

  // Nodes with the same newest operand form one list, linked by index + 1.
  constexpr int intern(const Node& node, int& list) {
    for (int link = list; link != 0; link = next_[link - 1]) {
      const Node& old = nodes_[link - 1];
      if (old.op == node.op && old.value == node.value && old.operand[0] == node.operand[0] &&
          old.operand[1] == node.operand[1] && old.operand[2] == node.operand[2] &&
          old.operand[3] == node.operand[3]) {
        return link - 1;
      }
    }
    if (size_ == capacity) throw std::length_error("a scalar function has too many operations");
    nodes_[size_] = node;
    next_[size_] = list;
    list = ++size_;
    return size_ - 1;
  }

  constexpr int exactly(const Interval& result) {
    return result.is_point() ? constant(result.low) : none;
  }

  constexpr int simplified(Op op, int a, int b, int c, int d) {
    switch (op) {
      case Op::negate:
        if (is_constant(a)) return constant(0 - nodes_[a].value);
        return nodes_[a].op == Op::negate ? nodes_[a].operand[0] : none;
      case Op::add: return simplified_sum(a, b, 1);
      case Op::subtract: return simplified_sum(a, b, -1);
      case Op::multiply: return simplified_product(a, b);
      case Op::divide:
        if (equals(b, 1)) return a;
        if (is_constant(a) && is_constant(b) && nodes_[b].value > 0)
          return exactly(intervals::quotient_of(nodes_[a].value, nodes_[b].value));
        if (nodes_[b].op != Op::exp) return none;
        return apply(Op::multiply, a, apply(Op::exp, apply(Op::negate, nodes_[b].operand[0])));
      case Op::amend: return a == b ? a : none;
      case Op::pow: return equals(b, 1) ? a : none;
      case Op::select: return c == d ? c : none;
      default: return none;
    }
  }

  constexpr int simplified_sum(int a, int b, int sign) {
    if (equals(b, 0)) return a;
    if (equals(a, 0)) return sign > 0 ? b : apply(Op::negate, b);
    if (is_constant(a) && is_constant(b)) {
      return exactly(intervals::sum_of(nodes_[a].value, sign * nodes_[b].value));
    }
    if (nodes_[b].op != Op::negate) return none;
    return apply(sign > 0 ? Op::subtract : Op::add, a, nodes_[b].operand[0]);
  }

  constexpr int simplified_product(int a, int b) {
    if (equals(a, 1)) return b;
    if (equals(b, 1)) return a;
    if (equals(a, -1)) return apply(Op::negate, b);
    if (equals(b, -1)) return apply(Op::negate, a);
    if (is_constant(a) && is_constant(b)) {
      return exactly(intervals::product_of(nodes_[a].value, nodes_[b].value));
    }
    // u^i u^j = u^(i+j), so that x * x is known to be a square.
    const int base = is_natural_power(a) ? nodes_[a].operand[0] : a;
    if (base != (is_natural_power(b) ? nodes_[b].operand[0] : b)) return none;
    return apply(Op::pow, base, constant(exponent(a) + exponent(b)));
  }

  [[nodiscard]] constexpr bool is_natural_power(int index) const {
    if (nodes_[index].op != Op::pow) return false;
    const double power = nodes_[nodes_[index].operand[1]].value;
    return power > 0 && is_whole(power);
  }
  [[nodiscard]] constexpr double exponent(int index) const {
    return is_natural_power(index) ? nodes_[nodes_[index].operand[1]].value : 1;
  }

  Table<Node, capacity> nodes_{};
  Table<int, capacity> first_user_{};
  Table<int, capacity> next_{};
  int first_leaf_ = 0;
  int size_ = 0;
  bool verbatim_ = false;
};

// One node of a tape, with arithmetic that appends to it.
struct Scalar : symbolic::Symbolic<Scalar> {
  Tape* tape = nullptr;
  int index = 0;

  constexpr Scalar() = default;
  constexpr Scalar(Tape& owner, int node) : tape(&owner), index(node) {}

  [[nodiscard]] constexpr Op op() const { return (*tape)[index].op; }
  [[nodiscard]] constexpr double value() const { return (*tape)[index].value; }
  [[nodiscard]] constexpr Scalar operand(int slot) const {
    return {*tape, (*tape)[index].operand[slot]};
  }
  [[nodiscard]] constexpr Scalar constant(double number) const {
    return {*tape, tape->constant(number)};
  }

  template <Op operation, class... Operands>
  static constexpr Scalar make(const Operands&... operands) {
    Tape* owner = nullptr;
    ((owner = tape_of(operands, owner)), ...);
    // Braces fix the order of evaluation, so that every compiler numbers the nodes alike.
    const Table<int, 4> at{index_of(operands, *owner)...};
    return {*owner, owner->apply(operation, at[0], at[1], at[2], at[3])};
  }

 private:
  static constexpr Tape* tape_of(const Scalar& scalar, Tape* /*known*/) { return scalar.tape; }
  static constexpr Tape* tape_of(double /*number*/, Tape* known) { return known; }
  static constexpr int index_of(const Scalar& scalar, Tape& /*owner*/) { return scalar.index; }
  static constexpr int index_of(double number, Tape& owner) { return owner.constant(number); }
};

}  // namespace leftinv::detail

namespace leftinv::symbolic {

// a < b ? c : d, in traced scalar code.
template <class... Operands>
  requires(sizeof...(Operands) == 4 && (std::is_same_v<Operands, detail::Scalar> || ...))
constexpr detail::Scalar if_less(const Operands&... operands) {
  return make<Op::select>(operands...);
}

}  // namespace leftinv::symbolic

namespace leftinv::detail {

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

constexpr Scalar at_least(const Scalar& a, const auto& bound) {
  return if_less(a, bound, bound, a);
}
constexpr Scalar at_most(const Scalar& a, const auto& bound) { return if_less(bound, a, bound, a); }

// One of two constants, by the type that the program runs in: only float rounds 1 + 2^-30 to 1.
constexpr Scalar by_precision(const Scalar& any, double in_float, double in_double) {
  return if_less(any.constant(1), 1 + 0x1p-30, in_double, in_float);
}
constexpr Scalar epsilon_of(const Scalar& any) { return by_precision(any, 0x1p-23, 0x1p-52); }

}  // namespace leftinv::detail
