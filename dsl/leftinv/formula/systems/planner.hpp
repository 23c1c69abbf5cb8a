// Seeks the plan of a system. The rules are tried from the cheapest on, and after each step anew.
#pragma once

#include "leftinv/formula/limits.hpp"
#include "leftinv/formula/printing.hpp"
#include "leftinv/formula/systems/joint_rule.hpp"
#include "leftinv/formula/systems/linear_rule.hpp"
#include "leftinv/formula/systems/polar_rule.hpp"
#include "leftinv/formula/systems/single_rules.hpp"

namespace leftinv::detail::systems {

class Planner {
 public:
  static constexpr int budget = 3 * algebra::Budget::whole_amount;

  constexpr Planner(Plan& plan, Tape& tape)
      : plan_(plan), tape_(tape), frontier_(plan, tape, budget_) {}

  constexpr void run() {
    const int irregular = frontier_.first_irregular();
    if (irregular >= 0) {
      if (tape_[irregular].op == Op::select) plan_.symbols.flaw = Flaw::jump;
      return describe({tape_, irregular});
    }
    plan_.is_defined = true;
    while (!frontier_.holds_every_variable() && budget_.left() > 0 && takes_a_step()) continue;
    plan_.is_injective = frontier_.holds_every_variable();
    for (int i = 0; i < plan_.outputs; ++i)
      plan_.images[i] = plain(frontier_.ranges().at(plan_.results[i]));
    if (!plan_.is_injective) return blame();
    if (plan_.outputs == plan_.symbols.variables) find_images();
  }

 private:
  // Calls attempt(slots) for each set of `size` more open slots, until one succeeds.
  static constexpr bool for_some_group(Slots open, int size, Slots chosen, const auto& attempt) {
    if (size == 0) return attempt(chosen);
    for (Slots rest = open; rest != 0; rest &= rest - 1) {
      if (for_some_group(rest & (rest - 1), size - 1, chosen | (rest & ~(rest - 1)), attempt))
        return true;
    }
    return false;
  }

  constexpr bool takes_a_step() {
    // With outputs to spare, an angle keeps more digits if it comes from its cosine and its sine.
    const bool has_spares = plan_.outputs > plan_.symbols.variables;
    bool has_angle = false;
    Slots open = 0;
    for (int i = 0; i < frontier_.size(); ++i) {
      if (!frontier_.is_open(i)) continue;
      const bool waits =
          has_spares && (frontier_[i].op() == Op::cos || frontier_[i].op() == Op::sin);
      if (!waits && undo_operation(frontier_, i, false)) return true;
      has_angle |= waits;
      open |= slot(i);
    }
    const auto some = [&](int size, const auto& attempt) {
      return for_some_group(open, size, 0,
                            [&](Slots taken) { return budget_.spend(1) && attempt(taken); });
    };
    const auto linear = [&](Slots taken) { return LinearRule(frontier_, taken).apply(); };
    const auto polar = [&](Slots taken) {
      const int first = __builtin_ctz(taken);
      const int second = __builtin_ctz(taken & (taken - 1));
      return undo_polar(frontier_, first, second) || undo_polar(frontier_, second, first);
    };
    const auto formula = [&](Slots taken) {
      return undo_formula(frontier_, __builtin_ctz(taken), gates_,
                          formula_images_[plan_.step_count % Plan::most_steps]);
    };
    const auto joint = [&](Slots taken) { return undo_jointly(frontier_, taken); };
    return (has_angle && some(2, polar)) ||
           some(1,
                [&](Slots taken) {
                  return undo_operation(frontier_, __builtin_ctz(taken), true);
                }) ||
           (__builtin_popcount(open) > most_joint && linear(open)) || some(2, linear) ||
           some(2, polar) || some(1, formula) || some(3, linear) || some(4, linear) ||
           some(2, joint) || some(3, joint) || some(4, joint);
  }

