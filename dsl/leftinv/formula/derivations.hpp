// The scalar functions that gradients and solvers derive from a given one.
#pragma once

#include <cstdint>

#include "leftinv/formula/calculus.hpp"
#include "leftinv/formula/joint_solver.hpp"
#include "leftinv/formula/matrices.hpp"
#include "leftinv/formula/solver.hpp"
#include "leftinv/formula/trace.hpp"

namespace leftinv::detail {

enum class Derivation : std::uint8_t {
  adjoint,       // (inputs, cotangents of the outputs) -> cotangents of the inputs
  second_slope,  // of the one output, by the second input
  search_start,  // these three are described in solver.hpp and joint_solver.hpp
  search_step,
  search_finish,
  implicit_adjoint,
};
inline constexpr int derivation_count = 6;

// Of the state of a search for that many unknowns.
constexpr int search_size(int unknowns) {
  return unknowns == 1 ? Search::size : JointSearch::size(unknowns);
}

constexpr int inputs_after(Derivation way, int inputs, int outputs) {
  if (way == Derivation::search_step || way == Derivation::search_finish)
    return inputs + search_size(outputs);
  return way == Derivation::adjoint || way == Derivation::implicit_adjoint ? inputs + outputs
                                                                           : inputs;
}

constexpr int outputs_after(Derivation way, int inputs, int outputs) {
  if (way == Derivation::search_start || way == Derivation::search_step)
    return search_size(outputs);
  return way == Derivation::adjoint || way == Derivation::implicit_adjoint ? inputs : outputs;
}

constexpr void adjoint(const Trace& function, const Scalar* in, Scalar* out) {
  Table<Scalar, most_operands> results;
  function(in, results);
  Tape& tape = *in[0].tape;
  const int count = tape.size();
  NodeSums cotangents;
  for (int i = 0; i < function.outputs; ++i) cotangents.add(results[i], in[function.inputs + i]);
  pull_back(tape, count, cotangents);
  for (int i = 0; i < function.inputs; ++i) out[i] = cotangents.of(in[i]);
}

// (x, parameters, cotangents of x) -> cotangents of (y, parameters), by the implicit function
// theorem: dx = F_x^-1 (dy - F_p dp).
constexpr void implicit_adjoint(const Trace& equation, const Scalar* in, Scalar* out) {
  const int k = equation.outputs;
  Table<Scalar, most_joint> values;
  equation(in, values);
  Table<Table<Scalar, most_operands>, most_joint> partials;
  SmallMatrix<Scalar> transposed;
  for (int row = 0; row < k; ++row) {
    NodeSums sums;
    sums.add(values[row], in[0].constant(1));
    pull_back(*in[0].tape, values[row].index + 1, sums);
    for (int i = 0; i < equation.inputs; ++i) partials[row][i] = sums.of(in[i]);
    for (int i = 0; i < k; ++i) transposed.at[i][row] = partials[row][i];
    out[row] = in[equation.inputs + row];
  }
  transposed.solve(k, out);
  for (int i = k; i < equation.inputs; ++i) {
    out[i] = -(out[0] * partials[0][i]);
    for (int row = 1; row < k; ++row) out[i] = out[i] - out[row] * partials[row][i];
  }
}

constexpr void derive(Derivation way, const Trace& function, const Scalar* in, Scalar* out) {
  const bool is_joint = function.outputs > 1;
  switch (way) {
    case Derivation::adjoint: return adjoint(function, in, out);
    case Derivation::search_start:
      return (is_joint ? start_joint_search : start_search)(function, in, out);
    case Derivation::search_step:
      return (is_joint ? step_joint_search : step_search)(function, in, out);
    case Derivation::search_finish:
      return (is_joint ? finish_joint_search : finish_search)(function, in, out);
    case Derivation::implicit_adjoint: return implicit_adjoint(function, in, out);
    case Derivation::second_slope: function(in, out); out[0] = derivative(out[0], in[1]);
  }
}

template <class Function, Derivation Way>
struct DerivedFunction {
  static constexpr int inputs = inputs_after(Way, Function::inputs, Function::outputs);
  static constexpr int outputs = outputs_after(Way, Function::inputs, Function::outputs);
  static constexpr void trace(const Scalar* in, Scalar* out) {
    derive(Way, trace_of<Function>, in, out);
  }
};

}  // namespace leftinv::detail
