// The size of a vector, without overflow.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "leftinv/base/finite.hpp"
#include "leftinv/base/samples.hpp"

namespace leftinv::detail {

// The maximum norm and the Euclidean norm. An entry that is not finite makes both infinite.
struct Size {
  double largest = 0;
  double length = 0;
};

template <class Entry>
Size size_of(Index count, const Entry& entry) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  Size size;
  for (Index i = 0; i < count; ++i) {
    const double magnitude = std::abs(entry(i));
    if (!is_finite(magnitude)) return {infinity, infinity};
    size.largest = std::max(size.largest, magnitude);
  }
  for (Index i = 0; i < count && size.largest > 0; ++i) {
    const double share = entry(i) / size.largest;
    size.length += share * share;
  }
  size.length = size.largest * std::sqrt(size.length);
  return size;
}

}  // namespace leftinv::detail
