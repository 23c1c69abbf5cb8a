// Without the compiled runtime there is one instruction set: that of the user's flags.
#pragma once

#include "leftinv/cpu/loops.hpp"
#include "leftinv/cpu/loops/all.hpp"

namespace leftinv::detail {

template <class T>
UsableLoops<T> find_usable_loops() {
  return {&LEFTINV_SET::all_loops<T>()};
}

}  // namespace leftinv::detail
