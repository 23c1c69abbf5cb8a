// K(u) for a dense kernel with a scalar function g. cpu/loops/pairs.hpp describes the operands.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/runtime/primitives/primitive.hpp"

namespace leftinv::detail::primitives {

inline const TapeFunction& slope_of(const TapeFunction& g) {
  return *g.derived(Derivation::second_slope);
}
inline const TapeFunction& adjoint_of(const TapeFunction& g) {
  return *g.derived(Derivation::adjoint);
}

// The nodes fill many vectors.
template <class T>
const Loops<T>& pair_loops(const TapeFunction& function) {
  return cpu_for<T>(function.loops(), largest_value);
}

// A statement has u, the weights and the coefficients, and as integers the terms and the count of
// the coefficients that go with x.
LEFTINV_SETUP inline int record_pairs(Builder& op, const char* name, const Arguments& in,
                                      const Shape& shape) {
  const Rows u = in.in(0);
  const Rows weights = in.shared(1, nothing, u.sites);
  in.require(weights.rows <= 2, "one or two rows of weights", weights.rows);
  in.require(in.inputs() > 2 && in.inputs() < most_pair_inputs, "3 to 23 inputs", in.inputs());
  const int rows = size_from(size_from(u.rows, u.rows), in.integer(0, 1));
  std::vector<View> views{op.view(u), op.view(weights)};
  for (int k = 2; k < in.inputs(); ++k) {
    const Rows x = in.in(k);
    in.require(x.rows == 1 || x.rows == rows, "a coefficient with a row for each term", x.rows);
    in.require(x.sites == 1 || x.sites == u.sites, "a coefficient for each node", x.sites);
    in.require(x.phase != Phase::sample || u.phase == Phase::sample,
               "shared coefficients for a shared field", k);
    views.push_back(op.view(x.rows == 1 ? op.stride(x, 0, 0, rows) : x));
  }
  // A field that no sample decides still changes with the coefficients.
  return op.record(name, std::move(views), {shape, std::max(u.phase, Phase::prepared)},
                   {{in.integer(1, 0, in.inputs() - 2), in.inputs()}, in.function(in.inputs(), 1)});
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
LEFTINV_SETUP inline Rows pull_pairs(Pullback& at, const char* adjoint, const Rows& u,
                                     const Rows& seed) {
  Builder& op = at.op();
  const int rows = at.in(2).rows;
  const Rows like{{u.rows + (at.inputs() - 2) * rows, u.sites, u.lanes}, seed.phase};
  const int value = op.record(adjoint, pair_operands(at, u, seed), like, at.attributes());
  for (int k = 2; k < at.inputs(); ++k)
    at.add(k, op.rows_of({value, u.rows + (k - 2) * rows, 1, rows}));
  return op.rows_of({value, 0, 1, u.rows});
}

// Writes the loops over the terms of K(u)_a(x_i), and body(b, weight times the function).
void emit_pairs(const Call& call, const TapeFunction& function, const Operand& u, CText& c,
                const auto& body) {
  const Operand& weights = call.in[1];
  const int terms = call.in[2].rows / (u.rows * u.rows);
  const std::string b = c.loop("b", u.rows);
  const std::string row = c.index({{"a", u.rows * terms}, {b, terms}, {c.loop("l", terms), 1}});
  c.open("for (int j = 0; j < ", weights.rows == 2 ? "i" : std::to_string(u.sites), "; ++j)");
  std::vector<std::string> in{c.entry(u, "a", "i"), c.entry(u, b, "j")};
  for (int k = 0; k + 2 < call.options[1]; ++k)
    in.push_back(c.entry(call.in[k + 2], row, k < call.options[0] ? "i" : "j"));
  std::string weight = c.entry(weights, "0", "j");
  if (weights.rows == 2)
    weight = "(" + weight + " + (j + 1 == i ? " + c.entry(weights, "1", "j") + " : 0))";
  body(b, weight + " * " + c_routine(c, function, in)[0]);
  c.close(3);
}

// Opens the loops over i and a.
inline void open_targets(const Operand& u, CText& c) {
  c.open("for (int i = 0; i < ", u.sites, "; ++i)");
  c.open("for (int a = 0; a < ", u.rows, "; ++a)");
}

// Leaves K(u)_a(x_i) in `sum`.
inline void emit_pair_sum(const Call& call, const Operand& u, CText& c) {
  c.line(c.real(), " sum = 0;");
  emit_pairs(call, *call.function, u, c, [&](const std::string& /*b*/, const std::string& term) {
    c.line("sum += ", term, ";");
  });
}

struct PairSumAdjoint {
  static constexpr const char* name = "pair_sum_adjoint";

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    const TapeFunction& adjoint = adjoint_of(*call.function);
    const Operand& seed = call.in.back();
    std::fill_n(memory.at<T>(call.out[0]), call.out[0].size(), T{0});
    for (int lane = 0; lane < call.out[0].lanes; ++lane) {
      pair_loops<T>(adjoint).pair_pull(call, memory, adjoint, lane,
                                       {memory.at<T>(seed) + lane, seed.stride, 0, seed.lanes, 0});
    }
  }
};

struct PairSum {
  static constexpr const char* name = "pair_sum";

  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    return op.whole(record_pairs(op, name, in, in.in(0)));
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    pair_loops<T>(*call.function).pair_sum(call, memory, *call.function);
  }

  LEFTINV_SETUP static void pull(Pullback& at) {
    at.add(0, pull_pairs(at, PairSumAdjoint::name, at.in(0), at.seed()));
  }

  LEFTINV_SETUP static void emit(const Call& call, CText& c) {
    open_targets(call.in[0], c);
    emit_pair_sum(call, call.in[0], c);
    c.line(c.entry(call.out[0], "a", "i"), " = sum;");
    c.close(2);
  }
};

}  // namespace leftinv::detail::primitives
