// Exact points of Q^n, and pairs of them that a map sends to the same place.
#pragma once

#include <version>
// Boost 1.74 uses std::unary_function, which libc++ has removed, unless it is told so.
#if defined(_LIBCPP_VERSION) && !defined(BOOST_NO_CXX98_FUNCTION_BASE)
#define BOOST_NO_CXX98_FUNCTION_BASE
#endif

#include <Eigen/Core>
#include <boost/multiprecision/cpp_int.hpp>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/exact/integers.hpp"

namespace leftinv {

using BigInteger = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                                 boost::multiprecision::et_off>;

// x_i = numerators[i] / denominator, with the least positive denominator.
struct RationalPoint {
  std::vector<BigInteger> numerators;
  BigInteger denominator = 1;

  // Rounded points need not collide.
  [[nodiscard]] Eigen::VectorXd approximate() const {
    Eigen::VectorXd x(numerators.size());
    for (Eigen::Index i = 0; i < x.size(); ++i) {
      x[i] = detail::exact::approximate_ratio(numerators[i], denominator);
    }
    return x;
  }
};

// Two different inputs with exactly the same output.
struct Collision {
  RationalPoint first;
  RationalPoint second;
};

// Such as "(1/2, -3, 5/4)".
inline std::string to_string(const RationalPoint& point) {
  std::string text = "(";
  for (const BigInteger& numerator : point.numerators) {
    const BigInteger common = gcd(numerator, point.denominator);
    if (text.size() > 1) text += ", ";
    text += (numerator / common).str();
    if (common != point.denominator) text += "/" + (point.denominator / common).str();
  }
  return text + ")";
}

namespace detail::exact {

using Integers = std::vector<BigInteger>;

inline Integers without_common_factor(Integers values) {
  BigInteger common = 0;
  for (const BigInteger& value : values) {
    if (common == 0 || value % common != 0) common = gcd(common, abs(value));
  }
  if (common > 1) {
    for (BigInteger& value : values) value /= common;
  }
  return values;
}

// From homogeneous coordinates (tau x, tau) with tau > 0.
inline RationalPoint to_rational_point(Integers z) {
  z = without_common_factor(std::move(z));
  BigInteger denominator = std::move(z.back());
  z.pop_back();
  return {std::move(z), std::move(denominator)};
}

}  // namespace detail::exact
}  // namespace leftinv
