// The loops of one instruction set. This file is compiled once with the flags of each.
// xsimd gets a namespace for each set too, so that the linker cannot mix their inline functions.
#include "leftinv/cpu/lanes.hpp"

#define xsimd LEFTINV_FOR_THIS_SET(leftinv_xsimd_)  // NOLINT(readability-identifier-naming)

#include "leftinv/cpu/loops/all.hpp"
#include "leftinv/cpu/loops/kernel_table.hpp"

namespace leftinv::detail::LEFTINV_SET {

template const Loops<float>& all_loops();
template const Loops<double>& all_loops();

}  // namespace leftinv::detail::LEFTINV_SET
