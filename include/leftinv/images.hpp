// Layers on images. docs/manifolds.md describes them.
#pragma once

#include "leftinv/layers/convolution.hpp"
#include "leftinv/layers/haar.hpp"
#include "leftinv/layers/mix_pairs.hpp"
#include "leftinv/layers/multiscale.hpp"
#include "leftinv/layers/pooling.hpp"
#include "leftinv/layers/reshape.hpp"
#include "leftinv/layers/residual_block.hpp"
#include "leftinv/layers/squeeze.hpp"
#include "leftinv/leftinv.hpp"
