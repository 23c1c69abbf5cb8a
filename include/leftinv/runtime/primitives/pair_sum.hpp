// K(u) for a dense kernel with a scalar function g. cpu/loops/pair_walk.hpp describes the operands.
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

// The loops for a function of pairs, which always has many entries to work on.
template <class T>
const Loops<T>& pair_loops(const TapeFunction& function) {
  return cpu_for<T>(function.loops(), largest_value);
}

// A statement has u, the weights, the coefficients and perhaps the two operands of a list. Its
// integers are the terms and the count of the coefficients that go with x.
LEFTINV_SETUP inline int record_pairs(Builder& op, const char* name, const Arguments& in,
                                      const Shape& shape) {
  const Rows u = in.in(0);
  const Rows weights = in.shared(1, nothing, u.sites);
  const int inputs = in.function(nothing, 1)->inputs();
  const bool is_listed = in.inputs() == inputs + 2;
  in.require(inputs > 2 && inputs < most_pair_inputs, "a function of 3 to 25 inputs", inputs);
  in.require(is_listed || in.inputs() == inputs, "an operand for each input of the function",
             in.inputs());
  in.require(weights.rows <= (is_listed ? 1 : 2), "fewer rows of weights", weights.rows);
  const int rows = size_from(size_from(u.rows, u.rows), in.integer(0, 1));
  std::vector<View> views{op.view(u), op.view(weights)};
  for (int k = 2; k < inputs; ++k) {
    const Rows x = in.in(k);
    in.require(x.rows == 1 || x.rows == rows, "a coefficient with a row for each term", x.rows);
    in.require(x.sites == 1 || x.sites == u.sites, "a coefficient for each node", x.sites);
    in.require(x.phase != Phase::sample || u.phase == Phase::sample,
               "shared coefficients for a shared field", k);
    views.push_back(op.view(x.rows == 1 ? op.stride(x, 0, 0, rows) : x));
  }
  if (is_listed) {
    views.push_back(op.view(in.shared(inputs, 2, u.sites + 1)));
    views.push_back(op.view(in.shared(inputs + 1, 2)));
  }
  const PairOptions options{in.integer(1, 0, inputs - 2), inputs, is_listed, 0};
  // A field that no sample decides still changes with the coefficients.
  return op.record(name, std::move(views), {shape, std::max(u.phase, Phase::prepared)},
                   {options.stored(), in.function(inputs, 1)});
}

// The operands of the instruction at hand with another u, and then one more.
LEFTINV_SETUP inline std::vector<View> pair_operands(auto& at, const Rows& u, const View& last) {
  std::vector<View> views{at.op().view(u)};
  for (int k = 1; k < at.inputs(); ++k) views.push_back(at.op().view(at.in(k)));
  views.push_back(last);
  return views;
}

// The result has the cotangent of u, and then that of each coefficient that is `wanted`.
LEFTINV_SETUP inline int record_adjoint(auto& at, const char* adjoint, const Rows& u,
                                        const Rows& seed, const auto& wanted) {
  PairOptions options = PairOptions::from(at.attributes().options);
  for (int k = 2; k < options.inputs; ++k) options.unwanted |= wanted(k) ? 0 : 1 << k;
  const Rows like{{u.rows + (options.inputs - 2) * at.in(2).rows, u.sites, u.lanes}, seed.phase};
  return at.op().record(adjoint, pair_operands(at, u, at.op().view(seed)), like,
                        {options.stored(), at.attributes().function});
}

inline View cotangent_in(int value, const Rows& u, const Rows& coefficient, int k) {
  if (k == 0) return {value, 0, 1, u.rows};
  return {value, u.rows + (k - 2) * coefficient.rows, 1, coefficient.rows};
}

