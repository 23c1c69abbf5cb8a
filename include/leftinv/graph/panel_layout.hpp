// How numbers lie when vectors run across features. A value that lies "by sample" has a row for
// each sample of a tile, and its features are the sites. A matrix is packed into panels of columns.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "leftinv/base/numbers.hpp"

namespace leftinv::detail {

// One sample's sums for a panel stay in registers.
inline constexpr int most_panel_vectors = 12;

// A product of one panel may feed a few dot products straight from those registers. The matrix of
// the dot products is padded to 4 or 8 rows.
inline constexpr int most_ending_vectors = 8;
inline constexpr int most_ending_dots = 8;
constexpr int ending_dots_for(int outputs, int vector_size) {
  return std::min(outputs <= 4 ? 4 : most_ending_dots, vector_size);
}

// The columns of a matrix, as panels of equal width. Zeros fill the last one.
struct PanelLayout {
  int panels;
  int vectors;  // in each
  int size;     // of a vector

  // Takes 8 vectors to a panel, or from 6 to 12 if that saves over 1/32 of the columns. Each row of
  // a panel has an overhead of about two vectors, and fewer than 6 sums leave a processor idle.
  static PanelLayout of(int columns, int size) {
    const int all = (columns + size - 1) / size;
    if (all <= most_panel_vectors) return {1, all, size};
    const auto with = [&](int vectors) {
      return PanelLayout{(all + vectors - 1) / vectors, vectors, size};
    };
    PanelLayout best = with(8);
    for (int vectors = 6; vectors <= most_panel_vectors; ++vectors) {
      if (best.columns() - with(vectors).columns() > best.columns() / 32) best = with(vectors);
    }
    return best;
  }

  [[nodiscard]] int width() const { return vectors * size; }
  [[nodiscard]] int columns() const { return panels * width(); }

  // The distance from one sample of a value to the next. Samples that lie a power of two apart
  // would compete for the same sets of the cache.
  [[nodiscard]] int pitch() const {
    return columns() + (columns() % 128 == 0 ? static_cast<int>(padding) : 0);
  }
};

// A packed matrix is a header, the bias and then the panels. The header's first number is 1 if the
// panels hold halves.
inline constexpr std::ptrdiff_t packed_header = padding;

// The options of the primitives that work by sample.
struct PanelOptions {
  static constexpr int is_sparse = 1;      // many entries of x are zero
  static constexpr int x_by_sample = 2;    // and not in lanes
  static constexpr int is_transposed = 4;  // the matrix to pack has a row for each input

  int features;  // of x
  int panels;
  int vectors;
  int flags;

  static PanelOptions from(const std::array<int, 4>& all) {
    return {all[0], all[1], all[2], all[3]};
  }
  [[nodiscard]] std::array<int, 4> all() const { return {features, panels, vectors, flags}; }
  [[nodiscard]] bool has(int flag) const { return (flags & flag) != 0; }
};

}  // namespace leftinv::detail
