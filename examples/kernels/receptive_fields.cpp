// V1-like random weights on Fashion-MNIST. Smooth local fields beat white weights at every width,
// and lose that edge when their pixels are permuted. Their eigenfunctions are Hermite wavelets.
#include <cmath>
#include <filesystem>
#include <leftinv/kernels.hpp>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "kernels/fashion_classes.hpp"
#include "support/image_grid.hpp"
#include "support/plot.hpp"

using namespace leftinv;

namespace {

constexpr int side = 28;
constexpr int pixels = side * side;
constexpr double size = 5;
constexpr double smoothness = 2;

// One layer is cut into independent layers of the widths 25, 50, 100, 250, 500 and 1000.
template <class Weights>
using Units = Model<Chain<RandomLinear<pixels, 1925, Weights>, ReLU>>;
using White = Units<Gaussian<per_input(1)>>;
using Fields = Units<V1Like<side, side, size, smoothness>>;

Fields permuted(Fields model, Seed seed) {
  Batch<float> weights = model.block("0.weight");
  for (Eigen::Index unit = 0; unit < weights.rows(); ++unit) {
    // The same stream, so the same permutation for every unit.
    Random(seed, 1).shuffle(std::span(&weights(unit, 0), pixels));
  }
  model.set_block("0.weight", weights);
  return model;
}

// The first ten rows, each scaled to fill the colour range.
RowMatrix tiles(const auto& images) {
  RowMatrix shown = images.topRows(10).template cast<double>();
  for (auto row : shown.rowwise()) row /= row.cwiseAbs().maxCoeff();
  return shown;
}

// The covariance factors by axis, and so do its eigenfunctions.
RowMatrix eigenfunctions(const Spectrum& axis) {
  RowMatrix images(10, pixels);
  int next = 0;
  for (int order = 0; order < 4; ++order) {
    for (int down = 0; down <= order; ++down, ++next) {
      for (int i = 0; i < pixels; ++i) {
        images(next, i) = axis.vectors(i / side, down) * axis.vectors(i % side, order - down);
      }
    }
  }
  return images;
}

// With A = 1 / (2 size^2), B = 1 / (2 smoothness^2) and q^2 = A^2 + 2AB, eigenfunction k is
// H_k(sqrt(2q) t) exp(-q t^2), and each eigenvalue is B / (A + B + q) times the one before.
void compare_with_hermite(examples::Example& example, examples::Panel& panel,
                          const Spectrum& axis) {
  const double A = 0.5 / (size * size);
  const double B = 0.5 / (smoothness * smoothness);
  const double q = std::sqrt(A * A + 2 * A * B);
  example.metric("eigenvalue_ratio", axis.values[1] / axis.values[0]);
  example.metric("eigenvalue_ratio_hermite", B / (A + B + q));
  const Eigen::ArrayXd t = Eigen::ArrayXd::LinSpaced(side, -13.5, 13.5);
  Eigen::ArrayXd before = Eigen::ArrayXd::Zero(side);
  Eigen::ArrayXd wavelet = (-q * t * t).exp();
  for (int k = 0; k < 3; ++k) {
    const Eigen::ArrayXd found = axis.vectors.col(k);
    const double overlap = (found * wavelet).sum() / wavelet.matrix().norm();
    example.metric("hermite_overlap_" + std::to_string(k), std::abs(overlap));
    const examples::Color color = examples::colors::series(k);
    panel.line(t, wavelet / (found * wavelet).sum(), {"Hermite " + std::to_string(k), color, 1.5});
    panel.scatter(t, found, {.color = color, .size = 2.5});
    before = 2 * std::sqrt(2 * q) * t * wavelet - 2 * k * before;
    before.swap(wavelet);
  }
}

void classify(examples::Example& example, examples::Panel& panel,
              const examples::FashionClasses& data, int draws) {
  const std::vector<int> widths =
      example.quick() ? std::vector{25, 100} : std::vector{25, 50, 100, 250, 500, 1000};
  std::map<std::string, std::map<int, std::vector<double>>> errors;
  const auto score = [&](const std::string& name, const auto& model) {
    const examples::Labelled train = through(model, data.train);
    const examples::Labelled test = through(model, data.test);
    int first = 0;
    for (const int m : widths) {
      errors[name][m].push_back(ridge_error(train, test, first, m));
      first += m;
    }
  };
  for (int draw = 0; draw < draws; ++draw) {
    const Fields fields(Seed{draw});
    score("white", White(Seed{draw}));
    score("v1", fields);
    score("permuted", permuted(fields, Seed{draw}));
  }
  for (const auto& [name, by_width] : errors) {
    std::vector<double> means;
    for (const auto& [m, values] : by_width)
      means.push_back(report(example, name + "_m" + std::to_string(m), values));
    panel.line(widths, means, {.label = name == "v1" ? "V1-like" : name});
  }
  const double raw = ridge_error(data.train, data.test);
  example.metric("raw_pixels", raw);
  panel.line({25, 1.0 * widths.back()}, {raw, raw}, {"784 raw pixels", examples::colors::grey, 1});
}

}  // namespace

int main(int argc, char** argv) {
  examples::Example example("receptive_fields", "V1-like random weights on Fashion-MNIST.");
  int draws = 5;
  std::filesystem::path folder = examples::fashion_directory;
  example.option("--draws", draws, "Independent layers");
  example.option("--data", folder, "The folder of the Fashion-MNIST files");

  return example.run(argc, argv, [&] {
    draws = draws_for(example, draws);
    using OneAxis = RandomLinear<side, 1, V1Like<1, side, size, smoothness, FieldCentre{0, 13.5}>>;
    const Spectrum axis = spectrum(weight_covariance<OneAxis>());
    const Fields fields;
    examples::ImageGrid({side, side, 3, {-1, 1}, examples::Ramp::diverging})
        .row("white", tiles(White().block("0.weight")))
        .row("V1-like", tiles(fields.block("0.weight")))
        .row("permuted", tiles(permuted(fields, Seed{}).block("0.weight")))
        .row("eigenfunctions", tiles(eigenfunctions(axis)))
        .save(example.output("fields.png"));

    examples::Figure figure({.columns = 2});
    compare_with_hermite(
        example,
        figure.panel("Eigenvectors along one axis (dots)", {"pixels from the centre"}, {"weight"}),
        axis);
    classify(example,
             figure.panel("Fashion-MNIST", {.label = "units", .log = true}, {"test error, %"}),
             {folder, example.quick() ? 1000U : 10000U}, draws);
    example.expect("hermite_overlap_2", {.least = 0.999});
    example.expect("v1_m100", {.most = 24.5});  // 22%, and 26% for white weights
    figure.save(example.output("receptive_fields.png"));
  });
}
