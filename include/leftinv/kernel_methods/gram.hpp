// Gram matrices, tile by tile.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "leftinv/base/team.hpp"
#include "leftinv/kernel_methods/kernel.hpp"
#include "leftinv/kernel_methods/pages.hpp"

namespace leftinv {

inline constexpr std::size_t default_gram_bytes = std::size_t{2} << 30;

struct GramOptions {
  int threads = 1;                             // 0 for all cores
  std::size_t max_bytes = default_gram_bytes;  // of the matrix: 16,384 samples by default
};

namespace detail {

inline constexpr Eigen::Index gram_tile = 256;

inline void require_room(Eigen::Index rows, Eigen::Index columns, const GramOptions& options,
                         const char* place) {
  const double bytes = 8.0 * static_cast<double>(rows) * static_cast<double>(columns);
  if (bytes <= static_cast<double>(options.max_bytes)) return;
  fail(place, ": expected a Gram matrix of at most ", options.max_bytes, " bytes, found ", rows,
       " x ", columns, ", which needs ", std::llround(std::min(bytes, 9e18)),
       ". Use features instead (a RandomLinear layer or nystrom_features, then feature_ridge), "
       "or raise max_bytes");
}

// The samples of a square Gram matrix. The limit is checked before they are even copied.
template <class X>
RowMatrix gram_points(const Eigen::DenseBase<X>& x, const GramOptions& options, const char* place) {
  const Eigen::Index n = IsOnePoint<X> ? 1 : x.rows();
  require_room(n, n, options, place);
  return points_of(x, place);
}

inline bool are_finite(const RowMatrix& a) {
  std::int64_t finite = 0;
  for (const double entry : std::span(a.data(), static_cast<std::size_t>(a.size()))) {
    finite += is_finite(entry) ? 1 : 0;
  }
  return finite == a.size();
}

// Copies the part of a block that is above the diagonal to below it, a few rows at a time.
inline void mirror(RowMatrix& a, Eigen::Index top, Eigen::Index left, Eigen::Index rows,
                   Eigen::Index columns) {
  constexpr Eigen::Index band = 8;
  for (Eigen::Index first = top; first < top + rows; first += band) {
    for (Eigen::Index j = left; j < left + columns; ++j) {
      const Eigen::Index end = std::min({first + band, top + rows, j});
      for (Eigen::Index i = first; i < end; ++i) a(j, i) = a(i, j);
    }
  }
}

// If x and y are one object, half of the tiles are mirrored, so the result is exactly symmetric.
inline RowMatrix gram_of(const AnyKernel& kernel, const RowMatrix& x, const RowMatrix& y,
                         int threads, const char* place) {
  if (x.cols() != y.cols()) {
    fail(place, ": expected inputs with ", y.cols(), " columns, found ", x.cols());
  }
  const bool symmetric = &x == &y;
  std::vector<std::pair<Eigen::Index, Eigen::Index>> corners;
  for (Eigen::Index i = 0; i < x.rows(); i += gram_tile) {
    for (Eigen::Index j = symmetric ? i : 0; j < y.rows(); j += gram_tile)
      corners.emplace_back(i, j);
  }
  RowMatrix values(x.rows(), y.rows());
  expect_to_fill(values);
  std::atomic<bool> all_finite = true;
  for_each_task(std::ssize(corners), threads, [&](Eigen::Index task, int /*member*/) {
    const auto [top, left] = corners[static_cast<std::size_t>(task)];
    const Eigen::Index rows = std::min(gram_tile, x.rows() - top);
    const Eigen::Index columns = std::min(gram_tile, y.rows() - left);
    const RowMatrix tile = kernel.block(x.middleRows(top, rows), y.middleRows(left, columns));
    if (tile.rows() != rows || tile.cols() != columns) {
      fail(place, ": expected a block of ", rows, " x ", columns, " from ", kernel.name(),
           ", found ", tile.rows(), " x ", tile.cols());
    }
    if (!are_finite(tile)) all_finite = false;
    values.block(top, left, rows, columns) = tile;
    if (symmetric) mirror(values, top, left, rows, columns);
  });
  if (!all_finite) require_finite(values, place, "kernel values");
  return values;
}

}  // namespace detail

// k(x_i, x_j)
template <class X>
RowMatrix gram(const AnyKernel& kernel, const Eigen::DenseBase<X>& x,
               const GramOptions& options = {}) {
  const RowMatrix points = detail::gram_points(x, options, "gram");
  return detail::gram_of(kernel, points, points, options.threads, "gram");
}

// k(x_i, y_j)
template <class X, class Y>
RowMatrix gram(const AnyKernel& kernel, const Eigen::DenseBase<X>& x, const Eigen::DenseBase<Y>& y,
               const GramOptions& options = {}) {
  detail::require_room(detail::IsOnePoint<X> ? 1 : x.rows(), detail::IsOnePoint<Y> ? 1 : y.rows(),
                       options, "gram");
  return detail::gram_of(kernel, detail::points_of(x, "gram"), detail::points_of(y, "gram"),
                         options.threads, "gram");
}

}  // namespace leftinv
