// Data-parallel training over MPI. Each rank takes its share of every batch, so the result is that
// of one process, to rounding. A run that is stopped goes on from its checkpoint.
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <leftinv/kernels.hpp>
#include <leftinv/leftinv.hpp>
#include <leftinv/mpi.hpp>

#include "support/example.hpp"

using namespace leftinv;

struct Flow : Bijective<Repeat<4, Coupling<2, Affine, Mlp<16, 16>>, Reverse>> {};
struct Features : Chain<RandomLinear<2, 64, Gaussian<>, UniformPhase>, Cosine> {};

int main(int argc, char** argv) {
  examples::Example example("distributed", "Trains one flow on two MPI ranks.");
  int fail_at = 0;
  example.option("--fail-at", fail_at, "The step at which rank 1 fails; run again to resume");

  return example.run(argc, argv, [&] {
    bool reports = false;
    with_mpi([&](const Cluster& cluster) {
      Model<Flow, double> flow{Seed{1}};
      Model<Flow, double> alone = flow;
      Batch<double, 2> wave = flow.sample_base(10000, Seed{2});
      for (auto row : wave.rowwise()) row[1] = std::sin(2 * row[0]) + 0.3 * row[1];

      const FitOptions recipe{.steps = example.quick() ? 60 : 500, .threads = 1};
      FitOptions together = recipe;
      together.cluster = &cluster;
      together.checkpoint = checkpoint(example.output("checkpoint.safetensors"), 20);
      int steps_run = 0;
      together.on_step = [&](const FitReport& report) {
        if (cluster.rank() == 1 && report.steps() == fail_at) throw Error("failing, as asked");
        ++steps_run;
        return true;
      };
      fit(flow, wave, Likelihood{}, together);

      // Ridge on features shares its rows in the same way.
      const Model<Features, double> features{Seed{3}};
      const RowMatrix density = flow.log_prob(wave);
      const auto ridge = [&](const Cluster* among) {
        return feature_ridge(features, wave, density, {.alpha = 1, .threads = 1, .cluster = among});
      };
      const LinearReadout readout = ridge(&cluster);
      if (cluster.rank() != 0) return;
      reports = true;

      std::filesystem::remove(example.output("checkpoint.safetensors"));
      save(flow, example.output("model.safetensors"));
      fit(alone, wave, Likelihood{}, recipe);
      example.metric("ranks", cluster.size());
      example.metric("steps_run", steps_run);
      example.metric("nll", -flow.log_prob(wave).mean());
      example.metric("difference_from_one_process",
                     (flow(wave) - alone(wave)).cwiseAbs().maxCoeff());
      example.metric("ridge_difference", (readout.weights - ridge(nullptr).weights).norm());
      example.expect("nll", {1.6, 2.58});  // 2.51, and 2.63 untrained
      example.expect("difference_from_one_process", {.most = 1e-10});
      example.expect("ridge_difference", {.most = 1e-6});
    });
    if (!reports) std::exit(0);
  });
}
