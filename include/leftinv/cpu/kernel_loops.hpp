// The vector loops of limiting kernels, in double. They have a table of their own, so that programs
// without kernels do not compile them.
#pragma once

#include <cstddef>
#include <span>

#include "leftinv/base/linkage.hpp"

namespace leftinv::detail {

// Pairs of samples are taken in groups of this many, whatever the width of the vectors.
inline constexpr int pair_lanes = 8;

// Where the number of one sample lies, for each pair in a row of pairs.
struct PairSide {
  std::ptrdiff_t first = 0;
  std::ptrdiff_t row_step = 0;
  std::ptrdiff_t group_step = 0;
  std::ptrdiff_t lane_step = 0;  // 0 or 1

  [[nodiscard]] std::ptrdiff_t at(std::ptrdiff_t row, std::size_t column) const {
    return first + row * row_step + static_cast<std::ptrdiff_t>(column / pair_lanes) * group_step +
           static_cast<std::ptrdiff_t>(column % pair_lanes) * lane_step;
  }
};

// Pairs (u, v) of normal numbers with mean 0 and deviations whose product is s. An activation h
// turns each covariance into E[h(u) h(v)], and multiplies each tangent by E[h'(u) h'(v)].
struct PairBlock {
  int rows;
  int columns;
  PairSide u;
  PairSide v;
  double* covariance;
  double* tangent = nullptr;
  // s - covariance and s + covariance, if they are known without cancellation. A rectifier leaves
  // the gap of its results.
  double* gap = nullptr;
  const double* opposed = nullptr;
};

// share erf(u / sqrt(2 variance))
struct ErfTerm {
  double variance;
  double share;
};

// The arrays of an image hold a group of pairs for each pixel, row by row.
struct KernelLoops {
  // Each takes the arrays of deviations to which the sides refer.
  void (*leaky_rectifier)(const PairBlock&, const double* u, const double* v, double leak);
  void (*gelu)(const PairBlock&, const double* u, const double* v);
  void (*erf_mixture)(const PairBlock&, const double* u, const double* v, std::span<const ErfTerm>);
  // covariance += factor u v
  void (*add_products)(const PairBlock&, const double* u, const double* v, double factor);
  // out = weight (the sum of `in` over a square) + bias + addend. The addend may be null. `line`
  // has room for columns + side - 1 groups.
  void (*window_sums)(int rows, int columns, int side, double weight, double bias, const double* in,
                      const double* addend, double* out, double* line);
  // Adds factor in(r, c) at out + row_places[r] + column_places[c], unless either is negative.
  void (*scatter)(std::span<const std::ptrdiff_t> row_places,
                  std::span<const std::ptrdiff_t> column_places, double factor, const double* in,
                  double* out);
};

// Where it is not known otherwise, a gap below this share of s is rounding, and counts as 0.
inline constexpr double rounding_gap = 0x1p-48;

const KernelLoops& kernel_loops();

}  // namespace leftinv::detail

#ifndef LEFTINV_COMPILED
#include "leftinv/cpu/loops/kernel_table.hpp"
#endif
