// The linker keeps one copy of each inline function. Copies that were built for vectors of
// different widths would call each other and give wrong numbers, so such a program is refused.
#pragma once

#include <bit>

#include "leftinv/base/error.hpp"

namespace leftinv::detail {

// Hidden, so that each shared library answers for itself.
[[gnu::visibility("hidden")]] inline unsigned vector_widths = 0;

// Each file that names one of these notes its width when the program starts.
template <unsigned Bits>
[[gnu::visibility("hidden")]] inline const unsigned noted_width = (vector_widths |= Bits, Bits);

inline void require_one_vector_width(unsigned own) {
  const unsigned all = vector_widths | own;
  if (all == 0 || std::has_single_bit(all)) return;
  fail("expected all files that make or train a Model to have the same -march, found vectors of ",
       1U << std::countr_zero(all), " and of ", std::bit_floor(all),
       " bits; files with other flags can use it through AnyModel");
}

}  // namespace leftinv::detail
