// Markov chains and their diagnostics.
#include "leftinv/runtime/bodies/sampling.hpp"
