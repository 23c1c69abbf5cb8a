// Injective priors from few images: their error beside Wiener's, how many pixels their posteriors
// cover, and the memory that one takes at 256 x 256. It fails if a figure passes its limit.
#include <sys/resource.h>

#include <cstdio>
#include <filesystem>
#include <leftinv/images.hpp>
#include <leftinv/inverse_problems.hpp>
#include <leftinv/manifold/two_phases.hpp>
#include <string>

#include "../../examples/inverse_problems/phantoms.hpp"
#include "measure.hpp"

using namespace leftinv;

namespace {

using Small = Image<1, 32, 32>;
using Large = Image<1, 256, 256>;
struct SmallNet : Trumpet<Small, 32> {};
struct LargeNet : Trumpet<Large, 16, 32, 4> {};

// Returns whether the figures are within their limits.
bool compare(const char* name, const auto& prior, const auto& physics, double noise,
             const Batch<float>& truth, int samples) {
  const double start = bench::processor_clock();
  const Batch<double> y = measure(physics, truth, noise, Seed{7});
  const double linear = mean_psnr(wiener(prior.statistics, physics, y, noise), truth);
  const auto restored = restore(prior, physics, y, {.noise = noise});
  const double ours = mean_psnr(restored.values, truth);
  const auto posterior = sample_posterior(
      prior, physics, y, {.noise = noise, .samples = samples, .transitions = 4, .leaps = 3});
  const double covered = ((posterior.mean - truth).array().abs() <= 2 * posterior.deviation.array())
                             .template cast<double>()
                             .mean();
  std::printf("  %-5s Wiener %.2f dB, restore %+.2f, %zu rows failed, %.1f%% covered, %.0f s\n",
              name, linear, ours - linear, restored.failed_rows.size(), 100 * covered,
              bench::processor_clock() - start);
  return ours >= linear - 0.2 && covered >= 0.9 && covered <= 0.98;
}

bool few_images(int count, int seed) {
  const Batch<float> train = examples::phantoms(count, Seed{seed});
  const Batch<float> test = examples::phantoms(32, Seed{1000 + seed});
  Model<SmallNet> net{Seed{seed}};
  fit_in_two_phases(net, train, {{.progress = false}, {.progress = false}});
  const auto prior = make_prior(net, train);
  std::printf("%d phantoms of 32 x 32, seed %d\n", count, seed);
  const measurement::Fourier<Small> mri(
      measurement::fourier_rows(Small::space, {0, 1, 2, 3, 6, 10, -5, -13}));
  const bool ct = compare("CT", prior, measurement::Radon<Small>(8, 46), 0.1, test, 32);
  return compare("MRI", prior, mri, 0.01, test, 32) && ct;
}

bool large_images() {
  const auto path = std::filesystem::temp_directory_path() /
                    ("leftinv_prior_" + std::to_string(bench::wall_clock()));
  {
    const Batch<float> train = examples::phantoms(300, Seed{1}, 256, 256);
    const FitOptions brief{.steps = 20, .batch = 16, .progress = false};
    Model<LargeNet> net{Seed{1}};
    fit_in_two_phases(net, train, {brief, brief});
    save(make_prior(net, train), path);
  }
  const auto prior = load_prior<LargeNet>(path);
  std::printf("300 phantoms of 256 x 256: %.0f s so far, a file of %.0f MB\n",
              bench::processor_clock(),
              static_cast<double>(std::filesystem::file_size(path)) / 1e6);
  std::filesystem::remove(path);
  const Batch<float> test = examples::phantoms(2, Seed{1001}, 256, 256);
  compare("mask", prior, measurement::Mask<Large>(16384, Seed{1}), 0.02, test, 8);
  compare("CT", prior, measurement::Radon<Large>(16), 1, test, 8);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const double megabytes = static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
  std::printf("  at most %.0f MB were in use\n", megabytes);
  return megabytes < 1000;
}

}  // namespace

// With a number of images and a seed, it makes only that comparison at 32 x 32.
int main(int argc, char** argv) {
  if (argc == 3) return few_images(std::stoi(argv[1]), std::stoi(argv[2])) ? 0 : 1;
  const bool fits = large_images();
  return few_images(300, 11) && fits ? 0 : 1;
}