  // The values of the frontier fill a box at first. A step keeps it so if each of its images is one
  // interval, whatever the known nodes are.
  constexpr void find_images() {
    Table<PlainInterval, formula_capacity> images{};
    for (int i = 0; i < plan_.symbols.variables; ++i)
      images[i] = plain(plan_.symbols.symbol[i].range);
    for (int index = plan_.step_count - 1; index >= 0; --index) {
      const Step& step = plan_.steps[index];
      for (int i = 0; i < step.to.count; ++i) {
        const Interval below = images[plan_.node(step.to, i)].interval();
        Interval image = Interval::open(0, 0);
        if (step.rule == Step::Rule::operation) image = image_of(step, below);
        if (step.rule == Step::Rule::linear && below == Interval{}) image = below;
        if (step.rule == Step::Rule::formula && below == plan_.range(step.to, 0))
          image = formula_images_[index].interval();
        if (!image.is_proper()) return;
        found_[i] = plain(image);
      }
      for (int i = 0; i < step.to.count; ++i) images[plan_.node(step.from, i)] = found_[i];
    }
    plan_.is_onto = true;
    for (int i = 0; i < plan_.outputs; ++i) plan_.images[i] = images[plan_.results[i]];
  }

  [[nodiscard]] constexpr Interval image_of(const Step& step, const Interval& below) const {
    const Scalar node(tape_, plan_.node(step.from, 0));
    const bool is_first = node.operand(0).index == plan_.node(step.to, 0);
    const Limit other = Limit::within(frontier_.ranges()[node.operand(is_first ? 1 : 0)]);
    const auto limit = [&](double end) {
      return limit_through(node, is_first ? Limit::at(end) : other,
                           is_first ? other : Limit::at(end), frontier_.ranges());
    };
    const Limit low = limit(below.low);
    const Limit high = limit(below.high);
    if (!low.exact() || !high.exact()) return Interval::open(0, 0);
    return low.value.low < high.value.low
               ? intervals::between(low.value, below.low_open, high.value, below.high_open)
               : intervals::between(high.value, below.high_open, low.value, below.low_open);
  }

  // The first output that could not be undone, or else one that adds nothing to the rest.
  constexpr void blame() {
    int at_fault = plan_.outputs - 1;
    for (int i = plan_.outputs - 1; i >= 0; --i) {
      if (frontier_[i].op() != Op::input) at_fault = i;
    }
    for (int i = plan_.outputs - 1; i >= 0; --i) {
      if (frontier_.is_open(i)) at_fault = i;
    }
    append_number(plan_.offending_part += "output ", at_fault);
    plan_.offending_part += ": ";
    describe({tape_, plan_.results[at_fault]});
  }

  constexpr void describe(const Scalar& node) {
    Table<const char*, Symbols::capacity> names{};
    for (int i = 0; i < plan_.symbols.count; ++i) names[i] = plan_.symbols.symbol[i].name;
    print(plan_.offending_part, node, names);
  }

  Plan& plan_;
  Tape& tape_;
  algebra::Budget budget_{budget};
  Frontier frontier_;
  Table<int, formula_capacity> gates_{};
  Table<PlainInterval, Plan::most_steps> formula_images_{};
  Table<PlainInterval, most_formulas> found_{};
};

// Variable i lies in domain_of(i).
constexpr Plan plan_for(const auto& domain_of, const auto&... formulas) {
  Plan plan;
  plan.symbols = symbols_of_system(formulas...);
  Symbols& symbols = plan.symbols;
  for (int i = 0; i < symbols.variables; ++i) symbols.symbol[i].range = domain_of(i);
  Tape tape;
  Table<Scalar, Symbols::capacity> values;
  for (int i = 0; i < symbols.count; ++i) values[i] = Scalar(tape, tape.input(i));
  if (symbols.flaw == Flaw::none)
    ((plan.results[plan.outputs++] = formulas.trace(symbols, values).index), ...);
  if (tape.size() >= formula_capacity) symbols.report(Flaw::size, "too many operations");
  plan.offending_part = symbols.flawed;
  if (symbols.flaw != Flaw::none) return plan;

  Planner(plan, tape).run();
  plan.size = tape.size() < Plan::most_nodes ? tape.size() : Plan::most_nodes;
  for (int index = 0; index < plan.size; ++index) plan.nodes[index] = tape[index];
  return plan;
}

}  // namespace leftinv::detail::systems
