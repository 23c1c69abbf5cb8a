// Every kind of instruction. runtime/primitives/ has a header for each.
#pragma once

#include "leftinv/base/linkage.hpp"
#include "leftinv/graph/program.hpp"

namespace leftinv::detail {

template <class T>
Primitives all_primitives();

}  // namespace leftinv::detail

#ifndef LEFTINV_COMPILED
#include "leftinv/runtime/bodies/primitives.hpp"
#endif
