// Formulas from the literature, with the images that are known for them.
#pragma once

#include <leftinv/formula/show.hpp>
#include <numbers>

namespace leftinv::testing::catalogue {

using namespace symbols;

inline constexpr double pi = std::numbers::pi;
inline constexpr Interval line{};
inline constexpr Interval unit = between(0, 1);
inline constexpr Interval above_minus_one = between(-1, Interval::infinity);
inline constexpr auto a = parameter<"a", positive>;
inline constexpr auto k = parameter<"k", positive>;
inline constexpr auto b = parameter<"b">;
inline constexpr auto c = parameter<"c">;
inline constexpr auto w = parameter<"w", between(0, 1)>;
inline constexpr auto l = parameter<"l", between(0, 2)>;
inline constexpr auto up = rectify(x);
inline constexpr auto down = rectify(-x);

// X(name, formula, domain, image). An image with a letter in it has ends that are no literals.
#define LEFTINV_CATALOGUE(X)                                                                    \
  X(cosine, cos(x), between(0, pi), "(-1, 1)")                                                  \
  X(elu, up + expm1(-down), line, "(-1, inf)")                                                  \
  X(elu_in_pieces, if_less(x, 0, a*(exp(x) - 1), x), line, "(-a, inf)")                         \
  X(prelu, up - a * down, line, "(-inf, inf)")                                                  \
  X(yeo_johnson, (pow(1 + up, 0.5) - 1) / 0.5 - (pow(1 + down, 1.5) - 1) / 1.5, line,           \
    "(-inf, inf)")                                                                              \
  X(trained_yeo_johnson, (pow(1 + up, l) - 1) / l - (pow(1 + down, 2 - l) - 1) / (2 - l), line, \
    "(-inf, inf)")                                                                              \
  X(signed_square, x* abs(x), line, "(-inf, inf)")                                              \
  X(cubic, x * (1 + x * x), line, "(-inf, inf)")                                                \
  X(symlog, log1p(up) - log1p(down), line, "(-inf, inf)")                                       \
  X(lambert_tail, x* exp(a* x* x / 2), line, "(-inf, inf)")                                     \
  X(tukey, (exp(a * x) - 1) / a * exp(k * x * x / 2), line, "(-inf, inf)")                      \
  X(fixed_tukey, expm1(0.3 * x) / 0.3 * exp(0.05 * x * x), line, "(-inf, inf)")                 \
  X(tangent, tan(x), between(-pi / 2, pi / 2), "(-inf, inf)")                                   \
  X(sine_over_cosine, sin(x) / cos(x), between(-pi / 2, pi / 2), "(-inf, inf)")                 \
  X(tanhshrink, x - tanh(x), line, "(-inf, inf)")                                               \
  X(softsign, x / (1 + abs(x)), line, "(-1, 1)")                                                \
  X(odds, x / (1 + x), positive, "(0, 1)")                                                      \
  X(isru, x / sqrt(1 + x * x), line, "(-1, 1)")                                                 \
  X(logistic, exp(x) / (1 + exp(x)), line, "(0, 1)")                                            \
  X(hill, pow(x, a) / (pow(k, a) + pow(x, a)), positive, "(0, 1)")                              \
  X(fixed_hill, pow(x, 2.8) / (26 + pow(x, 2.8)), positive, "(0, 1)")                           \
  X(smoothstep, x* x * (3 - 2 * x), Interval::closed(0, 1), "[0, 1]")                           \
  X(radial, x + (k - a) * (x - c) / (a + abs(x - c)), line, "(-inf, inf)")                      \
  X(gamma_cdf, 1 - (1 + x) * exp(-x), positive, "(0, 1)")                                       \
  X(mixture, logit(w* sigmoid(a* x + b) + (1 - w) * sigmoid(k * x + c)), line, "(-inf, inf)")   \
  X(squareplus, (x + sqrt(x * x + 4)) / 2, line, "(0, inf)")                                    \
  X(kepler, x + sin(x), line, "(-inf, inf)")                                                    \
  X(bumped, x + 1.5 * x * exp(-x * x), line, "(-inf, inf)")                                     \
  X(full_cubic, x* x* x + x * x + x, line, "(-inf, inf)")                                       \
  X(pixels, x / 255, Interval::closed(0, 255), "[0, 1]")                                        \
  X(decimals, 0.1 + 0.6 * sigmoid(x), line, "(0.1, 0.7)")                                       \
  X(dequantised, logit(0.05 + 0.9 * x), unit, "(log(1 / 19), log(19))")                         \
  X(box_cox, (pow(x, a) - 1) / a, positive, "(-1 / a, inf)")                                    \
  X(cauchy_cdf, atan(x) / pi + 0.5, line, "(0, 1)")                                             \
  X(smootherstep, pow(x, 3) * (x * (6 * x - 15) + 10), unit, "(0, 1)")                          \
  X(erlang_cdf, 1 - (1 + x + x * x / 2) * exp(-x), positive, "(0, 1)")                          \
  X(bent_identity, (sqrt(x * x + 1) - 1) / 2 + x, line, "(-inf, inf)")                          \
  X(spelled_asinh, log(x + sqrt(x * x + 1)), line, "(-inf, inf)")                               \
  X(spelled_tanh, (exp(x) - exp(-x)) / (exp(x) + exp(-x)), line, "(-1, 1)")                     \
  X(student_cdf, 0.5 + x / (2 * sqrt(2 + x * x)), line, "(0, 1)")                               \
  X(moebius, (2 * x + 1) / (x + 3), positive, "(0.3333333333333333, 2)")                        \
  X(michaelis_menten, a* x / (k + x), positive, "(0, a)")                                       \
  X(unbounding, x / (1 - x * x), between(-1, 1), "(-inf, inf)")                                 \
  X(lorentz, x / sqrt(1 - x * x), between(-1, 1), "(-inf, inf)")                                \
  X(lambert, x* exp(x), above_minus_one, "(-exp(-1), inf)")                                     \
  X(entropy, x* log(x), between(1, Interval::infinity), "(0, inf)")                             \
  X(atan_shrink, x - atan(x), line, "(-inf, inf)")                                              \
  X(circle_map, x - sin(2 * pi * x) / (2 * pi), unit, "(0, 1)")                                 \
  X(bose, x / expm1(x), positive, "(0, 1)")                                                     \
  X(huber_slope, if_less(x, -1, 2 * x + 1, if_less(x, 1, x, 2 * x - 1)), line, "(-inf, inf)")   \
  X(moving_joint, if_less(x, b, a*(x - b) + b, x), line, "(-inf, inf)")                         \
  X(shifted_softsign, (x - b) / (a + abs(x - b)), line, "(-1, 1)")                              \
  X(kumaraswamy, 1 - pow(1 - pow(x, a), k), unit, "(0, 1)")                                     \
  X(gain, x* x / (x * x + (1 - x) * (1 - x)), unit, "(0, 1)")                                   \
  X(schlick, x / (x + a * (1 - x)), Interval::closed(0, 1), "[0, 1]")                           \
  X(muzero, sqrt(up + 1) - sqrt(down + 1) + 0.001 * x, line, "(-inf, inf)")                     \
  X(softplus_gap, softplus(x) - softplus(x - 1), line, "(0, 1)")                                \
  X(log_sigmoid, x - softplus(x), line, "(-inf, 0)")

}  // namespace leftinv::testing::catalogue
