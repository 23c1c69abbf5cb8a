// Restores images from a user's own matrix and measurements. It learns a patch prior from the
// user's images, and chooses its settings on some that it holds out.
#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <leftinv/inverse_problems.hpp>
#include <leftinv/io/npy.hpp>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "inverse_problems/phantoms.hpp"
#include "inverse_problems/reconstruct_inputs.hpp"
#include "support/example.hpp"
#include "support/image_grid.hpp"

using namespace leftinv;
using Eigen::Index;

namespace {

struct Work {
  int steps = PatchOptions{}.steps;
  int threads = 0;
};

struct Candidate {
  std::string name;
  PriorSum prior;
  double psnr;
};

// If several images reach the same extreme exactly, it is taken as a bound, like black or white.
ValuesWithin bounds_of(const Batch<double>& images) {
  const double least = images.minCoeff();
  const double most = images.maxCoeff();
  const auto is_limit = [&](double value) {
    return (images.array() == value).rowwise().any().count() >=
           std::max<Index>(3, images.rows() / 20);
  };
  ValuesWithin bounds;
  if (least >= 0) bounds.low = 0;
  if (is_limit(least)) bounds.low = least;
  if (is_limit(most)) bounds.high = most;
  return bounds;
}

// How many images to hold out: a fifth, or fewer where each is slow to restore. In a restoration,
// one pixel costs about as much time as 100 entries of the matrix.
Index validation_count(const Batch<double>& images, Index entries) {
  const Index affordable = 8'000'000 / (entries + 100 * images.cols());
  return std::clamp<Index>(std::min(images.rows() / 5, std::max<Index>(affordable, 2)), 1, 16);
}

void write_report(const std::filesystem::path& path, const RestoredImages& found) {
  std::ofstream file(path);
  file << "row,status,misfit,latent_size\n";
  for (Index row = 0; row < found.values.rows(); ++row) {
    file << row << ',' << to_string(found.status[row]) << ',' << found.misfits[row] << ','
         << found.latent_sizes[row] << '\n';
  }
  if (!file.flush()) detail::fail(path.string(), ": cannot write the file");
  if (found.ok()) return;
  std::printf("Do not trust these rows, counted from 0; report.csv has the reasons:");
  for (const Index row : found.failed_rows) std::printf(" %td", row);
  std::puts("");
}

void draw(const std::filesystem::path& path, const examples::UserProblem& problem,
          const Batch<double>& restored) {
  const Space& space = problem.space;
  const auto first = [&](const Batch<double>& images) {
    return images.topRows(std::min<Index>(8, images.rows()));
  };
  examples::ImageGrid({.height = space.channels * space.height,
                       .width = space.width,
                       .zoom = std::max(96 / space.width, 1),
                       .range = {problem.images.minCoeff(), problem.images.maxCoeff()}})
      .row("training", first(problem.images))
      .row("restored", first(restored))
      .save(path);
}

template <class Physics>
void solve(examples::Example& example, const examples::UserProblem& problem, const Physics& physics,
           Index entries, const Work& work) {
  const Batch<double>& images = problem.images;
  const RestoreOptions options{.noise = problem.noise(problem.y.rows()),
                               .stopping = {.evaluations = 5000},
                               .threads = work.threads};
  // Checks the measurements now, so that a mistake in them is reported before the training.
  static_cast<void>(detail::Measurements(physics, problem.y, options.noise));
  const ValuesWithin bounds = bounds_of(images);

  std::vector<Index> order(images.rows());
  std::iota(order.begin(), order.end(), 0);
  Random(Seed{1}).shuffle(std::span(order));
  const Index held = validation_count(images, entries);
  const Batch<double> truth = images(std::span(order).first(held), Eigen::all);
  // With fewer than five images, the validation images are trained on too.
  const Batch<double> train =
      images(std::span(order).subspan(images.rows() < 5 ? 0 : held), Eigen::all);
  const RestoreOptions trial{.noise = problem.noise(held), .threads = work.threads};
  const Batch<double> simulated = measure(physics, truth, trial.noise, Seed{2});

  const PatchPrior patches =
      fit_patch_prior(train, problem.space, {.steps = work.steps, .threads = work.threads});
  save(patches, example.output("prior.safetensors"));

  const auto candidate = [&](const std::string& name, PriorSum prior) {
    if (example.quick()) prior.levels = 20;
    prior = tune(prior, physics, simulated, truth, trial);
    const double psnr = mean_psnr(restore(prior, physics, simulated, trial).values, truth,
                                  images.maxCoeff() - images.minCoeff());
    example.metric("validation_" + name + "_psnr", psnr);
    return Candidate{name, prior, psnr};
  };
  Candidate best = candidate("tv", TotalVariation{} + bounds);
  const Candidate local = candidate("patches", patches + bounds);
  if (local.psnr > best.psnr) best = local;
  // A patch prior ignores where in the image a patch lies. A normal prior on whole images adds
  // that, but it penalises unusual images, so it is used only if it gains 0.1 dB.
  if (train.rows() >= 40) {
    const Candidate sum = candidate("sum", local.prior + 0.1 * make_statistics(train));
    if (sum.psnr > best.psnr + 0.1) best = sum;
  }
  std::printf("Using the prior '%s', which did best on %td validation images.\n", best.name.c_str(),
              held);

  const RestoredImages found = restore(best.prior, physics, problem.y, options);
  write_npy(example.output("restored.npy"), found.values);
  example.metric("misfit", found.misfits.mean());
  example.metric("failed_rows", static_cast<double>(found.failed_rows.size()));
  write_report(example.output("report.csv"), found);
  draw(example.output("restored.png"), problem, found.values);
}

// Blurred phantoms, in units that run from -1000 to 1000.
examples::ProblemFiles write_demonstration(const examples::Example& example) {
  const Space space = image_space(1, 20, 28);
  const auto phantoms = [&](int count, Seed seed) -> Batch<double> {
    return 2000 *
               examples::phantoms(count, seed, space.height, space.width).cast<double>().array() -
           1000;
  };
  const measurement::Blur blur(space, 1.5);
  const examples::ProblemFiles files{example.output("images.npy"), "20x28", example.output("A.npy"),
                                     example.output("y.npy"), "20"};
  write_npy(files.train, phantoms(example.quick() ? 10 : 100, Seed{3}));
  write_npy(files.matrix,
            measure(blur, Batch<double>::Identity(space.size(), space.size())).transpose());
  write_npy(files.measurements, measure(blur, phantoms(4, Seed{4}), 20, Seed{5}));
  return files;
}

}  // namespace

