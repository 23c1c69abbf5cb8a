// Neal's funnel as a black box: v is normal with deviation 3, and nine more coordinates are normal
// with variance exp(v). A flow is fitted to it by reverse KL, and then gives its evidence by
// importance sampling and its draws by Hamiltonian Monte Carlo.
#include <algorithm>
#include <cmath>
#include <leftinv/inference.hpp>
#include <numbers>
#include <string>

#include "support/example.hpp"
#include "support/plot.hpp"

using namespace leftinv;

namespace {

constexpr int dimension = 10;
struct Flow : Bijective<Repeat<4, Coupling<dimension>, Reverse>, ActNorm> {};

// Every coordinate is offset + unit times the funnel's.
struct Funnel {
  double offset = 0;
  double unit = 1;

  double operator()(const Eigen::VectorXd& y, Eigen::VectorXd& gradient) const {
    const double v = (y[0] - offset) / unit;
    const double precision = std::exp(-v);
    double energy = 0;
    for (int k = 1; k < dimension; ++k) {
      const double x = (y[k] - offset) / unit;
      energy += precision * x * x / 2;
      gradient[k] = -precision * x / unit;
    }
    gradient[0] = (energy - v / 9 - (dimension - 1) / 2.0) / unit;
    return -v * v / 18 - (dimension - 1) * v / 2 - energy;
  }

  [[nodiscard]] double log_evidence() const {
    return std::log(3) + dimension * std::log(unit * std::sqrt(2 * std::numbers::pi));
  }
};

void report(examples::Example& example, const std::string& name, const Chains& chains,
            const Funnel& funnel) {
  const double squares = (chains.draws.col(0).array() - funnel.offset).square().mean();
  example.metric(name + "_deviation_of_v", std::sqrt(squares) / funnel.unit);
  example.metric(name + "_r_hat", std::ranges::max(chains.r_hat));
  example.metric(name + "_effective_size", std::ranges::min(chains.effective_size));
  example.metric(name + "_divergent_share",
                 static_cast<double>(chains.divergences) / static_cast<double>(chains.transitions));
  example.metric(name + "_ok", chains.ok() ? 1 : 0);
}

}  // namespace

int main(int argc, char** argv) {
  examples::Example example("funnel", "Finds the evidence of a funnel that it can only call.");
  Funnel funnel;
  int steps = 3000;
  int seeds = 5;
  example.option("--steps", steps, "Training steps");
  example.option("--seeds", seeds, "Flows to train, each from its own seed");
  example.option("--offset", funnel.offset, "Where the funnel is centred");
  example.option("--unit", funnel.unit, "How far it is stretched");

  return example.run(argc, argv, [&] {
    if (seeds < 1 || !(funnel.unit > 0)) throw Error("expected positive --seeds and --unit");
    const bool quick = example.quick();
    const LogDensity target(dimension, funnel);
    Model<Flow, double> flow;
    double largest_error = 0;
    for (int seed = 1; seed <= (quick ? 1 : seeds); ++seed) {
      flow = Model<Flow, double>(Seed{seed});
      fit(flow, ReverseKl{target},
          {.steps = quick ? std::min(steps, 600) : steps,
           .learning_rate = 3e-3,
           .threads = 1,
           .seed = Seed{seed},
           .clip = 10});
      const WeightedSamples found = importance_sample(flow, target, {.seed = Seed{seed}});
      const std::string name = "seed_" + std::to_string(seed);
      example.metric(name + "_error", found.log_evidence - funnel.log_evidence());
      example.metric(name + "_standard_error", found.standard_error);
      example.metric(name + "_effective_size", found.effective_size);
      example.metric(name + "_pareto_k", found.pareto_k);
      largest_error = std::max(largest_error, std::abs(found.log_evidence - funnel.log_evidence()));
    }
    example.metric("largest_error", largest_error);
    example.expect("largest_error", {.most = 0.25});  // 0.005, and 0.6 untrained

    const ChainOptions options{.most_thinning = quick ? 1 : 8};
    const Chains plain = sample_chains(target, options);
    const Chains through = sample_chains(flow, target, options);
    report(example, "plain", plain, funnel);
    report(example, "through_flow", through, funnel);
    example.expect("plain_ok", {.most = 0});  // they diverge in the neck, and must say so
    example.expect("through_flow_deviation_of_v", {2.5, 3.5});

    examples::Figure figure({.columns = 2});
    const auto draw = [&](const char* title, const Chains& chains) {
      const Batch<double> x = (chains.draws.array() - funnel.offset) / funnel.unit;
      figure
          .panel(title, {"x1", false, examples::Range{-30, 30}},
                 {"v", false, examples::Range{-12, 12}})
          .scatter(x.col(1), x.col(0), {.size = 1});
    };
    draw("Chains alone", plain);
    draw("Chains through the flow", through);
    figure.save(example.output("funnel.png"));
  });
}
