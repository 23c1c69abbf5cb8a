// A common slip in a call would get a list of every overload that does not fit. So an overload
// takes the call, and fails with one static_assert that says what to write. These are their tools.
#pragma once

#include <type_traits>

#include "leftinv/base/batch.hpp"

namespace leftinv::detail {

// False, but only once the template that names it is used.
template <class...>
inline constexpr bool never = false;

// What an argument such as {1, 2} becomes.
struct Braces {
  Braces(auto&&... /*numbers*/) {}  // NOLINT(*-explicit-*, *-forwarding-*, *-missing-std-forward)
};

// Refuses an X as samples. The result lets the call go on without further errors.
template <class X, class T, int N>
auto instead_of_samples() {
  static_assert(never<X>,
                "samples must be an Eigen object such as Point<T, N> or Batch<T, N>, an xtensor, "
                "or one contiguous range of numbers");
  return std::conditional_t<std::is_same_v<X, Braces> || std::is_arithmetic_v<X>, Point<T, N>,
                            Batch<T, N>>{};
}

}  // namespace leftinv::detail
