// The machine epsilon of the model's numbers, whose type a layer's text does not know.
#pragma once

#include <limits>

#include "leftinv/runtime/primitives/primitive.hpp"

namespace leftinv::detail::primitives {

struct Epsilon {
  static constexpr const char* name = "epsilon";

  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& /*in*/) {
    const Rows one = op.scalar(1);
    return op.whole(op.record(name, {op.view(one)}, one));
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    *memory.at<T>(call.out[0]) = std::numeric_limits<T>::epsilon();
  }
};

}  // namespace leftinv::detail::primitives
