// How much a map can shrink and stretch distances.
#pragma once

#include "leftinv/formula/interval.hpp"

namespace leftinv {

// lower |a - b| <= |f(a) - f(b)| <= upper |a - b| in the Euclidean norm, for all parameters and
// contexts. The default says nothing.
struct Stretch {
  double lower = 0;
  double upper = Interval::infinity;

  friend constexpr bool operator==(const Stretch&, const Stretch&) = default;

  // upper / lower. This and the next two round outwards.
  [[nodiscard]] constexpr double ratio() const {
    return lower == 0 ? Interval::infinity : detail::intervals::quotient_of(upper, lower).high;
  }
  // Of the inverse of a bijection.
  [[nodiscard]] constexpr Stretch inverted() const {
    return {detail::intervals::quotient_of(1, upper).low,
            detail::intervals::quotient_of(1, lower).high};
  }
  // Of one map after the other.
  friend constexpr Stretch operator*(const Stretch& a, const Stretch& b) {
    return {detail::intervals::product_of(a.lower, b.lower).low,
            detail::intervals::product_of(a.upper, b.upper).high};
  }
};

namespace detail {

inline constexpr Stretch isometry{1, 1};

// For bounds that were computed with a few roundings. A bound of 1 must be exact.
constexpr Stretch with_slack(double lower, double upper) {
  return {lower == 1 ? 1 : lower * (1 - 1e-14), upper == 1 ? 1 : upper * (1 + 1e-14)};
}

// The bounds around 1 that have this ratio.
constexpr Stretch centred(double ratio) {
  return with_slack(1 / real::sqrt(ratio), real::sqrt(ratio));
}

}  // namespace detail

}  // namespace leftinv
