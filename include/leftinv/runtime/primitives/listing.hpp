// Statements that only name numbers, or edit a list of rows. They record at most a copy.
#pragma once

#include "leftinv/runtime/primitives/primitive.hpp"

namespace leftinv::detail::primitives {

struct Constant {
  static constexpr const char* name = "constant";

  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    const Shape shape{in.integer(0, 0), in.integer(1, 0)};
    const SharedTable& table = in.table(shape.rows, shape.sites);
    return shape.size() == 1 ? op.scalar(table->front())
                             : op.whole(op.graph().constant(shape, table));
  }
};

// Rows first, first + step, ..., and then zeros up to a total.
struct Stride {
  static constexpr const char* name = "stride";

  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    const auto any = [&](int i) { return in.integer(i, -largest_value); };
    return op.stride(in.any(0), any(0), any(1), any(2), any(3));
  }
};

struct Pick {
  static constexpr const char* name = "pick";

  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    return op.pick(in.any(0), in.integers());
  }
};

struct Concat {
  static constexpr const char* name = "concat";

  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    return op.concat(in.any(0), in.any(1));
  }
};

struct Reshape {
  static constexpr const char* name = "reshape";

  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    return op.reshape(in.any(0), in.integer(0, 0), in.integer(1, 1));
  }
};

}  // namespace leftinv::detail::primitives
