// Fits an affine flow and a spline flow to two moons, whose true NLL is 0.281 nats a point.
#include <algorithm>
#include <filesystem>
#include <leftinv/io/npy.hpp>
#include <leftinv/layers/twin_mlp.hpp>
#include <leftinv/leftinv.hpp>
#include <string>

#include "support/example.hpp"
#include "support/plot.hpp"

using namespace leftinv;

namespace {

template <class Layer>
struct Flow : Bijective<Repeat<8, Layer, Reverse>> {};

constexpr examples::Range across{-1.5, 2.5};
constexpr examples::Range up{-1.25, 1.75};

Batch<float> density_map(const auto& flow) {
  constexpr int side = 200;
  const auto at = [](examples::Range range, int cell) {
    return static_cast<float>(range.low + (range.high - range.low) * (cell + 0.5) / side);
  };
  Batch<float, 2> cells(side * side, 2);
  for (int i = 0; i < cells.rows(); ++i) cells.row(i) << at(across, i % side), at(up, i / side);
  const Eigen::VectorXf density = flow.log_prob(cells).array().exp();
  return Eigen::Map<const Batch<float>>(density.data(), side, side);
}

}  // namespace

int main(int argc, char** argv) {
  examples::Example example("moons", "Fits an affine flow and a spline flow to two moons.");
  std::filesystem::path data =
      std::filesystem::path(__FILE__).parent_path().parent_path().parent_path() /
      "tests/keys/moons";
  int steps = 3000;
  int seed = 1;
  example.option("--data", data, "The folder of train.npy and test.npy");
  example.option("--steps", steps, "Training steps");
  example.option("--seed", seed, "Of the first weights and of the batches");

  return example.run(argc, argv, [&] {
    const Batch<float> train = read_matrix<float>(data / "train.npy");
    const Batch<float> test = read_matrix<float>(data / "test.npy");
    examples::Figure figure;

    const auto learn = [&]<class Layer>(Layer /*layer*/, const std::string& name) {
      Model<Flow<Layer>> flow{Seed{seed}};
      // Without clipping, some seeds leave the affine flow in a poor optimum, at an NLL of 0.5.
      fit(flow, train, Likelihood{},
          {.steps = example.quick() ? std::min(steps, 200) : steps,
           .threads = 1,
           .seed = Seed{seed},
           .clip = 1});
      example.metric(name + "_nll", -flow.log_prob(test).mean());
      example.expect(name + "_nll", {0.27, 1.3});  // 0.5 to 0.8, and 2.5 untrained
      figure.panel("Density of the " + name + " flow").heat_map(density_map(flow), across, up);
      return flow.sample(2000, Seed{seed});
    };
    learn(coupling<2, Affine, TwinMlp<64, 64>>, "affine");
    const Batch<float, 2> samples = learn(coupling<2, Spline<8>, Mlp<64, 64>>, "spline");

    const Batch<float> shown = test.topRows(std::min(test.rows(), samples.rows()));
    figure.panel("Samples", {.limits = across}, {.limits = up})
        .scatter(shown.col(0), shown.col(1), {.label = "data", .size = 1.2})
        .scatter(samples.col(0), samples.col(1), {.label = "spline flow", .size = 1.2});
    figure.save(example.output("moons.png"));
  });
}
