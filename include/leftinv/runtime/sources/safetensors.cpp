// The safetensors format.
#include "leftinv/io/bodies/safetensors.hpp"
