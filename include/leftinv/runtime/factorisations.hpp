// Eigen's factorisations, which are slow to compile. Only plain arrays pass in and out, since the way
// that Eigen allocates depends on the flags of a file.
#pragma once

#include <span>

namespace leftinv::detail {

// `matrix` is symmetric. The values rise, and row i of the matrix becomes the vector of value i.
// Returns false if the iteration fails, as it does for entries that are not finite.
bool symmetric_eigenvectors(std::span<double> matrix, std::span<double> values);

}  // namespace leftinv::detail

#ifndef LEFTINV_COMPILED
#include "leftinv/runtime/bodies/factorisations.hpp"
#endif
