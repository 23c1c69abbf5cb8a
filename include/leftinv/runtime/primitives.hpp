// Every kind of instruction. runtime/primitives/ has a header for each.
#pragma once

#include <span>

#include "leftinv/graph/program.hpp"

namespace leftinv::detail {

std::span<const Primitive> all_primitives();

}  // namespace leftinv::detail

#ifndef LEFTINV_COMPILED
#include "leftinv/runtime/bodies/primitives.hpp"
#endif
