// The scalar functions that gradients and solvers derive from a given one.
#pragma once

#include <cstdint>

#include "leftinv/formula/calculus.hpp"
#include "leftinv/formula/solver.hpp"
#include "leftinv/formula/trace.hpp"

namespace leftinv::detail {

enum class Derivation : std::uint8_t {
  adjoint,       // (inputs, cotangents of the outputs) -> cotangents of the inputs
  second_slope,  // of the one output, by the second input
  search_start,  // these four are described in solver.hpp
  search_step,
  search_finish,
  implicit_adjoint,
};
inline constexpr int derivation_count = 6;

constexpr int inputs_after(Derivation way, int inputs, int outputs) {
  if (way == Derivation::search_step || way == Derivation::search_finish)
    return inputs + Search::size;
  return way == Derivation::adjoint || way == Derivation::implicit_adjoint ? inputs + outputs
                                                                           : inputs;
}

constexpr int outputs_after(Derivation way, int inputs) {
  if (way == Derivation::search_start || way == Derivation::search_step) return Search::size;
  return way == Derivation::adjoint || way == Derivation::implicit_adjoint ? inputs : 1;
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

constexpr void derive(Derivation way, const Trace& function, const Scalar* in, Scalar* out) {
  switch (way) {
    case Derivation::adjoint: return adjoint(function, in, out);
    case Derivation::search_start: return start_search(function, in, out);
    case Derivation::search_step: return step_search(function, in, out);
    case Derivation::search_finish: return finish_search(function, in, out);
    case Derivation::implicit_adjoint: return implicit_adjoint(function, in, out);
    case Derivation::second_slope: function(in, out); out[0] = derivative(out[0], in[1]);
  }
}

template <class Function, Derivation Way>
struct DerivedFunction {
  static constexpr int inputs = inputs_after(Way, Function::inputs, Function::outputs);
  static constexpr int outputs = outputs_after(Way, Function::inputs);
  static constexpr void trace(const Scalar* in, Scalar* out) {
    derive(Way, trace_of<Function>, in, out);
  }
};

}  // namespace leftinv::detail
