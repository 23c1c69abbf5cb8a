// The bodies of runtime/least_norm.hpp, for the instruction set of this file's flags.
#pragma once

#include <cstddef>

#include <Eigen/Core>
#include <Eigen/QR>

#include "leftinv/base/linkage.hpp"
#include "leftinv/cpu/lanes.hpp"
#include "leftinv/runtime/least_norm.hpp"

namespace leftinv::detail {

namespace LEFTINV_SET {

inline void triangulate(std::ptrdiff_t rows, std::ptrdiff_t columns, double* matrix) {
  Eigen::Map<Eigen::MatrixXd> entries(matrix, rows, columns);
  entries = Eigen::HouseholderQR<Eigen::MatrixXd>(entries).matrixQR();
}

inline std::ptrdiff_t solve_with_least_norm(std::ptrdiff_t rows, std::ptrdiff_t columns,
                                            const double* matrix, std::ptrdiff_t count,
                                            const double* sides, double cutoff, double* solutions) {
  using Given = Eigen::Map<const Eigen::MatrixXd>;
  Eigen::CompleteOrthogonalDecomposition<Eigen::MatrixXd> factors;
  factors.setThreshold(cutoff).compute(Given(matrix, rows, columns));
  const Eigen::MatrixXd found = factors.solve(Eigen::MatrixXd(Given(sides, rows, count)));
  Eigen::Map<Eigen::MatrixXd>(solutions, columns, count) = found;
  return factors.rank();
}

LEFTINV_BODY const LeastNormRoutines& own_least_norm_routines() {
  static constexpr LeastNormRoutines own{&triangulate, &solve_with_least_norm};
  return own;
}

}  // namespace LEFTINV_SET

#ifndef LEFTINV_COMPILED
inline const LeastNormRoutines& least_norm_routines() {
  return LEFTINV_SET::own_least_norm_routines();
}
#endif

}  // namespace leftinv::detail
