// Sparse against dense Fourier features. A layer of in-degree d learns sums of functions of d
// inputs: that wins on an additive target, and does not help on products of three inputs.
#include <array>
#include <leftinv/kernels.hpp>
#include <map>
#include <string>
#include <vector>

#include "kernels/trials.hpp"
#include "kernels/wiring_problem.hpp"
#include "support/plot.hpp"

using namespace leftinv;

namespace {

using Problem = examples::WiringProblem;
constexpr int inputs = Problem::inputs;

template <int Degree>
RowMatrix fourier_features(const RowMatrix& x, int seed) {
  using Layer = Chain<RandomLinear<inputs, 300, Sparse<Degree>>, CosineAndSine>;
  return features(Model<Layer, double>(Seed{seed}), x);
}

struct Family {
  std::string name;
  std::string label;
  RowMatrix (*features)(const RowMatrix&, int);
};

const std::array<Family, 3> families{{{"d1", "in-degree 1", fourier_features<1>},
                                      {"d3", "in-degree 3", fourier_features<3>},
                                      {"dense", "dense", fourier_features<inputs>}}};

// Trains on the first n rows, and returns 1000 times the mean squared error on the others.
double test_error(const RowMatrix& f, const RowMatrix& y, int n) {
  const std::vector<double> alphas{1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1, 1, 10, 100};
  const KernelRidge ridge =
      kernel_ridge_cv(LinearKernel{}, f.topRows(n), y.topRows(n), alphas, {.intercept = true});
  const Eigen::Index rest = f.rows() - n;
  return 1000 * (ridge(f.bottomRows(rest)) - y.bottomRows(rest)).squaredNorm() /
         static_cast<double>(rest);
}

void sweep(examples::Example& example, examples::Panel& panel, bool additive, int draws) {
  const std::vector<int> percents =
      example.quick() ? std::vector{5, 50} : std::vector{5, 10, 20, 35, 50};
  for (const Family& family : families) {
    std::map<int, std::vector<double>> errors;
    for (int draw = 0; draw < draws; ++draw) {
      const Problem problem(additive, 2250, draw);
      const RowMatrix f = family.features(problem.x(), draw);
      for (const int eta : percents)
        errors[eta].push_back(test_error(f, problem.targets(eta / 100.0), 250));
    }
    const std::string name = (additive ? "additive_" : "products_") + family.name + "_eta";
    std::vector<double> means;
    for (const auto& [eta, values] : errors)
      means.push_back(report(example, name + std::to_string(eta), values));
    panel.line(percents, means, {.label = family.label});
  }
  panel.line({5, 50}, {2.5, 2.5}, {"noise", examples::colors::grey, 1});
}

// With few samples of a nearly linear target, scaling each feature to unit norm reverses the order,
// and linear ridge beats both.
void compare_scalings(examples::Example& example, int draws) {
  constexpr int n = 100;
  std::map<std::string, std::vector<double>> errors;
  for (int draw = 0; draw < draws; ++draw) {
    const Problem problem(false, n + 600, 1000 + draw);
    const RowMatrix y = problem.targets(0.05);
    errors["linear"].push_back(test_error(problem.x(), y, n));
    for (const Family& family : {families[0], families[2]}) {
      RowMatrix f(y.rows(), 2400);
      for (int part = 0; part < 4; ++part) {
        f.middleCols(600 * Eigen::Index{part}, 600) =
            family.features(problem.x(), 4 * draw + part) / 2;
      }
      errors[family.name].push_back(test_error(f, y, n));
      for (auto column : f.colwise()) {
        column.array() -= column.head(n).mean();
        column /= column.head(n).norm();
      }
      errors[family.name + "_unit_norm"].push_back(test_error(f, y, n));
    }
  }
  for (const auto& [name, values] : errors) report(example, "few_samples_" + name, values);
}

}  // namespace

int main(int argc, char** argv) {
  examples::Example example("sparsity",
                            "Where sparse random features help, and where they do not.");
  int draws = 10;
  example.option("--draws", draws, "Independent problems and layers");

  return example.run(argc, argv, [&] {
    draws = draws_for(example, draws);
    examples::Figure figure({.columns = 2});
    const examples::Axis share{"nonlinear share of the target, %"};
    const examples::Axis error{"test MSE x 1000", true, examples::Range{2, 300}};
    sweep(example, figure.panel("Additive target: sparsity wins", share, error), true, draws);
    sweep(example, figure.panel("Products of three: it does not", share, error), false, draws);
    compare_scalings(example, 2 * draws);
    example.expect("additive_d1_eta50", {.most = 6});       // 3.3, of which 2.5 is noise
    example.expect("additive_dense_eta50", {.least = 60});  // 139
    example.expect("products_dense_eta50", {.most = 80});   // 38, and 1000 for a constant
    figure.save(example.output("sparsity.png"));
  });
}
