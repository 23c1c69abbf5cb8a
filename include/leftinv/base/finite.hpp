// std::isfinite, for constant evaluation too.
#pragma once

#include <concepts>
#include <limits>

#include "leftinv/formula/arithmetic.hpp"

namespace leftinv::detail {

template <std::floating_point T>
constexpr bool is_finite(T number) {
  return number >= std::numeric_limits<T>::lowest() && number <= std::numeric_limits<T>::max();
}

}  // namespace leftinv::detail
