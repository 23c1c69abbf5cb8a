// K(u) for a dense kernel with the scalar function F. kernels/pairs.hpp describes the operands.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "leftinv/graph/builder.hpp"
#include "leftinv/transforms/pullback.hpp"
#include "leftinv/formula/lowering.hpp"
#include "leftinv/cpu/loops/pairs.hpp"
#include "leftinv/cpu/compiled_loop.hpp"

namespace leftinv::detail::primitives {

// dg/du(y)
template <class F>
struct SourceSlope {
  static constexpr int inputs = F::inputs;
  static constexpr int outputs = 1;
  static constexpr void trace(const Scalar* in, Scalar* out) {
    F::trace(in, out);
    out[0] = derivative(out[0], in[1]);
  }
};

template <class T, class Function>
[[gnu::flatten]] void evaluate_pairs(const Vector<T>* in, Vector<T>* out) {
  KernelOf<Function>::evaluate(in, out);
}

// `Function` is F, or something derived from it.
template <class T, class F, class Function = F>
inline constexpr PairFunction<T> pair_function{&evaluate_pairs<T, Function>, F::inputs, F::targets};

LEFTINV_SETUP inline std::vector<View> pair_operands(Builder& op, int terms,
                                                     const std::vector<Rows>& in) {
  const int rows = in[0].rows * in[0].rows * terms;
  std::vector<View> views;
  for (const Rows& x : in) {
    views.push_back(op.view(views.size() > 1 && x.rows == 1 ? op.stride(x, 0, 0, rows) : x));
  }
  return views;
}

// The operands of the instruction at hand with another u, and then a seed.
LEFTINV_SETUP inline std::vector<View> pair_operands(Pullback& at, const Rows& u,
                                                     const Rows& seed) {
  std::vector<View> views{at.op().view(u)};
  for (int k = 1; k < at.inputs(); ++k) views.push_back(at.op().view(at.in(k)));
  views.push_back(at.op().view(seed));
  return views;
}

// Records `adjoint`, hands each coefficient its cotangent, and returns that of u.
LEFTINV_SETUP inline Rows pull_pairs(Pullback& at, const Primitive* adjoint, const Rows& u,
                                     const Rows& seed) {
  Builder& op = at.op();
  const int rows = at.in(2).rows;
  const Rows like{{u.rows + (at.inputs() - 2) * rows, u.sites, u.lanes}, seed.phase};
  const int value = op.record(adjoint, pair_operands(at, u, seed), like);
  for (int k = 2; k < at.inputs(); ++k)
    at.add(k, op.rows_of({value, u.rows + (k - 2) * rows, 1, rows}));
  return op.rows_of({value, 0, 1, u.rows});
}

// A field that no sample decides still changes with the coefficients.
inline Rows like_field(const Rows& u) { return {u, std::max(u.phase, Phase::prepared)}; }

// One type for all kernels, so that they share the code of Pairs::pull.
template <class T>
auto seed_of_target(const Sheet<T>& seed) {
  return [seed](int a, int /*b*/, int i, int /*j*/) { return seed(a, i); };
}

// Instructions that only adjoints record.
struct NotDifferentiated {
  template <class Interpreter>
  static void pull(Pullback& /*at*/) {
    fail("expected a first derivative of an integral operator, found a second");
  }
};

// Writes the loops over the terms of K(u)_a(x_i), and body(b, weight times Function).
template <class F, class Function = F>
void emit_pairs(const Call& call, const Operand& u, auto& c, const auto& body) {
  const Operand& weights = call.in[1];
  const int terms = call.in[2].rows / (u.rows * u.rows);
  const std::string b = c.loop("b", u.rows);
  const std::string row = c.index({{"a", u.rows * terms}, {b, terms}, {c.loop("l", terms), 1}});
  c.open("for (int j = 0; j < ", weights.rows == 2 ? "i" : std::to_string(u.sites), "; ++j)");
  std::vector<std::string> in{c.entry(u, "a", "i"), c.entry(u, b, "j")};
  for (int k = 0; k + 2 < F::inputs; ++k)
    in.push_back(c.entry(call.in[k + 2], row, k < F::targets ? "i" : "j"));
  std::string weight = c.entry(weights, "0", "j");
  if (weights.rows == 2)
    weight = "(" + weight + " + (j + 1 == i ? " + c.entry(weights, "1", "j") + " : 0))";
  body(b, weight + " * " + c.template routine<Function>(in)[0]);
  c.close(3);
}

// Opens the loops over i and a.
void open_targets(const Operand& u, auto& c) {
  c.open("for (int i = 0; i < ", u.sites, "; ++i)");
  c.open("for (int a = 0; a < ", u.rows, "; ++a)");
}

// Leaves K(u)_a(x_i) in `sum`.
template <class F>
void emit_pair_sum(const Call& call, const Operand& u, auto& c) {
  c.line(c.real(), " sum = 0;");
  emit_pairs<F>(call, u, c, [&](const std::string& /*b*/, const std::string& term) {
    c.line("sum += ", term, ";");
  });
}

template <class F>
struct PairSumAdjoint : NotDifferentiated {
  template <class T>
  static void run(const Call& call, const Memory& memory) {
    std::fill_n(memory.at<T>(call.out[0]), call.out[0].size(), T{0});
    for (int lane = 0; lane < call.out[0].lanes; ++lane) {
      const Sheet<T> seed(call.in.back(), memory, lane);
      Pairs<T>(call, memory, lane, pair_function<T, F, Adjoint<F>>, {call.in[0], memory, lane})
          .pull(seed_of_target(seed), false, {call.out[0], memory, lane});
    }
  }
};

template <class F>
struct PairSum {
  static_assert(F::inputs < Pairs<float>::most_inputs);

  template <class Interpreter>
  static Rows record(Builder& op, int terms, const Rows& u, const auto&... others) {
    return op.whole(op.record(&Interpreter::template primitive<PairSum>,
                              pair_operands(op, terms, {u, others...}), like_field(u)));
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    for (int lane = 0; lane < call.out[0].lanes; ++lane) {
      Pairs<T>(call, memory, lane, pair_function<T, F>, {call.in[0], memory, lane})
          .sum({call.out[0], memory, lane});
    }
  }

  template <class Interpreter>
  LEFTINV_SETUP static void pull(Pullback& at) {
    at.add(0, pull_pairs(at, &Interpreter::template primitive<PairSumAdjoint<F>>, at.in(0),
                         at.seed()));
  }

  static void emit(const Call& call, auto& c) {
    open_targets(call.in[0], c);
    emit_pair_sum<F>(call, call.in[0], c);
    c.line(c.entry(call.out[0], "a", "i"), " = sum;");
    c.close(2);
  }
};

}  // namespace leftinv::detail::primitives
