// A node is a strictly monotone function of one node below it, whatever the known nodes are.
#pragma once

#include "leftinv/formula/analysis.hpp"
#include "leftinv/formula/monotony.hpp"
#include "leftinv/formula/systems/frontier.hpp"

namespace leftinv::detail::systems {

// Whether undo_function has an inverse.
constexpr bool can_undo(Op op, const Interval& range, double constant) {
  Tape scratch;
  return undo_function(op, Scalar(scratch, scratch.input(0)), range, constant).found;
}

// With `tries_algebra`, signs that intervals leave open are put to the algebra.
constexpr bool undo_operation(Frontier& frontier, int i, bool tries_algebra) {
  const Scalar node = frontier[i];
  const Op op = node.op();
  const bool is_first = frontier.is_unknown(node.operand(0).index, slot(i));
  const bool is_binary = has_several_variables(op);
  if (op == Op::select ||
      (is_binary && is_first == frontier.is_unknown(node.operand(1).index, slot(i))))
    return false;
  const Scalar inner = node.operand(is_first ? 0 : 1);
  const Scalar other = node.operand(is_first ? 1 : 0);
  const auto is_nonzero = [&](const Scalar& part) {
    return tries_algebra ? frontier.is_nonzero(part) : frontier.range(part).nonzero();
  };
  if (is_binary) {
    if ((op == Op::multiply || op == Op::divide) && !is_nonzero(other)) return false;
    if (op == Op::divide && !is_first && !is_nonzero(inner)) return false;
  } else {
    const auto is_strict = [&] {
      return slope_sign(op, frontier.range(inner), other.value()).nonzero();
    };
    if (!is_strict() && !(is_nonzero(inner) && is_strict())) return false;
    // An odd power with a pole, and the tangent, only rise on each side of it.
    if (!intervals::is_defined(op, frontier.range(inner), frontier.range(other)) ||
        !can_undo(op, frontier.range(inner), other.value())) {
      return false;
    }
  }
  Cut cut{node.tape, frontier.nodes_in(slot(i)), {}, {}};
  cut.to.push(inner.index);
  if (is_binary) cut.given.push(other.index);
  const Scalar slope = chain_rule(node, is_first ? 0 : 1, node.constant(1));
  return frontier.replace(slot(i), Step::Rule::operation, cut, slope);
}

// `image` gets the image of the formula if that is exact, and is otherwise empty.
// gates[node] is one more than the gate that was last tried for it, so that none is tried twice.
constexpr bool undo_formula(Frontier& frontier, int i, int* gates, PlainInterval& image) {
  const Scalar node = frontier[i];
  const int gate = gate_below(node, [&](int index) { return frontier.is_unknown(index, slot(i)); });
  if (gate < 0 || gates[node.index] == gate + 1) return false;
  gates[node.index] = gate + 1;
  Nodes to;
  to.push(gate);
  const Cut cut = frontier.cut(slot(i), to);
  if (cut.given.count > Symbols::most_others) return false;

  Tape tape;
  const Study study(tape, cut.excerpt([&](int k) { return frontier.ranges().at(cut.input(k)); }));
  const int allowed = frontier.budget().left() / 2;
  algebra::Budget budget(allowed < algebra::Budget::whole_amount ? allowed
                                                                 : algebra::Budget::whole_amount);
  const int before = budget.left();
  const FormulaFacts facts = facts_by(study, frontier.ranges().at(gate), budget);
  frontier.budget().spend(before - budget.left());
  if (facts.injective != Verdict::proved ||
      frontier.tape().size() + 2 * tape.size() > Plan::most_nodes)
    return false;
  image = plain(facts.onto_range == Verdict::proved ? facts.range : Interval::open(0, 0));
  return frontier.replace(slot(i), Step::Rule::formula, cut, Slopes(cut, gate)(node), nullptr, 0,
                          facts.closed_form ? nullptr : &facts.course);
}

}  // namespace leftinv::detail::systems
