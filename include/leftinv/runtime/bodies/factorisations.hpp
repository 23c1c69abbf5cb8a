// The bodies of runtime/factorisations.hpp, for the instruction set of this file's flags.
#pragma once

#include <algorithm>
#include <cstddef>

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <Eigen/Eigenvalues>

#include "leftinv/base/linkage.hpp"
#include "leftinv/cpu/lanes.hpp"
#include "leftinv/runtime/factorisations.hpp"

namespace leftinv::detail {

namespace LEFTINV_SET {

inline bool symmetric_eigen(std::ptrdiff_t n, double* matrix, double* values, bool vectors) {
  Eigen::Map<Eigen::MatrixXd> entries(matrix, n, n);
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(
      entries, vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
  if (solver.info() != Eigen::Success || !solver.eigenvalues().allFinite()) return false;
  if (vectors) entries = solver.eigenvectors();
  Eigen::Map<Eigen::VectorXd>(values, n) = solver.eigenvalues();
  return true;
}

inline bool solve_definite(std::ptrdiff_t n, double* matrix, std::ptrdiff_t count, double* sides) {
  Eigen::Map<Eigen::MatrixXd> system(matrix, n, n);
  const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>> cholesky(system);
  if (cholesky.info() != Eigen::Success) return false;
  Eigen::Map<Eigen::MatrixXd> solutions(sides, n, count);
  cholesky.solveInPlace(solutions);
  return true;
}

inline void solve_lower(std::ptrdiff_t n, const double* factor, std::ptrdiff_t count,
                        double* sides) {
  Eigen::Map<Eigen::MatrixXd> solutions(sides, n, count);
  Eigen::Map<const Eigen::MatrixXd>(factor, n, n)
      .triangularView<Eigen::Lower>()
      .solveInPlace(solutions);
}

// From the diagonal down, a band of columns of the inverse depends only on the rest of the factor.
inline void invert_factored(std::ptrdiff_t n, double* factor) {
  constexpr std::ptrdiff_t band = 128;
  Eigen::Map<Eigen::MatrixXd> all(factor, n, n);
  for (std::ptrdiff_t first = 0; first < n; first += band) {
    auto rest = all.bottomRightCorner(n - first, n - first);
    Eigen::MatrixXd columns = Eigen::MatrixXd::Identity(n - first, std::min(band, n - first));
    rest.triangularView<Eigen::Lower>().solveInPlace(columns);
    rest.transpose().triangularView<Eigen::Upper>().solveInPlace(columns);
    rest.leftCols(columns.cols()) = columns;
  }
}

LEFTINV_BODY const Factorisations& own_factorisations() {
  static constexpr Factorisations own{&symmetric_eigen, &solve_definite, &solve_lower,
                                      &invert_factored};
  return own;
}

}  // namespace LEFTINV_SET

#ifndef LEFTINV_COMPILED
inline const Factorisations& factorisations() { return LEFTINV_SET::own_factorisations(); }
#endif

}  // namespace leftinv::detail
