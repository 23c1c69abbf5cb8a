// The ready kinds of physics. Each acts on one flattened sample of the space that it takes.
#pragma once

#include "leftinv/inverse_problems/physics/coefficients.hpp"
#include "leftinv/inverse_problems/physics/composed.hpp"
#include "leftinv/inverse_problems/physics/fourier.hpp"
#include "leftinv/inverse_problems/physics/map.hpp"
#include "leftinv/inverse_problems/physics/mask.hpp"
#include "leftinv/inverse_problems/physics/matrices.hpp"
#include "leftinv/inverse_problems/physics/radon.hpp"
#include "leftinv/inverse_problems/physics/separable.hpp"
#include "leftinv/inverse_problems/physics/solver.hpp"
