// A scalar function as data: the nodes that its results need. It is the same during compilation and
// at run time, so whatever is derived from a function is written once.
//
// In a layer's text a scalar function is a type with
//   static constexpr int inputs, outputs;
//   static constexpr void trace(const Scalar* in, Scalar* out);
// An equation has one output, and also
//   static constexpr Course course;
#pragma once

#include "leftinv/formula/interval.hpp"
#include "leftinv/formula/operations.hpp"
#include "leftinv/formula/tape.hpp"

namespace leftinv::detail {

// Of the inputs of a scalar function, and of its outputs.
inline constexpr int most_operands = 256;

// What is proved of F(x, parameters). The default is an increasing bijection of the line.
struct Course {
  struct End {
    double x;
    bool open;  // or so near a pole that it must not be tried
    bool has_limit;
    double limit;  // of F at x, for all parameters
  };
  End low{-Interval::infinity, true, true, -Interval::infinity};
  End high{Interval::infinity, true, true, Interval::infinity};
  bool increasing = true;
  bool may_overflow = true;  // in a part of F, so that its computed values jump
};

// It refers to nodes and results that lie elsewhere.
struct Trace {
  int inputs;
  int outputs;
  int size;
  const Node* nodes;
  const int* results;
  Course course = {};

  // Appends the function of `in` to their tape.
  constexpr void operator()(const Scalar* in, Scalar* out) const {
    Tape& tape = *in[0].tape;
    Table<int, Tape::capacity> moved;
    for (int index = 0; index < size; ++index) {
      const Node& node = nodes[index];
      if (node.op == Op::input) {
        moved[index] = in[static_cast<int>(node.value)].index;
      } else if (node.op == Op::constant) {
        moved[index] = tape.constant(node.value);
      } else {
        Table<int, 4> at{};
        for (int slot = arity(node.op); slot-- > 0;) at[slot] = moved[node.operand[slot]];
        moved[index] = tape.apply(node.op, at[0], at[1], at[2], at[3]);
      }
    }
    for (int i = 0; i < outputs; ++i) out[i] = Scalar(tape, moved[results[i]]);
  }
};

// Copies the nodes that `results` need, numbers the results anew, and returns the count.
constexpr int prune(const Tape& tape, int* results, int outputs, Node* nodes) {
  Table<int, Tape::capacity> moved{};  // first whether a node is needed, then its new number
  for (int i = 0; i < outputs; ++i) moved[results[i]] = 1;
  for (int index = tape.size() - 1; index >= 0; --index) {
    if (moved[index] == 0) continue;
    const Node& node = tape[index];
    for (int slot = arity(node.op); slot-- > 0;) moved[node.operand[slot]] = 1;
  }
  int size = 0;
  for (int index = 0; index < tape.size(); ++index) {
    if (moved[index] == 0) continue;
    Node node = tape[index];
    const int operands = arity(node.op);
    for (int slot = 0; slot < 4; ++slot)
      node.operand[slot] = slot < operands ? moved[node.operand[slot]] : 0;
    nodes[size] = node;
    moved[index] = size++;
  }
  for (int i = 0; i < outputs; ++i) results[i] = moved[results[i]];
  return size;
}

// Runs function(in, out) on an empty tape, and prunes it.
template <class Function>
constexpr int record_trace(Tape& tape, int inputs, int outputs, const Function& function,
                           Node* nodes, int* results) {
  Table<Scalar, most_operands> in;
  Table<Scalar, most_operands> out;
  for (int i = 0; i < inputs; ++i) in[i] = Scalar(tape, tape.input(i));
  function(in, out);
  for (int i = 0; i < outputs; ++i) results[i] = out[i].index;
  return prune(tape, results, outputs, nodes);
}

template <int Outputs, int Capacity = Tape::capacity>
struct Routine {
  Table<Node, Capacity> nodes;
  Table<int, Outputs> results;
  int size;
};

template <int Size, int Outputs>
constexpr Routine<Outputs, Size> trimmed(const Routine<Outputs>& full) {
  Routine<Outputs, Size> routine{};
  routine.size = Size;
  for (int index = 0; index < Size; ++index) routine.nodes[index] = full.nodes[index];
  for (int i = 0; i < Outputs; ++i) routine.results[i] = full.results[i];
  return routine;
}

template <class Function>
constexpr Routine<Function::outputs> traced() {
  static_assert(Function::inputs <= most_operands && Function::outputs <= most_operands);
  Tape tape;
  Routine<Function::outputs> full{};
  full.size = record_trace(tape, Function::inputs, Function::outputs, &Function::trace, full.nodes,
                           full.results);
  return full;
}

template <class Function>
inline constexpr auto nodes_of = [] {
  constexpr Routine<Function::outputs> full = traced<Function>();
  return trimmed<full.size>(full);
}();

template <class Function>
inline constexpr Trace trace_of = [] {
  Trace trace{Function::inputs, Function::outputs, nodes_of<Function>.size,
              nodes_of<Function>.nodes, nodes_of<Function>.results};
  if constexpr (requires { Function::course; }) trace.course = Function::course;
  return trace;
}();

}  // namespace leftinv::detail
