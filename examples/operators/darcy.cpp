// A Fourier neural operator learns Darcy's flow on a 16 x 16 grid, and then runs on 32 x 32.
#include <algorithm>
#include <filesystem>
#include <leftinv/operators.hpp>
#include <stdexcept>
#include <string>

#include "operators/darcy.hpp"
#include "operators/darcy_operator.hpp"
#include "operators/relative_error.hpp"
#include "support/example.hpp"
#include "support/image_grid.hpp"

using namespace leftinv;
using examples::Flows;

namespace {

// The eight symmetries of the square turn solutions into solutions.
Batch<float> with_mirror_images(const Batch<float>& fields, int side) {
  Batch<float> all(8 * fields.rows(), fields.cols());
  for (int symmetry = 0; symmetry < 8; ++symmetry) {
    for (int at = 0; at < side * side; ++at) {
      const int i = (symmetry & 1) == 0 ? at / side : (side - at / side) % side;
      const int j = (symmetry & 2) == 0 ? at % side : (side - at % side) % side;
      all.col(at).segment(symmetry * fields.rows(), fields.rows()) =
          fields.col(symmetry < 4 ? i * side + j : j * side + i);
    }
  }
  return all;
}

void draw(const Flows& test, const Batch<float>& found, const std::filesystem::path& path) {
  const Eigen::Index shown = std::min<Eigen::Index>(6, found.rows());
  const Batch<float> truth = test.pressure.topRows(shown);
  const float top = truth.maxCoeff();
  examples::ImageGrid(
      {.height = 32, .width = 32, .zoom = 4, .range = {0, top}, .ramp = examples::Ramp::heat})
      .row("permeability", top * test.permeability.topRows(shown))
      .row("pressure", truth)
      .row("model", found.topRows(shown))
      .row("error", (found.topRows(shown) - truth).cwiseAbs())
      .save(path);
}

}  // namespace

int main(int argc, char** argv) {
  examples::Example example("darcy", "Learns the pressure of a flow from its permeability.");
  std::filesystem::path folder;
  int steps = 3000;
  bool plain = false;
  example.option("DIR", folder,
                 "The folder of {train_16,test_16,test_32}_{permeability,pressure}.npy");
  example.option("--steps", steps, "Training steps");
  example.option("--plain", plain, "Train without mirror images");

  return example.run(argc, argv, [&] {
    if (folder.empty() && !example.quick())
      throw std::runtime_error("expected a folder of data or --quick, found neither");
    const auto flows = [&](const std::string& part, int side) {
      if (!folder.empty()) return examples::read_flows(folder, part, side);
      return part == "train" ? examples::random_flows(32, side, Seed{1})
                             : examples::random_flows(6, side, Seed{2});
    };
    Flows train = flows("train", 16);
    const Flows coarse = flows("test", 16);
    const Flows fine = flows("test", 32);
    if (!plain)
      train = {with_mirror_images(train.permeability, 16), with_mirror_images(train.pressure, 16)};

    describe<examples::darcy::Operator>();
    Model<examples::darcy::Operator> model(examples::darcy::square_grid(16), Seed{1});
    fit(model, train.permeability, train.pressure, RelativeError{},
        {.steps = example.quick() ? std::min(steps, 100) : steps,
         .batch = 16,
         .learning_rate = 5e-3,
         .warmup = 30,
         .weight_decay = 0.1});
    save(model, example.output("model.safetensors"));

    const Batch<float> found = model.on(examples::darcy::square_grid(32))(fine.permeability);
    example.metric("error_16",
                   examples::relative_error(model(coarse.permeability), coarse.pressure));
    example.metric("error_32", examples::relative_error(found, fine.pressure));
    example.expect("error_16", {.most = 0.45});  // 0.23, and 0.82 untrained
    example.expect("error_32", {.most = 0.45});
    draw(fine, found, example.output("darcy.png"));
  });
}
