// Sparse CT, MRI and low-dose CT of 32 x 32 phantoms, with a patch prior beside total variation,
// and error bars from posterior samples.
#include <algorithm>
#include <cmath>
#include <leftinv/inverse_problems.hpp>
#include <string>

#include "inverse_problems/comparison.hpp"
#include "inverse_problems/phantoms.hpp"
#include "support/example.hpp"
#include "support/image_grid.hpp"

using namespace leftinv;

namespace {

// A ray starts with 1000 photons. The logarithm of its count is nearly linear in the image, with a
// noise level of its own.
examples::Scans low_dose(const measurement::Radon<>& radon, const Batch<double>& truth, Seed seed) {
  const measurement::Map transmission(image_space(1, 1, radon.outputs()),
                                      [](auto depth) { return exp(-depth / 4); });
  const Batch<double> counts =
      measure(compose(transmission, radon), truth, PoissonNoise{1000}, seed).cwiseMax(1);
  return {truth, -4 * (counts.array() / 1000).log(), 4 / counts.array().sqrt()};
}

double share_within_two_deviations(const Batch<double>& errors, const Batch<double>& deviations) {
  return (errors.array().abs() <= 2 * deviations.array()).cast<double>().mean();
}

// Reports how often the truth is within two posterior deviations, for pixels and for the means of
// 4 x 4 blocks. Returns the deviations of the pixels.
template <class Physics>
Batch<double> report_error_bars(const examples::Comparison<Physics>& comparison,
                                const PriorSum& prior) {
  examples::Example& example = comparison.example;
  const examples::Scans& test = comparison.test;
  const ImagePosterior posterior = sample_posterior(
      prior, comparison.physics, test.y,
      {.noise = test.noise, .samples = example.quick() ? 4 : 16, .threads = comparison.threads});
  example.metric(comparison.name + "_pixels_covered",
                 share_within_two_deviations(posterior.mean - test.truth, posterior.deviation));
  const measurement::Downsample blocks(comparison.physics.input, 4);
  const Batch<double> means = measure(blocks, posterior.mean);
  Batch<double> deviations = means;
  for (Eigen::Index row = 0; row < means.rows(); ++row) {
    const Batch<double> drawn = measure(blocks, posterior.samples[row]);
    deviations.row(row) =
        (drawn.rowwise() - means.row(row)).colwise().norm() / std::sqrt(drawn.rows() - 1);
  }
  example.metric(comparison.name + "_blocks_covered",
                 share_within_two_deviations(means - measure(blocks, test.truth), deviations));
  return posterior.deviation;
}

template <class Physics>
void compare(const examples::Comparison<Physics>& comparison, const PatchPrior& patches) {
  const Batch<double>& truth = comparison.test.truth;
  const Batch<double> classical = comparison.classical();
  const Batch<double> variation = comparison.variation();
  const PriorSum prior = comparison.learned(patches);
  const Batch<double> ours = comparison.scored("", prior);
  comparison.example.metric(comparison.name + "_gain",
                            mean_psnr(ours, truth) - mean_psnr(variation, truth));
  const Batch<double> deviation = report_error_bars(comparison, prior);

  const Eigen::Index shown = std::min<Eigen::Index>(8, truth.rows());
  examples::ImageGrid({.height = 32, .width = 32})
      .row("truth", truth.topRows(shown))
      .row("classical", classical.topRows(shown))
      .row("total variation", variation.topRows(shown))
      .row("patch prior", ours.topRows(shown))
      .row("its error x 8", 8 * (ours - truth).topRows(shown).cwiseAbs())
      .row("deviation x 16", 16 * deviation.topRows(shown))
      .save(comparison.example.output(comparison.name + ".png"));
}

}  // namespace

int main(int argc, char** argv) {
  examples::Example example("phantoms", "Reconstructs phantoms from CT, MRI and photon counts.");
  int images = 300;
  int steps = PatchOptions{}.steps;
  int seed = 0;
  int threads = 0;
  example.option("--images", images, "Training images");
  example.option("--steps", steps, "Training steps");
  example.option("--seed", seed, "Of the images, the noise and the training");
  example.option("--threads", threads, "For restoring; 0 means all cores");

  return example.run(argc, argv, [&] {
    if (images < 1) detail::fail("--images: expected at least 1, found ", images);
    const auto seed_of = [&](int part) { return Seed{8LL * seed + 100 + part}; };
    const Space space = image_space(1, 32, 32);
    const PatchPrior patches =
        fit_patch_prior(examples::phantoms(images, seed_of(0)), space,
                        {.steps = example.quick() ? std::min(steps, 800) : steps,
                         .seed = seed_of(1),
                         .threads = 1});
    const Batch<double> validation =
        examples::phantoms(example.quick() ? 2 : 8, seed_of(2)).cast<double>();
    const Batch<double> test =
        examples::phantoms(example.quick() ? 3 : 32, seed_of(3)).cast<double>();

    const auto problem = [&]<class Physics>(const char* name, const Physics& physics,
                                            double noise) {
      return examples::Comparison<Physics>{
          example,
          name,
          physics,
          examples::simulated(physics, validation, noise, seed_of(4)),
          examples::simulated(physics, test, noise, seed_of(5)),
          threads};
    };
    const measurement::Radon radon(space, 8, 46);
    const measurement::Fourier fourier(
        space, measurement::fourier_rows(space, {0, 1, 2, 3, 6, 10, -5, -13}));
    compare(problem("ct", radon, 0.1), patches);
    compare(problem("mri", fourier, 0.01), patches);
    compare(examples::Comparison<measurement::Radon<>>{example, "poisson", radon,
                                                       low_dose(radon, validation, seed_of(6)),
                                                       low_dose(radon, test, seed_of(7)), threads},
            patches);
    example.expect("ct_psnr", {.least = 34.5});           // 36.0, and 27.5 by back-projection
    example.expect("poisson_gain", {.least = 0.7});       // 1.6
    example.expect("mri_tv_psnr", {.least = 37.5});       // 38.2
    example.expect("ct_pixels_covered", {.least = 0.9});  // 0.98
  });
}
