// The frontier of a system while its plan is sought, and what is known of its nodes.
#pragma once

#include "leftinv/formula/algebra/ends.hpp"
#include "leftinv/formula/algebra/pieces.hpp"
#include "leftinv/formula/prover.hpp"
#include "leftinv/formula/systems/cut.hpp"
#include "leftinv/formula/systems/plan.hpp"

namespace leftinv::detail::systems {

// A bit for each place in the frontier.
using Slots = unsigned;
constexpr Slots slot(int i) { return 1U << static_cast<unsigned>(i); }

class Frontier {
 public:
  // The tape holds the system, whose input i is symbol i.
  constexpr Frontier(Plan& plan, Tape& tape, algebra::Budget& budget)
      : plan_(plan),
        tape_(tape),
        budget_(budget),
        ranges_(tape, plan.symbols, plan.symbols.symbol[0].range) {
    for (int i = 0; i < plan.outputs; ++i) nodes_[i] = plan.results[i];
    budget.spend(5 * tape.size());
    survey();
  }

  [[nodiscard]] constexpr int size() const { return plan_.outputs; }
  constexpr Scalar operator[](int i) const { return {tape_, nodes_[i]}; }
  [[nodiscard]] constexpr Tape& tape() const { return tape_; }
  [[nodiscard]] constexpr algebra::Budget& budget() const { return budget_; }
  [[nodiscard]] constexpr const Ranges& ranges() const { return ranges_; }
  constexpr Interval range(const Scalar& node) {
    ranges_.extend();
    return ranges_[node];
  }

  // Whether slot i is still to be undone: it is no variable, and the other slots do not give it.
  [[nodiscard]] constexpr bool is_open(int i) const {
    const Scalar node = (*this)[i];
    if (needs_[node.index] != slot(i)) return false;
    for (int k = 0; k < arity(node.op()); ++k) {
      if (is_unknown(node.operand(k).index, slot(i))) return true;
    }
    return false;
  }
  [[nodiscard]] constexpr bool holds_every_variable() const {
    for (int i = 0; i < plan_.symbols.variables; ++i) {
      if (needs_[i] == unreached) return false;
    }
    return true;
  }

  // Whether the node cannot be computed from the frontier without `taken`.
  [[nodiscard]] constexpr bool is_unknown(int node, Slots taken) const {
    return (needs_[node] & (taken | unreached)) != 0;
  }
  // A fixed node depends on no variable. A number depends on no parameter either.
  [[nodiscard]] constexpr bool is_fixed(int node) const { return variable_in_[node] < 0; }
  [[nodiscard]] constexpr bool is_number(const Scalar& node) const {
    for (int k = 0; k < arity(node.op()); ++k) {
      if (!is_number(node.operand(k))) return false;
    }
    return node.op() != Op::input;
  }

  [[nodiscard]] constexpr Nodes nodes_in(Slots taken) const {
    Nodes all;
    for (; taken != 0; taken &= taken - 1) all.push(nodes_[__builtin_ctz(taken)]);
    return all;
  }

  [[nodiscard]] constexpr Cut cut(Slots taken, const Nodes& to) const {
    Cut part{&tape_, nodes_in(taken), to, {}};
    Table<bool, formula_capacity> is_seen{};
    for (int i = 0; i < part.from.count; ++i) gather(part, part.from.at[i], taken, is_seen);
    return part;
  }

  // Whether the node is proved never to be 0. Each is put to the algebra once.
  constexpr bool is_nonzero(const Scalar& node) {
    if (range(node).nonzero()) return true;
    if (node.index >= formula_capacity || arity(node.op()) == 0 || was_tried_[node.index])
      return false;
    was_tried_[node.index] = true;
    tighten(node, 0);
    return ranges_[node].nonzero();
  }

  // The first node that may be undefined or may jump, or -1.
  constexpr int first_irregular() {
    for (int index = 0; index < tape_.size(); ++index) {
      const auto tighten_to = [&](const Scalar& operand, double level) { tighten(operand, level); };
      if (!is_regular({tape_, index}, ranges_, budget_, tighten_to)) return index;
    }
    return -1;
  }

