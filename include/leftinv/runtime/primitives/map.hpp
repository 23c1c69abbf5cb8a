// A scalar function, entry by entry.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "leftinv/runtime/primitives/primitive.hpp"

namespace leftinv::detail::primitives {

struct Map {
  static constexpr const char* name = "map";

  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    const SharedFunction& function = in.function(in.inputs(), nothing);
    return op.rows_of_outputs(op.map(function, in.all()), function->outputs());
  }

  template <class T>
  static Run runner(Call& call) {
    return choose_loop<T>(call).map_for(call);
  }

  LEFTINV_SETUP static void pull(Pullback& at) {
    const TapeFunction& function = *at.attributes().function;
    const SharedFunction& adjoint = function.derived(Derivation::adjoint);
    const int inputs = function.inputs();
    std::vector<Rows> in;
    for (int i = 0; i < adjoint->inputs(); ++i)
      in.push_back(i < inputs ? at.in(i) : at.seed(i - inputs));
    const int first = at.op().map(adjoint, in);
    for (int i = 0; i < inputs; ++i) {
      // The cotangent of a summand is the seed itself, which needs no copy.
      const Node& result = adjoint->routine()[adjoint->routine_results()[i]];
      const bool is_seed = result.op == Op::input && result.value >= inputs;
      at.add(i, is_seed ? in[static_cast<std::size_t>(result.value)] : at.op().whole(first + i));
    }
  }

  // The adjoint at a seed of 1 holds the partial derivatives of one output.
  LEFTINV_SETUP static void push(Pushforward& at) {
    const TapeFunction& function = *at.attributes().function;
    for (int output = 0; output < function.outputs(); ++output) {
      std::vector<Rows> in;
      for (int i = 0; i < function.inputs(); ++i) in.push_back(at.in(i));
      for (int i = 0; i < function.outputs(); ++i)
        in.push_back(at.op().scalar(i == output ? 1 : 0));
      at.add_partials(at.op().map(function.derived(Derivation::adjoint), in), output);
    }
  }

  LEFTINV_SETUP static void emit(const Call& call, CText& c) {
    c_elementwise(c, call, [&](const std::vector<std::string>& in) {
      return c_routine(c, *call.function, in);
    });
  }
};

}  // namespace leftinv::detail::primitives
