// The u with u + K(u) = z, for a dense kernel that does not read u(x): by substitution if it is
// triangular, and otherwise as a fixed point, or NaN where that does not settle. Derivatives come
// from the implicit function theorem.
#pragma once

#include <limits>
#include <string>

#include "leftinv/runtime/primitives/pair_sum.hpp"

namespace leftinv::detail::primitives {

// The v with (I + DK(u)) v = z, or that with the transpose.
template <Solving What>
struct PairLinearSolve {
  static constexpr const char* name =
      What == Solving::adjoint ? "pair_solve_adjoint" : "pair_solve_tangent";

  LEFTINV_SETUP static Rows record(auto& at, const Rows& z) {
    Builder& op = at.op();
    return op.whole(op.record(name, pair_operands(at, at.out(), op.view(z)), z, at.attributes()));
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    const TapeFunction& slope = slope_of(*call.function);
    pair_loops<T>(slope).pair_solve(call, memory, slope, What);
  }
};
using PairSolveAdjoint = PairLinearSolve<Solving::adjoint>;
using PairSolveTangent = PairLinearSolve<Solving::tangent>;

struct PairSolve {
  static constexpr const char* name = "pair_solve";

  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    return op.whole(record_pairs(op, name, in, in.in(0)));
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    pair_loops<T>(*call.function).pair_solve(call, memory, *call.function, Solving::values);
  }

  LEFTINV_SETUP static void pull(Pullback& at) {
    Builder& op = at.op();
    const Rows lambda = PairSolveAdjoint::record(at, at.seed());
    at.add(0, lambda);
    pull_pairs(at, PairSumAdjoint::name, at.out(), op.subtract(op.scalar(0), lambda));
  }

  LEFTINV_SETUP static void push(Pushforward& at) {
    Rows moved = at.tangent(0);
    bool kernel_moves = false;
    for (int k = 2; k < at.inputs(); ++k) kernel_moves |= at.moves(k);
    if (kernel_moves)
      moved = at.op().subtract(moved, PairSumTangent::record(at, at.out(), /*with_u=*/false));
    at.add(PairSolveTangent::record(at, moved));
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
    if (call.in[1].rows == 2) return assign(z_entry + " - sum", /*with_sum=*/true);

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
