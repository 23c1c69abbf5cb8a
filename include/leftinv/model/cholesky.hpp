// Square roots of positive definite and semidefinite matrices.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

#include "leftinv/base/batch.hpp"
#include "leftinv/base/finite.hpp"
#include "leftinv/base/samples.hpp"
#include "leftinv/cpu/loops.hpp"
#include "leftinv/runtime/factorisations.hpp"

namespace leftinv::detail {

// S = L L'
class CholeskyFactor {
 public:
  CholeskyFactor() = default;

  explicit CholeskyFactor(Batch<double> s) : columns_(std::move(s)) {
    double none = 0;
    ok_ = is_finite(columns_.sum()) &&
          (size() == 0 || factorisations().solve_definite(size(), columns_.data(), 0, &none));
  }

  [[nodiscard]] bool ok() const { return ok_; }
  [[nodiscard]] Eigen::Index size() const { return columns_.rows(); }

  // L^-1 r
  [[nodiscard]] Eigen::VectorXd forward(Eigen::VectorXd r) const {
    for (Eigen::Index j = 0; j < size(); ++j) {
      r[j] /= columns_(j, j);
      add_to(&r[j] + 1, &columns_(j, j) + 1, static_cast<int>(size() - j - 1), -r[j]);
    }
    return r;
  }

  // L'^-1 r
  [[nodiscard]] Eigen::VectorXd backward(Eigen::VectorXd r) const {
    for (Eigen::Index j = size() - 1; j >= 0; --j) {
      const Eigen::Index later = size() - j - 1;
      r[j] = (r[j] - columns_.row(j).tail(later).dot(r.tail(later))) / columns_(j, j);
    }
    return r;
  }

  [[nodiscard]] Eigen::VectorXd solve(const Eigen::VectorXd& r) const {
    return backward(forward(r));
  }

  // L^-1 r for each row r.
  [[nodiscard]] Batch<double> forward_rows(Batch<double> rows) const {
    factorisations().solve_lower(size(), columns_.data(), rows.rows(), rows.data());
    return rows;
  }

  // The squares of the diagonal of L, whose product is det S.
  [[nodiscard]] Eigen::ArrayXd pivots() const { return columns_.diagonal().array().square(); }

  // S^-1, in the memory of the factor.
  [[nodiscard]] Batch<double> inverse() && {
    factorisations().invert_factored(size(), columns_.data());
    for (Index i = 0; i < size(); ++i) columns_.row(i).head(i) = columns_.col(i).head(i);
    return std::move(columns_);
  }

  // The columns of L from the diagonal down, one after another.
  [[nodiscard]] Batch<double> packed() const {
    Batch<double> numbers(1, size() * (size() + 1) / 2);
    double* next = numbers.data();
    for (Index j = 0; j < size(); ++j) next = std::copy_n(&columns_(j, j), size() - j, next);
    return numbers;
  }

  static CholeskyFactor unpacked(Index size, const double* numbers) {
    CholeskyFactor factor;
    factor.columns_.setZero(size, size);
    for (Index j = 0; j < size; numbers += size - j++)
      std::copy_n(numbers, size - j, &factor.columns_(j, j));
    factor.ok_ = (factor.columns_.diagonal().array() > 0).all();
    return factor;
  }

 private:
  Batch<double> columns_;  // row j is column j of L
  bool ok_ = true;
};

// U with U'U = C, by Cholesky's method with the largest pivot first, so that it stops at the rank.
// It reads only the diagonal and the rows of the pivots. A variance counts as explained once less
// than `share` of it is left, and U has at most `most` rows.
Batch<double> root_of(const Eigen::VectorXd& diagonal, const auto& row_of, Index most,
                      double share) {
  const Index m = diagonal.size();
  Batch<double> root(most, m);
  Eigen::VectorXd left = diagonal;
  Index rank = 0;
  for (; rank < most; ++rank) {
    Index pivot = -1;
    for (Index i = 0; i < m; ++i) {
      if (left[i] > share * diagonal[i] && (pivot < 0 || left[i] > left[pivot])) pivot = i;
    }
    if (pivot < 0) break;
    double* const row = &root(rank, 0);
    root.row(rank) = row_of(pivot);
    for (Index k = 0; k < rank; ++k) add_to(row, &root(k, 0), static_cast<int>(m), -root(k, pivot));
    const double scale = 1 / std::sqrt(left[pivot]);
    for (Index i = 0; i < m; ++i) {
      // Only rounding can pass this bound, and small pivots would amplify it.
      const double bound = std::sqrt(left[i] + 1e-13 * diagonal[i]);
      row[i] = std::clamp(scale * row[i], -bound, bound);
      left[i] -= row[i] * row[i];
      if (left[i] <= 1e-13 * diagonal[i] || i == pivot) left[i] = 0;
    }
  }
  root.conservativeResize(rank, m);
  return root;
}

}  // namespace leftinv::detail
