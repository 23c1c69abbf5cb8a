// A scalar function, entry by entry.
#pragma once

#include <array>
#include <span>

#include "leftinv/graph/builder.hpp"
#include "leftinv/transforms/pullback.hpp"
#include "leftinv/formula/lowering.hpp"
#include "leftinv/cpu/loops/elementwise.hpp"
#include "leftinv/cpu/compiled_loop.hpp"

namespace leftinv::detail::primitives {

template <class F>
struct Map {
  using Function = F;
  static constexpr int inputs = F::inputs;
  static constexpr int outputs = F::outputs;

  // Worth doing in the registers of the affine map before it.
  static constexpr bool is_cheap = [] {
    bool cheap = inputs == 1 && outputs == 1 && routine_of<F>.size <= 6;
    for (const Node& node : routine_of<F>.nodes) {
      cheap &= node.op <= Op::abs || (node.op >= Op::add && node.op != Op::divide);
    }
    return cheap && routine_of<F>.nodes[routine_of<F>.results[0]].op == Op::select;
  }();

  static constexpr std::array<bool, inputs> reads = [] {
    std::array<bool, inputs> read{};
    for (const Node& node : routine_of<F>.nodes) {
      if (node.op == Op::input) read[static_cast<std::size_t>(node.value)] = true;
    }
    return read;
  }();

  // Returns the first output.
  template <class Interpreter>
  static int record(Builder& op, std::span<const Rows> in) {
    return op.map(&Interpreter::template primitive<Map>, in, reads.data(), outputs);
  }

  template <class V>
  [[gnu::always_inline]] static void evaluate(const V* in, V* out) {
    KernelOf<F>::evaluate(in, out);
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    run_elementwise<T>(call, memory, &vector_loop<T, KernelOf<F>>);
  }

  template <class Interpreter>
  LEFTINV_SETUP static void pull(Pullback& at) {
    std::array<Rows, inputs + outputs> in;
    for (int i = 0; i < inputs + outputs; ++i) in[i] = i < inputs ? at.in(i) : at.seed(i - inputs);
    const int first = Map<Adjoint<F>>::template record<Interpreter>(at.op(), in);
    for (int i = 0; i < inputs; ++i) {
      // The cotangent of a summand is the seed itself, which needs no copy.
      const Node& result = routine_of<Adjoint<F>>.nodes[routine_of<Adjoint<F>>.results[i]];
      const bool is_seed = result.op == Op::input && result.value >= inputs;
      at.add(i, is_seed ? in[static_cast<std::size_t>(result.value)] : at.op().whole(first + i));
    }
  }

  static void emit(const Call& call, auto& c) {
    c.map(call, routine_of<F>.nodes, routine_of<F>.results);
  }
};

}  // namespace leftinv::detail::primitives