  // Takes a step, unless the plan is full. cut.to[i] takes the i-th of the slots.
  constexpr bool replace(Slots taken, Step::Rule rule, const Cut& cut, const Scalar& determinant,
                         const int* more = nullptr, int more_count = 0,
                         const Course* course = nullptr) {
    const int listed = 2 * cut.to.count + cut.given.count + more_count;
    ranges_.extend();
    bool fits = !cut.given.is_full && plan_.step_count < Plan::most_steps &&
                tape_.size() <= Plan::most_nodes &&
                plan_.listed_count + listed <= Plan::most_listed && plan_.solvers < most_formulas;
    for (int i = 0; i < cut.to.count; ++i) fits &= cut.to.at[i] < formula_capacity;
    if (!fits) return false;
    if (course != nullptr) plan_.courses[plan_.solvers++] = *course;
    plan_.steps[plan_.step_count++] = {rule,
                                       list(cut.from.at, cut.from.count),
                                       list(cut.to.at, cut.to.count),
                                       list(cut.given.at, cut.given.count),
                                       list(more, more_count),
                                       determinant.index,
                                       course != nullptr ? plan_.solvers : 0};
    for (int i = 0; taken != 0; taken &= taken - 1) {
      nodes_[__builtin_ctz(taken)] = cut.to.at[i];
      if (cut.to.at[i] >= surveyed_) surveyed_ = cut.to.at[i] + 1;
      ++i;
    }
    survey();
    return true;
  }

 private:
  static constexpr Slots unreached = slot(most_formulas);

  constexpr Span list(const int* nodes, int count) {
    for (int i = 0; i < count; ++i) {
      plan_.ranges[plan_.listed_count] = plain(ranges_.at(nodes[i]));
      plan_.listed[plan_.listed_count++] = nodes[i];
    }
    return {plan_.listed_count - count, count};
  }

  constexpr void survey() {
    budget_.spend(1 + surveyed_ / 6);
    Table<Slots, formula_capacity> own{};
    for (int i = 0; i < size(); ++i) own[nodes_[i]] = slot(i);
    for (int index = 0; index < surveyed_; ++index) {
      const auto& [op, operand, value] = tape_[index];
      const bool is_variable = index < plan_.symbols.variables;
      Slots needs = is_variable ? unreached : 0;
      int variable = is_variable ? index : -1;
      for (int k = arity(op); k-- > 0;) {
        needs |= needs_[operand[k]];
        if (variable < 0) variable = variable_in_[operand[k]];
      }
      needs_[index] = own[index] != 0 && variable >= 0 ? own[index] : needs;
      variable_in_[index] = variable;
    }
  }

  constexpr void gather(Cut& part, int index, Slots taken, bool* is_seen) const {
    if (is_seen[index] || part.to.has(index)) return;
    is_seen[index] = true;
    const Node& node = tape_[index];
    if (node.op == Op::input || (!is_unknown(index, taken) && !is_fixed(index)))
      return part.given.add(index);
    for (int k = 0; k < arity(node.op); ++k) gather(part, node.operand[k], taken, is_seen);
  }

  constexpr void tighten(const Scalar& node, double level) {
    int last = node.index;
    while (last >= surveyed_ && last > 0) last = tape_[last].operand[0];
    const Scalar variable(tape_, variable_in_[last] < 0 ? 0 : variable_in_[last]);
    const int halvings = budget_.left() > algebra::Budget::whole_amount ? 2 : 0;
    const Sign sign =
        algebra::Pieces({node, variable, false, level, halvings}, ranges_, budget_).sign();
    if (!sign.is_mixed())
      budget_.spend(5 *
                    ranges_.narrow(node, intervals::add(sign.values(), Interval::point(level))));
  }

  Plan& plan_;
  Tape& tape_;
  algebra::Budget& budget_;
  Ranges ranges_;
  int surveyed_ = tape_.size();
  Table<int, most_formulas> nodes_{};
  Table<Slots, formula_capacity> needs_{};
  Table<int, formula_capacity> variable_in_{};  // one that the node depends on, or -1
  Table<bool, formula_capacity> was_tried_{};
};

// Moves a cut below some nodes downwards, one operation at a time, the latest first.
class Descent {
 public:
  constexpr Descent(const Frontier& frontier, Slots taken)
      : frontier_(frontier), taken_(taken), nodes_(frontier.nodes_in(taken)) {}

  [[nodiscard]] constexpr const Nodes& nodes() const { return nodes_; }

  // Returns false if no node is left that may_pass(node) allows.
  constexpr bool step(const auto& may_pass) {
    int latest = -1;
    for (int i = 0; i < nodes_.count; ++i) {
      const Scalar node(frontier_.tape(), nodes_.at[i]);
      if ((latest < 0 || node.index > nodes_.at[latest]) && node.op() != Op::input &&
          may_pass(node))
        latest = i;
    }
    if (latest < 0 || nodes_.is_full || !frontier_.budget().spend(1 + nodes_.count / 2))
      return false;
    const Scalar node(frontier_.tape(), nodes_.at[latest]);
    nodes_.remove(latest);
    for (int k = 0; k < arity(node.op()); ++k) {
      if (frontier_.is_unknown(node.operand(k).index, taken_)) nodes_.add(node.operand(k).index);
    }
    return !nodes_.is_full;
  }

 private:
  const Frontier& frontier_;
  Slots taken_;
  Nodes nodes_;
};

}  // namespace leftinv::detail::systems