// Records `adjoint`, hands each coefficient its cotangent, and returns that of u.
LEFTINV_SETUP inline Rows pull_pairs(Pullback& at, const char* adjoint, const Rows& u,
                                     const Rows& seed) {
  const int value = record_adjoint(at, adjoint, u, seed, [&](int k) { return at.wants(k); });
  for (int k = 2; k < PairOptions::from(at.attributes().options).inputs; ++k)
    at.add(k, at.op().rows_of(cotangent_in(value, u, at.in(k), k)));
  return at.op().rows_of(cotangent_in(value, u, u, 0));
}

// Opens the loop over the sources j of target i, and returns the text of h_ij.
LEFTINV_SETUP inline std::string open_sources(const Call& call, CText& c) {
  const PairOptions options = PairOptions::from(call.options);
  const Operand& weights = call.in[1];
  const std::string weight = c.entry(weights, "0", "j");
  if (weights.rows == 2) {
    c.open("for (int j = 0; j < i; ++j)");
    return "(" + weight + " + (j + 1 == i ? " + c.entry(weights, "1", "j") + " : 0))";
  }
  if (!options.is_listed) {
    c.open("for (int j = 0; j < ", weights.sites, "; ++j)");
    return weight;
  }
  const Operand& starts = call.in[options.inputs];
  const Operand& links = call.in[options.inputs + 1];
  const auto start = [&](const char* node) {
    return "(double)" + c.entry(starts, "0", node) + " + (double)" + c.entry(starts, "1", node);
  };
  c.open("for (int k = (int)fmin(fmax(", start("i"), ", 0.0), ", links.sites, ".0); k < ",
         links.sites, " && k < ", start("i + 1"), "; ++k)");
  c.line("const int j = (int)fmin(fmax((double)", c.entry(links, "0", "k"), ", 0.0), ",
         weights.sites - 1, ".0);");
  if (weights.sites == 1) c.line("(void)j;");
  return c.entry(links, "1", "k") + " * " + weight;
}

// Writes the loops over the terms of K(u)_a(x_i), and body(b, weight times the function).
void emit_pairs(const Call& call, const TapeFunction& function, const Operand& u, CText& c,
                const auto& body) {
  const PairOptions options = PairOptions::from(call.options);
  const int terms = call.in[2].rows / (u.rows * u.rows);
  const std::string b = c.loop("b", u.rows);
  const std::string row = c.index({{"a", u.rows * terms}, {b, terms}, {c.loop("l", terms), 1}});
  const std::string weight = open_sources(call, c);
  std::vector<std::string> in{c.entry(u, "a", "i"), c.entry(u, b, "j")};
  for (int k = 0; k + 2 < options.inputs; ++k)
    in.push_back(c.entry(call.in[k + 2], row, k < options.targets ? "i" : "j"));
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

// After the operands of the sum come the tangents of u and of each coefficient.
struct PairSumTangent {
  static constexpr const char* name = "pair_sum_tangent";

  // Of K at u, where the coefficients move, and u does if `with_u`.
  LEFTINV_SETUP static Rows record(Pushforward& at, const Rows& u, bool with_u) {
    const auto tangent = [&](int k, bool moves) {
      return moves ? at.op().view(at.tangent(k)) : View{.rows = at.in(k).rows};
    };
    std::vector<View> views = pair_operands(at, u, tangent(0, with_u && at.moves(0)));
    for (int k = 2; k < PairOptions::from(at.attributes().options).inputs; ++k)
      views.push_back(tangent(k, at.moves(k)));
    return at.op().whole(at.op().record(name, std::move(views), u, at.attributes()));
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    const TapeFunction& adjoint = adjoint_of(*call.function);
    pair_loops<T>(adjoint).pair_push(call, memory, adjoint);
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

  static void push(Pushforward& at) {
    at.add(PairSumTangent::record(at, at.in(0), /*with_u=*/true));
  }

  LEFTINV_SETUP static void emit(const Call& call, CText& c) {
    open_targets(call.in[0], c);
    emit_pair_sum(call, call.in[0], c);
    c.line(c.entry(call.out[0], "a", "i"), " = sum;");
    c.close(2);
  }
};

}  // namespace leftinv::detail::primitives
