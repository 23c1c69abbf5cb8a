// The inverse and the log-det of a system as scalar code, from its plan.
#pragma once

#include "leftinv/formula/inversion.hpp"
#include "leftinv/formula/peeling.hpp"
#include "leftinv/formula/systems/cut.hpp"
#include "leftinv/formula/systems/plan.hpp"

namespace leftinv::detail::systems {

// The plan's nodes on another tape, from the values of its symbols.
class Replay {
 public:
  constexpr Replay(const Plan& plan, const Scalar* values) : copy_(values) { plan.write_to(tape_); }

  constexpr Scalar operator()(int node) { return copy_({tape_, node}); }
  constexpr void set(int node, const Scalar& value) { copy_.replace({tape_, node}, value); }
  constexpr Tape& tape() { return tape_; }

 private:
  Tape tape_;
  Substitution copy_;
};

// `values` are the variables and the parameters.
constexpr Scalar log_det_of(const Plan& plan, const Scalar* values) {
  Replay replay(plan, values);
  Scalar total = values[0].constant(0);
  for (int i = 0; i < plan.step_count; ++i)
    total = total + log_abs(replay(plan.steps[i].determinant));
  return total;
}

// Runs the steps of a plan. Its inputs are the outputs, the parameters, and then whatever the
// solvers have found so far.
class Undoing {
 public:
  constexpr Undoing(const Plan& plan, const Scalar* in)
      : plan_(plan),
        replay_(plan, symbols_),
        solved_(in + plan.outputs + plan.symbols.count - plan.symbols.variables) {
    for (int i = 0; i < plan.symbols.count; ++i)
      symbols_[i] =
          i < plan.symbols.variables ? in[0] : in[plan.outputs + i - plan.symbols.variables];
    for (int i = 0; i < plan.outputs; ++i) {
      if (replay_.tape()[plan.results[i]].op != Op::constant) replay_.set(plan.results[i], in[i]);
    }
  }

  // Writes the inputs of that solver's equation: the values that it must reach, the given nodes and
  // the box. Returns their number.
  constexpr int pose(int solver, Scalar* out) {
    const Step& step = plan_.solver_step(solver);
    run_to(static_cast<int>(&step - plan_.steps));
    const bool is_joint = step.rule == Step::Rule::joint;
    int count = 0;
    for (int i = 0; i < step.from.count; ++i) {
      out[count++] = value(step.from, i);
      if (is_joint) out[i] = value(step.more, i) * out[i];
    }
    for (int i = 0; i < step.given.count; ++i) out[count++] = value(step.given, i);
    for (int i = 0; i < 2 * step.to.count && is_joint; ++i) {
      const Interval range = plan_.range(step.to, i % step.to.count);
      out[count++] = out[0].constant(i < step.to.count ? range.low : range.high);
    }
    return count;
  }

  constexpr void finish(Scalar* variables) {
    run_to(plan_.step_count);
    for (int i = 0; i < plan_.symbols.variables; ++i) variables[i] = replay_(i);
  }

 private:
  constexpr Scalar value(const Span& span, int i) { return replay_(plan_.node(span, i)); }

  constexpr void run_to(int end) {
    for (; next_ < end; ++next_) {
      const Step& step = plan_.steps[next_];
      Table<Scalar, most_formulas> found;
      if (step.solver > 0) {
        for (int i = 0; i < step.to.count; ++i) found[i] = *solved_++;
      } else if (step.rule == Step::Rule::operation) {
        found[0] = undo_operation(step);
      } else if (step.rule == Step::Rule::formula) {
        found[0] = undo_formula(step);
      } else if (step.rule == Step::Rule::linear) {
        undo_linear(step, found);
      } else {
        undo_polar(step, found);
      }
      for (int i = 0; i < step.to.count; ++i) replay_.set(plan_.node(step.to, i), found[i]);
    }
  }

  constexpr Scalar undo_operation(const Step& step) {
    const Scalar node(replay_.tape(), plan_.node(step.from, 0));
    const Scalar y = value(step.from, 0);
    if (has_several_variables(node.op()))
      return undo_arithmetic(node.op(), y, node.operand(0).index == plan_.node(step.to, 0),
                             value(step.given, 0));
    const Scalar possible =
        Scalar::make<Op::amend>(y, possible_value(node, y, plan_.range(step.from, 0), false));
    return undo_function(node.op(), possible, plan_.range(step.to, 0), node.operand(1).value())
        .value;
  }

