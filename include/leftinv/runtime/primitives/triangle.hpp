// The diagonal of a shared square matrix, and triangular matrices made from its other entries.
#pragma once

#include <algorithm>
#include <cmath>

#include "leftinv/runtime/primitives/primitive.hpp"

namespace leftinv::detail::primitives {

// The diagonal, as a column.
struct Diagonal {
  static constexpr const char* name = "diagonal";

  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    return record(op, in.shared(0, nothing, in.in(0).rows));
  }

  LEFTINV_SETUP static Rows record(Builder& op, const Rows& square) {
    return op.whole(op.record(name, {op.view(square)}, {{square.rows}, square.phase}));
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    const Operand& square = call.in[0];
    for (int i = 0; i < square.rows; ++i)
      memory.at<T>(call.out[0])[i] = memory.at<T>(square)[i * square.stride + i];
  }

  static void pull(Pullback& at);
};

// A given diagonal, the entries of an n x n matrix on one side of it over sqrt(n), and zeros. The
// option is the side: -1 below, 1 above, 0 neither.
struct Triangle {
  static constexpr const char* name = "triangle";

  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    return record(op, in.shared(0, nothing, in.in(0).rows), in.shared(1, nothing, 1),
                  in.integer(0, -1, 1));
  }

  LEFTINV_SETUP static Rows record(Builder& op, const Rows& square, const Rows& diagonal,
                                   int side) {
    return op.whole(op.record(name,
                              {op.view(square), op.view(op.broadcast(diagonal, {{square.rows}}))},
                              {square, std::max(square.phase, diagonal.phase)}, {{side}}));
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    const int n = call.out[0].rows;
    const int side = call.options[0];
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

  LEFTINV_SETUP static void pull(Pullback& at) {
    Builder& op = at.op();
    if (at.wants(0) && at.option() != 0)
      at.add(0, record(op, at.seed(), op.scalar(0), at.option()));
    if (at.wants(1)) at.add(1, Diagonal::record(op, at.seed()));
  }
};

inline void Diagonal::pull(Pullback& at) {
  at.add(0, Triangle::record(at.op(), at.in(0), at.seed(), 0));
}

}  // namespace leftinv::detail::primitives
