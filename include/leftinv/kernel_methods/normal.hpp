// Probabilities of one and two standard normal numbers.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "leftinv/base/grid.hpp"

namespace leftinv::detail {

struct QuadratureNode {
  double position;
  double weight;
};

// The Gauss-Legendre rule on [0, 1].
template <int N>
const std::array<QuadratureNode, N>& legendre_rule() {
  static const auto rule = [] {
    const Grid grid = Grid::gauss_legendre(N);
    std::array<QuadratureNode, N> nodes{};
    for (int i = 0; i < N; ++i) nodes[i] = {grid.node(i), grid.weight(i)};
    return nodes;
  }();
  return rule;
}

inline double upper_tail(double t) { return std::erfc(t / std::numbers::sqrt2) / 2; }

// The angle between two directions. Its cosine alone loses half the digits near 0 and pi.
struct Angle {
  double cosine = 1;
  double apart = 0;    // 1 - cosine
  double opposed = 2;  // 1 + cosine

  static Angle of_cosine(double rho) {
    rho = std::clamp(rho, -1.0, 1.0);
    return {rho, 1 - rho, 1 + rho};
  }
  [[nodiscard]] double sine() const { return std::sqrt(apart * opposed); }
  [[nodiscard]] double radians() const { return arc(apart, opposed); }
  [[nodiscard]] double supplement() const { return arc(opposed, apart); }

 private:
  static double arc(double a, double b) { return 2 * std::atan(std::sqrt(a / b)); }
};

// Owen's T(h, g / h), where h = 0 counts as positive.
inline double owens_t(double h, double g) {
  const double sign = (h < 0) == (g < 0) ? 1 : -1;
  const double large = std::max(std::abs(h), std::abs(g));
  const double a = std::min(std::abs(h), std::abs(g)) / large;
  double sum = 0;
  for (const QuadratureNode& node : legendre_rule<20>()) {
    const double stretch = 1 + a * a * node.position * node.position;
    sum += node.weight * std::exp(-large * large * stretch / 2) / stretch;
  }
  const double direct = a * sum / (2 * std::numbers::pi);
  if (std::abs(g) <= std::abs(h)) return sign * direct;
  const double p = upper_tail(std::abs(h));
  const double q = upper_tail(std::abs(g));
  return sign * ((p + q) / 2 - p * q - direct);
}

// P(u > h, v > k) for standard normal u and v at this angle (Owen 1956).
inline double both_exceed(double h, double k, const Angle& angle) {
  if (h == 0 && k == 0) return angle.supplement() / (2 * std::numbers::pi);
  const double sine = angle.sine();
  if (sine == 0 || std::max(std::abs(h), std::abs(k)) > 40) {
    return angle.cosine > 0 || sine > 0 ? upper_tail(std::max(h, k))
                                        : std::max(0.0, upper_tail(h) - upper_tail(-k));
  }
  // (b - cosine a) / sine, without cancellation
  const auto lean = [&](double a, double b) {
    return (angle.cosine > 0 ? b - a + angle.apart * a : b + a - angle.opposed * a) / sine;
  };
  const double owen =
      h == k ? 2 * owens_t(h, lean(h, k)) : owens_t(h, lean(h, k)) + owens_t(k, lean(k, h));
  const double straddles = (h < 0) == (k < 0) ? 0 : 0.5;
  return std::max(0.0, (upper_tail(h) + upper_tail(k)) / 2 - owen - straddles);
}

}  // namespace leftinv::detail
