// Injective flows and the manifolds that they learn. docs/manifolds.md describes them, and
// docs/derivatives.md describes `jacobian` and `push_forward`.
#pragma once

#include "leftinv/images.hpp"
#include "leftinv/layers/injective_flow.hpp"
#include "leftinv/manifold/geometry.hpp"
#include "leftinv/manifold/model_spaces.hpp"
#include "leftinv/manifold/two_phases.hpp"
#include "leftinv/manifold/wasserstein.hpp"
