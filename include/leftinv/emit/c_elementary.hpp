// Elementary functions of a header's vectors. Their formulas serve the usual arguments, and
// <math.h> serves the lanes that are huge, subnormal or not numbers. No lane depends on another.
#pragma once

#include <cstddef>
#include <numbers>
#include <string>
#include <vector>

#include "leftinv/emit/c_text.hpp"
#include "leftinv/formula/operations.hpp"

namespace leftinv::detail {

// Whether this operation of a routine has a form on vectors.
inline bool has_vector_c(Op op) {
  return op != Op::sin && op != Op::cos && op != Op::atan && op != Op::erfc && op != Op::pow;
}

// A function `name` with the sum of terms[k] x^k. Pairs of terms halve the wait for the result.
LEFTINV_SETUP inline void write_polynomial(CText& c, const char* name,
                                           const std::vector<double>& terms) {
  const auto pair = [&](std::size_t k) {
    if (k + 1 == terms.size()) return c.filled("$all(%0)", {c.number(terms[k])});
    return "(x * " + c.number(terms[k + 1]) + " + " + c.number(terms[k]) + ")";
  };
  std::size_t k = (terms.size() - 1) / 2 * 2;
  c.open(c.filled("@INLINE $vector $%0($vector x)", {name}));
  c.fill("const $vector square = x * x;");
  c.fill("$vector sum = %0;", {pair(k)});
  for (; k > 0; k -= 2) c.line("sum = sum * square + ", pair(k - 2), ";");
  c.line("return sum;");
  c.close();
}

// Taylor's series for exp and atanh. Those for erf are fits by least squares to 1e-9 and 7e-18.
LEFTINV_SETUP inline void write_polynomials(CText& c) {
  std::vector<double> terms{0.5};
  for (int k = 3; k <= (c.is_float() ? 7 : 13); ++k) terms.push_back(terms.back() / k);
  c.comment("(exp x - 1 - x) / x^2, for |x| <= ln(2) / 2");
  write_polynomial(c, "exp_series", terms);
  terms.clear();
  for (int k = 3; k <= (c.is_float() ? 9 : 21); k += 2) terms.push_back(2.0 / k);
  c.comment("2 (atanh s - s) / s^3, for x = s^2 < 0.03");
  write_polynomial(c, "log_series", terms);
  c.comment("erf(a) / a - 1, for x = a^2 <= 1");
  write_polynomial(
      c, "erf_near",
      c.is_float()
          ? std::vector{0.128379166, -0.376126269, 0.112835975, -0.0268543288, 0.00518931194,
                        -0.000801885499, 7.88249711e-05}
          : std::vector{0.12837916709551256, -0.37612638903183543, 0.1128379167094513,
                        -0.026866170643256995, 0.0052239776072699456, -0.00085483259825432252,
                        0.00012055295112667001, -1.4924740785377576e-05, 1.6447471190594618e-06,
                        -1.6208829856810202e-07, 1.3721520406351094e-08, -7.7985438505499473e-10});
  c.comment("ln erfc(1 + x), up to where erf rounds to 1");
  write_polynomial(
      c, "erf_far",
      c.is_float()
          ? std::vector{-1.84960552, -2.63896686, -0.843117797, -0.0415030535, 0.00989525301,
                        -0.00182963569, 0.00018655171}
          : std::vector{-1.8496055099332482, -2.6389675142347744, -0.8431072563594868,
                        -0.041561098023561248, 0.010033825163216803, -0.001977901117529822,
                        0.00023731604488850123, 2.6297375124214334e-05, -2.7200951139324132e-05,
                        9.6740589644435107e-06, -2.134585285128484e-06, 2.0671940943277644e-07,
                        5.7010203325599016e-08, -3.3013941449174867e-08, 8.4196648872508234e-09,
                        -1.3019201033622317e-09, 1.1756291244225365e-10, -4.7841387941070134e-12});
}

LEFTINV_SETUP inline void write_elementary_functions(CText& c) {
  write_polynomials(c);
  const auto either = [&](double in_float, double in_double) {
    return c.number(c.is_float() ? in_float : in_double);
  };
  const std::string mantissa = c.is_float() ? "23" : "52";
  // ln 2 in two parts. The first is short, so that its product with an exponent is exact.
  const std::string ln2_high = either(0x1.62e4p-1, 0x1.62e42feep-1);
  const std::string ln2_low = either(std::numbers::ln2 - 0x1.62e4p-1, 0x1.a39ef35793c76p-33);
  const std::string biased_rounder = either(0x1.8p23 + 127, 0x1.8p52 + 1023);
  c.fill(R"(
@CALLED $vector $amend($vector values, $vector x, $bits usual, $real (*function)($real)) {
  for (int i = 0; i < @LANES; ++i) {
    if (!usual[i]) values[i] = function(x[i]);
  }
  return values;
}
@INLINE $vector $amended($vector values, $vector x, $bits usual, $real (*function)($real)) {
  if (__builtin_expect($where(usual) == (1u << @LANES) - 1, 1)) return values;
  return $amend(values, x, usual, function);
}
@INLINE $bits $below($vector x, $real limit) { return ($bits)($abs(x) < limit); }
@INLINE $vector $signed_as($vector size, $vector x) {
  return ($vector)(($bits)size | (($bits)x ^ ($bits)$abs(x)));
}

/* exp x = scale (1 + result) with scale = 2^k. The sum rounds k, and ends in that exponent. */
@INLINE $vector $exp_parts($vector x, $vector *scale) {
  const $vector rounded = x * %0 + %1, k = rounded - %1;
  const $vector r = (x - k * %2) - k * %3;
  *scale = ($vector)(($bits)rounded << %4);
  return r + r * r * $exp_series(r);
}
@INLINE $vector $usual_exp($vector x) {
  $vector scale;
  const $vector rest = $exp_parts(x, &scale);
  return scale * (1 + rest);
}
@INLINE $vector $usual_expm1($vector x) {
  $vector scale;
  const $vector rest = $exp_parts(x, &scale);
  return scale * rest + (scale - 1);
}
@INLINE $vector $exp($vector x) { return $amended($usual_exp(x), x, $below(x, %5), exp%6); }
@INLINE $vector $expm1($vector x) {
  return $amended($signed_as($usual_expm1(x), x), x, $below(x, %5), expm1%6);
}
@INLINE $vector $sinh($vector x) {
  const $vector e = $usual_expm1($abs(x));
  return $amended($signed_as((e + e / (e + 1)) * 0.5%6, x), x, $below(x, %5), sinh%6);
}
@INLINE $vector $tanh($vector x) {
  const $vector e = $usual_expm1(2 * $if_less($all(20), $abs(x), $all(20), $abs(x)));
  const $vector part = $if_less($all(2), e, $all(2), e) / (e + 2);
  return $signed_as($if_less($all(2), e, 1 - part, part), x);
}
@INLINE $vector $erf($vector x) {
  const $vector a = $if_less($all(%7), $abs(x), $all(%7), $abs(x));
  const $vector far = 1 - $usual_exp($erf_far(a - 1));
  return $signed_as($if_less(a, $all(1), a + a * $erf_near(a * a), far), x);
}
)",
         {c.number(std::numbers::log2e), biased_rounder, ln2_high, ln2_low, mantissa,
          either(86, 707), c.suffix(), either(4, 6)});
  c.fill(R"(/* x = 2^k (1 + f) with 1 + f in [root, 2 root), and ln(1 + f) = 2 atanh s. */
@INLINE $vector $usual_log($vector x) {
  const $bits root = ($bits)$all(%0), one = ($bits)$all(1);
  const $bits exponent = (($bits)x + (one - root)) >> %4;
  const $vector k = ($vector)(exponent | ($bits)$all(%7)) - %1;
  const $vector f = ($vector)(($bits)x + one - (exponent << %4)) - 1, s = f / (2 + f);
  return k * %2 + (f - (s * (f - s * s * $log_series(s * s)) - k * %3));
}
/* The second term takes back the rounding of 1 + x. */
@INLINE $vector $usual_log1p($vector x) {
  const $vector u = 1 + x;
  return $usual_log(u) + (x - (u - 1)) / u;
}
@INLINE $vector $log($vector x) {
  return $amended($usual_log(x), x, ($bits)(x >= %5) & ($bits)(x < INFINITY), log%6);
}
@INLINE $vector $log1p($vector x) {
  const $bits usual = ($bits)(x > -1) & ($bits)(x < INFINITY);
  return $amended($signed_as($usual_log1p(x), x), x, usual, log1p%6);
}
@INLINE $vector $atanh($vector x) {
  const $vector a = $abs(x), size = $usual_log1p(2 * a / (1 - a)) * 0.5%6;
  return $amended($signed_as(size, x), x, $below(x, 1), atanh%6);
}
@INLINE $vector $asinh($vector x) {
  const $vector size = $usual_log1p($abs(x) + x * x / (1 + $sqrt(1 + x * x)));
  return $amended($signed_as(size, x), x, $below(x, 0x1p60%6), asinh%6);
}
)",
         {c.number(std::numbers::sqrt2 / 2), biased_rounder, ln2_high, ln2_low, mantissa,
          either(0x1p-126, 0x1p-1022), c.suffix(), either(0x1.8p23, 0x1.8p52)});
}

}  // namespace leftinv::detail
