// Like concat, but the result is evenly spaced rows of one value, which a further append extends in
// place. It records at most a gather.
#pragma once

#include "leftinv/runtime/primitives/primitive.hpp"

namespace leftinv::detail::primitives {

struct Append {
  static constexpr const char* name = "append";

  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    return op.rows_of(op.view(op.concat(in.any(0), in.in(1))));
  }
};

}  // namespace leftinv::detail::primitives
