// f(x) = offset + sum_i k(x - origin, centre_i) coefficients_i: what every kernel method fits.
#pragma once

#include <algorithm>

#include "leftinv/kernel_methods/gram.hpp"

namespace leftinv {

struct KernelExpansion {
  AnyKernel kernel;
  RowMatrix centres;
  RowMatrix coefficients;  // a row for each centre and a column for each output
  Eigen::RowVectorXd offset;
  Eigen::RowVectorXd origin = {};  // from which the centres are measured; empty for 0

  // A row for each sample. It works in bands of rows, so no large Gram matrix is formed.
  template <class X>
  RowMatrix operator()(const Eigen::DenseBase<X>& x, int threads = 1) const {
    return evaluate(detail::points_of(x, "prediction"), threads);
  }

 private:
  [[nodiscard]] RowMatrix evaluate(const RowMatrix& x, int threads) const;
};

inline RowMatrix KernelExpansion::evaluate(const RowMatrix& x, int threads) const {
  if (x.cols() != centres.cols()) {
    detail::fail("prediction: expected inputs with ", centres.cols(), " columns, found ", x.cols());
  }
  constexpr Eigen::Index band = detail::gram_tile;
  RowMatrix y(x.rows(), coefficients.cols());
  const Eigen::Index bands = (x.rows() + band - 1) / band;
  detail::for_each_task(bands, threads, [&](Eigen::Index task, int /*member*/) {
    const Eigen::Index top = task * band;
    const Eigen::Index rows = std::min(band, x.rows() - top);
    RowMatrix points = x.middleRows(top, rows);
    if (origin.size() > 0) points.rowwise() -= origin;
    const RowMatrix k = detail::gram_of(kernel, points, centres, 1, "prediction");
    y.middleRows(top, rows) = detail::times(k, coefficients).rowwise() + offset;
  });
  return y;
}

}  // namespace leftinv
