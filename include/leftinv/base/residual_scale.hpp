// What the residual of f(x) = y is measured against.
#pragma once

namespace leftinv::detail {

// |y| + min(|f(0)|, 1), or 1 if y = 0. The first term makes small data as accurate as large. The
// second leaves room for the rounding of f's own constants.
inline double residual_scale(double size_of_y, double size_at_origin) {
  return size_of_y + (size_of_y > 0 && size_at_origin < 1 ? size_at_origin : 1);
}

}  // namespace leftinv::detail
