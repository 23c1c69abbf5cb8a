// The part of a system between some nodes and as many nodes below them.
#pragma once

#include <utility>

#include "leftinv/formula/calculus.hpp"
#include "leftinv/formula/matrices.hpp"
#include "leftinv/formula/monotony.hpp"
#include "leftinv/formula/study.hpp"
#include "leftinv/formula/systems/plan.hpp"

namespace leftinv::detail::systems {

struct Nodes {
  static constexpr int capacity = 2 * most_formulas;
  Table<int, capacity> at{};
  int count = 0;
  bool is_full = false;

  [[nodiscard]] constexpr int find(int node) const {
    int i = 0;
    while (i < count && at[i] != node) ++i;
    return i;
  }
  [[nodiscard]] constexpr bool has(int node) const { return find(node) < count; }
  constexpr void push(int node) {
    if (!(is_full |= count == capacity)) at[count++] = node;
  }
  // Inserts a node, unless it is there, and keeps a sorted list sorted.
  constexpr void add(int node) {
    if (has(node)) return;
    push(node);
    for (int i = count - 1; i > 0 && at[i - 1] > at[i]; --i) std::swap(at[i - 1], at[i]);
  }
  constexpr void remove(int position) {
    for (--count; position < count; ++position) at[position] = at[position + 1];
  }
};

// The nodes `from`, as functions of the unknown nodes `to` and the known nodes `given` below them.
struct Cut {
  Tape* tape;
  Nodes from;
  Nodes to;
  Nodes given;

  static constexpr Cut of(const Plan& plan, const Step& step, Tape& tape) {
    Cut cut{&tape, {}, {}, {}};
    for (int i = 0; i < step.from.count; ++i) cut.from.push(plan.node(step.from, i));
    for (int i = 0; i < step.to.count; ++i) cut.to.push(plan.node(step.to, i));
    for (int i = 0; i < step.given.count; ++i) cut.given.push(plan.node(step.given, i));
    return cut;
  }

  // `in` holds values for `to`, and then for `given`.
  constexpr void trace(const Scalar* in, Scalar* out) const {
    Substitution copy(in);
    for (int i = 0; i < to.count; ++i) copy.replace({*tape, to.at[i]}, in[i]);
    for (int i = 0; i < given.count; ++i) copy.replace({*tape, given.at[i]}, in[to.count + i]);
    for (int i = 0; i < from.count; ++i) out[i] = copy({*tape, from.at[i]});
  }

  // range_of(i) is that of input i of `trace`.
  [[nodiscard]] constexpr Symbols symbols(const auto& range_of) const {
    Symbols all;
    all.count = to.count + given.count;
    all.mentions = 2;
    for (int i = 0; i < all.count; ++i) all.symbol[i] = {"a", Source::trained, range_of(i)};
    return all;
  }
  [[nodiscard]] constexpr int input(int i) const {
    return i < to.count ? to.at[i] : given.at[i - to.count];
  }

  // For a cut with one node.
  [[nodiscard]] constexpr Excerpt excerpt(const auto& range_of) const {
    Excerpt part{{}, {*tape, from.at[0]}, symbols(range_of)};
    for (int i = 0; i < part.symbols.count; ++i) part.nodes[i] = input(i);
    return part;
  }
};

// Derivatives by one node of a cut's `to`, with the others and `given` held fixed.
class Slopes {
 public:
  constexpr Slopes(const Cut& cut, int variable) {
    for (int i = 0; i < cut.to.count + cut.given.count; ++i) slopes_[cut.input(i)] = none;
    slopes_[variable] = cut.tape->constant(1) + 1;
  }

  constexpr Scalar operator()(const Scalar& node) {
    return has(node) ? Scalar(*node.tape, slopes_[node.index] - 1) : node.constant(0);
  }

 private:
  static constexpr int none = -1;

  constexpr bool has(const Scalar& node) {
    if (slopes_[node.index] != 0) return slopes_[node.index] != none;
    Scalar total;
    for (int slot = first_differentiable_slot(node.op()); slot < arity(node.op()); ++slot) {
      if (!has(node.operand(slot))) continue;
      const Scalar term = chain_rule(node, slot, (*this)(node.operand(slot)));
      total = total.tape == nullptr ? term : total + term;
    }
    slopes_[node.index] = total.tape == nullptr ? none : total.index + 1;
    return total.tape != nullptr;
  }

  Table<int, formula_capacity> slopes_{};  // index + 1
};

constexpr SmallMatrix<Scalar> jacobian_of(const Cut& cut) {
  SmallMatrix<Scalar> jacobian;
  for (int j = 0; j < cut.to.count; ++j) {
    Slopes slopes(cut, cut.to.at[j]);
    for (int i = 0; i < cut.from.count; ++i)
      jacobian.at[i][j] = slopes({*cut.tape, cut.from.at[i]});
  }
  return jacobian;
}

// An interval with the operators of arithmetic.
struct Enclosed {
  Interval values;

  friend constexpr Enclosed operator+(const Enclosed& a, const Enclosed& b) {
    return {intervals::add(a.values, b.values)};
  }
  friend constexpr Enclosed operator-(const Enclosed& a, const Enclosed& b) {
    return a + Enclosed{intervals::negate(b.values)};
  }
  friend constexpr Enclosed operator*(const Enclosed& a, const Enclosed& b) {
    return {intervals::multiply(a.values, b.values)};
  }
  friend constexpr Enclosed operator/(const Enclosed& a, const Enclosed& b) {
    return {intervals::divide(a.values, b.values)};
  }
};

}  // namespace leftinv::detail::systems
