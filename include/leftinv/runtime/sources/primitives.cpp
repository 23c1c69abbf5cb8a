// Every kind of instruction.
#include "leftinv/runtime/bodies/primitives.hpp"

namespace leftinv::detail {

template Primitives all_primitives<float>();
template Primitives all_primitives<double>();

}  // namespace leftinv::detail
