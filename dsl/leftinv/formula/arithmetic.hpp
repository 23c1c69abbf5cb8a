// Proofs, supports and solvers need infinities, NaN and the written order of operations. Flags that
// give those up would change results without a word, so they are refused. A file with such flags
// can still call a model through <leftinv/any_model.hpp>.
#pragma once

#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || defined(__ASSOCIATIVE_MATH__) || \
    defined(__RECIPROCAL_MATH__)
#error "leftinv needs IEEE arithmetic: compile this file with -fno-fast-math after its other flags"
#elif defined(__clang__)
// clang has no macro for the parts of -ffast-math, but it refuses these under them.
#pragma float_control(except, on, push)  // leftinv needs IEEE arithmetic: add -fno-fast-math
#pragma float_control(pop)
#pragma clang diagnostic push
#pragma clang diagnostic error "-Wnan-infinity-disabled"
static_assert(!__builtin_isinf(0.0) && !__builtin_isnan(0.0));  // leftinv: add -fno-fast-math
#pragma clang diagnostic pop
#endif
