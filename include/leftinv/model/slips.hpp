// A common slip in a call would get a list of every overload that does not fit. So an overload
// takes the call, and fails with one static_assert that says what to write. These are their tools.
#pragma once

#include <type_traits>

#include "leftinv/base/batch.hpp"
#include "leftinv/model/arrays.hpp"

namespace leftinv::detail {

// False, but only once the template that names it is used.
template <class...>
inline constexpr bool never = false;

// What an argument such as {1, 2} becomes.
struct Braces {
  Braces(auto&&... /*numbers*/) {}  // NOLINT(*-explicit-*, *-forwarding-*, *-missing-std-forward)
};

// x itself if it holds samples. Otherwise a stand-in lets the call go on without further errors.
template <class T, int N, class X>
decltype(auto) as_samples(const X& x) {
  if constexpr (IsSamples<X>) {
    return x;
  } else {
    static_assert(never<X>,
                  "samples must be an Eigen object such as Point<T, N> or Batch<T, N>, an xtensor, "
                  "or one contiguous range of numbers");
    constexpr bool is_one_sample = std::is_same_v<X, Braces> || std::is_arithmetic_v<X>;
    return std::conditional_t<is_one_sample, Point<T, N>, Batch<T, N>>{};
  }
}

}  // namespace leftinv::detail
