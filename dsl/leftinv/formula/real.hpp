// Elementary functions for constant evaluation, which <cmath> does not offer in C++20.
// They work in long double and are accurate to well under 1e-15, relatively except for sin.
#pragma once

#include <limits>

namespace leftinv::detail::real {

using Real = long double;
static_assert(std::numeric_limits<Real>::max_exponent10 > 2000,
              "interval reasoning needs a long double that holds any product of doubles");

inline constexpr Real ln2 = 0.693147180559945309417232121458176568L;
inline constexpr Real pi = 3.141592653589793238462643383279502884L;

inline constexpr Real infinity = std::numeric_limits<Real>::infinity();
inline constexpr Real not_a_number = std::numeric_limits<Real>::quiet_NaN();

constexpr Real abs(Real x) { return x < 0 ? -x : x; }

// Saturates at e^(+-800), which is outside the range of double.
constexpr Real expm1(Real x);
constexpr Real exp(Real x) {
  const Real clamped = x < 800 ? (x < -800 ? -800 : x) : 800;
  if (!(x <= infinity)) return not_a_number;
  const int k = static_cast<int>(clamped / ln2);
  Real power = 1;
  Real base = k < 0 ? 0.5L : 2.0L;
  for (int bits = k < 0 ? -k : k; bits > 0; bits /= 2, base *= base) {
    if (bits % 2 == 1) power *= base;
  }
  return power * (1 + expm1(clamped - k * ln2));
}

constexpr Real expm1(Real x) {
  if (abs(x) > 0.75L) return exp(x) - 1;
  Real sum = 1;
  for (int k = 22; k > 1; --k) sum = 1 + sum * x / k;
  return x * sum;
}

// ln((1 + s) / (1 - s)) for |s| < 0.18.
constexpr Real log_ratio(Real s) {
  Real sum = 0;
  for (int k = 27; k > 0; k -= 2) sum = sum * s * s + 1.0L / k;
  return 2 * s * sum;
}

constexpr Real log(Real x) {
  if (!(x > 0)) return x == 0 ? -infinity : not_a_number;
  if (x == infinity) return infinity;
  int k = 0;
  for (; x > 0x1p32L; k += 32) x *= 0x1p-32L;
  for (; x < 0x1p-32L; k -= 32) x *= 0x1p32L;
  for (; x > 1.42L; ++k) x /= 2;
  for (; x < 0.705L; --k) x *= 2;
  return k * ln2 + log_ratio((x - 1) / (x + 1));
}

constexpr Real log1p(Real x) { return abs(x) < 0.25L ? log_ratio(x / (2 + x)) : log(1 + x); }
constexpr Real pow(Real x, Real p) {
  if (p == 0) return 1;
  if (x == 0 || x == infinity) return (x == 0) == (p > 0) ? 0 : infinity;
  return x > 0 ? exp(p * log(x)) : not_a_number;
}
constexpr Real sqrt(Real x) { return pow(x, 0.5L); }
constexpr Real sinh(Real x) { return (expm1(x) - expm1(-x)) / 2; }
constexpr Real cosh(Real x) { return (exp(x) + exp(-x)) / 2; }
constexpr Real tanh(Real x) { return sinh(x) / cosh(x); }
constexpr Real atanh(Real x) { return (log1p(x) - log1p(-x)) / 2; }
constexpr Real sigmoid(Real x) { return 1 / (1 + exp(-x)); }
constexpr Real logit(Real x) { return x < 0.25L ? log(x / (1 - x)) : log1p((2 * x - 1) / (1 - x)); }
constexpr Real softplus(Real x) { return (x > 0 ? x : 0) + log1p(exp(-abs(x))); }
constexpr Real softplus_inverse(Real x) { return x + log(-expm1(-x)); }

constexpr Real asinh(Real x) {
  const Real size = log1p(abs(x) + x * x / (1 + sqrt(1 + x * x)));
  return x < 0 ? -size : size;
}

// erf x = (2 / sqrt pi) e^(-x^2) sum 2^k x^(2k+1) / (2k+1)!!, whose terms never cancel.
constexpr Real erf(Real x) {
  if (abs(x) > 6.5L) return x < 0 ? -1 : 1;
  Real sum = 0;
  Real term = x;
  for (int k = 3; abs(term) > abs(sum) * 1e-21L; k += 2) {
    sum += term;
    term *= 2 * x * x / k;
  }
  return 2 / sqrt(pi) * exp(-x * x) * sum;
}

// For |x| up to about 1e3, where the reduction still leaves an absolute error under 1e-15.
constexpr Real sin(Real x) {
  const Real r = x - 2 * pi * static_cast<int>(x / (2 * pi) + (x < 0 ? -0.5L : 0.5L));
  Real sum = 1;
  for (int k = 36; k > 0; k -= 2) sum = 1 - sum * r * r / (k * (k + 1));
  return r * sum;
}

}  // namespace leftinv::detail::real
