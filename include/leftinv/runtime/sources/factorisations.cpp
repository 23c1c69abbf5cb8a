// Eigen gets a namespace of its own, so that the linker cannot mix its inline functions with those
// of a user's file, which may allocate in another way.
#define Eigen leftinv_eigen  // NOLINT(readability-identifier-naming)

#include "leftinv/runtime/bodies/factorisations.hpp"
