// y = A x for a matrix that is stored: dense, sparse or drawn at random.
#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <cmath>
#include <span>
#include <type_traits>
#include <utility>

#include "leftinv/base/batch.hpp"
#include "leftinv/base/finite.hpp"
#include "leftinv/base/random.hpp"
#include "leftinv/inverse_problems/physics/takes.hpp"

namespace leftinv {
namespace detail {

template <class TheSpace, class Stored>
class StoredMatrix : public Takes<TheSpace> {
 public:
  StoredMatrix(const Space& space, Stored a) : Takes<TheSpace>(space), a_(std::move(a)) {
    if (a_.rows() == 0 || a_.cols() != space.size()) {
      fail("measurement matrix: expected at least one row of ", space.size(), " numbers, found ",
           a_.rows(), " x ", a_.cols());
    }
    for (Eigen::Index row = 0; row < a_.rows(); ++row) {
      for (typename Stored::InnerIterator entry(a_, row); entry; ++entry) {
        if (is_finite(entry.value())) continue;
        fail("measurement matrix, row ", row, ", column ", entry.col(),
             ": expected a finite number, found ", entry.value());
      }
    }
  }

  [[nodiscard]] const Stored& matrix() const { return a_; }
  [[nodiscard]] Eigen::Index outputs() const { return a_.rows(); }

  [[nodiscard]] Eigen::VectorXd apply(const Eigen::VectorXd& x) const {
    require_length(x, a_.cols(), "apply");
    return a_ * x;
  }

  [[nodiscard]] Eigen::VectorXd adjoint(const Eigen::VectorXd& y) const {
    require_length(y, outputs(), "adjoint");
    return a_.transpose() * y;
  }

 private:
  Stored a_;
};

using SparseRows = Eigen::SparseMatrix<double, Eigen::RowMajor>;

}  // namespace detail

namespace measurement {

template <detail::HasFixedSize TheSpace = detail::GivenSpace>
struct Matrix : detail::StoredMatrix<TheSpace, Batch<double>> {
  template <class Entries>
  explicit Matrix(const Eigen::MatrixBase<Entries>& a) : Matrix(TheSpace::space, a) {
    static_assert(Entries::ColsAtCompileTime == Eigen::Dynamic ||
                      Entries::ColsAtCompileTime == TheSpace::space.size(),
                  "a measurement matrix has a column for each number of a sample");
  }

  template <class Entries>
  Matrix(const Space& space, const Eigen::MatrixBase<Entries>& a)
      : detail::StoredMatrix<TheSpace, Batch<double>>(space, a.template cast<double>()) {}
};

template <detail::HasFixedSize TheSpace = detail::GivenSpace>
struct Sparse : detail::StoredMatrix<TheSpace, detail::SparseRows> {
  template <class Entries>
  explicit Sparse(const Eigen::SparseMatrixBase<Entries>& a) : Sparse(TheSpace::space, a) {}

  template <class Entries>
  Sparse(const Space& space, const Eigen::SparseMatrixBase<Entries>& a)
      : detail::StoredMatrix<TheSpace, detail::SparseRows>(space, a.template cast<double>()) {}
};

// `count` rows of independent normal entries with variance 1 / count, so that E |Ax|^2 = |x|^2.
template <detail::HasFixedSize TheSpace = detail::GivenSpace>
struct Gaussian : Matrix<TheSpace> {
  Gaussian(int count, Seed seed) : Gaussian(TheSpace::space, count, seed) {}
  Gaussian(const Space& space, int count, Seed seed)
      : Matrix<TheSpace>(space, drawn(count, detail::Planes(space).size(), seed)) {}

 private:
  static Batch<double> drawn(int count, Eigen::Index size, Seed seed) {
    if (count < 1) detail::fail("Gaussian measurements: expected at least 1, found ", count);
    Batch<double> a(count, size);
    Random random(seed, detail::stream_named("gauss"));
    for (double& entry : std::span(a.data(), a.size())) entry = random.normal() / std::sqrt(count);
    return a;
  }
};

}  // namespace measurement
}  // namespace leftinv
