// The u with u + K(u) = z, for a dense kernel that does not read u(x): by substitution if it is
// triangular, and otherwise as a fixed point, or NaN where that does not settle. Gradients come
// from the implicit function theorem.
#pragma once

#include <string>

#include "leftinv/runtime/primitives/pair_sum.hpp"

namespace leftinv::detail::primitives {

// The lambda with (I + DK(u))' lambda = seed.
template <class F>
struct PairSolveAdjoint : NotDifferentiated {
  template <class T>
  static void run(const Call& call, const Memory& memory) {
    for (int lane = 0; lane < call.out[0].lanes; ++lane) {
      Pairs<T>(call, memory, lane, pair_function<T, F, SourceSlope<F>>, {call.in[0], memory, lane})
          .solve({call.in.back(), memory, lane}, {call.out[0], memory, lane}, true);
    }
  }
};

template <class F>
struct PairSolve {
  template <class Interpreter>
  static Rows record(Builder& op, int terms, const Rows& z, const auto&... others) {
    return op.whole(op.record(&Interpreter::template primitive<PairSolve>,
                              pair_operands(op, terms, {z, others...}), like_field(z)));
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    for (int lane = 0; lane < call.out[0].lanes; ++lane) {
      const Sheet<T> u(call.out[0], memory, lane);
      Pairs<T>(call, memory, lane, pair_function<T, F>, u)
          .solve({call.in[0], memory, lane}, u, false);
    }
  }

  template <class Interpreter>
  LEFTINV_SETUP static void pull(Pullback& at) {
    Builder& op = at.op();
    const Rows u = at.out();
    const Rows seed = at.seed();
    const Rows lambda = op.whole(op.record(&Interpreter::template primitive<PairSolveAdjoint<F>>,
                                           pair_operands(at, u, seed), seed));
    at.add(0, lambda);
    pull_pairs(at, &Interpreter::template primitive<PairSumAdjoint<F>>, u,
               op.subtract(op.scalar(0), lambda));
  }

  template <class Writer>
  static void emit(const Call& call, Writer& c) {
    using Rule = Settling<typename Writer::Real>;
    const Operand& u = call.out[0];
    const std::string z_entry = c.entry(call.in[0], "a", "i");
    const std::string u_entry = c.entry(u, "a", "i");
    const auto assign = [&](const std::string& value, bool with_sum = false) {
      open_targets(u, c);
      if (with_sum) emit_pair_sum<F>(call, u, c);
      c.line(u_entry, " = ", value, ";");
      c.close(2);
    };
    if (call.in[1].rows == 2) return assign(z_entry + " - sum", true);

    const std::string size = std::string("fabs") + c.suffix();
    c.open();
    c.line(c.real(), " last = INFINITY;");
    c.line("int settled = 0;");
    assign(z_entry);
    c.open("for (int sweep = 0; sweep < ", Rule::most_sweeps, " && !settled; ++sweep)");
    c.line(c.real(),
           " step = 0, scale = ", c.number(std::numeric_limits<typename Writer::Real>::min()), ";");
    open_targets(u, c);
    emit_pair_sum<F>(call, u, c);
    c.line("const ", c.real(), " move = ", size, "(", z_entry, " - sum - ", u_entry, ");");
    c.line("if (move > step || isnan(move)) step = move;");
    c.line("scale = fmax", c.suffix(), "(scale, ", size, "(", z_entry, ") + ", size, "(sum));");
    c.line(u_entry, " = ", z_entry, " - sum;");
    c.close(2);
    c.line("if (!isfinite(step)) break;");
    c.line("settled = step <= scale * (step < last ? ", c.number(Rule::settled), " : ",
           c.number(Rule::stalled), ");");
    c.line("last = step;");
    c.close();
    c.open("if (!settled)");
    assign("NAN");
    c.close(2);
  }
};

}  // namespace leftinv::detail::primitives
