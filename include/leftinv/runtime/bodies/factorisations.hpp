// The bodies of runtime/factorisations.hpp.
#pragma once

#include <span>

#include <Eigen/Core>
#include <Eigen/Eigenvalues>

#include "leftinv/base/linkage.hpp"
#include "leftinv/runtime/factorisations.hpp"

namespace leftinv::detail {

LEFTINV_BODY bool symmetric_eigenvectors(std::span<double> matrix, std::span<double> values) {
  const Eigen::Index n = std::ssize(values);
  Eigen::Map<Eigen::MatrixXd> entries(matrix.data(), n, n);
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(entries);
  if (solver.info() != Eigen::Success) return false;
  entries = solver.eigenvectors();
  Eigen::Map<Eigen::VectorXd>(values.data(), n) = solver.eigenvalues();
  return true;
}

}  // namespace leftinv::detail
