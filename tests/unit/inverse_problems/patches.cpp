#include <doctest/doctest.h>

#include <cmath>
#include <leftinv/inverse_problems.hpp>
#include <leftinv/io/tensors.hpp>
#include <limits>
#include <vector>

#include "../../../examples/inverse_problems/phantoms.hpp"
#include "support/numbers.hpp"
#include "support/scratch.hpp"

namespace {

using namespace leftinv;
using testing::largest_gap;
using testing::normal;

PatchOptions briefly(int steps) { return {.steps = steps, .threads = 1, .progress = false}; }

// Ten images, of another size than any that it restores here.
const PatchPrior& of_phantoms() {
  static const PatchPrior prior = fit_patch_prior(examples::phantoms(10, Seed{1}, 24, 24),
                                                  image_space(1, 24, 24), briefly(2000));
  return prior;
}

TEST_CASE("a patch prior of normal pixels denoises as the closed form does") {
  for (const Space& space : {image_space(2, 12, 15), image_space(1, 4, 90), Vec<360>::space}) {
    const Batch<double> images = 50 + 7 * normal(60, 360, 1).array();
    const PatchPrior prior = fit_patch_prior(images, space, briefly(150));
    Random random(Seed{2});
    const Eigen::VectorXd v = 50 + 7 * std::numbers::sqrt2 * normal(360, 1, 3).array();
    const Eigen::VectorXd found = as_sum(prior).learned[0].denoiser(space)->denoised(v, 7, random);
    const Eigen::VectorXd expected = (v.array() + 50) / 2;
    CHECK((found - expected).norm() < 0.12 * (v - expected).norm());
  }
}

TEST_CASE("patches are turned and mirrored only in ways that leave the images as they are") {
  const auto rank_of_stripes = [](int down, int across) {
    const Batch<double> stripes = normal(20, 40, 1);
    Batch<double> images(20, 400);
    for (int i = 0; i < 400; ++i) images.col(i) = stripes.col(down * (i / 20) + across * (i % 20));
    const detail::PatchSource source(detail::rows_in(std::as_const(images)),
                                     detail::Planes(image_space(1, 20, 20)));
    return (source.frame().variances.array() > 1e-6).count();
  };
  CHECK(rank_of_stripes(0, 1) == 6);
  CHECK(rank_of_stripes(1, 1) == 11);
}

TEST_CASE("ten images beat tuned total variation at another size, in any units") {
  const measurement::Radon radon(image_space(1, 20, 28), 7);
  const Batch<double> truth = examples::phantoms(4, Seed{2}, 20, 28).cast<double>();
  const Batch<double> y = measure(radon, truth, 0.1, Seed{3});
  // Total variation is even tuned on the images that it is scored on.
  const PriorSum variation =
      tune(TotalVariation{} + NonNegative{}, radon, y, truth, {.noise = 0.1});
  const RestoredImages ours = restore(of_phantoms() + NonNegative{}, radon, y, {.noise = 0.1});
  const double psnr = mean_psnr(ours.values, truth);
  CHECK(ours.ok());
  CHECK(psnr > mean_psnr(restore(variation, radon, y, {.noise = 0.1}).values, truth) + 1);
  CHECK(ours.values.minCoeff() == 0);
  CHECK(restore(of_phantoms() + NonNegative{}, radon, y, {.noise = 0.1, .threads = 3}).values ==
        ours.values);

  const Batch<double> shifted = 2000 * truth.array() - 1000;
  const RestoredImages scaled =
      restore(of_phantoms().rescaled(2000, -1000) + ValuesWithin{.low = -1000}, radon,
              measure(radon, shifted, 200, Seed{3}), {.noise = 200});
  CHECK(mean_psnr(scaled.values, shifted, 2000) == doctest::Approx(psnr).epsilon(0.002));
}

TEST_CASE("less noise gives a better image, also where the physics is badly conditioned") {
  const measurement::Blur blur(image_space(1, 24, 24), 1.5);
  const Batch<double> truth = examples::phantoms(3, Seed{7}, 24, 24).cast<double>();
  double last = 0;
  for (const double noise : {1e-2, 1e-3, 1e-4, 1e-5, 1e-7}) {
    const Batch<double> y = measure(blur, truth, noise, Seed{1});
    const RestoredImages found = restore(of_phantoms() + NonNegative{}, blur, y, {.noise = noise});
    const double psnr = mean_psnr(found.values, truth);
    CHECK(found.ok());
    CHECK(psnr > last + 1);
    last = psnr;
  }
}

TEST_CASE("rows that are unlike the training images are named") {
  const measurement::Mask mask(image_space(1, 20, 20), 250, Seed{1});
  Batch<double> truth = examples::phantoms(5, Seed{4}, 20, 20).cast<double>();
  truth.row(1) = 0.5 + 0.25 * normal(1, 400, 5).array();
  truth.row(2) *= 255;
  truth.row(4) *= 1e30;
  const RestoredImages found =
      restore(of_phantoms(), mask, measure(mask, truth, 0.01, Seed{2}), {.noise = 0.01});
  CHECK(found.failed_rows == std::vector<std::ptrdiff_t>{1, 2, 4});
  CHECK(found.status[1] == RowStatus::unexplained);
  CHECK(found.latent_sizes[0] == doctest::Approx(1).epsilon(0.15));
  CHECK(found.values.allFinite());
  // The prior gives way, so what was measured is still there.
  CHECK(largest_gap(measure(mask, found.values.row(2)), measure(mask, truth.row(2))) < 2);
}

TEST_CASE("phase retrieval: an image from the photon counts of fewer complex sums than pixels") {
  const measurement::Gaussian waves(image_space(1, 16, 16), 2 * 240, Seed{3});
  const measurement::Map intensity(image_space(2, 1, 240), [](const auto& field) {
    return square(field.slice(0, 1)) + square(field.slice(1, 1));
  });
  const auto physics = compose(intensity, waves);
  const Batch<double> truth = examples::phantoms(3, Seed{5}, 16, 16).cast<double>();
  const PoissonNoise photons{.exposure = 1e4};
  const RestoredImages found =
      restore(of_phantoms() + NonNegative{}, physics, measure(physics, truth, photons, Seed{2}),
              {.noise = photons});
  CHECK(found.ok());
  CHECK(mean_psnr(found.values, truth) > 35);
}

TEST_CASE("a patch prior comes back from its file, and other files and images are refused") {
  const testing::Scratch scratch;
  const auto path = scratch.path("prior.safetensors");
  const PatchPrior prior = of_phantoms().rescaled(3, 1);
  save(prior, path);
  for (const char* name : {"shape", "units", "axes", "variances"})
    CHECK(read_tensors<double>(path).contains(std::string("training.patch_") + name));
  const measurement::Blur blur(image_space(1, 8, 9), 1.0);
  const Batch<double> y = 1 + 3 * examples::phantoms(1, Seed{6}, 8, 9).cast<double>().array();
  CHECK(largest_gap(restore(load_patch_prior(path), blur, y, {.noise = 0.3}).values,
                    restore(prior, blur, y, {.noise = 0.3}).values) < 1e-3);

  save(prior.flow, path);
  CHECK_ERROR(load_patch_prior(path), "expected the tensor training.patch_shape, found none");
  CHECK_ERROR(restore(prior, measurement::Blur(image_space(1, 4, 18), 1.0), y, {.noise = 1}),
              "expected images of at least 6 x 6, found 4 x 18");
  Batch<double> images = Batch<double>::Ones(2, 36);
  const Space space = image_space(1, 6, 6);
  CHECK_ERROR(fit_patch_prior(images, space), "expected values that vary, found only 1");
  CHECK_ERROR(fit_patch_prior(images, image_space(1, 6, 7)), "42");
  CHECK_ERROR(fit_patch_prior(images, image_space(4, 3, 3)), "hold a patch");
  images(1, 5) = std::numeric_limits<double>::infinity();
  CHECK_ERROR(fit_patch_prior(images, space), "images, row 1, column 5: expected a finite number");
}

}  // namespace