  constexpr Scalar undo_formula(const Step& step) {
    Table<Scalar, Symbols::capacity> in;
    in[0] = value(step.from, 0);
    for (int i = 0; i < step.given.count; ++i) in[i + 1] = value(step.given, i);
    const auto range_of = [&](int i) {
      return i == 0 ? plan_.range(step.to, 0) : plan_.range(step.given, i - 1);
    };
    return closed_inverse(Cut::of(plan_, step, replay_.tape()).excerpt(range_of), range_of(0), in);
  }

  constexpr void undo_linear(const Step& step, Scalar* found) {
    const int k = step.to.count;
    for (int i = 0; i < k; ++i) {
      found[i] = symbols_[0].constant(0);
      for (int j = 0; j < k; ++j) {
        const Scalar entry = value(step.more, i * k + j);
        const Scalar rest = value(step.from, j) - value(step.more, k * k + j);
        const double number = entry.op() == Op::constant ? entry.value() : 1;
        if (number != 0) found[i] = number < 0 ? found[i] - -entry * rest : found[i] + entry * rest;
      }
    }
  }

  constexpr void undo_polar(const Step& step, Scalar* found) {
    const bool has_radius = plan_.node(step.to, 0) != plan_.node(step.to, 1);
    const int side = !has_radius || plan_.range(step.to, 0).positive() ? 1 : -1;
    const Scalar a = side * (value(step.from, 0) / value(step.more, 0));
    const Scalar b = side * (value(step.from, 1) / value(step.more, 1));
    const Scalar length = Scalar::make<Op::hypot>(a, b);
    found[0] = side * length;
    if (step.rule == Step::Rule::projected) {
      const Scalar c = b / length;
      found[1] = Scalar::make<Op::amend>(c, if_less(a, 0, not_a_number, c));
      return;
    }
    if (has_radius) replay_.set(plan_.node(step.to, 0), found[0]);
    const Scalar k = value(step.more, 2);
    const bool is_turned = k.op() != Op::constant || k.value() != 0;
    const Scalar angle =
        is_turned ? Scalar::make<Op::atan2>(b * cos(k) - a * sin(k), a * cos(k) + b * sin(k))
                  : Scalar::make<Op::atan2>(b, a);
    found[1] = in_the_turn_of(plan_.range(step.to, 1), angle);
  }

  // An angle from -pi to pi, moved by whole turns to the middle of `range`.
  static constexpr Scalar in_the_turn_of(const Interval& range, const Scalar& angle) {
    if (range.low >= -real::pi && range.high <= real::pi) return angle;
    const double start = range.low / 2 + range.high / 2 - real::pi;
    const double turns = real::abs(start) < 1e9 ? real::nearest(start / (2 * real::pi)) : 0;
    const double cut = start - 2 * real::pi * turns;
    const Scalar later = angle + 2 * real::pi * (turns + 1);
    return if_less(angle, cut, later, angle + 2 * real::pi * turns);
  }

  const Plan& plan_;
  Table<Scalar, Symbols::capacity> symbols_;
  Replay replay_;
  const Scalar* solved_;
  int next_ = 0;
};

constexpr int inputs_of_equation(const Step& step) {
  return (step.rule == Step::Rule::joint ? 3 : 1) * step.to.count + step.given.count;
}

// The unknowns of the solvers before this one.
constexpr int solved_before(const Plan& plan, int solver) {
  int count = 0;
  for (int earlier = 1; earlier < solver; ++earlier) count += plan.solver_step(earlier).to.count;
  return count;
}

constexpr void trace_equation(const Plan& plan, int solver, const Scalar* in, Scalar* out) {
  const Step& step = plan.solver_step(solver);
  Tape tape;
  plan.write_to(tape);
  Cut::of(plan, step, tape).trace(in, out);
  for (int i = 0; i < step.more.count; ++i) {
    if (tape[plan.node(step.more, i)].value < 0) out[i] = -out[i];
  }
}

}  // namespace leftinv::detail::systems
