#include <doctest/doctest.h>

#include <cmath>
#include <leftinv/inverse_problems/statistics.hpp>

#include "support/numbers.hpp"

namespace {

using namespace leftinv;
using testing::difference;
using testing::normal;
using Matrix = Batch<double>;

Matrix gram(const Matrix& rows) { return rows.transpose().lazyProduct(rows); }

TEST_CASE("a covariance is its factor's square plus its diagonal, and stands for a matrix") {
  const Matrix u = normal(2, 5, 1);
  const Eigen::VectorXd d = Eigen::VectorXd::LinSpaced(5, 0, 1);
  const Matrix expected = gram(u) + Matrix(d.asDiagonal());
  for (const Covariance& c : {Covariance(u, d), Covariance(expected)}) {
    CHECK(c.size() == 25);
    CHECK(difference(c.dense(), expected) < 1e-13);
    CHECK(c(3, 1) == doctest::Approx(expected(3, 1)));
    CHECK(difference(c.diagonal(), expected.diagonal()) < 1e-13);
    CHECK(difference(c * d, expected.lazyProduct(d)) < 1e-13);
  }
  CHECK(Covariance(gram(u)).rank() == 2);
  CHECK(difference(detail::blend({u, d}, gram(normal(3, 5, 2)), 0.25).dense(),
                   0.75 * expected + 0.25 * gram(normal(3, 5, 2))) < 1e-12);

  CHECK_ERROR(Covariance(Matrix{{1, 1}, {0, 1}}), "row 1, column 0: expected a symmetric");
  CHECK_ERROR(Covariance(Matrix{{1, 2}, {2, 1}}), "without negative eigenvalues");
  CHECK_ERROR(Covariance(u), "expected a square matrix, found 2 x 5");
  CHECK_ERROR(Covariance(u, -d), "diagonal, entry 1: expected a finite number from 0");
  CHECK_ERROR(Covariance(u, d)(0, 5), "below 5, found 0 and 5");
}

TEST_CASE("wide rows keep their leading components as more rows are merged in") {
  constexpr int width = detail::Scatter::narrow + 1;
  const Matrix x = Matrix(normal(90, 3, 1).lazyProduct(normal(3, width, 2))).array() + 1000;
  detail::Scatter scatter(width, 4);
  for (int row = 0; row < 90; ++row) scatter.add([&](Eigen::Index i) { return x(row, i); });
  const detail::Components found = std::move(scatter).components();
  const Matrix centred = x.rowwise() - x.colwise().mean();
  REQUIRE(found.variances.size() == 3);
  const Matrix axes = Eigen::Map<const Matrix>(found.axes.data(), 3, width);
  const Eigen::Vector3d variances(found.variances.data());
  CHECK(difference(gram(centred.lazyProduct(axes.transpose())) / 90,
                   Matrix(variances.asDiagonal())) < 1e-9);
  CHECK(variances.sum() == doctest::Approx(centred.squaredNorm() / 90));
}

// Twenty rows have no variance outside their span, and overstate that along their first component.
TEST_CASE("from fewer rows than numbers, the covariance is that of rows to come") {
  for (const double unit : {1.0, 1e-6}) {
    Matrix x = normal(20, 100, 1);
    x.col(0) *= 10;
    const Covariance c = make_statistics(Matrix(unit * x)).covariance;
    const auto along = [&](Matrix directions) {
      directions.col(0).setZero();
      double total = 0;
      for (const Eigen::VectorXd v : directions.rowwise()) total += v.dot(c * v);
      return total / directions.squaredNorm() / (unit * unit);
    };
    CHECK(std::abs(along(normal(20, 100, 2)) - 1) < 0.3);
    CHECK(along(x) < 2);  // the rows themselves give 6
    CHECK(std::abs(c(0, 0) / (unit * unit) / (x.col(0).squaredNorm() / 20) - 1) < 0.3);
  }
  CHECK_ERROR(make_statistics(Matrix{{1, 2}, {3, NAN}}), "data, row 1, column 1");
}

}  // namespace
