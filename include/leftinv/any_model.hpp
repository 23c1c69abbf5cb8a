// A model whose type is chosen at run time, or that comes from a file without one.
#pragma once

#include "leftinv/model/any_model.hpp"

// A file with fast math can call a model that another file has made, and no more.
#if !defined(__FAST_MATH__) && !__FINITE_MATH_ONLY__ && !defined(__ASSOCIATIVE_MATH__) && \
    !defined(__RECIPROCAL_MATH__)
#include "leftinv/cpu/instruction_set.hpp"
#include "leftinv/dsl.hpp"
#include "leftinv/model/emit_c.hpp"
#include "leftinv/model/files.hpp"
#include "leftinv/model/fit.hpp"
#include "leftinv/model/gradient.hpp"
#include "leftinv/model/half_precision.hpp"
#include "leftinv/model/integers.hpp"
#endif
