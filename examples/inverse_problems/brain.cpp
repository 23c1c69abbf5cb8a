// MRI from a quarter of the frequencies, and CT from 30 views, of real slices of a head. The
// measurements are simulated. The volumes come from Debian's mricron-data: Colin27 (Holmes et al.
// 1998; copyright Louis Collins, McGill University) and INIA19 (Rohlfing et al. 2012).
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <leftinv/inverse_problems.hpp>
#include <leftinv/io/nifti.hpp>
#include <optional>
#include <string>
#include <vector>

#include "inverse_problems/comparison.hpp"
#include "support/example.hpp"
#include "support/image_grid.hpp"

using namespace leftinv;

namespace {

// Axial slices, one in each row.
struct Slices {
  Space space;
  Batch<double> images;

  [[nodiscard]] Batch<double> at(const std::vector<int>& heights) const {
    return images(heights, Eigen::all);
  }
};

// Each pixel is the mean of `shrink` x `shrink` voxels.
Slices read_slices(const std::filesystem::path& path, int shrink) {
  const NiftiVolume<float> volume = read_nifti(path);
  if (volume.shape.size() != 3)
    detail::fail(path.string(), ": expected three axes, found ", volume.shape.size());
  const auto side = [&](std::size_t axis) { return static_cast<Eigen::Index>(volume.shape[axis]); };
  const Space space = image_space(1, side(1) / shrink, side(2) / shrink);
  Batch<double> images = Batch<double>::Zero(side(0), space.size());
  for (Eigen::Index i = 0; i < std::ssize(volume.values); ++i) {
    const Eigen::Index row = i / side(2) % side(1) / shrink;
    const Eigen::Index column = i % side(2) / shrink;
    if (row == space.height || column == space.width) continue;
    images(i / side(2) / side(1), row * space.width + column) += volume.values[i];
  }
  return {space, images / (shrink * shrink)};
}

std::vector<int> from_to(int first, int last, int step = 1) {
  std::vector<int> all;
  for (int i = first; i <= last; i += step) all.push_back(i);
  return all;
}

std::vector<int> joined(std::vector<int> first, const std::vector<int>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// The slices that are over a tenth brain, with the 99th percentile of the brain at 0.6.
Slices macaque_slices(const std::filesystem::path& path, int shrink) {
  const Slices all = read_slices(path, shrink);
  std::vector<int> heights;
  std::vector<double> brain;
  for (int height = 0; height < all.images.rows(); ++height) {
    if (10 * (all.images.row(height).array() != 0).count() <= all.images.cols()) continue;
    heights.push_back(height);
    for (const double value : all.images.row(height))
      if (value != 0) brain.push_back(value);
  }
  if (brain.empty()) detail::fail(path.string(), ": expected slices of a brain, found none");
  std::ranges::sort(brain);
  return {all.space, all.at(heights) * (0.6 / brain[brain.size() * 99 / 100])};
}

// Whole columns of the transform: the mean, and these frequencies with both signs.
measurement::Fourier<> scanner(const Space& space, const std::vector<int>& frequencies,
                               int shrink) {
  std::vector<int> columns{0};
  for (std::size_t i = 0; i < frequencies.size() / shrink; ++i)
    columns.insert(columns.end(), {frequencies[i], -frequencies[i]});
  return {space, measurement::fourier_columns(space, columns)};
}

double seconds_of(const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

struct Study {
  examples::Example& example;
  Space space;
  Batch<double> validation;
  Batch<double> test;
  PatchPrior human;
  PatchPrior macaque;
  int threads;
  examples::ImageGrid picture;

  template <class Physics>
  void run(const std::string& name, const std::string& label, const Physics& physics,
           double noise) {
    const examples::Comparison<Physics> comparison{
        example,
        name,
        physics,
        examples::simulated(physics, validation, noise, Seed{1}),
        examples::simulated(physics, test, noise, Seed{2}),
        threads};
    const Batch<double> classical = comparison.classical();
    const Batch<double> variation = comparison.variation();
    const PriorSum prior = comparison.learned(human);
    const Batch<double> ours = comparison.scored("", prior);
    example.metric(name + "_gain", mean_psnr(ours, test) - mean_psnr(variation, test));
    example.metric(name + "_seconds", seconds_of([&] {
                     restore(prior, physics, comparison.test.y.topRows(1), {.noise = noise});
                   }));

    // The control keeps the settings that were tuned for the human prior.
    PriorSum control = prior;
    control.learned = as_sum(macaque).learned;
    control.learned[0].weight = prior.learned[0].weight;
    comparison.scored("_macaque", control);

    const Eigen::Index shown = (test.rows() - 1) / 2;
    Batch<double> images(6, test.cols());
    images << test.row(shown), classical.row(shown), variation.row(shown), ours.row(shown),
        4 * (variation - test).row(shown).cwiseAbs(), 4 * (ours - test).row(shown).cwiseAbs();
    // A half turn puts the forehead at the top.
    picture.row(label, images.rowwise().reverse());
  }
};

}  // namespace

int main(int argc, char** argv) {
  examples::Example example("brain", "Reconstructs MRI and CT slices of a head.");
  std::filesystem::path data = "/usr/share/mricron/templates";
  int steps = PatchOptions{}.steps;
  int threads = 0;
  example.option("--data", data, "The folder of ch2.nii.gz and inia19-t1-brain.nii.gz");
  example.option("--steps", steps, "Training steps of each prior, which takes one core");
  example.option("--threads", threads, "For restoring; 0 means all cores");

  return example.run(argc, argv, [&] {
    const int shrink = example.quick() ? 3 : 1;
    Slices head = read_slices(data / "ch2.nii.gz", shrink);
    if (head.images.rows() != 181)
      detail::fail("ch2.nii.gz: expected 181 slices, found ", head.images.rows());
    head.images /= 255;
    const Slices control = macaque_slices(data / "inia19-t1-brain.nii.gz", shrink);
    const Space space = head.space;

    const PatchOptions training{.steps = example.quick() ? std::min(steps, 500) : steps,
                                .threads = 1};
    std::optional<PatchPrior> human;
    example.metric("training_seconds", seconds_of([&] {
                     human = fit_patch_prior(head.at(joined(from_to(10, 55), from_to(130, 160))),
                                             space, training);
                   }));
    save(human.value(), example.output("prior.safetensors"));

    Study study{
        example,
        space,
        head.at({65, 120}),
        head.at(from_to(75, 110, example.quick() ? 35 : 5)),
        human.value(),
        fit_patch_prior(control.images, control.space, training),
        threads,
        examples::ImageGrid(
            {.height = space.height, .width = space.width, .zoom = shrink, .range = {0, 0.7}})};
    const std::vector<int> mask_a =
        joined(from_to(1, 7), {9, 11, 13, 16, 19, 22, 26, 30, 35, 40, 46, 53, 61, 70, 80});
    const std::vector<int> mask_b = joined(from_to(1, 14), {17, 20, 24, 29, 35, 43, 53, 66});
    study.run("mri", "MRI A", scanner(space, mask_a, shrink), 0.01);
    if (!example.quick()) study.run("mri_b", "MRI B", scanner(space, mask_b, shrink), 0.01);
    study.run("ct", "CT", measurement::Radon(space, 30 / shrink, 287 / shrink), 0.5 / shrink);
    study.picture
        .headings({"truth", "classical", "total variation", "patch prior", "error of TV x 4",
                   "error of patches x 4"})
        .save(example.output("brain.png"));
    std::puts(
        "The measurements are simulated, with the solver's own physics. The training and test\n"
        "slices lie 20 mm apart in one head; the macaque prior has seen no human.\n"
        "Data: Colin27 (Holmes et al. 1998; copyright Louis Collins, McGill University) and\n"
        "INIA19 (Rohlfing et al. 2012), as MRIcron distributes them.");
    example.expect("mri_psnr", {.least = 24.7});    // 25.4, and 24.1 zero-filled
    example.expect("ct_gain", {.least = 0.7});      // 1.3
    example.expect("ct_tv_psnr", {.least = 24.3});  // 24.7, and 23.3 by back-projection
  });
}
