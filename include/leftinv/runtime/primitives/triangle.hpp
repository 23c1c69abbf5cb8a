// The diagonal of a shared square matrix, and triangular matrices made from its other entries.
#pragma once

#include <algorithm>
#include <cmath>

#include "leftinv/graph/builder.hpp"
#include "leftinv/transforms/pullback.hpp"

namespace leftinv::detail::primitives {

// A column.
struct Diagonal {
  template <class Interpreter>
  static Rows record(Builder& op, const Rows& square) {
    return op.whole(op.record(&Interpreter::template primitive<Diagonal>, {op.view(square)},
                              {{square.rows}, square.phase}));
  }

  template <class T>
  [[gnu::noinline]] static void run(const Call& call, const Memory& memory) {
    const Operand& square = call.in[0];
    for (int i = 0; i < square.rows; ++i)
      memory.at<T>(call.out[0])[i] = memory.at<T>(square)[i * square.stride + i];
  }

  template <class Interpreter>
  static void pull(Pullback& at);
};

// A given diagonal, the entries of an n x n matrix on one side of it over sqrt(n), and zeros. The
// option is the side: -1 below, 1 above, 0 neither.
struct Triangle {
  template <class Interpreter>
  static Rows record(Builder& op, const Rows& square, const Rows& diagonal, int side) {
    return op.whole(op.record(&Interpreter::template primitive<Triangle>,
                              {op.view(square), op.view(op.broadcast(diagonal, {{square.rows}}))},
                              {square, std::max(square.phase, diagonal.phase)}, side));
  }

  template <class T>
  [[gnu::noinline]] static void run(const Call& call, const Memory& memory) {
    const int n = call.out[0].rows;
    const int side = call.option;
    const auto scale = static_cast<T>(1 / std::sqrt(n));
    for (int i = 0; i < n; ++i) {
      const T* const in = memory.at<T>(call.in[0]) + i * call.in[0].stride;
      T* const out = memory.at<T>(call.out[0]) + i * call.out[0].stride;
      std::fill_n(out, n, T{0});
      if (side < 0) add_to(out, in, i, scale);
      if (side > 0) add_to(out + i + 1, in + i + 1, n - i - 1, scale);
      out[i] = memory.at<T>(call.in[1])[i * call.in[1].stride];
    }
  }

  template <class Interpreter>
  LEFTINV_SETUP static void pull(Pullback& at) {
    Builder& op = at.op();
    if (at.wants(0) && at.option() != 0)
      at.add(0, record<Interpreter>(op, at.seed(), op.scalar(0), at.option()));
    if (at.wants(1)) at.add(1, Diagonal::record<Interpreter>(op, at.seed()));
  }
};

template <class Interpreter>
LEFTINV_SETUP void Diagonal::pull(Pullback& at) {
  at.add(0, Triangle::record<Interpreter>(at.op(), at.in(0), at.seed(), 0));
}

}  // namespace leftinv::detail::primitives
