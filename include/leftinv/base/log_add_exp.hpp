// ln(e^a + e^b) without overflow. Either term may be minus infinity.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

namespace leftinv::detail {

inline double log_add_exp(double a, double b) {
  if (b == -std::numeric_limits<double>::infinity()) return a;
  return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

}  // namespace leftinv::detail
