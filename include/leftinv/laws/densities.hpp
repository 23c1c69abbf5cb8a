// What a log-density gives where there is next to no mass, or none.
#pragma once

#include <cmath>
#include <functional>
#include <limits>
#include <vector>

#include "leftinv/laws/numbers.hpp"

namespace leftinv::detail::laws {

using LogProb = std::function<Matrix(const Matrix&)>;

// Each row of y with some of `numbers` in it: in one column at first, and later in all of them.
inline Matrix spoiled(Matrix y, const std::vector<double>& numbers) {
  const auto count = std::ssize(numbers);
  for (Index row = 0; row < y.rows(); ++row) {
    const bool everywhere = 2 * row >= y.rows();
    for (Index i = 0; i < y.cols(); ++i) {
      if (everywhere || i == row / count % y.cols())
        y(row, i) = numbers[(row + i * (row % 3)) % count];
    }
  }
  return y;
}

inline Matrix off_support(const Matrix& y, const Space& space) {
  Matrix off = y;
  for (Index i = 0; i < y.cols(); ++i) {
    const Interval support = Supports<double>(space, y.cols()).domain(i);
    std::vector numbers{never, -never, never, -never};
    if (is_finite(support.low)) numbers[2] = support.low - 1e-3 * (1 + std::abs(support.low));
    if (is_finite(support.high)) numbers[3] = support.high + 1e-3 * (1 + std::abs(support.high));
    off.col(i) = spoiled(y, numbers).col(i);
  }
  return off;
}

// Both take rows y of the support, and count the rows that break the law.
inline double nans_in_tails(const LogProb& log_density, const Matrix& y) {
  Index count = 0;
  for (const double far : {1e3, 1e30, 1e160, std::numeric_limits<double>::max(), never}) {
    count += log_density(spoiled(y, {far, -far})).array().isNaN().count();
  }
  return static_cast<double>(count);
}

inline double mass_off_support(const LogProb& log_density, const Matrix& y, const Space& support) {
  return static_cast<double>((log_density(off_support(y, support)).array() != -never).count());
}

}  // namespace leftinv::detail::laws
