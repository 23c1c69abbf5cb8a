// Proofs that matrices are invertible, from an approximate inverse R: if ||I - RA|| < 1 with every
// rounding counted against it, then A is invertible.
#pragma once

#include <Eigen/Core>
#include <Eigen/LU>
#include <limits>

#include "leftinv/integral_equations/solved.hpp"

namespace leftinv::detail {

struct ApproximateInverse {
  Eigen::MatrixXd R;
  Eigen::VectorXd defect;  // bounds the row sums of |I - RA|

  // A stands for any matrix whose entries are sums of at most n rounded products, where `sizes`
  // bounds the row sums of the sizes of those products.
  ApproximateInverse(const Eigen::MatrixXd& A, const Eigen::VectorXd& sizes)
      : R(Eigen::PartialPivLU<Eigen::MatrixXd>(A).inverse()) {
    const double rounding =
        4 * static_cast<double>(A.rows() + 2) * std::numeric_limits<double>::epsilon();
    Eigen::MatrixXd gap = R * A;
    gap.diagonal().array() -= 1;
    defect = (1 + rounding) * row_sums(gap) + rounding * through(sizes);
  }
  explicit ApproximateInverse(const Eigen::MatrixXd& A) : ApproximateInverse(A, row_sums(A)) {}

  static Eigen::VectorXd row_sums(const Eigen::MatrixXd& A) { return A.cwiseAbs().rowwise().sum(); }

  // |R| v, for v >= 0, where 0 times infinity counts as 0.
  [[nodiscard]] Eigen::VectorXd through(const Eigen::VectorXd& v) const {
    Eigen::VectorXd result = Eigen::VectorXd::Zero(v.size());
    for (Eigen::Index i = 0; i < R.rows(); ++i) {
      for (Eigen::Index j = 0; j < R.cols(); ++j)
        result[i] += R(i, j) == 0 ? 0 : std::abs(R(i, j)) * v[j];
    }
    return result;
  }

  [[nodiscard]] bool is_proof() const { return largest_entry(defect) < 1; }
};

}  // namespace leftinv::detail
