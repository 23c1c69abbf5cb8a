// Neural operators: every kernel of IntegralOp, and calculus on fields for their losses.
// operator_solvers.hpp adds certificates and solvers.
#pragma once

#include "leftinv/fields/calculus.hpp"
#include "leftinv/leftinv.hpp"
#include "leftinv/operators/language.hpp"
