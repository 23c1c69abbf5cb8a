// Neural operators: every kernel of IntegralOp. operator_solvers.hpp adds certificates and solvers.
#pragma once

#include "leftinv/leftinv.hpp"
#include "leftinv/operators/language.hpp"
#include "leftinv/runtime/primitives/block_product.hpp"
#include "leftinv/runtime/primitives/epsilon.hpp"
#include "leftinv/runtime/primitives/harmonics.hpp"
#include "leftinv/runtime/primitives/pair_derivative.hpp"
#include "leftinv/runtime/primitives/pair_log_det.hpp"
#include "leftinv/runtime/primitives/pair_solve.hpp"
