// Only the inverse problems on fields, which are quicker to compile than all of them.
#pragma once

#include "leftinv/inverse_problems/fields/covariance_functions.hpp"
#include "leftinv/inverse_problems/fields/restore.hpp"
#include "leftinv/inverse_problems/statistics_file.hpp"
