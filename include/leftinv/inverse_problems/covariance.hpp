// A covariance C = U'U + diag(d) of m numbers, with U of size r x m. It takes (r + 1) m numbers.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "leftinv/base/batch.hpp"
#include "leftinv/base/error.hpp"
#include "leftinv/base/finite.hpp"
#include "leftinv/base/finite_entries.hpp"
#include "leftinv/base/random.hpp"
#include "leftinv/model/cholesky.hpp"
#include "leftinv/runtime/scatter.hpp"

namespace leftinv {
namespace detail {

// a b'
inline Batch<double> products_of_rows(const Batch<double>& a, const Batch<double>& b) {
  return Eigen::Map<const Batch<double>>(
      products_of_rows(a.data(), a.rows(), b.data(), b.rows(), a.cols()).data(), a.rows(),
      b.rows());
}

// a v
inline Eigen::VectorXd row_products(const Batch<double>& a, const Eigen::VectorXd& v) {
  Eigen::VectorXd products(a.rows());
  for (Index k = 0; k < a.rows(); ++k) products[k] = a.row(k).dot(v);
  return products;
}

// a' w
inline Eigen::VectorXd combined_rows(const Batch<double>& a, const Eigen::VectorXd& w) {
  Eigen::VectorXd sum = Eigen::VectorXd::Zero(a.cols());
  for (Index k = 0; k < a.rows(); ++k) {
    if (w[k] != 0) add_to(sum.data(), a.data() + k * a.cols(), static_cast<int>(a.cols()), w[k]);
  }
  return sum;
}

inline Eigen::VectorXd white_noise(Index size, double deviation, Random& random) {
  Eigen::VectorXd noise(size);
  for (double& entry : noise) entry = deviation * random.normal();
  return noise;
}

}  // namespace detail

// It never changes, so copies share their numbers.
class Covariance {
 public:
  // Of no numbers.
  Covariance() : Covariance(Batch<double>(), Eigen::VectorXd()) {}

  Covariance(Batch<double> factor, Eigen::VectorXd diagonal) {
    if (factor.rows() == 0) factor.resize(0, diagonal.size());
    if (factor.cols() != diagonal.size()) {
      detail::fail("covariance, factor: expected ", diagonal.size(),
                   " columns, one for each number of the diagonal, found ", factor.cols());
    }
    detail::require_finite_entries<double>(
        {factor.data(), factor.rows(), factor.cols(), factor.cols()}, "covariance, factor");
    for (Eigen::Index i = 0; i < diagonal.size(); ++i) {
      if (detail::is_finite(diagonal[i]) && diagonal[i] >= 0) continue;
      detail::fail("covariance, diagonal, entry ", i, ": expected a finite number from 0, found ",
                   diagonal[i]);
    }
    parts_ = std::make_shared<const Parts>(Parts{std::move(factor), std::move(diagonal)});
  }

  // The same matrix, up to rounding.
  template <class Entries>
  // NOLINTNEXTLINE(*-explicit-*): it stands for the matrix
  Covariance(const Eigen::MatrixBase<Entries>& matrix)
      : Covariance(from_dense(matrix.template cast<double>())) {}

  [[nodiscard]] Eigen::Index rows() const { return diagonal_part().size(); }
  [[nodiscard]] Eigen::Index cols() const { return rows(); }
  [[nodiscard]] Eigen::Index size() const { return rows() * cols(); }
  [[nodiscard]] Eigen::Index rank() const { return factor().rows(); }

  [[nodiscard]] const Batch<double>& factor() const { return parts_->factor; }             // U
  [[nodiscard]] const Eigen::VectorXd& diagonal_part() const { return parts_->diagonal; }  // d

  [[nodiscard]] double operator()(Eigen::Index i, Eigen::Index j) const {
    if (std::min(i, j) < 0 || std::max(i, j) >= rows()) {
      detail::fail("covariance: expected a row and a column below ", rows(), ", found ", i, " and ",
                   j);
    }
    double entry = i == j ? diagonal_part()[i] : 0;
    for (Eigen::Index k = 0; k < rank(); ++k) entry += factor()(k, i) * factor()(k, j);
    return entry;
  }

  // The variance of each number.
  [[nodiscard]] Eigen::VectorXd diagonal() const {
    Eigen::VectorXd variances = diagonal_part();
    for (Eigen::Index i = 0; i < factor().size(); ++i)
      variances[i % rows()] += factor().data()[i] * factor().data()[i];
    return variances;
  }

  [[nodiscard]] Batch<double> dense() const {
    const Batch<double> columns = factor().transpose();
    Batch<double> matrix = detail::products_of_rows(columns, columns);
    for (Eigen::Index i = 0; i < rows(); ++i) matrix(i, i) += diagonal_part()[i];
    return matrix;
  }

  // NOLINTNEXTLINE(*-explicit-*): it stands for the matrix
  operator Batch<double>() const { return dense(); }

  // C v
  [[nodiscard]] Eigen::VectorXd operator*(const Eigen::VectorXd& v) const {
    if (v.size() != rows())
      detail::fail("covariance times a vector: expected ", rows(), " numbers, found ", v.size());
    return diagonal_part().cwiseProduct(v) +
           detail::combined_rows(factor(), detail::row_products(factor(), v));
  }

  // A normal vector with mean 0 and this covariance.
  [[nodiscard]] Eigen::VectorXd draw(Random& random) const {
    Eigen::VectorXd drawn = diagonal_part();
    for (double& entry : drawn) entry = std::sqrt(entry) * random.normal();
    Eigen::VectorXd shares(rank());
    for (double& share : shares) share = random.normal();
    return drawn + detail::combined_rows(factor(), shares);
  }

 private:
  struct Parts {
    Batch<double> factor;
    Eigen::VectorXd diagonal;
  };

  // The tolerances leave room for a matrix that was computed in float.
  static Covariance from_dense(const Batch<double>& c) {
    const Eigen::Index m = c.rows();
    if (c.cols() != m)
      detail::fail("covariance: expected a square matrix, found ", m, " x ", c.cols());
    detail::require_finite_entries<double>({c.data(), m, m, m}, "covariance");
    bool is_diagonal = true;
    double largest = 0;
    for (Eigen::Index i = 0; i < m; ++i) {
      largest = std::max(largest, c(i, i));
      for (Eigen::Index j = i; j >= 0; --j) {
        is_diagonal = is_diagonal && (i == j || c(i, j) == 0);
        if (std::abs(c(i, j) - c(j, i)) <= 1e-5 * (c(i, i) + c(j, j))) continue;
        detail::fail("covariance, row ", i, ", column ", j,
                     ": expected a symmetric matrix with a diagonal from 0, found ", c(i, j),
                     " opposite ", c(j, i));
      }
    }
    if (is_diagonal) return {{}, c.diagonal()};
    const auto row_of = [&](Eigen::Index i) { return c.row(i); };
    Covariance found(detail::root_of(c.diagonal(), row_of, m, 0), Eigen::VectorXd::Zero(m));
    const Batch<double> again = found.dense();
    for (Eigen::Index i = 0; i < c.size(); ++i) {
      if (std::abs(again.data()[i] - c.data()[i]) <= 1e-4 * largest) continue;
      detail::fail("covariance, row ", i / m, ", column ", i % m,
                   ": expected a matrix without negative eigenvalues, whose entry here would be ",
                   again.data()[i], ", found ", c.data()[i]);
    }
    return found;
  }

  std::shared_ptr<const Parts> parts_;
};

}  // namespace leftinv
