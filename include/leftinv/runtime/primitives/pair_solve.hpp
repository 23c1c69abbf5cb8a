// The u with u + K(u) = z, for a dense kernel that does not read u(x): by substitution if it is
// triangular, and otherwise as a fixed point, or NaN where that does not settle. Gradients come
// from the implicit function theorem.
#pragma once

#include <limits>
#include <string>

#include "leftinv/runtime/primitives/pair_sum.hpp"

namespace leftinv::detail::primitives {

// The lambda with (I + DK(u))' lambda = seed.
struct PairSolveAdjoint {
  static constexpr const char* name = "pair_solve_adjoint";

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    const TapeFunction& slope = slope_of(*call.function);
    pair_loops<T>(slope).pair_solve(call, memory, slope, true);
  }
};

struct PairSolve {
  static constexpr const char* name = "pair_solve";

  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    return op.whole(record_pairs(op, name, in, in.in(0)));
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    pair_loops<T>(*call.function).pair_solve(call, memory, *call.function, false);
  }

  LEFTINV_SETUP static void pull(Pullback& at) {
    Builder& op = at.op();
    const Rows u = at.out();
    const Rows seed = at.seed();
    const Rows lambda = op.whole(
        op.record(PairSolveAdjoint::name, pair_operands(at, u, seed), seed, at.attributes()));
    at.add(0, lambda);
    pull_pairs(at, PairSumAdjoint::name, u, op.subtract(op.scalar(0), lambda));
  }

  static void emit(const Call& call, CText& c) {
    c.is_float() ? emit_in<float>(call, c) : emit_in<double>(call, c);
  }

 private:
  template <class T>
  LEFTINV_SETUP static void emit_in(const Call& call, CText& c) {
    using Rule = Settling<T>;
    const Operand& u = call.out[0];
    const std::string z_entry = c.entry(call.in[0], "a", "i");
    const std::string u_entry = c.entry(u, "a", "i");
    const auto assign = [&](const std::string& value, bool with_sum = false) {
      open_targets(u, c);
      if (with_sum) emit_pair_sum(call, u, c);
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
    c.line(c.real(), " step = 0, scale = ", c.number(std::numeric_limits<T>::min()), ";");
    open_targets(u, c);
    emit_pair_sum(call, u, c);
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
