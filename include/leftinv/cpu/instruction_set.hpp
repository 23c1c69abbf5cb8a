// Tells users which vector instructions the models run on.
#pragma once

#include <string_view>

#include "leftinv/cpu/loops.hpp"

namespace leftinv {

// "avx512", "avx2", "sse2" or "neon"; "avx" too without the compiled runtime.
inline std::string_view instruction_set() { return detail::cpu<float>().name; }

}  // namespace leftinv
