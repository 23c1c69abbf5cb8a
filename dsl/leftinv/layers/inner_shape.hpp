// The rule of layers that put the output of an inner network where its input was.
#pragma once

#include "leftinv/language/chain.hpp"

namespace leftinv::detail {

// The inner network's own violation, or else one if its output does not have the shape of x.
constexpr Violation violation_of_shape(const Summary& inner, const Space& x) {
  if (inner.violation) return inner.violation;
  const Space& y = inner.output;
  if (y.kind == x.kind && y.channels == x.channels && y.height == x.height && y.width == x.width)
    return {};
  return Violation{Rule::inner_network_must_keep_its_space};
}

}  // namespace leftinv::detail
