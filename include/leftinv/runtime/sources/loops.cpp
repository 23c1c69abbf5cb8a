// The loops of one instruction set. This file is compiled once with the flags of each.
// xsimd gets a namespace for each set too, so that the linker cannot mix their inline functions.
#include "leftinv/cpu/lanes.hpp"

#define LEFTINV_JOINED(first, second) first##second
#define LEFTINV_JOIN(first, second) LEFTINV_JOINED(first, second)
#define xsimd LEFTINV_JOIN(leftinv_xsimd_, LEFTINV_SET)  // NOLINT(readability-identifier-naming)

#include "leftinv/cpu/loops/all.hpp"

namespace leftinv::detail::LEFTINV_SET {

template const Loops<float>& all_loops();
template const Loops<double>& all_loops();

}  // namespace leftinv::detail::LEFTINV_SET
