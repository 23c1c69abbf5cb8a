// Recovering samples from linear measurements. docs/inverse-problems.md describes it.
#pragma once

#include "leftinv/inverse_problems/measurement.hpp"
#include "leftinv/inverse_problems/posterior.hpp"
#include "leftinv/inverse_problems/restore.hpp"
#include "leftinv/leftinv.hpp"
