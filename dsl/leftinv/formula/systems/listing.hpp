// The inverse of a system as text.
#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <vector>

#include "leftinv/formula/printing.hpp"
#include "leftinv/formula/show.hpp"
#include "leftinv/formula/systems/undoing.hpp"

namespace leftinv::detail::systems {

// A line for each variable, each solver, and each value that is used twice.
class Listing {
 public:
  explicit Listing(const Plan& plan) {
    const int parameters = plan.symbols.count - plan.symbols.variables;
    const int given = plan.outputs + parameters;
    std::vector<Scalar> in;
    for (int i = 0; i < given + solved_before(plan, plan.solvers + 1); ++i) {
      in.emplace_back(tape_, tape_.input(i));
      const bool is_parameter = i >= plan.outputs && i < given;
      shown_.push_back(named(
          is_parameter ? plan.symbols.symbol[plan.symbols.variables + i - plan.outputs].name
                       : (i < given ? "y" + std::to_string(i) : "s" + std::to_string(i - given))));
    }
    Undoing undoing(plan, in.data());
    std::vector<std::vector<Scalar>> posed(plan.solvers);
    for (int solver = 1; solver <= plan.solvers; ++solver) {
      std::vector<Scalar>& own = posed[solver - 1];
      own.resize(inputs_of_equation(plan.solver_step(solver)));
      undoing.pose(solver, own.data());
      for (const Scalar& node : own) count_use(node);
    }
    variables_.resize(plan.symbols.variables);
    undoing.finish(variables_.data());
    for (const Scalar& node : variables_) count_use(node);

    for (int solver = 1; solver <= plan.solvers; ++solver)
      write_solver(plan, solver, &shown_[given + solved_before(plan, solver)], posed[solver - 1]);
    for (std::size_t i = 0; i < variables_.size(); ++i) {
      const std::string value = text_of(shown(variables_[i]));
      if (value != variable_names[i]) text += variable_names[i] + (" = " + value) + "\n";
    }
  }

  std::string text;

 private:
  Scalar named(const std::string& name) {
    names_.push_back(texts_.emplace_back(name).c_str());
    return {page_, page_.input(static_cast<int>(names_.size()) - 1)};
  }

  [[nodiscard]] std::string text_of(const Scalar& node) const {
    std::string line;
    print(line, node, names_.data());
    return line;
  }

  static Scalar unamended(const Scalar& node) {
    return node.op() == Op::amend ? unamended(node.operand(0)) : node;
  }

  void count_use(const Scalar& used) {
    const Scalar node = unamended(used);
    if (uses_[node.index]++ > 0) return;
    for (int slot = 0; slot < arity(node.op()); ++slot) count_use(node.operand(slot));
  }

  // The node on the page, after the lines that it needs.
  Scalar shown(const Scalar& used) {
    const Scalar node = unamended(used);
    if (node.op() == Op::input) return shown_[static_cast<std::size_t>(node.value())];
    if (node.op() == Op::constant) return {page_, page_.constant(node.value())};
    if (on_page_[node.index] != 0) return {page_, on_page_[node.index] - 1};
    Table<int, 4> at{};
    for (int slot = 0; slot < arity(node.op()); ++slot) at[slot] = shown(node.operand(slot)).index;
    Scalar result(page_, page_.append(node.op(), at[0], at[1], at[2], at[3]));
    std::string name;
    for (std::size_t i = 0; i < variables_.size(); ++i) {
      if (unamended(variables_[i]).index == node.index) name = variable_names[i];
    }
    if (name.empty() && uses_[node.index] > 1) name = "t" + std::to_string(temporaries_++);
    if (!name.empty()) {
      text += name + " = " + text_of(result) + "\n";
      result = named(name);
    }
    on_page_[node.index] = result.index + 1;
    return result;
  }

  void write_solver(const Plan& plan, int solver, const Scalar* unknowns,
                    const std::vector<Scalar>& posed) {
    const Step& step = plan.solver_step(solver);
    std::vector<Scalar> in;
    for (const Scalar& node : posed) in.push_back(shown(node));
    const std::vector<Scalar> targets = in;
    for (int i = 0; i < step.to.count; ++i) in[i] = unknowns[i];
    Table<Scalar, most_joint> values;
    trace_equation(plan, solver, in.data(), values);
    for (int i = 0; i < step.to.count; ++i)
      text +=
          (i == 0 ? "solve " : "  and ") + text_of(values[i]) + " = " + text_of(targets[i]) + "\n";
    for (int i = 0; i < step.to.count; ++i)
      text += (i == 0 ? "  for " : ", ") + text_of(unknowns[i]) + " in " +
              to_string(plan.range(step.to, i));
    text += "\n";
  }

  Tape tape_;
  Tape page_{true};
  std::deque<std::string> texts_;
  std::vector<const char*> names_;
  std::vector<Scalar> shown_;  // the inputs
  std::vector<Scalar> variables_;
  std::vector<int> uses_ = std::vector<int>(Tape::capacity);
  std::vector<int> on_page_ = std::vector<int>(Tape::capacity);  // index + 1
  int temporaries_ = 0;
};

}  // namespace leftinv::detail::systems
