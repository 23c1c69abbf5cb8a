// Every kind of instruction.
#include "leftinv/runtime/bodies/primitives.hpp"
