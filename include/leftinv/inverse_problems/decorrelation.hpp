// Makes noise white where the error of the physics adds to it (Kaipio and Somersalo 2007).
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "leftinv/inverse_problems/covariance.hpp"
#include "leftinv/inverse_problems/noise.hpp"
#include "leftinv/inverse_problems/physics/product.hpp"
#include "leftinv/inverse_problems/sensor.hpp"
#include "leftinv/runtime/factorisations.hpp"

namespace leftinv::detail {

// A W with W (U'U + D) W' = I, where D holds the noise of this row and the diagonal of the error.
// With V = U D^-1/2 turned so that VV' = diag(s), it is (I - V' diag(c) V) D^-1/2, where
// c = (1 - 1 / sqrt(1 + s)) / s.
inline Sensor decorrelation_of(const Covariance& error, const NoiseModel& noise, Index row) {
  const Index m = error.rows();
  Eigen::VectorXd scales(m);
  for (Index i = 0; i < m; ++i)
    scales[i] = 1 / std::hypot(noise.deviation(row, i), std::sqrt(error.diagonal_part()[i]));
  Batch<double> v = error.factor() * scales.asDiagonal();
  Eigen::VectorXd shares(v.rows());
  if (v.rows() > 0) {
    Batch<double> turn = products_of_rows(v, v);
    if (!factorisations().symmetric_eigen(v.rows(), turn.data(), shares.data(), true))
      fail("noise, model error: expected a finite size against the noise, found another");
    v = product_of(turn, v);
  }
  for (double& share : shares) {
    const double root = std::sqrt(1 + std::max(share, 0.0));
    share = 1 / (root * (1 + root));
  }
  const auto shrunk = [shares, lines = Sensor::of_columns(v)](const Eigen::VectorXd& r) {
    return Eigen::VectorXd(r - lines.apply(shares.cwiseProduct(lines.adjoint(r))));
  };
  return {
      m, m, [=](const Eigen::VectorXd& r) { return shrunk(scales.cwiseProduct(r)); },
      [=](const Eigen::VectorXd& w) -> Eigen::VectorXd { return scales.cwiseProduct(shrunk(w)); }};
}

}  // namespace leftinv::detail
