// Evaluates a scalar function's routine on vectors. Each node becomes one inlined operation.
#pragma once

#include <type_traits>
#include <utility>

#include "leftinv/formula/lowering.hpp"
#include "leftinv/cpu/loops/elementary.hpp"
#include "leftinv/cpu/loops/simd.hpp"
#include "leftinv/kernels/sine.hpp"

namespace leftinv::detail {

template <Op op, class V>
[[gnu::always_inline]] inline V operate(V& a, [[maybe_unused]] V& b, [[maybe_unused]] V& c,
                                        [[maybe_unused]] V& d) {
  if constexpr (op == Op::negate)
    return a * V(-1);  // with AVX-512, xsimd 8's -a is 0 - a, which loses the sign of a zero
  else if constexpr (op == Op::abs)
    return xsimd::abs(a);
  else if constexpr (op == Op::sqrt)
    return square_root(a);
  else if constexpr (op == Op::add)
    return a + b;
  else if constexpr (op == Op::subtract)
    return a - b;
  else if constexpr (op == Op::multiply)
    return a * b;
  else if constexpr (op == Op::divide)
    return quotient(a, b);
  else if constexpr (op == Op::pow)
    return power(a, b);
  else if constexpr (op == Op::select)
    return xsimd::select(a < b, c, d);
  else if constexpr (op == Op::exp && std::is_same_v<V, Vector<float>>)
    return exponential(a);
  else if constexpr ((op == Op::sin || op == Op::cos) && std::is_same_v<V, Vector<float>>)
    return suits_sine_wave(a) ? sine_wave<(op == Op::cos)>(a) : long_function<op>(a);
  else
    return long_function<op>(a);
}

template <auto Code, int Inputs>
struct ShortRoutine {
  static constexpr int inputs = Inputs;
  static constexpr auto code = Code;
};

template <class Function>
struct LongRoutine {
  static constexpr int inputs = Function::inputs;
  static constexpr const auto& code = routine_of<Function>;
};

template <class Source>
struct RoutineKernel {
  static constexpr int inputs = Source::inputs;
  static constexpr int outputs = sizeof(Source::code.results) / sizeof(int);

  template <class V>
  [[gnu::always_inline]] static void evaluate(const V* in, V* out) {
    evaluate(in, out, std::make_integer_sequence<int, Source::code.size>{},
             std::make_integer_sequence<int, outputs>{});
  }

 private:
  template <class V, int... Index, int... Output>
  [[gnu::always_inline]] static void evaluate(const V* in, V* out,
                                              std::integer_sequence<int, Index...> /*nodes*/,
                                              std::integer_sequence<int, Output...> /*outputs*/) {
    Table<V, sizeof...(Index)> nodes;
    [[maybe_unused]] const Table<bool, sizeof...(Index)> in_order{
        (nodes[Index] = node_value<Index>(in, nodes), true)...};
    ((out[Output] = nodes[Source::code.results[Output]]), ...);
  }

  template <int Index, class V>
  [[gnu::always_inline]] static V node_value(const V* in, V* nodes) {
    constexpr Node node = Source::code.nodes[Index];
    if constexpr (node.op == Op::input) {
      return in[static_cast<int>(node.value)];
    } else if constexpr (node.op == Op::constant) {
      return V(static_cast<typename V::value_type>(node.value));
    } else {
      return operate<node.op>(nodes[node.operand[0]], nodes[node.operand[1]],
                              nodes[node.operand[2]], nodes[node.operand[3]]);
    }
  }
};

// Equal short routines share their code. Long ones would make very long symbol names.
template <class Function>
constexpr auto kernel_of() {
  if constexpr (routine_of<Function>.size <= 32) {
    return RoutineKernel<ShortRoutine<routine_of<Function>, Function::inputs>>{};
  } else {
    return RoutineKernel<LongRoutine<Function>>{};
  }
}

template <class Function>
using KernelOf = decltype(kernel_of<Function>());

}  // namespace leftinv::detail
