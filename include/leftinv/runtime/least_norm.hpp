// Orthogonal factorisations, for least squares without a penalty. They are apart from
// runtime/factorisations.hpp so that only kernel methods compile them. Matrices lie by columns.
#pragma once

#include <cstddef>

#include "leftinv/base/linkage.hpp"

namespace leftinv::detail {

struct LeastNormRoutines {
  // The upper triangle of the matrix becomes R of A = QR, and what lies below it is spoilt.
  void (*triangulate)(std::ptrdiff_t rows, std::ptrdiff_t columns, double* matrix);
  // The solutions of least norm, where pivots up to `cutoff` times the largest count as 0. Returns
  // the rank.
  std::ptrdiff_t (*solve)(std::ptrdiff_t rows, std::ptrdiff_t columns, const double* matrix,
                          std::ptrdiff_t count, const double* sides, double cutoff,
                          double* solutions);
};

const LeastNormRoutines& least_norm_routines();

}  // namespace leftinv::detail

#ifndef LEFTINV_COMPILED
#include "leftinv/runtime/bodies/least_norm.hpp"
#endif
