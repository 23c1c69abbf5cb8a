// Eigen's factorisations, which are slow to compile. Only plain arrays pass in and out, since the
// way that Eigen allocates depends on the flags of a file. Matrices lie column by column.
#pragma once

#include <cstddef>

#include "leftinv/base/linkage.hpp"

namespace leftinv::detail {

// Each reads the lower triangle of an n x n matrix, and returns false if it fails.
struct Factorisations {
  // The values rise. With `vectors`, column i of the matrix becomes the vector of value i.
  bool (*symmetric_eigen)(std::ptrdiff_t n, double* matrix, double* values, bool vectors);
  // The matrix becomes its Cholesky factor, and the right sides become the solutions.
  bool (*solve_definite)(std::ptrdiff_t n, double* matrix, std::ptrdiff_t count, double* sides);
  // With that factor L, the sides become L^-1 times themselves.
  void (*solve_lower)(std::ptrdiff_t n, const double* factor, std::ptrdiff_t count, double* sides);
  // The factor becomes the lower triangle of the inverse of L L'.
  void (*invert_factored)(std::ptrdiff_t n, double* factor);
};

const Factorisations& factorisations();

}  // namespace leftinv::detail

#ifndef LEFTINV_COMPILED
#include "leftinv/runtime/bodies/factorisations.hpp"
#endif
