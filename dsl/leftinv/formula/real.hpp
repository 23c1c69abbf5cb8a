// Elementary functions for constant evaluation, which <cmath> does not offer in C++20. They work in
// double alone, so proofs are the same on every processor, and their error is under 2e-15:
// absolute for sin, and for softplus_inverse near its zero, and otherwise relative.
//
// An overflow is not a constant expression, and an underflow loses the sign. So a result above
// 1e300 in size only stands for "large", and one below 1e-300 for "small", each with the right
// sign.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <numbers>

namespace leftinv::detail::real {

inline constexpr double ln2 = std::numbers::ln2;
inline constexpr double pi = std::numbers::pi;

// Sums of two parts, of which the first has an exact product with any integer under 2^20.
inline constexpr double ln2_high = 0x1.62e42feep-1;
inline constexpr double ln2_low = 0x1.a39ef35793c76p-33;
inline constexpr double pi_high = 0x1.921fb544p+1;
inline constexpr double pi_low = 0x1.0b4611a626331p-33;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double large = 1e304;

constexpr double abs(double x) { return x < 0 ? -x : x; }
constexpr int nearest(double x) { return static_cast<int>(x < 0 ? x - 0.5 : x + 0.5); }

// The next three round once, and take finite numbers other than zero.
constexpr double sum(double a, double b) {
  if (abs(a / 2 + b / 2) > large) return a / 2 + b / 2;
  return a + b;
}

constexpr double product(double a, double b) {
  const double sign = (a < 0) == (b < 0) ? 1 : -1;
  if (abs(a) > 1 && abs(b) > large / abs(a)) return sign * large;
  return a * b == 0 ? sign / large : a * b;
}

constexpr double quotient(double a, double b) {
  const double sign = (a < 0) == (b < 0) ? 1 : -1;
  if (abs(b) < 1 && abs(a) > large * abs(b)) return sign * large;
  return a / b == 0 ? sign / large : a / b;
}

// For |k| <= 1022.
constexpr double power_of_two(int k) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(k + 1023) << 52U);
}

// e^x - 1 for |x| <= 0.75.
constexpr double expm1_series(double x) {
  double series = 1;
  for (int k = 18; k > 1; --k) series = 1 + series * x / k;
  return x * series;
}

constexpr double exp(double x) {
  if (!(x <= infinity)) return not_a_number;
  const double clamped = x < 700 ? (x < -700 ? -700 : x) : 700;
  const int k = nearest(clamped / ln2);
  return power_of_two(k) * (1 + expm1_series((clamped - k * ln2_high) - k * ln2_low));
}

constexpr double expm1(double x) { return abs(x) <= 0.75 ? expm1_series(x) : exp(x) - 1; }

// ln(1 + x) = 2 atanh s for -0.3 < x < 0.42, with s = x / (2 + x). Writing its first term 2 s as
// x - s x keeps the rounding of s out of it.
constexpr double log1p_series(double x) {
  const double s = x / (2 + x);
  double rest = 0;
  for (int k = 23; k > 1; k -= 2) rest = (rest + 2.0 / k) * s * s;
  return x - s * (x - rest);
}

// x = fraction 2^exponent exactly, with 0.705 <= fraction <= 1.42. For finite x > 0.
struct Scaled {
  double fraction;
  int exponent = 0;

  constexpr explicit Scaled(double x) : fraction(x) {
    for (; fraction > 0x1p32; exponent += 32) fraction *= 0x1p-32;
    for (; fraction < 0x1p-32; exponent -= 32) fraction *= 0x1p32;
    for (; fraction > 1.42; ++exponent) fraction /= 2;
    for (; fraction < 0.705; --exponent) fraction *= 2;
  }
};

constexpr double log(double x) {
  if (!(x > 0)) return x == 0 ? -infinity : not_a_number;
  if (x == infinity) return infinity;
  const auto [fraction, k] = Scaled(x);
  return k * ln2_high + (log1p_series(fraction - 1) + k * ln2_low);
}

