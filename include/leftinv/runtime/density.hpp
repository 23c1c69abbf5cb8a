// A log-density up to a constant, as the runtime sees it. Arrays hold one point after another.
#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <utility>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/base/finite.hpp"
#include "leftinv/base/samples.hpp"

namespace leftinv::detail {

inline constexpr double no_mass = -std::numeric_limits<double>::infinity();

// `gradients` is null if they are not wanted.
using DensityFunction =
    std::function<void(Index rows, const double* x, double* values, double* gradients)>;

struct Density {
  DensityFunction function;  // or none, if it is flat
  std::vector<double> low;   // of each coordinate
  std::vector<double> high;

  [[nodiscard]] Index size() const { return std::ssize(low); }

  [[nodiscard]] bool contains(const double* x) const {
    for (Index k = 0; k < size(); ++k) {
      if (!is_finite(x[k]) || x[k] < low[k] || x[k] > high[k]) return false;
    }
    return true;
  }

  // The function sees only the rows inside the box. The others have no mass, and a gradient of 0.
  [[gnu::noinline]] void operator()(Index rows, const double* x, double* values,
                                    double* gradients) const {
    const Index n = size();
    std::vector<Index> inside;
    for (Index row = 0; row < rows; ++row) {
      values[row] = contains(x + row * n) ? 0 : no_mass;
      if (values[row] == 0) inside.push_back(row);
    }
    if (gradients != nullptr) std::fill_n(gradients, rows * n, 0.0);
    const Index count = std::ssize(inside);
    if (!function || count == 0) return;
    if (count == rows) return function(rows, x, values, gradients);

    std::vector<double> points(count * n);
    std::vector<double> found(count);
    std::vector<double> slopes(count * n);
    for (Index i = 0; i < count; ++i) std::copy_n(x + inside[i] * n, n, &points[i * n]);
    function(count, points.data(), found.data(), gradients != nullptr ? slopes.data() : nullptr);
    for (Index i = 0; i < count; ++i) {
      values[inside[i]] = found[i];
      if (gradients != nullptr) std::copy_n(&slopes[i * n], n, gradients + inside[i] * n);
    }
  }
};

inline Density everywhere(Index size, DensityFunction function = {}) {
  if (size < 1) fail("the log-density: expected a size from 1, found ", size);
  return {std::move(function), std::vector(size, no_mass), std::vector(size, -no_mass)};
}

}  // namespace leftinv::detail
