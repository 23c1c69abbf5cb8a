// A random layer's type generates its kernel, and finite layers approach it as 1 / sqrt(width).
#include <cmath>
#include <functional>
#include <leftinv/kernels.hpp>
#include <string>
#include <vector>

#include "kernels/trials.hpp"
#include "support/plot.hpp"

using namespace leftinv;

namespace {

// One layer is cut into independent layers of these widths.
const std::vector<int> widths{16, 64, 256, 1024, 4096, 16384};
constexpr int units = 21840;

struct Fourier : Chain<RandomLinear<16, units, Gaussian<>, UniformPhase>, Cosine> {};
struct Rectified : Chain<RandomLinear<16, units>, ReLU> {};
struct SparseFourier : Chain<RandomLinear<16, units, Sparse<3, Gaussian<>>, UniformPhase>, Cosine> {
};

// The least-squares slope of ln error against ln width.
double log_slope(const std::vector<double>& errors) {
  const double centre = std::log(widths.front() * widths.back()) / 2;
  double covariance = 0;
  double variance = 0;
  for (std::size_t i = 0; i < widths.size(); ++i) {
    const double step = std::log(widths[i]) - centre;
    covariance += step * std::log(errors[i]);
    variance += step * step;
  }
  return covariance / variance;
}

struct Study {
  examples::Example& example;
  examples::Panel& errors_panel;
  examples::Panel& entries_panel;
  RowMatrix x;
  int draws;

  template <class F>
  void run(const std::string& name, const std::string& label) const {
    const auto draw = [&](int seed) -> RowMatrix { return Model<F, double>(Seed{seed})(x); };
    compare(name, label, gram(limiting_kernel<F>(), x), draw);
  }

  void compare(const std::string& name, const std::string& label, const RowMatrix& limit,
               const std::function<RowMatrix(int)>& draw) const {
    std::vector<std::vector<double>> by_width(widths.size());
    std::vector<double> slopes;
    for (int seed = 0; seed < draws; ++seed) {
      const RowMatrix h = draw(seed);
      std::vector<double> errors;
      int first = 0;
      for (const int m : widths) {
        const RowMatrix k = gram(LinearKernel{}, h.middleCols(first, m)) / m;
        const double error = (k - limit).norm() / static_cast<double>(x.rows());
        by_width[errors.size()].push_back(error);
        errors.push_back(error);
        first += m;
        if (seed > 0 || m != 1024) continue;
        entries_panel.scatter(limit.reshaped(), k.reshaped(), {.label = label, .size = 1.2});
      }
      slopes.push_back(log_slope(errors));
    }
    std::vector<double> means;
    for (const int m : widths) {
      means.push_back(
          report(example, name + "_error_m" + std::to_string(m), by_width[means.size()]));
    }
    report(example, name + "_slope", slopes);
    example.expect(name + "_slope", {-0.7, -0.3});            // -1/2
    example.expect(name + "_error_m16384", {.most = 0.015});  // a wrong kernel leaves a gap
    errors_panel.line(widths, means, {.label = label});
  }
};

}  // namespace

int main(int argc, char** argv) {
  examples::Example example("convergence", "Random features approach their generated kernels.");
  int draws = 20;
  example.option("--draws", draws, "Independent layers of each width");

  return example.run(argc, argv, [&] {
    Random random(Seed{1}, 1);
    RowMatrix x = examples::normal_matrix(50, 16, random);
    x.rowwise().normalize();

    examples::Figure figure({.columns = 2});
    auto& errors = figure.panel("Error of the Gram matrix", {.label = "width m", .log = true},
                                {.label = "root mean square", .log = true});
    auto& entries = figure.panel("Its entries at m = 1024", {"limiting kernel"}, {"one draw"});
    const Study study{example, errors, entries, x, draws_for(example, draws)};
    study.run<Fourier>("fourier", "Fourier");
    study.run<Rectified>("relu", "ReLU");
    study.run<SparseFourier>("fourier_d3", "Fourier, in-degree 3");
    errors.line({16, 16384}, {0.4, 0.0125}, {"slope -1/2", examples::colors::grey, 1});
    entries.line({0, 1}, {0, 1}, {.color = examples::colors::grey, .size = 1});
    figure.save(example.output("convergence.png"));
  });
}
