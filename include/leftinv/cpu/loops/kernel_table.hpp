// The loops of limiting kernels, for the instruction set of this file's flags: the closed forms of
// E[h(u) h(v)] and E[h'(u) h'(v)], and the sums of convolution and pooling. In the formulas a and
// a' are the variances of u and v, c is their covariance, and s = sqrt(a a').
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <limits>
#include <numbers>
#include <span>

#include "leftinv/cpu/kernel_loops.hpp"
#include "leftinv/cpu/lanes.hpp"

namespace leftinv::detail {
namespace LEFTINV_SET {

inline constexpr int doubles = vector_size<double>;

// atan t = t + t^3 p(t^2) up to tan(pi / 8). p is the interpolant at 11 Chebyshev nodes, which is
// off by 5e-18.
[[gnu::always_inline]] inline Doubles small_arctangent(Doubles t) {
  const Doubles q = t * t;
  const Doubles q2 = q * q;
  const Doubles q4 = q2 * q2;
  const Doubles low = (-0.3333333333333333 + 0.19999999999995516 * q) +
                      (-0.14285714284665682 + 0.11111111015187018 * q) * q2;
  const Doubles middle = (-0.0909090457530649 + 0.07692183125376892 * q) +
                         (-0.06664510525508936 + 0.05858140904866328 * q) * q2;
  const Doubles high =
      (-0.050854078345894844 + 0.03923044778479309 * q) - 0.019175404711104935 * q2;
  return t + t * q * (low + (middle + high * q4) * q4);
}

// The angle of the point (c, r) on a circle of the given radius, for r >= 0. It is found as twice
// its half from the nearest axis, so each form keeps its relative accuracy near 0.
struct Arc {
  Doubles from_axis;  // atan2(r, c)
  Doubles elevation;  // pi / 2 less that, which is asin(c / radius)

