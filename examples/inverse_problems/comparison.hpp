// A patch prior beside total variation, on one problem. Each is tuned on the same validation
// images, and scored on the same test images.
#pragma once

#include <leftinv/inverse_problems.hpp>
#include <string>

#include "support/example.hpp"

namespace examples {

// Images, and what was measured of them.
struct Scans {
  leftinv::Batch<double> truth;
  leftinv::Batch<double> y;
  leftinv::NoiseModel noise;

  [[nodiscard]] leftinv::RestoreOptions options(int threads) const {
    return {.noise = noise, .threads = threads};
  }
};

template <class Physics>
Scans simulated(const Physics& physics, const leftinv::Batch<double>& truth, double noise,
                leftinv::Seed seed) {
  return {truth, leftinv::measure(physics, truth, noise, seed), noise};
}

template <class Physics>
struct Comparison {
  Example& example;
  std::string name;
  Physics physics;
  Scans validation;
  Scans test;
  int threads = 0;

  [[nodiscard]] leftinv::PriorSum tuned(const leftinv::PriorSum& prior) const {
    return leftinv::tune(prior, physics, validation.y, validation.truth,
                         validation.options(threads));
  }

  // The test images under that prior, with the metrics NAME_psnr and NAME_failed_rows.
  leftinv::Batch<double> scored(const std::string& suffix, const leftinv::PriorSum& prior) const {
    const leftinv::RestoredImages found =
        leftinv::restore(prior, physics, test.y, test.options(threads));
    example.metric(name + suffix + "_psnr", leftinv::mean_psnr(found.values, test.truth));
    example.metric(name + suffix + "_failed_rows", static_cast<double>(found.failed_rows.size()));
    return found.values;
  }

  // Filtered back-projection with a tuned blur, or else the zero-filled image. Neither is negative.
  leftinv::Batch<double> classical() const {
    leftinv::Batch<double> images;
    if constexpr (requires { physics.angles(); }) {
      const leftinv::RampFilter filter = leftinv::tune(leftinv::RampFilter{.bounds = {.low = 0}},
                                                       physics, validation.y, validation.truth);
      images = leftinv::filtered_back_projection(physics, test.y, filter);
    } else {
      images = leftinv::back_project(physics, test.y).cwiseMax(0);
    }
    example.metric(name + "_classical_psnr", leftinv::mean_psnr(images, test.truth));
    return images;
  }

  leftinv::Batch<double> variation() const {
    const leftinv::PriorSum prior = tuned(leftinv::TotalVariation{} + leftinv::NonNegative{});
    example.metric(name + "_tv_weight", prior.variation.value_or(leftinv::TotalVariation{}).weight);
    return scored("_tv", prior);
  }

  // A quick run has few levels, and keeps the default weights.
  [[nodiscard]] leftinv::PriorSum learned(const leftinv::PatchPrior& patches) const {
    leftinv::PriorSum prior = patches + leftinv::NonNegative{};
    if (!example.quick()) return tuned(prior);
    prior.levels = 30;
    return prior;
  }
};

}  // namespace examples
