// Trains a flow and writes it as C. emit.sh then calls it from a C program and from Python.
#include <cmath>
#include <fstream>
#include <leftinv/leftinv.hpp>

#include "support/example.hpp"

using namespace leftinv;

struct Flow : Bijective<Repeat<4, Coupling<2, Affine, Mlp<16, 16>>, Reverse>> {};

int main(int argc, char** argv) {
  examples::Example example("emit", "Trains a flow, and calls it from C and from Python.");
  return example.run(argc, argv, [&] {
    Model<Flow> flow{Seed{1}};
    Batch<float, 2> wave = flow.sample_base(10000, Seed{2});
    for (auto row : wave.rowwise()) row[1] = std::sin(2 * row[0]) + 0.3F * row[1];
    fit(flow, wave, Likelihood{}, {.steps = example.quick() ? 400 : 2000, .learning_rate = 5e-3});
    example.metric("nll", -flow.log_prob(wave).mean());
    example.expect("nll", {1.58, 2.1});  // 1.63 at best, and 2.63 untrained

    emit_c(flow, "wave", example.output("wave.h"));

    // Lines of y1, y2 and ln p(y), for the callers to compare with.
    std::ofstream expected(example.output("expected.txt"));
    expected.precision(9);
    for (int row = 0; row < 100; ++row) {
      const Point<float, 2> y = wave.row(row);
      expected << y[0] << " " << y[1] << " " << flow.log_prob(y) << "\n";
    }
  });
}
