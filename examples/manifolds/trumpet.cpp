// An injective flow from 64 numbers to a Fashion-MNIST image, with an injective ReLU layer and
// convolutional couplings. It saves a prior for `restore --prior`.
#include <algorithm>
#include <leftinv/inverse_problems/prior.hpp>
#include <leftinv/inverse_problems/psnr.hpp>

#include "support/example.hpp"
#include "support/fashion_prior.hpp"
#include "support/image_grid.hpp"

using namespace leftinv;
using examples::Images;

int main(int argc, char** argv) {
  examples::Example example("trumpet", "Trains a Trumpet on Fashion-MNIST, as a prior.");
  std::filesystem::path data = examples::fashion_directory;
  int steps = 3000;
  int threads = 0;
  example.option("--data", data, "The folder of the IDX files");
  example.option("--steps", steps,
                 "Training steps for the manifold; the density takes four times as many");
  example.option("--threads", threads, "0 means all cores");

  return example.run(argc, argv, [&] {
    describe<examples::FashionNet>();
    const Images train = examples::fashion_images(data, "train", example.quick() ? 300 : 60000);
    const Images test = examples::fashion_images(data, "t10k", example.quick() ? 32 : 10000);

    Model<examples::FashionNet> net{Seed{1}};
    const TwoPhaseReport report = fit_in_two_phases(
        net, train,
        examples::fashion_recipe(example.quick() ? std::min(steps, 2) : steps, threads));
    save(make_prior(net, train, Threads{threads}), example.output("prior.safetensors"));

    const Batch<float, 64> latents = net.inverse(test);
    const Images decoded = net(latents);
    example.metric("psnr", mean_psnr(decoded, test));
    example.metric("round_trip", (net.inverse(decoded) - latents).cwiseAbs().maxCoeff());
    example.metric("code_nll", report.density.best_validation_loss);
    example.expect("psnr", {.least = 18.5});  // 18.9
    example.expect("round_trip", {.most = 1e-3});

    const Eigen::Index shown = std::min<Eigen::Index>(12, test.rows());
    examples::ImageGrid({.height = 28, .width = 28})
        .row("original", test.topRows(shown))
        .row("reconstruction", decoded.topRows(shown))
        .row("samples", net.sample(shown, Seed{1}))
        .row("", net.sample(shown, Seed{2}))
        .save(example.output("trumpet.png"));
  });
}
