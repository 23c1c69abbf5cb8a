// A model of the fly's mushroom body tells noisy odours apart. Its error follows the dimension of
// the layer, so it is least at a small in-degree once synapses are limited. On Fashion-MNIST sparse
// wiring is cheaper and no more accurate, and training the input weights gains most where they are
// many.
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <leftinv/kernels.hpp>
#include <leftinv/leftinv.hpp>
#include <map>
#include <numbers>
#include <string>
#include <vector>

#include "kernels/fashion_classes.hpp"
#include "support/plot.hpp"

using namespace leftinv;
using examples::Labelled;

namespace {

constexpr int glomeruli = 50;
constexpr int synapses = 14000;
constexpr double coding_level = 0.1;
constexpr double noise = 0.3;

// Gaussian patterns with random labels, and a noisy copy of each.
struct Odours {
  Labelled train;
  Labelled test;

  Odours(int count, int seed) {
    Random random(Seed{seed}, 1);
    train = {examples::normal_matrix(count, glomeruli, random),
             examples::normal_matrix(count, 1, random).cwiseSign()};
    const RowMatrix added = examples::normal_matrix(count, glomeruli, random);
    test = {(train.inputs + noise * added) / std::hypot(1, noise), train.targets};
  }
};

// Collects the means over draws as curves against the in-degree.
struct Curves {
  examples::Example& example;
  std::map<std::string, std::pair<std::vector<int>, std::vector<double>>> points = {};

  void add(const std::string& name, int degree, const std::vector<double>& values) {
    points[name].first.push_back(degree);
    points[name].second.push_back(report(example, name + "_d" + std::to_string(degree), values));
  }
  void draw(examples::Panel& panel, const std::string& name, const examples::Style& style) {
    panel.line(points[name].first, points[name].second, style);
  }
};

// The inputs are scaled so that the sum which each unit receives has variance 1.
template <int Degree>
RowMatrix kenyon_cells(const RowMatrix& x, bool inhibited, int seed) {
  constexpr int units = std::max(2000, synapses / Degree);
  using Cells = Chain<RandomLinear<glomeruli, units, Sparse<Degree, EqualWeights<>>>,
                      Threshold<coding_level>>;
  static const Model<Chain<On<Vec<glomeruli>>, GlobalInhibition>> inhibition;
  const double variance = Degree - (inhibited ? 1.0 * Degree * Degree / glomeruli : 0);
  Batch<float> drive = (x / std::sqrt(variance)).cast<float>();
  if (inhibited) drive = inhibition(drive);
  return Model<Cells>(Seed{seed})(drive).template cast<double>();
}

void hebbian(Curves& curves, int degree, RowMatrix (*cells)(const RowMatrix&, bool, int),
             int draws) {
  constexpr int patterns = 300;
  const std::map<std::string, ExpansionLayer> layers{
      {"hebbian_no_inhibition", {glomeruli, 2000, 0, coding_level, false}},
      {"hebbian_inhibition", {glomeruli, 2000, 0, coding_level, true}},
      {"hebbian_budget", {glomeruli, 0, synapses, coding_level, true}}};
  for (const auto& [name, layer] : layers) {
    const Eigen::Index units = layer.units > 0 ? layer.units : synapses / degree;
    std::vector<double> errors;
    for (int draw = 0; draw < draws; ++draw) {
      const Odours odours(patterns, draw);
      const auto centred = [&](const RowMatrix& x) -> RowMatrix {
        return cells(x, layer.inhibition, draw).leftCols(units).array() - coding_level;
      };
      const RowMatrix trained = centred(odours.train.inputs);
      LinearReadout readout{RowMatrix::Zero(units, 1), Eigen::RowVectorXd::Zero(1)};
      for (int i = 0; i < patterns; ++i)
        readout.weights += odours.train.targets(i) * trained.row(i).transpose();
      errors.push_back(
          examples::percent_wrong(readout(centred(odours.test.inputs)), odours.test.targets));
    }
    curves.add(name, degree, errors);
    const double signal = activity_correlation(1 / std::hypot(1, noise), coding_level);
    const double margin = signal * std::sqrt(expansion_dimension(layer, degree) / (patterns - 1));
    curves.add(name + "_predicted", degree, {50 * std::erfc(margin / std::numbers::sqrt2)});
  }
}

template <int In, int Units, int Degree, Variance V>
using Wiring =
    RandomLinear<In, Units,
                 std::conditional_t<Degree == In, Gaussian<V>, Sparse<Degree, Gaussian<V>>>>;

template <int Degree>
void sparse_images(Curves& curves, const examples::FashionClasses& data, int draws) {
  std::vector<double> errors;
  for (int draw = 0; draw < draws; ++draw) {
    const Model<Chain<Wiring<784, 500, Degree, per_input(1)>, ReLU>> layer(Seed{draw});
    errors.push_back(ridge_error(through(layer, data.train), through(layer, data.test)));
  }
  curves.add("fashion_frozen_m500", Degree, errors);
}

// Trains 100 ReLU units under their mask, and returns the fall in the error of a ridge readout. The
// inputs are multiplied by 10 / sqrt(d) and the weights divided by it, which makes Adam's one rate
// of 0.003 a rate of 0.03 / sqrt(d) for the input weights.
template <int In, int Outputs, int Degree>
double gain_from_training(Labelled train, Labelled test, int steps, Seed seed) {
  train.inputs *= 10 / std::sqrt(Degree);
  test.inputs *= 10 / std::sqrt(Degree);
  using Layer = Wiring<In, 100, Degree, 0.01>;
  Model<Chain<Unfrozen<Layer>, ReLU, Linear<100, Outputs>>> net(seed);
  net.set_block("2.weight", RowMatrix(RowMatrix::Zero(Outputs, 100)));
  net.set_block("2.bias", RowMatrix(train.targets.colwise().mean().transpose()));
  const auto error = [&] {
    Model<Chain<Layer, ReLU>> units;
    for (const std::string& name : units.block_names()) units.set_block(name, net.block(name));
    return ridge_error(through(units, train), through(units, test));
  };
  const double before = error();
  fit(net, train.inputs, train.targets, SquaredError{},
      {.steps = steps,
       .batch = 128,
       .learning_rate = 0.003,
       .threads = 1,
       .seed = seed,
       .schedule = Schedule::constant,
       .progress = false});
  return before - error();
}

using Training = double (*)(Labelled, Labelled, int, Seed);

void train_inputs(Curves& curves, const examples::FashionClasses& images, int draws) {
  const int steps = curves.example.quick() ? 30 : 1000;
  const std::map<int, Training> on_odours{{1, gain_from_training<glomeruli, 1, 1>},
                                          {4, gain_from_training<glomeruli, 1, 4>},
                                          {15, gain_from_training<glomeruli, 1, 15>},
                                          {50, gain_from_training<glomeruli, 1, 50>}};
  const std::map<int, Training> on_images{{1, gain_from_training<784, 10, 1>},
                                          {4, gain_from_training<784, 10, 4>},
                                          {16, gain_from_training<784, 10, 16>},
                                          {784, gain_from_training<784, 10, 784>}};
  std::vector<double> gains(static_cast<std::size_t>(draws));
  for (const auto& [degree, gain] : on_odours) {
    for (int draw = 0; draw < draws; ++draw) {
      const Odours odours(1000, draw);
      gains[draw] = gain(odours.train, odours.test, steps, Seed{draw});
    }
    curves.add("gain_odours", degree, gains);
  }
  for (const auto& [degree, gain] : on_images) {
    for (int draw = 0; draw < draws; ++draw)
      gains[draw] = gain(images.train, images.test, steps, Seed{draw});
    curves.add("gain_fashion", degree, gains);
  }
}

void plot(Curves& curves, const std::filesystem::path& path) {
  examples::Figure figure;
  const examples::Axis degree{.label = "in-degree", .log = true};
  auto& odours = figure.panel("Hebbian readout (thin: theory)", degree,
                              {"test error, %", false, examples::Range{15, 60}});
  int index = 0;
  for (const auto& [name, label] : {std::pair{"hebbian_no_inhibition", "2000 units"},
                                    {"hebbian_inhibition", "2000 units, inhibition"},
                                    {"hebbian_budget", "14000 synapses, inhibition"}}) {
    const examples::Color color = examples::colors::series(index++);
    curves.draw(odours, name, {label, color, 2.5});
    curves.draw(odours, name + std::string("_predicted"), {.color = color, .size = 1});
  }
  curves.draw(figure.panel("Fashion-MNIST, 500 frozen units", degree,
                           {"test error, %", false, examples::Range{10, 25}}),
              "fashion_frozen_m500", {});
  auto& gains =
      figure.panel("Training the weights of 100 units", degree, {"fall in error, points"});
  curves.draw(gains, "gain_odours", {"odours"});
  curves.draw(gains, "gain_fashion", {"Fashion-MNIST"});
  figure.save(path);
}

}  // namespace

