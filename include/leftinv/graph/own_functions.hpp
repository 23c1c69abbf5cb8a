// The scalar functions that the library itself adds to a graph. The runtime compiles their loops.
#pragma once

#include <tuple>

#include "leftinv/formula/functions.hpp"
#include "leftinv/formula/tape.hpp"

namespace leftinv::detail {

// (v, least, greatest) -> 1 if v lies outside those bounds, NaN if v is NaN, and otherwise 0.
struct Outsider {
  static constexpr int inputs = 3;
  static constexpr int outputs = 1;
  static constexpr void trace(const Scalar* in, Scalar* out) {
    const Scalar& v = in[0];
    out[0] = if_less(v, in[1], 1, if_less(in[2], v, 1, if_less(-1, abs(v), 0, v)));
  }
};

// (outsiders, minus infinity, v) -> NaN if `outsiders` is NaN, minus infinity if it is 1 or more or
// if v is NaN, and otherwise v.
struct UnlessOutside {
  static constexpr int inputs = 3;
  static constexpr int outputs = 1;
  static constexpr void trace(const Scalar* in, Scalar* out) {
    const Scalar& outsiders = in[0];
    const Scalar& minus_infinity = in[1];
    const Scalar& v = in[2];
    out[0] = if_less(outsiders, 1, if_less(minus_infinity, v, v, minus_infinity),
                     outsiders + minus_infinity);
  }
};

using OwnFunctions =
    std::tuple<Operation<Op::add>, Operation<Op::subtract>, Outsider, UnlessOutside>;

}  // namespace leftinv::detail
