// The factorisations for one instruction set. Eigen gets a namespace for each, so that the linker
// cannot mix its inline functions with those of another set or of a user's file.
#include "leftinv/cpu/lanes.hpp"

#define Eigen LEFTINV_FOR_THIS_SET(leftinv_eigen_)  // NOLINT(readability-identifier-naming)

#include "leftinv/runtime/bodies/factorisations.hpp"
#include "leftinv/runtime/bodies/least_norm.hpp"
