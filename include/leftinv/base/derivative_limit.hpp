// Log-dets, anchors and Newton's method store the whole derivative of an operator.
#pragma once

#include "leftinv/base/error.hpp"

namespace leftinv::detail {

inline constexpr long most_dense_unknowns = 8192;

inline void require_small_derivative(const char* place, long unknowns) {
  if (unknowns <= most_dense_unknowns) return;
  fail(place, ": expected at most ", most_dense_unknowns, " numbers in a sample, found ", unknowns);
}

}  // namespace leftinv::detail
