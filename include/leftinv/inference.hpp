// Sampling from, fitting to and integrating an ordinary function. docs/inference.md describes it.
#pragma once

#include "leftinv/inference/chains.hpp"
#include "leftinv/inference/importance.hpp"
#include "leftinv/inference/latent_chains.hpp"
#include "leftinv/inference/learned_likelihood.hpp"
#include "leftinv/inference/reverse_kl.hpp"
#include "leftinv/leftinv.hpp"
