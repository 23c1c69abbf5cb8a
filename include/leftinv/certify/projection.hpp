// The nearest point in the range of a paired layer x -> (relu(t), relu(-d t)), t = Bx + p.
//
// B is onto, so the range is a product of corners, each made of two half-axes, and every pair
// (y, y') goes to the nearer half-axis by itself.
#pragma once

#include <Eigen/Core>
#include <Eigen/LU>
#include <algorithm>

#include "leftinv/base/error.hpp"
#include "leftinv/certify/input.hpp"
#include "leftinv/certify/inverse.hpp"

namespace leftinv {

// A sample a row.
struct NearestPoints {
  Eigen::MatrixXd x;
  Eigen::MatrixXd image;     // the layer's output at x
  Eigen::VectorXd distance;  // |image - y|
};

namespace detail::exact {

inline NearestPoints project_samples(const Eigen::MatrixXd& B, const Eigen::MatrixXd& scales,
                                     const Eigen::MatrixXd& bias, const Eigen::MatrixXd& y) {
  const Eigen::Index n = B.rows();
  const Eigen::VectorXd d = checked_vector("d", scales, n);
  const Eigen::VectorXd p = checked_vector("p", bias, n);
  if (d.minCoeff() <= 0) fail("d: expected positive entries, found ", d.minCoeff());
  const Eigen::FullPivLU<Eigen::MatrixXd> lu(B);
  if (!lu.isInvertible()) fail("B: expected rank ", n, ", found numerical rank ", lu.rank());

  NearestPoints nearest{Eigen::MatrixXd(y.rows(), n), Eigen::MatrixXd::Zero(y.rows(), 2 * n),
                        Eigen::VectorXd(y.rows())};
  Eigen::VectorXd t(n);
  for (Eigen::Index k = 0; k < y.rows(); ++k) {
    for (Eigen::Index i = 0; i < n; ++i) {
      const Eigen::Index larger = y(k, i) >= y(k, n + i) ? i : n + i;
      const double kept = nearest.image(k, larger) = std::max(y(k, larger), 0.0);
      t[i] = larger == i ? kept : -kept / d[i];
    }
    t -= p;
    nearest.x.row(k) = Eigen::VectorXd(lu.solve(t));
    nearest.distance[k] = Eigen::VectorXd(nearest.image.row(k) - y.row(k)).stableNorm();
  }
  return nearest;
}

}  // namespace detail::exact

// A sample of y holds the n values relu(t), then the n values relu(-d t).
template <class Matrix, class Scales, class Bias, class Samples>
NearestPoints project_paired(const Eigen::MatrixBase<Matrix>& B, const Eigen::MatrixBase<Scales>& d,
                             const Eigen::MatrixBase<Bias>& p,
                             const Eigen::MatrixBase<Samples>& y) {
  namespace exact = detail::exact;
  const Eigen::MatrixXd square = exact::widened(B);
  exact::require_finite("B", square);
  if (B.rows() != B.cols()) {
    detail::fail("B: expected a square matrix, found ", B.rows(), " x ", B.cols());
  }
  return exact::project_samples(square, exact::widened(d), exact::widened(p),
                                exact::checked_samples(y, 2 * B.rows()));
}

}  // namespace leftinv
