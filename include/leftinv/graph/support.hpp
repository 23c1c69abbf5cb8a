// The numbers of one floating type that lie in an interval, or in the domains of a space.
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

  // The support, with its finite ends moved outwards by a few roundings.
  [[nodiscard]] Support widened() const {
    constexpr T largest = std::numeric_limits<T>::max();
    const auto size = [](T end) { return std::abs(end) < largest ? std::abs(end) : T{0}; };
    const T slack = 64 * std::numeric_limits<T>::epsilon() * std::max(size(least), size(greatest)) +
                    std::numeric_limits<T>::min();
    Support wider = *this;
    if (least > -largest / 2) wider.least -= slack;
    if (greatest < largest / 2) wider.greatest += slack;
    return wider;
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

// The support of each number of a sample that has `width` numbers.
template <class T>
class Supports {
 public:
  Supports(const Space& space, Index width)
      : space_(space),
        sites_(std::max<Index>(width / std::max(space.channels, 1), 1)),
        common_(space.domain) {}

  [[nodiscard]] Interval domain(Index column) const {
    return space_.domain_of(static_cast<int>(column / sites_));
  }
  Support<T> operator[](Index column) const {
    return space_.is_uniform() ? common_ : Support<T>(domain(column));
  }

 private:
  const Space& space_;
  Index sites_;
  Support<T> common_;
};

// The log-density at one sample y, given the `value` of its formula: NaN if y has a NaN, and minus
// infinity if y is outside the support or the value is NaN.
template <class T>
T on_support(const Supports<T>& supports, const Samples<const T>& y, T value) {
  bool outside = std::isnan(value);
  for (Index i = 0; i < y.columns; ++i) {
    if (std::isnan(y(0, i))) return y(0, i);
    outside |= supports[i].excludes(y(0, i));
  }
  return outside ? -std::numeric_limits<T>::infinity() : value;
}

}  // namespace leftinv::detail
