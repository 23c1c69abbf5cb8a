// P = (A'A)^-1 A' for a shared matrix A of full column rank, computed in double.
#pragma once

#include "leftinv/graph/builder.hpp"
#include "leftinv/transforms/pullback.hpp"
#include "leftinv/base/error.hpp"
#include "leftinv/cpu/least_squares.hpp"

namespace leftinv::detail::primitives {

struct PseudoInverse {
  template <class Interpreter>
  static Rows record(Builder& op, const Rows& a) {
    if (a.phase == Phase::sample || a.rows < a.sites) {
      fail("expected a shared square or tall matrix to invert, found ", a.rows, " x ", a.sites);
    }
    return op.whole(op.record(&Interpreter::template primitive<PseudoInverse>, {op.view(a)},
                              {{a.sites, a.rows}, a.phase}));
  }

  template <class T>
  [[gnu::noinline]] static void run(const Call& call, const Memory& memory) {
    const Operand& a = call.in[0];
    const Strided<const T> matrix{memory.at<T>(a), a.stride};
    const Strided<T> transposed{memory.at<T>(call.out[0]), 1, a.rows};
    // The normal equations square the condition number, which only a narrower T can afford. They
    // are quicker only while A'A fits the cache.
    const bool affordable = sizeof(T) < sizeof(double) && a.sites <= 256;
    if (!affordable || !by_normal_equations(matrix, a.rows, a.sites, transposed))
      by_qr(matrix, a.rows, a.sites, transposed);
  }

  // The cotangent of A is (I - A P) G' P P' - P' G P' (Golub and Pereyra 1973).
  template <class Interpreter>
  LEFTINV_SETUP static void pull(Pullback& at) {
    Builder& op = at.op();
    const Rows p = at.out();
    const Rows g = at.seed();
    const Rows free_part = op.affine(op.transpose(g), op.outer(p, p));
    const Rows held_part = op.add(op.affine(op.transpose(at.in(0)), free_part), op.outer(g, p));
    at.add(0, op.subtract(free_part, op.affine(op.transpose(p), held_part)));  // A P = P' A'
  }
};

}  // namespace leftinv::detail::primitives
