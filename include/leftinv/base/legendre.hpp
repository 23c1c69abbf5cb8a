// The Gauss-Legendre rule on [-1, 1].
#pragma once

#include <cmath>
#include <numbers>
#include <utility>

namespace leftinv::detail {

struct LegendreRoot {
  double place;
  double divisor;  // the node's weight is the length of the interval, divided by this
};

// Root i of P_degree, counted from the largest, by Newton's method on the recurrence
// k P_k = (2k - 1) t P_(k-1) - (k - 1) P_(k-2).
inline LegendreRoot legendre_root(int degree, int i) {
  double t = std::cos(std::numbers::pi * (i + 0.75) / (degree + 0.5));
  constexpr int newton_steps = 5;
  for (int turn = 0;; ++turn) {
    double before = 1;
    double value = t;
    for (int k = 2; k <= degree; ++k)
      before = std::exchange(value, ((2 * k - 1) * t * value - (k - 1) * before) / k);
    const double slope = degree * (before - t * value) / ((1 - t) * (1 + t));
    if (turn == newton_steps) return {t, (1 - t) * (1 + t) * slope * slope};
    t -= value / slope;
  }
}

}  // namespace leftinv::detail
