// The choice among the instruction sets. Everything outside cpu/loops/ is the same on every
// processor.
#pragma once

#include <array>
#include <cstddef>

#include "leftinv/base/linkage.hpp"
#include "leftinv/cpu/table.hpp"
#include "leftinv/graph/function_text.hpp"

namespace leftinv::detail {

// The sets that this program has and this processor can run, widest first; the others are null.
template <class T>
using UsableLoops = std::array<const Loops<T>*, 3>;

template <class T>
UsableLoops<T> find_usable_loops();

template <class T>
const UsableLoops<T>& usable_loops() {
  static const UsableLoops<T> sets = find_usable_loops<T>();
  return sets;
}

template <class T>
const Loops<T>& cpu() {
  return *usable_loops<T>()[0];
}

// The set that runs a scalar function on `count` entries. A loop that was compiled for narrower
// vectors beats the interpreter if they are at least half as wide as the processor's, or if the
// entries are few.
template <class T>
const Loops<T>& cpu_for(const CompiledLoops* compiled, std::size_t count) {
  const UsableLoops<T>& sets = usable_loops<T>();
  if (compiled == nullptr || compiled->loop<T>() == nullptr) return *sets[0];
  const int size = compiled->vector_bytes / static_cast<int>(sizeof(T));
  if (2 * size < sets[0]->vector_size && count > 4 * static_cast<std::size_t>(size))
    return *sets[0];
  for (const Loops<T>* set : sets) {
    if (set != nullptr && set->vector_size == size) return *set;
  }
  return *sets[0];
}

// Models in float call these two in double as well. So without the compiled runtime they do not go
// through the table, which would compile all the loops a second time.
template <class T>
void multiply(const Product<T>& product);

// to += factor from
template <class T>
void add_to(T* to, const T* from, int count, T factor = 1);

}  // namespace leftinv::detail

#ifndef LEFTINV_COMPILED
#include "leftinv/cpu/own_set.hpp"
#endif
