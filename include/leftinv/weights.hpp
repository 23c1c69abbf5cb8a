// Layers that are injective through what is known of their weights, with the primitives that
// invert them. Unlike certify.hpp, this needs no Boost.Multiprecision.
#pragma once

#include "leftinv/layers/fixed_relu.hpp"
#include "leftinv/layers/graph_of.hpp"
#include "leftinv/layers/residual.hpp"
#include "leftinv/runtime/primitives/contraction.hpp"
#include "leftinv/runtime/primitives/preimage.hpp"
