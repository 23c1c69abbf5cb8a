// Layers that are injective through what is known of their weights. Unlike certify.hpp, this needs
// no Boost.Multiprecision.
#pragma once

#include "leftinv/layers/fixed_relu.hpp"
#include "leftinv/layers/graph_of.hpp"
#include "leftinv/layers/residual.hpp"
