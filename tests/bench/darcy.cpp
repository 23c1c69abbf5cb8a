// Usage: darcy [FOLDER]
// Prints the seconds of one AdamW step of the Darcy operator on 64 fields of 16 x 16, and leaves
// the model, the data and the results in the folder.
#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <leftinv/io/npy.hpp>
#include <limits>
#include <utility>

#include "../../examples/operators/darcy.hpp"
#include "../../examples/operators/darcy_operator.hpp"
#include "bench/measure.hpp"

using namespace leftinv;

int main(int argc, char** argv) {
  constexpr int rows = 64;
  const examples::Flows data = examples::random_flows(rows, 16, Seed{1});
  Model<examples::darcy::Operator> model(examples::darcy::square_grid(16), Seed{1});
  if (argc > 1) {
    const std::filesystem::path folder = argv[1];
    save(model, folder / "model.safetensors");
    write_npy(folder / "permeability.npy", data.permeability);
    write_npy(folder / "pressure.npy", data.pressure);
    write_npy(folder / "found.npy", model(data.permeability));
  }

  double best = std::numeric_limits<double>::infinity();
  double last = bench::processor_clock();
  const auto note = [&](const FitReport& /*report*/) {
    const double now = bench::processor_clock();
    best = std::min(best, now - std::exchange(last, now));
    return true;
  };
  fit(model, data.permeability, data.pressure, RelativeError{},
      {.steps = 30,
       .batch = rows,
       .threads = 1,
       .weight_decay = 1e-4,
       .progress = false,
       .on_step = note});
  std::printf("%.6g\n", best);
}
