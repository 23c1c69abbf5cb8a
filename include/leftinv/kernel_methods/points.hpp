// Kernel methods work in double, on matrices with a sample in each row.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstddef>
#include <limits>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/base/finite.hpp"
#include "leftinv/base/random.hpp"
#include "leftinv/cpu/loops.hpp"

namespace leftinv {

using RowMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

namespace detail {

template <class X>
concept IsOnePoint = X::ColsAtCompileTime == 1 && X::RowsAtCompileTime != Eigen::Dynamic;

template <class Matrix>
void require_finite(const Matrix& x, const char* place, const char* what) {
  for (Eigen::Index row = 0; row < x.rows(); ++row) {
    for (Eigen::Index column = 0; column < x.cols(); ++column) {
      if (is_finite(static_cast<double>(x(row, column)))) continue;
      fail(place, ": expected finite ", what, ", found ", x(row, column), " in row ", row,
           ", column ", column);
    }
  }
}

// A column of fixed size is one point, and anything else has a sample in each row.
template <class X>
RowMatrix points_of(const Eigen::DenseBase<X>& x, const char* place) {
  RowMatrix points = x.derived().template cast<double>();
  if constexpr (IsOnePoint<X>) points.resize(1, x.size());
  require_finite(points, place, "inputs");
  return points;
}

// A row for each sample and a column for each output.
template <class Y>
RowMatrix targets_of(const Eigen::DenseBase<Y>& y, Eigen::Index samples, const char* place) {
  if (y.rows() != samples || y.cols() == 0) {
    fail(place, ": expected a row of targets for each of ", samples, " samples, found ", y.rows(),
         " x ", y.cols());
  }
  RowMatrix targets = y.derived().template cast<double>();
  require_finite(targets, place, "targets");
  return targets;
}

// Refuses samples that rounding to T would blur together: they must differ by 100 epsilon of their
// size. Fewer than 8 are not tested, since they may be close by chance.
template <class T, class X>
void require_resolved(const Eigen::DenseBase<X>& x) {
  if constexpr (sizeof(T) < sizeof(typename X::Scalar)) {
    if (x.rows() < 8 || x.cols() == 0) return;
    const double size = x.derived().row(0).template cast<double>().array().abs().maxCoeff();
    double span = 0;
    for (Eigen::Index i = 1; i < x.rows(); ++i) {
      const auto gap = (x.derived().row(i) - x.derived().row(0)).template cast<double>().array();
      span = std::max(span, gap.abs().maxCoeff());
      if (span >= 100 * size * std::numeric_limits<T>::epsilon()) return;
    }
    if (span == 0) return;
    fail("features: expected inputs that float tells apart, found that they differ by ", span,
         " around ", size, ". Centre them, or use a model in double");
  }
}

inline void require_samples(Eigen::Index samples, const char* place) {
  if (samples == 0) fail(place, ": expected at least one sample, found none");
}

inline void require_positive(double number, const char* place, const char* name) {
  if (!(number > 0) || !is_finite(number)) {
    fail(place, ": expected a finite ", name, " > 0, found ", number);
  }
}

inline void require_nonnegative(double number, const char* place, const char* name) {
  if (!(number >= 0) || !is_finite(number)) {
    fail(place, ": expected a finite ", name, " >= 0, found ", number);
  }
}

// All of `rows` rows if they are at most `count`, and otherwise one from each of `count` equal
// runs.
inline std::vector<Eigen::Index> spread_sample(Eigen::Index rows, Eigen::Index count, Seed seed) {
  count = std::min(count, rows);
  Random random(seed);
  std::vector<Eigen::Index> chosen;
  for (Eigen::Index i = 0; i < count; ++i) {
    const Eigen::Index first = i * rows / count;
    const auto length = static_cast<std::size_t>((i + 1) * rows / count - first);
    chosen.push_back(first + static_cast<Eigen::Index>(random.below(length)));
  }
  return chosen;
}

template <class X>
RowMatrix rows_at(const Eigen::DenseBase<X>& x, const std::vector<Eigen::Index>& rows) {
  RowMatrix chosen(std::ssize(rows), x.cols());
  for (Eigen::Index i = 0; i < chosen.rows(); ++i)
    chosen.row(i) = x.derived().row(rows[i]).template cast<double>();
  return chosen;
}

inline RowMatrix transposed(const RowMatrix& a) { return a.transpose(); }

// A matrix in memory, as the right factor of products. The kernel reads a little past its end.
class RightFactor {
 public:
  RightFactor(const double* b, Eigen::Index depth, Eigen::Index columns, Eigen::Index row_step,
              Eigen::Index column_step)
      : depth_(depth),
        columns_(columns),
        numbers_(static_cast<std::size_t>(depth * columns + Eigen::Index{padding})) {
    for (Eigen::Index left = 0; left < columns; left += 8) {
      for (Eigen::Index k = 0; k < depth; ++k) {
        for (Eigen::Index j = left; j < std::min(left + 8, columns); ++j) {
          numbers_[k * columns + j] = b[k * row_step + j * column_step];
        }
      }
    }
  }

  // `rows` rows of a times the columns from `first` on, in bands of a that stay in the cache.
  [[nodiscard, gnu::noinline]] RowMatrix after(const double* a, Eigen::Index rows,
                                               Eigen::Index first = 0) const {
    constexpr Eigen::Index band = 72;
    RowMatrix result(rows, columns_ - first);
    for (Eigen::Index top = 0; top < rows; top += band) {
      multiply<double>({static_cast<int>(std::min(band, rows - top)), static_cast<int>(depth_),
                        static_cast<int>(result.cols()), a + top * depth_, depth_, 1,
                        numbers_.data() + first, columns_, result.data() + top * result.cols(),
                        result.cols()});
    }
    return result;
  }

 private:
  Eigen::Index depth_;
  Eigen::Index columns_;
  std::vector<double> numbers_;
};

// a b and a b', by the kernel that models use: Eigen's would add seconds to every compilation.
inline RowMatrix times(const RowMatrix& a, const RowMatrix& b) {
  return RightFactor(b.data(), b.rows(), b.cols(), b.cols(), 1).after(a.data(), a.rows());
}
inline RowMatrix inner_products(const RowMatrix& a, const RowMatrix& b) {
  return RightFactor(b.data(), b.cols(), b.rows(), 1, b.cols()).after(a.data(), a.rows());
}

}  // namespace detail
}  // namespace leftinv
