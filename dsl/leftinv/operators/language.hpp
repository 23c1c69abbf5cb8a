// The language with every kernel and local term: enough to write operators and check them.
#pragma once

#include "leftinv/dsl.hpp"
#include "leftinv/operators/anchored_inverse.hpp"
#include "leftinv/operators/coordinates.hpp"
#include "leftinv/operators/fourier.hpp"
#include "leftinv/operators/grid_checks.hpp"
#include "leftinv/operators/integrand.hpp"
#include "leftinv/operators/local_term.hpp"
#include "leftinv/operators/nearby.hpp"
#include "leftinv/operators/neural_kernel.hpp"
#include "leftinv/operators/padded_fourier.hpp"
#include "leftinv/operators/volterra.hpp"
#include "leftinv/operators/wavelet.hpp"
