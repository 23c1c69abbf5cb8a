// Neural operators: every kernel of IntegralOp. operator_solvers.hpp adds certificates and solvers.
#pragma once

#include "leftinv/leftinv.hpp"
#include "leftinv/operators/language.hpp"
