// How many samples does a function need under a wiring? One eigendecomposition of a pool predicts
// the whole learning curve, and fits to other samples check it. Then double descent on
// Fashion-MNIST.
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <leftinv/kernels.hpp>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels/fashion_classes.hpp"
#include "kernels/fashion_networks.hpp"
#include "kernels/wiring_problem.hpp"
#include "support/plot.hpp"

using namespace leftinv;
using examples::Labelled;
using examples::WiringProblem;

namespace {

Labelled rows_of(const Labelled& set, const std::vector<int>& rows) {
  return {set.inputs(rows, Eigen::seqN(0, set.inputs.cols())),
          set.targets(rows, Eigen::seqN(0, set.targets.cols()))};
}

struct Study {
  examples::Example& example;
  int pool;  // the first rows of a set, which no fit sees
  int draws;
  int seed;
  std::vector<int> sizes;

  // Each draw trains on n of the other rows, and is tested on as many more as the pool has.
  [[nodiscard]] double measured(const AnyKernel& kernel, const Labelled& set, int n,
                                double alpha) const {
    std::vector<int> rows(set.inputs.rows() - pool);
    std::iota(rows.begin(), rows.end(), pool);
    Random random(Seed{seed}, n);
    std::vector<double> errors;
    for (int draw = 0; draw < (n <= 100 ? 4 * draws : draws); ++draw) {
      random.shuffle<int>(rows);
      const Labelled train = rows_of(set, {rows.begin(), rows.begin() + n});
      const Labelled test = rows_of(set, {rows.end() - pool, rows.end()});
      const KernelRidge ridge = kernel_ridge(kernel, train.inputs, train.targets, alpha);
      errors.push_back((ridge(test.inputs, {.threads = 0}) - test.targets).cwiseAbs2().mean());
    }
    return examples::mean_of(errors);
  }

  void compare(const std::string& name, examples::Panel& panel, const examples::Style& style,
               const LearningCurve& curve, const AnyKernel& kernel, const Labelled& set,
               double alpha) const {
    std::vector<double> predicted;
    std::vector<double> found;
    double gap = 0;
    for (const int n : sizes) {
      predicted.push_back(curve.at(n, alpha).test);
      found.push_back(measured(kernel, set, n, alpha));
      example.metric(name + "_" + std::to_string(n) + "_predicted", predicted.back());
      example.metric(name + "_" + std::to_string(n) + "_measured", found.back());
      gap = std::max(gap, 100 * std::abs(predicted.back() / found.back() - 1));
    }
    example.metric(name + "_largest_gap_percent", gap);
    example.expect(name + "_largest_gap_percent", {.most = 40});
    panel.line(sizes, predicted, style).scatter(sizes, found, {.color = style.color, .size = 4});
  }

  void two_classes(examples::Panel& panel, const Labelled& all, int first, int second) const {
    std::vector<int> rows;
    for (int i = 0; i < all.inputs.rows(); ++i) {
      if (all.targets(i, first) + all.targets(i, second) == 1) rows.push_back(i);
    }
    if (std::ssize(rows) < 2 * pool + sizes.back())
      throw std::runtime_error("expected more images of the two classes, found " +
                               std::to_string(rows.size()));
    Labelled pair = rows_of(all, rows);
    pair.targets = RowMatrix(pair.targets.col(first) - pair.targets.col(second));
    const LimitingKernel ntk = tangent_kernel<examples::DenseNet>();
    const LearningCurve curve(ntk, pair.inputs.topRows(pool), pair.targets.topRows(pool));
    compare("fashion", panel, {"dense NTK", examples::colors::blue}, curve, ntk, pair, 0.01);
  }

  template <int Degree>
  void wiring(examples::Panel& panel, bool additive, const examples::Style& style,
              double alpha) const {
    using Layer = Chain<RandomLinear<WiringProblem::inputs, 300, Sparse<Degree>>, CosineAndSine>;
    const LimitingKernel kernel = limiting_kernel<Layer>();
    const WiringProblem problem(additive, 10 * pool, seed);
    const LearningCurve curve(kernel, problem.x().topRows(pool), problem.signal(0.5).topRows(pool),
                              std::pow(WiringProblem::noise_deviation, 2));
    const std::string name =
        std::string(additive ? "additive" : "products") + (Degree == 1 ? "_sparse" : "_dense");
    compare(name, panel, style, curve, kernel, {problem.x(), problem.targets(0.5)}, alpha);
    example.metric(name + "_squared_norm", curve.squared_norm(1e-8));
    if (const auto needed = curve.samples_needed(0.02, alpha))
      example.metric(name + "_samples_for_error_0.02", static_cast<double>(*needed));
  }

