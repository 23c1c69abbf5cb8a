// The signs that a quantity may have.
#pragma once

#include "leftinv/formula/interval.hpp"

namespace leftinv::detail {

struct Sign {
  bool below = true;
  bool zero = true;
  bool above = true;

  static constexpr Sign of(double number) { return {number < 0, number == 0, number > 0}; }
  static constexpr Sign of(const Interval& a) { return {a.low < 0, !a.nonzero(), a.high > 0}; }

  [[nodiscard]] constexpr bool is_mixed() const { return below && above; }
  [[nodiscard]] constexpr bool is_strict() const { return !zero && below != above; }
  // 1 or -1, unless it is mixed.
  [[nodiscard]] constexpr int side() const { return below ? -1 : 1; }
  [[nodiscard]] constexpr Interval values() const {
    return {below ? -Interval::infinity : 0, above ? Interval::infinity : 0, below || !zero,
            above || !zero};
  }
  [[nodiscard]] constexpr Sign squared() const { return {false, zero, below || above}; }

  // One or the other.
  friend constexpr Sign operator|(const Sign& a, const Sign& b) {
    return {a.below || b.below, a.zero || b.zero, a.above || b.above};
  }
  friend constexpr Sign operator*(const Sign& a, const Sign& b) {
    return {(a.below && b.above) || (a.above && b.below), a.zero || b.zero,
            (a.below && b.below) || (a.above && b.above)};
  }
  friend constexpr Sign operator+(const Sign& a, const Sign& b) {
    const Sign either = a | b;
    return {either.below, either.is_mixed() || (a.zero && b.zero), either.above};
  }
};

}  // namespace leftinv::detail