  [[gnu::always_inline]] Arc(Doubles c, Doubles r, Doubles radius) {
    constexpr double right = std::numbers::pi / 2;
    const Doubles size = magnitude(c);
    const auto is_flat = r < size;
    const Doubles twice =
        2 * small_arctangent((is_flat ? r : size) /
                             (radius + (is_flat ? size : r) + std::numeric_limits<double>::min()));
    const Doubles steep = is_flat ? right - twice : twice;
    elevation = c < 0 ? -steep : steep;
    from_axis = c < 0 ? right + steep : (is_flat ? twice : right - twice);
  }
};

struct PairLanes {
  Doubles u;  // the deviations
  Doubles v;
  Doubles c;
  Doubles gap;
  Doubles opposed;
  Doubles slope;
};

// Calls form(lanes), which replaces c, sets the slope and may replace the gap.
template <class Form>
[[gnu::always_inline]] inline void for_each_pair(PairBlock block, const double* u, const double* v,
                                                 const Form& form) {
  const auto step = [&](int row, int column, const auto& load,
                        const auto& store) __attribute__((always_inline)) {
    const auto side = [&](const double* all, const PairSide& where) __attribute__((always_inline)) {
      const double* const from = all + where.at(row, static_cast<std::size_t>(column));
      return where.lane_step == 0 ? in_all_lanes(*from) : load(from);
    };
    const std::ptrdiff_t at = std::ptrdiff_t{row} * block.columns + column;
    PairLanes pair{side(u, block.u), side(v, block.v), load(block.covariance + at), {}, {}, {}};
    const Doubles s = pair.u * pair.v;
    const auto known = [&](const double* given, Doubles found) __attribute__((always_inline)) {
      return given != nullptr ? load(given + at) : (found < rounding_gap * s ? Doubles{} : found);
    };
    pair.gap = known(block.gap, s - pair.c);
    pair.opposed = known(block.opposed, s + pair.c);
    form(pair);
    store(pair.c, block.covariance + at);
    if (block.gap != nullptr) store(pair.gap, block.gap + at);
    if (block.tangent != nullptr) store(pair.slope * load(block.tangent + at), block.tangent + at);
  };
  const int rest = block.columns % doubles;
  for (int row = 0; row < block.rows; ++row) {
    for (int column = 0; column < block.columns - rest; column += doubles) {
      step(
          row, column, [](const double* from) { return load_lanes(from); },
          [](const Doubles& lanes, double* to) { store_lanes(lanes, to); });
    }
    if (rest == 0) continue;
    const auto load = [&](const double* from) {
      Doubles lanes{};
      for (int i = 0; i < rest; ++i) lanes[i] = from[i];
      return lanes;
    };
    step(row, block.columns - rest, load, [&](const Doubles& lanes, double* to) {
      for (int i = 0; i < rest; ++i) to[i] = lanes[i];
    });
  }
}

// For max(u, 0), V = (s sin t + (pi - t) c) / 2 pi and D = (pi - t) / 2 pi, with cos t = c / s (Cho
// and Saul 2009). A leak l makes them l c + (1 - l)^2 V and l + (1 - l)^2 D.
inline void leaky_rectifier(const PairBlock& block, const double* u, const double* v, double leak) {
  constexpr double pi = std::numbers::pi;
  const double share = (1 - leak) * (1 - leak) / (2 * pi);
  const bool has_gap = block.gap != nullptr;
  for_each_pair(block, u, v, [&](PairLanes& pair) __attribute__((always_inline)) {
    const Doubles s = pair.u * pair.v;
    // A power of two near s and its inverse keep the product below the root in range.
    const Bits64 exponent = __builtin_bit_cast(Bits64, s) & 0x7ff0000000000000U;
    const auto shrink = __builtin_bit_cast(Doubles, 0x7fe0000000000000U - exponent);
    const Doubles r = root_of((pair.gap * shrink) * (pair.opposed * shrink)) *
                      __builtin_bit_cast(Doubles, exponent);
    const Doubles angle = Arc(pair.c, r, s).from_axis;
    if (has_gap) {
      pair.gap = leak * pair.gap + share * positive_part(pi * pair.gap - (r - angle * pair.c));
    }
    pair.slope = s > 0 ? leak + share * (pi - angle) : in_all_lanes(leak * leak);
    pair.c = leak * pair.c + share * (r + (pi - angle) * pair.c);
  });
}

// With g = (1 + a)(1 + a'), d = g - c^2 and f = atan(c / sqrt d):
// V = c / 4 + (c f + (c^2 + a a' d) / (g sqrt d)) / 2 pi,
// D = 1 / 4 + (f + (c / sqrt d)(1 / d + 1 / (1 + a) + 1 / (1 + a'))) / 2 pi.
inline void gelu(const PairBlock& block, const double* u, const double* v) {
  constexpr double turn = 0.5 * std::numbers::inv_pi;
  for_each_pair(block, u, v, [](PairLanes& pair) __attribute__((always_inline)) {
    const Doubles a = pair.u * pair.u;
    const Doubles b = pair.v * pair.v;
    const Doubles c = pair.c;
    const Doubles g = (1 + a) * (1 + b);
    const Doubles d = 1 + a + b + pair.gap * pair.opposed;
    const Doubles root = root_of(d);
    const Doubles f = Arc(c, root, root_of(g)).elevation;
    const Doubles over_root = 1 / root;
    const Doubles over_g = 1 / g;
    pair.c = c / 4 + turn * (c * f + c * c * over_g * over_root + a * b * over_g * root);
    pair.slope = 0.25 + turn * (f + c * over_root * (over_root * over_root + (2 + a + b) * over_g));
  });
}

// For two terms of variances t and t', with g = (t + a)(t' + a'): V = (2 / pi) asin(c / sqrt g) and
// D = (2 / pi) / sqrt(g - c^2) (Williams 1997).
inline void erf_mixture(const PairBlock& block, const double* u, const double* v,
                        std::span<const ErfTerm> terms) {
  for_each_pair(block, u, v, [&](PairLanes& pair) __attribute__((always_inline)) {
    const Doubles a = pair.u * pair.u;
    const Doubles b = pair.v * pair.v;
    const Doubles area = pair.gap * pair.opposed;
    Doubles value{};
    for (const ErfTerm& first : terms) {
      for (const ErfTerm& second : terms) {
        const double share = 2 * std::numbers::inv_pi * first.share * second.share;
        const Doubles root =
            root_of(first.variance * (second.variance + b) + second.variance * a + area);
        const Doubles radius = root_of((first.variance + a) * (second.variance + b));
        value += share * Arc(pair.c, root, radius).elevation;
        pair.slope += share / root;
      }
    }
    pair.c = value;
  });
}

inline void add_products(const PairBlock& block, const double* u, const double* v, double factor) {
  for_each_pair(block, u, v, [&](PairLanes& pair) __attribute__((always_inline)) {
    pair.c += factor * pair.u * pair.v;
  });
}

// Down the columns into `line`, and then along it. `Side` is the side, or 0 if that is not known.
template <int Side>
void window_sums_of(int rows, int columns, int given_side, double weight, double bias,
                    const double* in, const double* addend, double* out, double* line) {
  const int side = Side > 0 ? Side : given_side;
  const std::ptrdiff_t length = std::ptrdiff_t{columns} * pair_lanes;
  const std::ptrdiff_t margin = std::ptrdiff_t{side / 2} * pair_lanes;
  for (std::ptrdiff_t k = 0; k < margin; k += doubles) {
    store_lanes(Doubles{}, line + k);
    store_lanes(Doubles{}, line + margin + length + k);
  }
  for (int row = 0; row < rows; ++row) {
    const std::ptrdiff_t start = row * length;
    for (std::ptrdiff_t k = 0; k < length; k += doubles) {
      Doubles sum = load_lanes(in + start + k);
      for (int far = 1; far <= side / 2; ++far) {
        if (row >= far) sum += load_lanes(in + start - far * length + k);
        if (row + far < rows) sum += load_lanes(in + start + far * length + k);
      }
      store_lanes(sum, line + margin + k);
    }
    for (std::ptrdiff_t k = 0; k < length; k += doubles) {
      Doubles sum = load_lanes(line + k);
      for (std::ptrdiff_t j = 1; j < side; ++j) sum += load_lanes(line + k + j * pair_lanes);
      sum = weight * sum + bias;
      if (addend != nullptr) sum += load_lanes(addend + start + k);
      store_lanes(sum, out + start + k);
    }
  }
}

inline void window_sums(int rows, int columns, int side, double weight, double bias,
                        const double* in, const double* addend, double* out, double* line) {
  (side == 3 ? window_sums_of<3> : window_sums_of<0>)(rows, columns, side, weight, bias, in, addend,
                                                      out, line);
}

inline void scatter(std::span<const std::ptrdiff_t> row_places,
                    std::span<const std::ptrdiff_t> column_places, double factor, const double* in,
                    double* out) {
  const std::size_t columns = column_places.size();
  for (const std::ptrdiff_t row : row_places) {
    for (std::size_t first = 0, end = 0; row >= 0 && first < columns; first = end) {
      const std::ptrdiff_t place = column_places[first];
      while (end < columns && column_places[end] == place) ++end;
      for (int k = 0; place >= 0 && k < pair_lanes; k += doubles) {
        Doubles sum{};
        for (std::size_t j = first; j < end; ++j) sum += load_lanes(in + j * pair_lanes + k);
        store_lanes(load_lanes(out + row + place + k) + factor * sum, out + row + place + k);
      }
    }
    in += columns * pair_lanes;
  }
}

LEFTINV_BODY const KernelLoops& own_kernel_loops() {
  static constexpr KernelLoops own{&leaky_rectifier, &gelu,        &erf_mixture,
                                   &add_products,    &window_sums, &scatter};
  return own;
}

}  // namespace LEFTINV_SET

#ifndef LEFTINV_COMPILED
inline const KernelLoops& kernel_loops() { return LEFTINV_SET::own_kernel_loops(); }
#endif

}  // namespace leftinv::detail
