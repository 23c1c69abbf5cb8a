// The x with F(x, parameters) = y for a strictly monotone F, entry by entry, or NaN where there is
// none. Gradients come from the implicit function theorem.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "leftinv/formula/solver.hpp"
#include "leftinv/runtime/primitives/map.hpp"

namespace leftinv::detail::primitives {

// Each of the three stages has evaluate(inputs, outputs). A lane that has finished stays as it is.
template <int Inputs, class V>
[[gnu::always_inline]] inline V solve_lanes(const V* in, const auto& start, const auto& step,
                                            const auto& finish) {
  Table<V, Inputs + Search::size> all;
  std::copy_n(in, Inputs, all);
  V* const state = all + Inputs;
  start.evaluate(in, state);
  while (xsimd::any(state[Search::outcome] == V(Search::running))) step.evaluate(all, state);
  V x;
  finish.evaluate(all, &x);
  return x;
}

template <class Equation>
struct Root {
  static constexpr int inputs = Equation::inputs;
  static constexpr int outputs = 1;

  template <class V>
  static void evaluate(const V* in, V* out) {
    *out =
        solve_lanes<inputs>(in, KernelOf<SearchStart<Equation>>{}, KernelOf<SearchStep<Equation>>{},
                            KernelOf<SearchFinish<Equation>>{});
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    run_elementwise<T>(call, memory, &vector_loop<T, Root>);
  }

  template <class Interpreter>
  LEFTINV_SETUP static void pull(Pullback& at) {
    std::array<Rows, inputs + 1> in;
    for (int i = 0; i < inputs; ++i) in[i] = i == 0 ? at.out() : at.in(i);
    in[inputs] = at.seed();
    const int first = Map<ImplicitAdjoint<Equation>>::template record<Interpreter>(at.op(), in);
    for (int i = 0; i < inputs; ++i) at.add(i, at.op().whole(first + i));
  }

  template <class Writer>
  static void emit(const Call& call, Writer& c) {
    c.elementwise(call, [&](std::vector<std::string> in) {
      for (const std::string& start : c.template routine<SearchStart<Equation>>(in)) {
        in.push_back(c.new_name());
        c.line(c.real(), " ", in.back(), " = ", start, ";");
      }
      c.open("while (", in[inputs + Search::outcome], " == ", c.number(Search::running), ")");
      const std::vector<std::string> next = c.template routine<SearchStep<Equation>>(in);
      for (int i = 0; i < Search::size; ++i) c.line(in[inputs + i], " = ", next[i], ";");
      c.close();
      return c.template routine<SearchFinish<Equation>>(in);
    });
  }
};

}  // namespace leftinv::detail::primitives