constexpr double log1p(double x) { return abs(x) < 0.25 ? log1p_series(x) : log(1 + x); }

// Newton's method on a number between 0.35 and 2.84.
constexpr double sqrt(double x) {
  if (!(x > 0) || x == infinity) return x >= 0 ? x : not_a_number;
  const auto [fraction, k] = Scaled(x);
  const double square = fraction * power_of_two(k % 2);
  double root = 1;
  for (int step = 0; step < 6; ++step) root += (square / root - root) / 2;
  return root * power_of_two(k / 2);
}

constexpr double sinh(double x) { return (expm1(x) - expm1(-x)) / 2; }
constexpr double cosh(double x) { return (exp(x) + exp(-x)) / 2; }
constexpr double tanh(double x) { return sinh(x) / cosh(x); }
constexpr double atanh(double x) { return (log1p(x) - log1p(-x)) / 2; }
constexpr double sigmoid(double x) { return 1 / (1 + exp(-x)); }
constexpr double logit(double x) {
  return x < 0.25 ? log(x / (1 - x)) : log1p((2 * x - 1) / (1 - x));
}
constexpr double softplus(double x) { return (x > 0 ? x : 0) + log1p(exp(-abs(x))); }
constexpr double softplus_inverse(double x) { return x + log(-expm1(-x)); }

constexpr double asinh(double x) {
  const double size =
      abs(x) > 1e9 ? log(abs(x)) + ln2 : log1p(abs(x) + x * x / (1 + sqrt(1 + x * x)));
  return x < 0 ? -size : size;
}

// erf x = (2 / sqrt pi) e^(-x^2) sum 2^k x^(2k+1) / (2k+1)!!, whose terms never cancel.
constexpr double erf_series(double x) {
  double series = 1;
  for (int k = 65; k > 1; k -= 2) series = 1 + series * (2 * x * x / k);
  return 2 * std::numbers::inv_sqrtpi * exp(-x * x) * series * x;
}

// 1 - erf x for x >= 0, to 3e-13 relatively up to x = 10. Beyond 2 it is Laplace's continued
// fraction e^(-x^2) / (sqrt pi (x + (1/2) / (x + 1 / (x + (3/2) / ...)))).
constexpr double erfc(double x) {
  if (x < 2) return 1 - erf_series(x);
  if (!(x < 27)) return x > 0 ? 1 / large : not_a_number;
  double denominator = x;
  for (int k = 10 + nearest(200 / (x * x)); k > 0; --k) denominator = x + 0.5 * k / denominator;
  return std::numbers::inv_sqrtpi * exp(-x * x) / denominator;
}

constexpr double erf(double x) {
  if (abs(x) < 2) return erf_series(x);
  return x < 0 ? erfc(-x) - 1 : 1 - erfc(x);
}

// Two halvings of the angle leave a tangent under 0.2.
constexpr double atan(double x) {
  if (abs(x) > 1) return (x < 0 ? -pi : pi) / 2 - atan(1 / x);
  if (abs(x) < 1e-9) return x;
  double t = x;
  for (int halving = 0; halving < 2; ++halving) t /= 1 + sqrt(1 + t * t);
  double series = 0;
  for (int k = 23; k > 1; k -= 2) series = (1.0 / k - series) * t * t;
  return 4 * (t - t * series);
}

// sin(x + quarter_turns pi / 2) = (-1)^k sin r with |r| <= pi / 2, for |x| up to 1e6.
constexpr double sin(double x, int quarter_turns) {
  const int k = nearest(x / pi + 0.5 * quarter_turns);
  const double half_turns = k - 0.5 * quarter_turns;
  const double r = (x - half_turns * pi_high) - half_turns * pi_low;
  double series = 1;
  for (int n = 22; n > 0; n -= 2) series = 1 - series * r * r / (n * (n + 1));
  return (k % 2 == 0 ? r : -r) * series;
}

}  // namespace leftinv::detail::real
