// W x + b across the rows of x, or the same with W transposed. If its output is a total, it adds to
// it. The planner may merge a rectifier into it, which is then its function.
#pragma once

#include "leftinv/emit/c_affine.hpp"
#include "leftinv/runtime/primitives/primitive.hpp"

namespace leftinv::detail::primitives {

struct Affine {
  static constexpr const char* name = "affine";

  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    const Rows bias = in.inputs() > 2 ? in.in(2) : Rows{};
    return op.affine(in.shared(0), in.in(1), in.inputs() > 2 ? &bias : nullptr);
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    const Operand& w = call.in[0];
    const Operand& x = call.in[1];
    const Operand& y = call.out[0];
    T* const out = memory.at<T>(y);
    const bool transposed = call.options[0] == matrix_transposed;
    const T* const bias = call.in.size() > 2 ? memory.at<T>(call.in[2]) : nullptr;
    const double* const slope = call.function ? &call.slope : nullptr;
    if (transposed && y.width() == 1) {  // as the row x' W
      return multiply<T>({1, x.rows, y.rows, memory.at<T>(x), 0, x.stride, memory.at<T>(w),
                          w.stride, out, 0, nullptr, bias, slope});
    }
    multiply<T>({y.rows, x.rows, y.width(), memory.at<T>(w), transposed ? 1 : w.stride,
                 transposed ? w.stride : 1, memory.at<T>(x), x.stride, out, y.stride, bias,
                 y.arena == Arena::totals ? out : nullptr, slope});
  }

  static void narrow(Call& call, int first) {
    call.in[0].offset += first * (call.options[0] == matrix_transposed ? 1 : call.in[0].stride);
    if (call.in.size() > 2) call.in[2].offset += first;
  }

  LEFTINV_SETUP static void pull(Pullback& at) {
    Builder& op = at.op();
    const bool transposed = at.option() == matrix_transposed;
    const Rows g = at.seed();
    if (at.wants(0)) at.add(0, transposed ? op.outer(at.in(1), g) : op.outer(g, at.in(1)));
    if (at.wants(1) && transposed && op.is_for_c) {
      // Along the rows of the same matrix, so that a header holds it only once.
      const Rows like{at.in(1), g.phase};
      at.add(1, op.whole(op.record(name, {op.view(at.in(0)), op.view(g)}, like)));
    } else if (at.wants(1)) {
      at.add(1, op.affine(at.in(0), g, nullptr, transposed ? 0 : matrix_transposed));
    }
    if (at.inputs() > 2) at.add(2, g);
  }

  static void push(Pushforward& at) { at.repeat_on_tangents(2); }

  static void emit(const Call& call, CText& c) { c_affine(call, c); }
};

}  // namespace leftinv::detail::primitives
