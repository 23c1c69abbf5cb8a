// Recovers Fashion-MNIST images from a fifth of their pixels, and from 7 x 7 block means, with a
// learned prior. The baseline is the best linear estimate, from the same training images.
#include <algorithm>
#include <array>
#include <cstdio>
#include <leftinv/inverse_problems.hpp>
#include <leftinv/io/png.hpp>
#include <string>
#include <utility>
#include <vector>

#include "support/example.hpp"
#include "support/fashion_prior.hpp"
#include "support/image_grid.hpp"

using namespace leftinv;
using examples::FashionNet;
using examples::Garment;
using examples::Images;

namespace {

constexpr double noise = 0.02;
constexpr std::array<std::pair<const char*, Method>, 3> other_methods{
    {{"latent_map", Method::latent_map}, {"iflow", Method::iflow}, {"iflow_l", Method::iflow_l}}};

// Colours are averaged, and what is transparent is black, like the ground of the training images.
Images read_garment(const std::filesystem::path& path) {
  const Picture picture = read_png(path);
  if (picture.width != 28 || picture.height != 28) {
    throw Error(path.string() + ": expected 28 x 28 pixels, found " +
                std::to_string(picture.width) + " x " + std::to_string(picture.height));
  }
  const int colours = picture.channels < 3 ? 1 : 3;
  const auto white = static_cast<float>(picture.largest());
  Images image = Images::Zero(1, 784);
  for (Eigen::Index i = 0; i < image.size(); ++i) {
    const auto* pixel = &picture.pixels[i * picture.channels];
    for (int k = 0; k < colours; ++k) image(0, i) += static_cast<float>(pixel[k]);
    const float opacity =
        picture.channels > colours ? static_cast<float>(pixel[colours]) / white : 1;
    image(0, i) *= opacity / (white * static_cast<float>(colours));
  }
  return image;
}

template <class Operator>
void solve(examples::Example& example, const std::string& name, const Prior<FashionNet>& prior,
           const std::vector<Operator>& operators, const Images& truth, int threads) {
  const Batch<double> y = measure(operators, truth, noise, Seed{1});
  const Images linear =
      wiener(prior.statistics, operators, y, noise, {threads}).template cast<float>();
  example.metric(name + "_wiener_psnr", mean_psnr(linear, truth));

  const auto report = [&](const std::string& prefix, Method method) -> Images {
    const Stopping stopping{.evaluations = example.quick() ? 2 : 500};
    const auto result =
        restore(prior, operators, y,
                {.noise = noise, .method = method, .stopping = stopping, .threads = threads});
    const auto share = [&](const auto& holds) {
      return static_cast<double>(std::ranges::count_if(result.convergence, holds)) /
             static_cast<double>(truth.rows());
    };
    example.metric(prefix + "_psnr", mean_psnr(result.values, truth));
    example.metric(prefix + "_settled", share([&](const Convergence& search) {
                     return search.evaluations < stopping.evaluations;
                   }));
    example.metric(prefix + "_converged", share(&Convergence::converged));
    example.metric(prefix + "_misfit", result.misfits.mean());
    return result.values;
  };
  const Images ours = report(name, Method::residual_map);
  for (const auto& [label, method] : other_methods) report(name + "_" + label, method);

  const Eigen::Index shown = std::min<Eigen::Index>(12, truth.rows());
  PosteriorOptions sampling{.noise = noise, .samples = 16, .transitions = 20, .threads = threads};
  if (example.quick())
    sampling.samples = sampling.transitions = sampling.leaps = sampling.stopping.evaluations = 2;
  const auto posterior = sample_posterior(
      prior, std::vector(operators.begin(), operators.begin() + shown), y.topRows(shown), sampling);
  example.metric(name + "_acceptance", posterior.acceptance.mean());
  const auto errors = (posterior.mean - truth.topRows(shown)).array().abs();
  example.metric(name + "_within_two_deviations",
                 (errors <= 2 * posterior.deviation.array()).template cast<double>().mean());

  Images drawn(shown, 784);
  for (Eigen::Index i = 0; i < shown; ++i) drawn.row(i) = posterior.samples[i].row(0);
  examples::ImageGrid({.height = 28, .width = 28})
      .row("truth", truth.topRows(shown))
      .row("measurement", back_project(operators, y).topRows(shown))
      .row("Wiener", linear.topRows(shown))
      .row("ours", ours.topRows(shown))
      .row("a sample", drawn)
      .row("deviation x 4", 4 * posterior.deviation)
      .save(example.output(name + ".png"));
}

}  // namespace

int main(int argc, char** argv) {
  examples::Example example("restore", "Recovers Fashion-MNIST images from poor measurements.");
  std::filesystem::path data = examples::fashion_directory;
  std::filesystem::path prior_path;
  std::filesystem::path image;
  int steps = 3000;
  int threads = 0;
  bool retrain = false;
  example.option("--data", data, "The folder of the IDX files");
  example.option("--prior", prior_path,
                 "A prior from `trumpet`; by default the one of the last run");
  example.option("--image", image, "A 28 x 28 PNG, light on black, instead of the test images");
  example.option("--retrain", retrain, "Train even if the last run left a prior");
  example.option("--steps", steps,
                 "Training steps for the manifold; the density takes four times as many");
  example.option("--threads", threads, "0 means all cores");

  return example.run(argc, argv, [&] {
    if (retrain && !prior_path.empty()) throw Error("expected --prior or --retrain, found both");
    const Images truth = image.empty()
                             ? examples::fashion_images(data, "t10k", example.quick() ? 2 : 200)
                             : read_garment(image);
    if (prior_path.empty()) {
      prior_path =
          example.output(example.quick() ? "quick_prior.safetensors" : "prior.safetensors");
      if (retrain || example.quick() || !std::filesystem::exists(prior_path)) {
        const Images train = examples::fashion_images(data, "train", example.quick() ? 300 : 60000);
        Model<FashionNet> net{Seed{1}};
        fit_in_two_phases(
            net, train,
            examples::fashion_recipe(example.quick() ? std::min(steps, 2) : steps, threads));
        save(make_prior(net, train, Threads{threads}), prior_path);
      }
    }
    std::printf("Using the prior %s\n", prior_path.c_str());
    const Prior<FashionNet> prior = load_prior<FashionNet>(prior_path);

    example.metric("reconstruction_psnr",
                   mean_psnr(prior.model(prior.model.inverse(truth)), truth));

    std::vector<measurement::Mask<Garment>> masks;
    for (int i = 0; i < truth.rows(); ++i) masks.emplace_back(157, Seed{i});
    solve(example, "mask", prior, masks, truth, threads);
    solve(example, "downsample", prior,
          std::vector(masks.size(), measurement::Downsample<Garment, 4>{}), truth, threads);
    example.expect("reconstruction_psnr", {.least = 17.5});        // 18.3
    example.expect("mask_psnr", {.least = 16});                    // 17.7
    example.expect("downsample_psnr", {.least = 15.5});            // 16.4
    example.expect("mask_within_two_deviations", {.least = 0.9});  // 0.95
  });
}
