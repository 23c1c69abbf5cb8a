// What `restore` and `sample_posterior` are told, whatever the prior.
#pragma once

#include <cstdint>

#include "leftinv/base/batch.hpp"
#include "leftinv/base/random.hpp"
#include "leftinv/inverse_problems/noise.hpp"
#include "leftinv/manifold/descent.hpp"

namespace leftinv {

enum class Method : std::uint8_t { residual_map, latent_map, iflow, iflow_l };

struct RestoreOptions {
  NoiseModel noise = 0;  // which must be given
  // The next three are for an injective prior on its own.
  Method method = Method::residual_map;
  // For an injective flow, -ln p is that of the base at 0, and that of the codes h(z) at 1.
  double code_weight = 0.5;
  double likelihood_weight = 0.01;  // of iflow_l
  Stopping stopping = {};
  int threads = 1;  // 0 means all cores; the result is the same for any number
  // A first guess for each row, or one for all. Nonlinear physics may need it.
  Batch<double> start = {};
};

struct PosteriorOptions {
  NoiseModel noise = 0;  // which must be given
  int samples = 64;      // for each row
  // The next two are for an injective prior on its own.
  int transitions = 30;  // of each chain; the first half tunes the step
  int leaps = 8;         // gradients in a transition
  Seed seed = {};
  Stopping stopping = {};  // of the search for the start
  int threads = 1;         // 0 means all cores; the result is the same for any number
  Batch<double> start = {};
};

}  // namespace leftinv
