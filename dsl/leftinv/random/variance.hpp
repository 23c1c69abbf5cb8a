// Bandwidths and variances. Each convention has a type, so that one is never taken for another.
#pragma once

#include <string>

#include "leftinv/language/rules.hpp"
#include "leftinv/language/space.hpp"

namespace leftinv {

// Of the kernel exp(-gamma |x - y|^2).
struct Gamma {
  double value;
  constexpr explicit Gamma(double gamma) : value(gamma) {}
};

// Of the kernel exp(-|x - y|^2 / (2 sigma^2)).
struct Sigma {
  double value;
  constexpr explicit Sigma(double sigma) : value(sigma) {}
};

// The variance of one weight. Gamma{g} stands for 2 g and Sigma{s} for 1 / s^2: with those
// variances, Fourier features approach the RBF kernel of that bandwidth.
struct Variance {
  double value;
  bool is_per_input = false;

  constexpr Variance(double variance) : value(variance) {}
  constexpr Variance(Gamma gamma) : value(2 * gamma.value) {}
  constexpr Variance(Sigma sigma) : value(sigma.value > 0 ? 1 / (sigma.value * sigma.value) : 0) {}

  [[nodiscard]] constexpr double at_in_degree(int degree) const {
    return is_per_input && degree > 0 ? value / degree : value;
  }
};

// `total` divided by the number of inputs that the unit reads.
constexpr Variance per_input(double total) {
  Variance variance(total);
  variance.is_per_input = true;
  return variance;
}

namespace detail {

constexpr bool is_positive(double number) { return number > 0 && number < Interval::infinity; }
constexpr bool is_fraction(double number) { return number > 0 && number < 1; }

// No violation if `holds`.
constexpr Violation needs(bool holds, const char* condition) {
  return holds ? Violation{} : Violation{Rule::constant_is_out_of_range, condition};
}

template <class... Violations>
constexpr Violation first_of(const Violations&... violations) {
  Violation first;
  ((first = first ? first : violations), ...);
  return first;
}

inline std::string variance_text(const Variance& variance) {
  const std::string number = number_text(variance.value);
  return variance.is_per_input ? "per_input(" + number + ")" : number;
}

}  // namespace detail
}  // namespace leftinv
