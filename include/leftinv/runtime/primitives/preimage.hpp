// x
#pragma once

#include "leftinv/runtime/primitives/primitive.hpp"

namespace leftinv::detail::primitives {

struct Preimage {
  static constexpr const char* name = "preimage";
};

}  // namespace leftinv::detail::primitives
