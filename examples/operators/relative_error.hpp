// The mean over the rows of |found - truth| / |truth|.
#pragma once

#include <Eigen/Core>

namespace examples {

template <class Found, class Truth>
double relative_error(const Eigen::MatrixBase<Found>& found,
                      const Eigen::MatrixBase<Truth>& truth) {
  double total = 0;
  for (Eigen::Index row = 0; row < truth.rows(); ++row) {
    const Eigen::RowVectorXd expected = truth.row(row).template cast<double>();
    total += (found.row(row).template cast<double>() - expected).norm() / expected.norm();
  }
  return total / static_cast<double>(truth.rows());
}

}  // namespace examples
