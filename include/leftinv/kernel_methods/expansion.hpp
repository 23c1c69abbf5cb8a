// f(x) = offset + sum_i k(x - origin, centre_i) coefficients_i: what every kernel method fits.
#pragma once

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
  RowMatrix operator()(const Eigen::DenseBase<X>& x, const GramOptions& options = {}) const {
    return evaluate(detail::points_of(x, "prediction"), options);
  }

 private:
  [[nodiscard]] RowMatrix evaluate(const RowMatrix& x, const GramOptions& options) const;
};

inline RowMatrix KernelExpansion::evaluate(const RowMatrix& x, const GramOptions& options) const {
  if (x.cols() != centres.cols()) {
    detail::fail("prediction: expected inputs with ", centres.cols(), " columns, found ", x.cols());
  }
  RowMatrix y(x.rows(), coefficients.cols());
  const auto predict = [&](Eigen::Index top, Eigen::Index rows) {
    RowMatrix points = x.middleRows(top, rows);
    if (origin.size() > 0) points.rowwise() -= origin;
    const RowMatrix k = detail::gram_of(kernel, points, centres, detail::quietly, "prediction");
    y.middleRows(top, rows) = detail::times(k, coefficients).rowwise() + offset;
  };
  detail::for_each_band(kernel, x.rows(), centres.rows(), options, "prediction", predict);
  return y;
}

}  // namespace leftinv