  // Least squares on m ReLU features does worst where m is the number of samples.
  void double_descent(examples::Panel& panel, const Labelled& train, const Labelled& test) const {
    using Layer = Chain<RandomLinear<784, 8000, Gaussian<per_input(1)>>, ReLU>;
    const auto n = static_cast<int>(train.inputs.rows());
    std::vector<int> widths;
    for (const int percent : {10, 30, 60, 90, 100, 110, 150, 200, 400, 800})
      widths.push_back(percent * n / 100);
    const int layers = (draws + 3) / 4;
    RowMatrix wrong = RowMatrix::Zero(2, std::ssize(widths));
    for (int draw = 0; draw < layers; ++draw) {
      const Model<Layer, double> layer(Seed{100 * seed + draw});
      const RowMatrix known = layer(train.inputs);
      const RowMatrix unknown = layer(test.inputs);
      for (Eigen::Index i = 0; i < wrong.cols(); ++i) {
        const auto first = [m = widths[i]](const RowMatrix& h) -> RowMatrix {
          return h.leftCols(m) / std::sqrt(m);
        };
        const RowMatrix y = train.targets.array() - 0.1;
        const RowMatrix free = feature_ridge(first, known, y, {.alpha = 0})(first(unknown));
        const RowMatrix held = kernel_ridge(LinearKernel{}, first(known), y, 0.1)(first(unknown));
        wrong(0, i) += examples::percent_wrong(free, test.targets) / layers;
        wrong(1, i) += examples::percent_wrong(held, test.targets) / layers;
      }
    }
    for (Eigen::Index i = 0; i < wrong.cols(); ++i) {
      example.metric("least_norm_error_" + std::to_string(widths[i]), wrong(0, i));
      example.metric("ridge_error_" + std::to_string(widths[i]), wrong(1, i));
    }
    example.expect("least_norm_error_" + std::to_string(n), {.least = 70});
    example.expect("ridge_error_" + std::to_string(n), {.most = 45});
    panel.line(widths, wrong.row(0), {.label = "least norm"});
    panel.line(widths, wrong.row(1), {.label = "ridge, alpha = 0.1"});
  }
};

}  // namespace

int main(int argc, char** argv) {
  examples::Example example("learning_curves",
                            "Predicted and measured learning curves, and double descent.");
  std::filesystem::path folder = examples::fashion_directory;
  int first = 0;
  int second = 6;
  int draws = 20;
  int seed = 0;
  example.option("--data", folder, "The folder of Fashion-MNIST, or of other images in its form");
  example.option("--first", first, "One class of the pair; 0 is T-shirts");
  example.option("--second", second, "The other; 6 is shirts");
  example.option("--draws", draws, "Training sets of each size");
  example.option("--seed", seed, "Of the targets, the training sets and the layers");

  return example.run(argc, argv, [&] {
    if (first == second || std::min(first, second) < 0 || std::max(first, second) > 9) {
      throw std::runtime_error("--first, --second: expected two classes from 0 to 9, found " +
                               std::to_string(first) + " and " + std::to_string(second));
    }
    const bool quick = example.quick();
    const Study study{example, quick ? 300 : 2000, draws_for(example, draws), seed,
                      quick ? std::vector{30, 100} : std::vector{30, 60, 100, 250, 500, 1000}};
    const Labelled images = examples::standard_fashion(folder, "train", quick ? 5000 : 60000);

    examples::Figure figure({.columns = 2});
    const examples::Axis samples{"samples; lines are predicted, dots measured", true};
    const examples::Axis error{"test MSE", true, examples::Range{0.002, 3}};
    for (const bool additive : {true, false}) {
      auto& panel =
          figure.panel(additive ? "Additive target" : "Products of three inputs", samples, error);
      study.wiring<1>(panel, additive, {"in-degree 1", examples::colors::blue}, 1e-5);
      study.wiring<WiringProblem::inputs>(panel, additive, {"dense", examples::colors::orange},
                                          1e-4);
    }
    study.two_classes(figure.panel("Two classes of Fashion-MNIST", samples, {"test MSE"}), images,
                      first, second);

    const Eigen::Index n = std::min<Eigen::Index>(quick ? 100 : 1000, images.inputs.rows());
    study.double_descent(figure.panel("Double descent on " + std::to_string(n) + " images",
                                      {"ReLU features", true}, {"test error, %"}),
                         {images.inputs.topRows(n), images.targets.topRows(n)},
                         examples::standard_fashion(folder, "t10k", quick ? 200 : 2000));
    figure.save(example.output("learning_curves.png"));
  });
}