int main(int argc, char** argv) {
  examples::Example example("olfaction", "Classification by sparse layers, frozen and trained.");
  int draws = 5;
  std::filesystem::path folder = examples::fashion_directory;
  example.option("--draws", draws,
                 "Independent layers; four times as many for the Hebbian readout");
  example.option("--data", folder, "The folder of the Fashion-MNIST files");

  return example.run(argc, argv, [&] {
    draws = draws_for(example, draws);
    const examples::FashionClasses images(folder, example.quick() ? 1000 : 10000);
    Curves curves{example};
    const int wirings = example.quick() ? 1 : 4 * draws;
    hebbian(curves, 1, kenyon_cells<1>, wirings);
    hebbian(curves, 4, kenyon_cells<4>, wirings);
    hebbian(curves, 7, kenyon_cells<7>, wirings);
    hebbian(curves, 25, kenyon_cells<25>, wirings);
    hebbian(curves, 45, kenyon_cells<45>, wirings);
    sparse_images<1>(curves, images, draws);
    sparse_images<3>(curves, images, draws);
    sparse_images<10>(curves, images, draws);
    sparse_images<784>(curves, images, draws);
    train_inputs(curves, images, draws);
    example.expect("hebbian_budget_d7", {.most = 33});        // 22% in theory, where chance is 50%
    example.expect("fashion_frozen_m500_d10", {.most = 32});  // 24%, where chance is 90%
    example.expect("gain_fashion_d784", {.least = 2});        // 6 points, and 0 untrained
    plot(curves, example.output("olfaction.png"));
  });
}
