// Learns a patch prior from images.
#pragma once

#include <type_traits>
#include <utility>

#include "leftinv/inverse_problems/patches/prior.hpp"
#include "leftinv/inverse_problems/patches/source.hpp"
#include "leftinv/leftinv.hpp"

namespace leftinv {

struct PatchOptions {
  int steps = 24'000;  // of 256 patches
  Seed seed = {};
  int threads = 0;       // 0 means all the cores that the process may use
  bool progress = true;  // on standard error
};

namespace detail {

// A template, so that only programs which train one compile it.
template <int Size>
struct PatchFlow
    : Bijective<Context<1>,
                Repeat<6, Coupling<Size, Affine, MlpWith<GELU, 64, 64>>, Linear<Size, Size>>> {};

template <int Size = patch_size>
PatchPrior fit_to_patches(const PatchSource& source, const PatchOptions& options) {
  Model<PatchFlow<Size>> flow{options.seed};
  const auto stream = [&](const BatchRequest& request) { return source.batch(request); };
  fit(flow, stream, Likelihood{},
      {.steps = options.steps,
       .learning_rate = 0.004,
       .threads = options.threads,
       .seed = options.seed,
       .warmup = std::min(200, options.steps / 5),
       .clip = 10,
       .progress = options.progress});
  return {std::move(flow), source.frame()};
}

}  // namespace detail

// Each row of `images` is one image of that space. The channels share one flow.
template <detail::IsSamples X>
PatchPrior fit_patch_prior(const X& images, const Space& space, const PatchOptions& options = {}) {
  const detail::Planes planes(space);
  const bool is_one_image = detail::is_point<X, Eigen::Dynamic, 1>();
  const auto rows = detail::hold<double>(images, is_one_image, {1, {planes.size()}}, "images");
  if (rows.rows == 0) detail::fail("images: expected at least one, found none");
  return detail::fit_to_patches({rows, planes}, options);
}

}  // namespace leftinv
