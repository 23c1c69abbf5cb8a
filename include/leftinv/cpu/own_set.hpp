// Without the compiled runtime there is one instruction set: that of the user's flags.
#pragma once

#include "leftinv/cpu/loops.hpp"
#include "leftinv/cpu/loops/all.hpp"

namespace leftinv::detail {

template <class T>
UsableLoops<T> find_usable_loops() {
  return {&LEFTINV_SET::all_loops<T>()};
}

template <class T>
void multiply(const Product<T>& product) {
  LEFTINV_SET::multiply(product);
}

template <class T>
void add_to(T* to, const T* from, int count, T factor) {
  LEFTINV_SET::add_to(to, from, count, factor);
}

}  // namespace leftinv::detail
