// Neural importance sampling (Müller, McWilliams, Rousselle, Gross and Novák 2019). A flow q on the
// unit cube learns the shape of f from its own samples; the mean of f / q then estimates the
// integral of f without bias, whatever q has learnt.
#include <algorithm>
#include <array>
#include <cmath>
#include <leftinv/leftinv.hpp>
#include <numbers>

#include "support/example.hpp"
#include "support/plot.hpp"

using namespace leftinv;

namespace {

constexpr int dimension = 4;
template <class Split>
using Layer = Coupling<dimension, Spline<8, OnUnitInterval>, Mlp<32, 32>, Split>;
struct Sampler : Bijective<Base<Uniform<>>, Repeat<2, Layer<KeepFirst<2>>, Layer<KeepLast<2>>>,
                           Layer<KeepEven>, Layer<KeepOdd>> {};
using Points = Batch<float, dimension>;

// Two peaks on the diagonal. A sampler that treats the four axes separately would see 2^4 peaks.
constexpr std::array peaks{1.0 / 3, 2.0 / 3};
constexpr double width = 0.1;

Eigen::ArrayXd integrand(const Points& x) {
  Eigen::ArrayXd f = Eigen::ArrayXd::Zero(x.rows());
  for (const double peak : peaks) {
    for (Eigen::Index i = 0; i < x.rows(); ++i) {
      f[i] += std::exp(-((x.row(i).cast<double>().array() - peak) / width).square().sum());
    }
  }
  return f / (2 * std::pow(width * std::sqrt(std::numbers::pi), dimension));
}

double exact_integral() {
  return std::pow((std::erf(peaks[0] / width) + std::erf(peaks[1] / width)) / 2, dimension);
}

struct Draw {
  Points x;
  Eigen::ArrayXd weights;  // f / q

  Draw(const Model<Sampler>& sampler, int count, Seed seed) {
    const auto [values, log_prob] = sampler.sample_with_log_prob(count, seed);
    x = values;
    weights = integrand(x) * (-log_prob.cast<double>().array()).exp();
  }
  [[nodiscard]] double variance() const { return (weights - weights.mean()).square().mean(); }
};

}  // namespace

int main(int argc, char** argv) {
  examples::Example example("importance", "Integrates a peaked function on the unit cube.");
  int steps = 1500;
  example.option("--steps", steps, "Training steps");

  return example.run(argc, argv, [&] {
    const int count = example.quick() ? 20000 : 1000000;
    Model<Sampler> sampler{Seed{1}};
    const Draw uniform(sampler, count, Seed{2});  // a new flow is the identity

    // The likelihood weighted by f / q is the cross-entropy from the normalised f to q.
    const auto weighted_draws = [](const BatchRequest& request, const Model<Sampler>& now) {
      Draw draw(now, request.rows, request.seed);
      return Dataset<float>(std::move(draw.x))
          .weighted(Eigen::VectorXf(draw.weights.cast<float>()));
    };
    const FitReport report = fit(sampler, weighted_draws, Likelihood{},
                                 {.steps = example.quick() ? std::min(steps, 30) : steps,
                                  .batch = 1024,
                                  .learning_rate = 2e-3,
                                  .threads = 1,
                                  .clip = 10});

    const Draw learnt(sampler, count, Seed{3});
    example.metric("exact", exact_integral());
    example.metric("estimate", learnt.weights.mean());
    example.metric("standard_error", std::sqrt(learnt.variance() / count));
    example.metric("error", learnt.weights.mean() - exact_integral());
    example.metric("uniform_estimate", uniform.weights.mean());
    example.metric("uniform_standard_error", std::sqrt(uniform.variance() / count));
    example.metric("variance_ratio", uniform.variance() / learnt.variance());
    example.metric("samples", count);
    example.metric("training_samples", 1024.0 * report.steps());
    example.expect("variance_ratio", {.least = 5});  // 19, and 1 untrained
    example.expect("error", {-0.15, 0.15});          // the standard error is 0.02

    examples::Figure figure({.columns = 2});
    const examples::Range unit{0, 1};
    figure.panel("Samples of the flow", {"x1", false, unit}, {"x2", false, unit})
        .scatter(learnt.x.col(0).head(3000), learnt.x.col(1).head(3000), {.size = 1.2});
    figure.panel("Weights", {"f / q"}, {"density"})
        .histogram(learnt.weights, 60, {}, examples::Range{0, 2});
    figure.save(example.output("importance.png"));
  });
}
