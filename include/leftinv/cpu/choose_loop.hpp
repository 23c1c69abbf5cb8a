// Finds the compiled loop of a scalar map, when its program is planned.
#pragma once

#include <cstddef>
#include <tuple>

#include "leftinv/cpu/loops.hpp"
#include "leftinv/graph/own_functions.hpp"
#include "leftinv/graph/tape_function.hpp"

namespace leftinv::detail {

// Sets the call's loop, unless it is to be interpreted, and returns the set that runs it.
template <class T>
LEFTINV_SETUP const Loops<T>& choose_loop(Call& call) {
  const CompiledLoops* loops = call.function->loops();
  std::size_t next = 0;
  const auto try_own = [&]<class Function>(Function /*function*/) {
    if (call.function == tape_function<Function>()) loops = cpu<T>().own_functions[next];
    ++next;
  };
  std::apply([&](auto... functions) { (try_own(functions), ...); }, OwnFunctions{});
  const Loops<T>& set = cpu_for<T>(loops, call.out[0].size());
  if (loops != nullptr && loops->vector_bytes == set.vector_size * static_cast<int>(sizeof(T)))
    call.loop = reinterpret_cast<void (*)()>(loops->loop<T>());
  return set;
}

}  // namespace leftinv::detail
