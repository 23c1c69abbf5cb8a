// Recovering samples from measurements. docs/inverse-problems.md describes it for images, and
// docs/inverting-operators.md for fields.
#pragma once

#include "leftinv/inverse_problems/back_projection.hpp"
#include "leftinv/inverse_problems/fields.hpp"
#include "leftinv/inverse_problems/measurement.hpp"
#include "leftinv/inverse_problems/patches/files.hpp"
#include "leftinv/inverse_problems/patches/training.hpp"
#include "leftinv/inverse_problems/posterior.hpp"
#include "leftinv/inverse_problems/restore.hpp"
#include "leftinv/inverse_problems/sums.hpp"
#include "leftinv/inverse_problems/tuning.hpp"
#include "leftinv/leftinv.hpp"
