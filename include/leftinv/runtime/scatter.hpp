// The weighted mean and the leading principal components of rows that arrive one by one. Wide rows
// never meet in a square matrix: only their leading components are kept, and new rows are merged
// with those (Brand 2002). That is exact until more rows have come than components are kept.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/base/numbers.hpp"
#include "leftinv/base/samples.hpp"
#include "leftinv/cpu/loops.hpp"
#include "leftinv/runtime/factorisations.hpp"

namespace leftinv::detail {

// The covariance is about the sum of variances[k] axes[k] axes[k]'.
struct Components {
  std::vector<double> mean;
  std::vector<double> variances;  // falling, and above rounding
  Numbers<double> axes;           // orthonormal rows, and padding
};

// Writes a_i . b_j for the rows of two matrices of this width, with a row for each a_i.
inline Numbers<double> products_of_rows(const double* a, Index a_rows, const double* b,
                                        Index b_rows, Index width) {
  constexpr Index strip = 256;
  Numbers<double> products(a_rows * b_rows + padding);
  Numbers<double> columns(strip * b_rows + padding);
  for (Index first = 0; first < width && a_rows * b_rows > 0; first += strip) {
    const Index count = std::min(strip, width - first);
    for (Index j = 0; j < b_rows; ++j) {
      for (Index i = 0; i < count; ++i) columns[i * b_rows + j] = b[j * width + first + i];
    }
    multiply<double>({static_cast<int>(a_rows), static_cast<int>(count), static_cast<int>(b_rows),
                      a + first, width, 1, columns.data(), b_rows, products.data(), b_rows, nullptr,
                      products.data()});
  }
  return products;
}

class Scatter {
 public:
  // Up to this width all the components are kept.
  static constexpr Index narrow = 1024;

  // Unless it is `centred`, the mean counts as 0.
  Scatter(Index width, Index components, bool centred = true)
      : width_(width),
        most_(width <= narrow ? width : std::min(width, components)),
        room_(width <= narrow ? width : most_ + std::max<Index>(most_ / 2, 32)),
        centred_(centred),
        mean_(width),
        rows_(room_ * width + padding) {}

  // By Welford's update the scatter grows by d d', so that a large mean costs no accuracy.
  void add(const auto& entry_at, double weight = 1) {
    if (weight == 0) return;
    const double share = centred_ ? weight / (total_ + weight) : 0;
    const double root = std::sqrt(weight * (1 - share));
    total_ += weight;
    for (Index i = 0; i < width_; ++i) {
      const double gap = entry_at(i) - mean_[i];
      mean_[i] += share * gap;
      rows_[count_ * width_ + i] = root * gap;
    }
    if (++count_ < room_) return;
    width_ <= narrow ? move_into_square() : keep_leading();
  }

  [[nodiscard]] Components components() && {
    square_.empty() ? keep_leading() : factorise_square();
    Components found{std::move(mean_), {}, std::move(rows_)};
    for (Index k = 0; k < count_; ++k) {
      found.variances.push_back(values_[k] / total_);
      const double scale = 1 / std::sqrt(values_[k]);
      for (Index i = 0; i < width_; ++i) found.axes[k * width_ + i] *= scale;
    }
    found.axes.resize(count_ * width_ + padding);
    return found;
  }

 private:
  // The matrix becomes its eigenvectors, as rows. Those that count come first, as in `values_`.
  void diagonalise(Numbers<double>& matrix, Index size) {
    values_.assign(size, 0);
    if (size > 0 &&
        !factorisations().symmetric_eigen(size, matrix.data(), values_.data(), /*vectors=*/true))
      fail("principal components: expected finite values, found others");
    std::ranges::reverse(values_);
    for (Index k = 0; k < size / 2; ++k)
      std::swap_ranges(&matrix[k * size], &matrix[(k + 1) * size], &matrix[(size - 1 - k) * size]);
    count_ = 0;
    while (count_ < std::min(size, most_) && values_[count_] > 1e-14 * values_[0]) ++count_;
  }

  // With R R' = V L V', the rows of V'R are orthogonal and have the scatter of R.
  void keep_leading() {
    const Index size = count_;
    Numbers<double> turn = products_of_rows(rows_.data(), size, rows_.data(), size, width_);
    diagonalise(turn, size);
    constexpr Index strip = 256;
    Numbers<double> turned(count_ * strip + padding);
    for (Index first = 0; first < width_ && count_ > 0; first += strip) {
      const Index columns = std::min(strip, width_ - first);
      multiply<double>({static_cast<int>(count_), static_cast<int>(size), static_cast<int>(columns),
                        turn.data(), size, 1, &rows_[first], width_, turned.data(), strip});
      for (Index k = 0; k < count_; ++k)
        std::copy_n(&turned[k * strip], columns, &rows_[k * width_ + first]);
    }
  }

  void move_into_square() {
    square_.resize(width_ * width_ + padding);
    if (count_ == 0) return;
    const auto m = static_cast<int>(width_);
    multiply<double>({m, static_cast<int>(count_), m, rows_.data(), 1, m, rows_.data(), m,
                      square_.data(), m, nullptr, square_.data()});
    count_ = 0;
  }

  void factorise_square() {
    move_into_square();
    diagonalise(square_, width_);
    for (Index i = 0; i < count_ * width_; ++i)
      rows_[i] = std::sqrt(values_[i / width_]) * square_[i];
  }

  Index width_;
  Index most_;
  Index room_;
  bool centred_;
  double total_ = 0;
  Index count_ = 0;
  std::vector<double> mean_;
  std::vector<double> values_;
  Numbers<double> rows_;    // R, with the scatter R'R + square_
  Numbers<double> square_;  // of narrow rows, once there are as many as their width
};

}  // namespace leftinv::detail