int main(int argc, char** argv) {
  examples::Example example(
      "reconstruct",
      "Restores x from y = A x + noise, and writes restored.npy. All files are .npy, with a "
      "flattened image or a measurement in each row. With no files, it makes up a problem.");
  examples::ProblemFiles files;
  Work work;
  example.option("--train", files.train, "Clean images like those to be restored");
  example.option("--shape", files.shape, "HEIGHTxWIDTH, CHANNELSxHEIGHTxWIDTH or a length");
  example.option("--matrix", files.matrix, "A, with a column for each pixel; it may be complex");
  example.option("--measurements", files.measurements, "y, with a column for each row of A");
  example.option("--noise", files.noise,
                 "Its deviation; a file with one for each measurement; or poisson, for counts");
  example.option("--steps", work.steps, "Training steps");
  example.option("--threads", work.threads, "0 means all cores");

  return example.run(argc, argv, [&] {
    const std::array<std::pair<const char*, bool>, 4> given{
        {{"--train", !files.train.empty()},
         {"--matrix", !files.matrix.empty()},
         {"--measurements", !files.measurements.empty()},
         {"--noise", !files.noise.empty()}}};
    if (files.shape.empty() && std::ranges::none_of(given, &std::pair<const char*, bool>::second)) {
      files = write_demonstration(example);
    } else {
      for (const auto& [name, is_given] : given)
        if (!is_given) detail::fail("expected ", name, ", found none (see --help)");
    }
    if (example.quick()) work.steps = std::min(work.steps, 500);

    examples::UserProblem problem(files);
    // Entries too small to change a sum in double, such as the far tails of a blur, count as zeros.
    const double largest = problem.matrix.cwiseAbs().maxCoeff();
    constexpr double negligible = 1e-16;
    const Index entries = (problem.matrix.array().abs() > negligible * largest).count();
    if (3 * entries < problem.matrix.size()) {
      const measurement::Sparse physics(problem.space,
                                        problem.matrix.sparseView(largest, negligible));
      problem.matrix = {};
      solve(example, problem, physics, 2 * entries, work);
    } else {
      const measurement::Matrix physics(problem.space, std::exchange(problem.matrix, {}));
      solve(example, problem, physics, physics.matrix().size(), work);
    }
    example.expect("validation_patches_psnr", {.least = 29.5});  // 30.6
    example.expect("misfit", {.least = 0.8, .most = 1.1});       // 0.94
  });
}
