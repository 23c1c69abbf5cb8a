// Gram matrices, tile by tile.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "leftinv/base/progress_bar.hpp"
#include "leftinv/base/team.hpp"
#include "leftinv/kernel_methods/kernel.hpp"
#include "leftinv/kernel_methods/pages.hpp"

namespace leftinv {

inline constexpr std::size_t default_gram_bytes = std::size_t{2} << 30;

struct GramOptions {
  int threads = 1;                             // 0 for all cores
  std::size_t max_bytes = default_gram_bytes;  // of the matrix: 16,384 samples by default
  bool progress = true;  // on standard error, once the work has taken two seconds
};

namespace detail {

// Counts finished pairs of samples, from any thread.
class GramProgress {
 public:
  GramProgress(std::int64_t pairs, const GramOptions& options, const char* place)
      : bar_(pairs), total_(pairs), is_wanted_(options.progress), place_(place) {}

  void add(std::int64_t pairs) {
    constexpr double quiet_seconds = 2;
    if (!is_wanted_) return;
    const std::lock_guard lock(mutex_);
    done_ += pairs;
    const double seconds = bar_.seconds();
    if (bar_.has_shown() ? !bar_.is_due(done_ - pairs, done_)
                         : seconds < quiet_seconds || done_ == total_)
      return;
    const double share = static_cast<double>(done_) / static_cast<double>(total_);
    const std::string text = place_ + (": " + std::to_string(std::lround(100 * share))) +
                             "% of the kernel's values, " +
                             std::to_string(std::lround(seconds / share - seconds)) + " s to go";
    bar_.show(done_, text.c_str());
  }

 private:
  ProgressBar bar_;
  std::int64_t total_;
  bool is_wanted_;
  const char* place_;
  std::int64_t done_ = 0;
  std::mutex mutex_;
};

struct GramTile {
  Eigen::Index top;
  Eigen::Index left;
  Eigen::Index rows;
  Eigen::Index columns;
};

// Of a symmetric matrix, only those on and above the diagonal.
inline std::vector<GramTile> tiles_of(Eigen::Index rows, Eigen::Index columns, Eigen::Index size,
                                      bool symmetric) {
  std::vector<GramTile> tiles;
  for (Eigen::Index i = 0; i < rows; i += size) {
    for (Eigen::Index j = symmetric ? i : 0; j < columns; j += size)
      tiles.push_back({i, j, std::min(size, rows - i), std::min(size, columns - j)});
  }
  return tiles;
}

inline void require_room(
    Eigen::Index rows, Eigen::Index columns, const GramOptions& options, const char* place,
    const char* remedy =
        "Use features instead (a RandomLinear layer or nystrom_features, then feature_ridge)") {
  const double bytes = 8.0 * static_cast<double>(rows) * static_cast<double>(columns);
  if (bytes <= static_cast<double>(options.max_bytes)) return;
  fail(place, ": expected a Gram matrix of at most ", options.max_bytes, " bytes, found ", rows,
       " x ", columns, ", which needs ", std::llround(std::min(bytes, 9e18)), ". ", remedy,
       ", or raise max_bytes");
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
                         const GramOptions& options, const char* place) {
  if (x.cols() != y.cols()) {
    fail(place, ": expected inputs with ", y.cols(), " columns, found ", x.cols());
  }
  const bool symmetric = &x == &y;
  const std::vector<GramTile> tiles = tiles_of(x.rows(), y.rows(), kernel.tile_size(), symmetric);
  GramProgress progress(x.rows() * y.rows(), options, place);
  RowMatrix values(x.rows(), y.rows());
  expect_to_fill(values);
  std::atomic<bool> all_finite = true;
  for_each_task(std::ssize(tiles), options.threads, [&](Eigen::Index task, int /*member*/) {
    const auto [top, left, rows, columns] = tiles[static_cast<std::size_t>(task)];
    const RowMatrix tile = kernel.block(x.middleRows(top, rows), y.middleRows(left, columns));
    if (tile.rows() != rows || tile.cols() != columns) {
      fail(place, ": expected a block of ", rows, " x ", columns, " from ", kernel.name(),
           ", found ", tile.rows(), " x ", tile.cols());
    }
    if (!are_finite(tile)) all_finite = false;
    values.block(top, left, rows, columns) = tile;
    if (symmetric) mirror(values, top, left, rows, columns);
    progress.add(rows * columns * (symmetric && top != left ? 2 : 1));
  });
  if (!all_finite) require_finite(values, place, "kernel values");
  return values;
}

inline constexpr GramOptions quietly{.progress = false};

// Calls task(top, rows) on bands of samples, each of which meets `columns` other samples.
inline void for_each_band(const AnyKernel& kernel, Eigen::Index samples, Eigen::Index columns,
                          const GramOptions& options, const char* place, const auto& task) {
  const Eigen::Index band = kernel.tile_size();
  GramProgress progress(samples * std::max<Eigen::Index>(columns, 1), options, place);
  for_each_task((samples + band - 1) / band, options.threads, [&](Eigen::Index i, int /*member*/) {
    const Eigen::Index rows = std::min(band, samples - i * band);
    task(i * band, rows);
    progress.add(rows * std::max<Eigen::Index>(columns, 1));
  });
}

// Kernel::add_slopes for a whole Gram matrix. If x and y are one object, the weights are symmetric.
inline void add_gram_slopes(const AnyKernel& kernel, const RowMatrix& x, const RowMatrix& y,
                            const RowMatrix& weights, int threads, std::span<double> slopes) {
  const bool symmetric = &x == &y;
  const std::vector<GramTile> tiles = tiles_of(x.rows(), y.rows(), kernel.tile_size(), symmetric);
  RowMatrix parts = RowMatrix::Zero(std::ssize(tiles), std::ssize(slopes));
  for_each_task(parts.rows(), threads, [&](Eigen::Index task, int /*member*/) {
    const auto [top, left, rows, columns] = tiles[static_cast<std::size_t>(task)];
    kernel.add_slopes(x.middleRows(top, rows), y.middleRows(left, columns),
                      (symmetric && top != left ? 2 : 1) * weights.block(top, left, rows, columns),
                      {parts.row(task).data(), slopes.size()});
  });
  for (Eigen::Index j = 0; j < parts.cols(); ++j) slopes[j] += parts.col(j).sum();
}

}  // namespace detail

// k(x_i, x_j)
template <class X>
RowMatrix gram(const AnyKernel& kernel, const Eigen::DenseBase<X>& x,
               const GramOptions& options = {}) {
  const RowMatrix points = detail::gram_points(x, options, "gram");
  return detail::gram_of(kernel, points, points, options, "gram");
}

// k(x_i, y_j)
template <class X, class Y>
RowMatrix gram(const AnyKernel& kernel, const Eigen::DenseBase<X>& x, const Eigen::DenseBase<Y>& y,
               const GramOptions& options = {}) {
  detail::require_room(detail::IsOnePoint<X> ? 1 : x.rows(), detail::IsOnePoint<Y> ? 1 : y.rows(),
                       options, "gram");
  return detail::gram_of(kernel, detail::points_of(x, "gram"), detail::points_of(y, "gram"),
                         options, "gram");
}

}  // namespace leftinv
