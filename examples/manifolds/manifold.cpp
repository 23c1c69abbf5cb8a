// An injective network from 32 numbers to a Fashion-MNIST image, whose generated inverse is the
// encoder.
#include <algorithm>
#include <filesystem>
#include <leftinv/images.hpp>
#include <leftinv/inverse_problems/psnr.hpp>
#include <leftinv/leftinv.hpp>
#include <leftinv/principal_components.hpp>

#include "support/example.hpp"
#include "support/fashion.hpp"
#include "support/image_grid.hpp"

using namespace leftinv;
using examples::Images;

namespace {

using ChangeTail = Coupling<256, Additive, Mlp<256, 256>, KeepFirst<32>>;
using ChangeHead = Coupling<256, Additive, Mlp<256, 256>, KeepLast<224>>;
// The ReLU layer needs 64 = 2 x 32 units: with 63 this does not compile. Its units come in opposite
// pairs, which MixPairs adds and subtracts, so that the code reaches the couplings unfolded.
struct Net : Injective<Linear<32, 64>, ReLU, MixPairs, Embed<64, 256>, ChangeTail, ChangeHead,
                       ChangeTail, Linear<256, 784>> {};

constexpr int shown = 12;

// The best linear fit from 32 numbers, whose axes and mean the last layer has before training.
Images by_pca(const Model<Net>& started, const Images& images) {
  const Batch<float> axes = started.matrix("7.W").leftCols(32);
  const Eigen::RowVectorXf mean = started.matrix("7.b").transpose();
  return ((images.rowwise() - mean) * axes * axes.transpose()).rowwise() + mean;
}

// Straight lines between the codes of neighbouring test images.
void draw(const Model<Net>& net, const Images& test, const std::filesystem::path& path) {
  const Images originals = test.topRows(std::min<Eigen::Index>(shown, test.rows()));
  const Batch<float, 32> codes = net.inverse(originals);
  examples::ImageGrid grid({.height = 28, .width = 28});
  grid.row("original", originals).row("reconstruction", net(codes));
  for (int pair = 0; pair < 4 && 2 * pair + 1 < codes.rows(); ++pair) {
    Batch<float, 32> line(shown, 32);
    for (int i = 0; i < shown; ++i) {
      const float t = static_cast<float>(i) / (shown - 1);
      line.row(i) = (1 - t) * codes.row(2L * pair) + t * codes.row(2L * pair + 1);
    }
    grid.row(pair == 0 ? "interpolations" : "", net(line));
  }
  grid.save(path);
}

}  // namespace

int main(int argc, char** argv) {
  examples::Example example("manifold", "Trains an injective network on Fashion-MNIST.");
  std::filesystem::path data = examples::fashion_directory;
  int steps = 1500;
  example.option("--data", data, "The folder of the IDX files");
  example.option("--steps", steps, "Training steps");

  return example.run(argc, argv, [&] {
    describe<Net>();
    const Images train = examples::fashion_images(data, "train", example.quick() ? 2000 : 60000);
    const Images test = examples::fashion_images(data, "t10k", example.quick() ? 500 : 10000);

    // New couplings are the identity, so the network starts close to PCA with 32 components.
    Model<Net> net{Seed{1}};
    start_at_principal_components(net, train);
    example.metric("pca_psnr", mean_psnr(by_pca(net, test), test));

    fit(net, train, Reconstruction{},
        {.steps = example.quick() ? std::min(steps, 20) : steps, .batch = 128});

    const Batch<float, 32> codes = net.inverse(test);
    const Images decoded = net(codes);
    example.metric("psnr", mean_psnr(decoded, test));
    example.metric("round_trip", (net.inverse(decoded) - codes).cwiseAbs().maxCoeff());
    example.expect("pca_psnr", {18.7, 18.9});
    example.expect("psnr", {.least = 18.4});  // a wrong gradient soon ruins the start
    example.expect("round_trip", {.most = 1e-3});
    save(net, example.output("model.safetensors"));
    draw(net, test, example.output("manifold.png"));
  });
}
