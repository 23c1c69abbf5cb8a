// P = (A'A)^-1 A' for a shared matrix A of full column rank, computed in double.
#pragma once

#include "leftinv/cpu/least_squares.hpp"
#include "leftinv/runtime/primitives/primitive.hpp"

namespace leftinv::detail::primitives {

struct PseudoInverse {
  static constexpr const char* name = "pseudo_inverse";

  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    const Rows a = in.in(0);
    if (a.phase == Phase::sample || a.rows < a.sites) {
      fail("expected a shared square or tall matrix to invert, found ", a.rows, " x ", a.sites);
    }
    return op.whole(op.record(name, {op.view(a)}, {{a.sites, a.rows}, a.phase}));
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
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
