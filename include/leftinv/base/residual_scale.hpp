// What the residual of f(x) = y is measured against.
#pragma once

namespace leftinv::detail {

// |y|, so that small data is solved as accurately as large, and room for the rounding of f's own
// constants, which |f(0)| shows. That room is at most 1, and y = 0, which has no scale, gets it
// all.
inline double residual_scale(double size_of_y, double size_at_origin) {
  return size_of_y + (size_of_y > 0 && size_at_origin < 1 ? size_at_origin : 1);
}

}  // namespace leftinv::detail
