// What a layer hands to the runtime for a scalar function: its trace, and any loops that were
// compiled for it. All of it is constant data.
#pragma once

#include <cstdint>
#include <type_traits>

#include "leftinv/formula/derivations.hpp"
#include "leftinv/formula/trace.hpp"

namespace leftinv::detail {

// Input i moves on by advance[i] numbers after each vector. `functions` are the LongFunctions of
// cpu/lanes.hpp, whose type depends on the width of the vectors.
template <class T>
using VectorLoop = void (*)(const T* const* in, const int* advance, T* const* out, int vectors,
                            const void* functions);

// Loops that the user's compiler has made of a function and of those derived from it. Any may be
// null; the tape is then interpreted.
struct CompiledLoops {
  int vector_bytes = 0;
  VectorLoop<float> in_float = nullptr;
  VectorLoop<double> in_double = nullptr;
  Table<const CompiledLoops*, derivation_count> derived{};

  template <class T>
  [[nodiscard]] constexpr VectorLoop<T> loop() const {
    if constexpr (std::is_same_v<T, float>) {
      return in_float;
    } else {
      return in_double;
    }
  }
};

// How a function is used, which decides the derived functions that get compiled loops.
enum class Use : std::uint8_t {
  value,     // it is only evaluated
  map,       // its adjoint too
  equation,  // it is solved: the stages of the search, and the implicit adjoint
  pairs,     // in a dense kernel: its adjoint, and its slope in u(y)
};

struct FunctionText {
  const Trace* trace = nullptr;
  const CompiledLoops* loops = nullptr;
};

}  // namespace leftinv::detail
