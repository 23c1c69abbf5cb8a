// The machine epsilon of the model's numbers, whose type a layer's text does not know.
#pragma once

#include <limits>

#include "leftinv/graph/builder.hpp"
#include "leftinv/transforms/pullback.hpp"

namespace leftinv::detail::primitives {

struct Epsilon {
  template <class Interpreter>
  static Rows record(Builder& op) {
    const Rows one = op.scalar(1);
    return op.whole(op.record(&Interpreter::template primitive<Epsilon>, {op.view(one)}, one));
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    *memory.at<T>(call.out[0]) = std::numeric_limits<T>::epsilon();
  }

  template <class Interpreter>
  static void pull(Pullback& /*at*/) {}
};

}  // namespace leftinv::detail::primitives
