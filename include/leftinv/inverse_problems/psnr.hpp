// The peak signal-to-noise ratio, by which restored images are compared.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>

#include "leftinv/base/batch.hpp"
#include "leftinv/base/error.hpp"

namespace leftinv {

// In dB, the mean over the rows of 10 log10(peak^2 / mean squared error).
template <class Found, class Truth>
double mean_psnr(const Eigen::MatrixBase<Found>& found, const Eigen::MatrixBase<Truth>& truth,
                 double peak = 1) {
  if (found.rows() != truth.rows() || found.cols() != truth.cols() || truth.size() == 0) {
    detail::fail("mean_psnr: expected two batches of one shape with some numbers, found ",
                 found.rows(), " x ", found.cols(), " and ", truth.rows(), " x ", truth.cols());
  }
  const Batch<double> errors =
      (found.template cast<double>() - truth.template cast<double>()) / peak;
  double total = 0;
  for (Eigen::Index row = 0; row < errors.rows(); ++row) {
    const double squared = errors.row(row).squaredNorm() / static_cast<double>(errors.cols());
    total -= 10 * std::log10(std::max(squared, std::numeric_limits<double>::min()));
  }
  return total / static_cast<double>(errors.rows());
}

}  // namespace leftinv
