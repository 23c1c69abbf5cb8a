// How a header stores the matrix B of a product x B. Its columns are cut into panels, whose sums
// fit the registers. Each panel lies in one piece, row after row, so 64 rows of it fill 16 kB of
// the cache evenly.
#pragma once

#include <cstddef>

#include "leftinv/graph/program.hpp"

namespace leftinv::detail {

struct CPanels {
  int depth;
  int width;  // of a full panel
  int full;   // how many of those come before the last panel
  int last;   // its columns. It takes a small remainder in, and so may be the widest.
  int last_stride;

  CPanels(const Shape& matrix, bool is_float)
      : depth(matrix.rows),
        width(is_float ? 64 : 32),
        full((matrix.sites - width * 3 / 4 - 1) / width),
        last(matrix.sites - full * width),
        last_stride(last) {
    // Rows start at a cache line, or at a half or a quarter of one, if few zeros bring that about.
    for (int unit = width / 16; unit <= width / 4; unit *= 2) {
      const int padded = (last + unit - 1) / unit * unit;
      if (4 * (padded - last) <= padded) last_stride = padded;
    }
  }

  [[nodiscard]] std::ptrdiff_t start(int panel) const {
    return std::ptrdiff_t{panel} * width * depth;
  }
  [[nodiscard]] int columns(int panel) const { return panel < full ? width : last; }
  [[nodiscard]] int stride(int panel) const { return panel < full ? width : last_stride; }
};

// Whether the step's first input is stored in panels.
inline bool is_stored_in_panels(const Step& step) {
  return step.primitive->name == "affine" && step.call.out[0].width() == 1;
}

}  // namespace leftinv::detail
