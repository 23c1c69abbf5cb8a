// How a system of formulas is undone. A frontier of nodes starts as the outputs. Whatever can be
// computed from the rest of the frontier is known. Each step replaces some nodes of the frontier by
// as many nodes below them, which they and the known nodes decide, until it holds every variable.
#pragma once

#include <cstdint>

#include "leftinv/formula/expression.hpp"
#include "leftinv/formula/interval.hpp"
#include "leftinv/formula/matrices.hpp"
#include "leftinv/formula/tape.hpp"
#include "leftinv/formula/text.hpp"
#include "leftinv/formula/trace.hpp"

namespace leftinv::detail::systems {

inline constexpr int most_formulas = Symbols::most_variables;

// Node numbers that lie side by side in a plan's list.
struct Span {
  int first;
  int count;
};

struct Step {
  enum class Rule : std::uint8_t {
    operation,  // one strictly monotone operation, whose other operand is known
    formula,    // a strictly monotone formula of one node
    linear,     // `more` has the inverse matrix row by row, and then the offsets
    // (a R cos(t + k), b R sin(t + k)) -> (R, t), or (t, t) without an R. `more` has a, b and k.
    polar,
    projected,  // (a R sqrt(1 - c^2), b R c) -> (R, c), likewise
    joint,  // all principal minors are positive, once `from` is multiplied by the signs in `more`
  };

  Rule rule;
  Span from;
  Span to;
  Span given;  // the known nodes that it reads; one that only parameters decide is recomputed
  Span more;
  int determinant;  // a node
  int solver;       // its number among the steps that need a solver, from 1; or 0
};

struct Plan {
  static constexpr int most_nodes = 1536;
  static constexpr int most_steps = 160;
  static constexpr int most_listed = 1024;

  Symbols symbols;
  int outputs = 0;
  Table<int, most_formulas> results{};
  Table<PlainInterval, most_formulas> images{};

  bool is_defined = false;
  bool is_injective = false;
  bool is_onto = false;  // the box of `images`
  Note offending_part;

  int size = 0;
  Table<Node, most_nodes> nodes{};
  Table<PlainInterval, most_listed> ranges{};  // of the nodes in `listed`
  Table<int, most_listed> listed{};
  int listed_count = 0;
  Table<Step, most_steps> steps{};
  int step_count = 0;
  Table<Course, most_formulas> courses{};
  int solvers = 0;

  [[nodiscard]] constexpr int node(const Span& span, int i) const { return listed[span.first + i]; }
  [[nodiscard]] constexpr Interval range(const Span& span, int i) const {
    return ranges[span.first + i].interval();
  }

  [[nodiscard]] constexpr const Step& solver_step(int solver) const {
    int index = 0;
    while (steps[index].solver != solver) ++index;
    return steps[index];
  }

  // Writes its nodes to an empty tape, under the same numbers.
  constexpr void write_to(Tape& tape) const {
    for (int index = 0; index < size; ++index) {
      const auto& [op, operand, value] = nodes[index];
      if (op == Op::input) {
        tape.input(static_cast<int>(value));
      } else if (op == Op::constant) {
        tape.constant(value);
      } else {
        tape.append(op, operand[0], operand[1], operand[2], operand[3]);
      }
    }
  }
};

}  // namespace leftinv::detail::systems
