// The numbers of one floating type that lie in an interval.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "leftinv/base/samples.hpp"
#include "leftinv/formula/interval.hpp"
#include "leftinv/language/space.hpp"

namespace leftinv::detail {

// The ends are rounded to T first, so that 0.1F lies in [0, 0.1]. No infinity lies in any interval.
template <class T>
struct Support {
  T least;
  T greatest;

  explicit Support(const Interval& values)
      : least(inwards(values.low, values.low_open, 1)),
        greatest(inwards(values.high, values.high_open, -1)) {
    // A circle has no ends, and the atan2 of float overshoots both -pi and pi.
    if (values == angles) least = -(greatest = std::numbers::pi_v<float>);
  }

  // A NaN is not outside.
  [[nodiscard]] bool excludes(T number) const { return number < least || number > greatest; }
  [[nodiscard]] T nearest(T number) const { return std::min(std::max(number, least), greatest); }

 private:
  static T inwards(double end, bool open, T direction) {
    constexpr T largest = std::numeric_limits<T>::max();
    if (std::abs(end) > largest) return end < 0 ? -largest : largest;
    return open ? std::nextafter(static_cast<T>(end), direction * largest) : static_cast<T>(end);
  }
};

// The log-density at one sample y, where its formula gave `value`.
template <class T>
T on_support(const Support<T>& support, const Samples<const T>& y, T value) {
  bool outside = std::isnan(value);
  for (Index i = 0; i < y.columns; ++i) {
    if (std::isnan(y(0, i))) return y(0, i);
    outside |= support.excludes(y(0, i));
  }
  return outside ? -std::numeric_limits<T>::infinity() : value;
}

}  // namespace leftinv::detail
