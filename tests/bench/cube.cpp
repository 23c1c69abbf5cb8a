// Usage: cube FOLDER [STEPS [RATE [SEED]]]
// Trains a Fourier operator on Darcy's flow in a cube of 16 x 16 x 16 cells. It prints the seconds
// of a step and the errors on the validation and the test flows, and leaves the flows in the
// folder.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <leftinv/io/npy.hpp>
#include <leftinv/operators.hpp>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "../../examples/operators/relative_error.hpp"
#include "bench/measure.hpp"

namespace {

using namespace leftinv;

constexpr int side = 16;
constexpr int cells = side * side * side;
constexpr int training = 400;
constexpr int held_out = 50;  // for validation, and as many for the test

using Spectral = IntegralOp<Field<16, 3>, MirroredFourier<8>, LearnedW<>>;
struct Operator : Chain<On<Field<1, 3>>, WithCoordinates, Linear<4, 32>, GELU, Linear<32, 16>,
                        Repeat<3, Spectral, GELU>, Spectral, Linear<16, 32>, GELU, Linear<32, 1>> {
};

// 1 where a random sum of waves is positive, and -1 elsewhere.
Eigen::VectorXd random_phases(const Grid& grid, Random& random) {
  Eigen::VectorXd level = Eigen::VectorXd::Zero(cells);
  for (int wave = 0; wave < 12; ++wave) {
    const std::array k{4 * random.normal(), 4 * random.normal(), 4 * random.normal()};
    const double phase = 2 * std::numbers::pi * random.uniform();
    for (int i = 0; i < cells; ++i)
      level[i] += std::cos(k[0] * grid.node(i, 0) + k[1] * grid.node(i, 1) +
                           k[2] * grid.node(i, 2) + phase);
  }
  return level.array().sign();
}

// -div(a grad p) by finite volumes, with p = 0 on the faces of the cube.
Eigen::VectorXd outflow(const Eigen::VectorXd& a, const Eigen::VectorXd& p) {
  Eigen::VectorXd flow = Eigen::VectorXd::Zero(cells);
  for (const int stride : {1, side, side * side}) {
    for (int i = 0; i < cells; ++i) {
      const int place = i / stride % side;
      if (place == 0 || place == side - 1) flow[i] += 2 * a[i] * p[i];
      if (place == side - 1) continue;
      const int j = i + stride;
      const double flux = 2 * a[i] * a[j] / (a[i] + a[j]) * (p[i] - p[j]);
      flow[i] += flux;
      flow[j] -= flux;
    }
  }
  return side * side * flow;
}

// By conjugate gradients, for a source of 100.
Eigen::VectorXd pressure_of(const Eigen::VectorXd& a) {
  Eigen::VectorXd p = Eigen::VectorXd::Zero(cells);
  Eigen::VectorXd residual = Eigen::VectorXd::Constant(cells, 100);
  Eigen::VectorXd direction = residual;
  for (double size = residual.squaredNorm(); size > 1e-6;) {
    const Eigen::VectorXd pushed = outflow(a, direction);
    const double step = size / direction.dot(pushed);
    p += step * direction;
    residual -= step * pushed;
    const double before = std::exchange(size, residual.squaredNorm());
    direction = residual + size / before * direction;
  }
  return p;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv, argv + argc);
  const std::filesystem::path folder = arguments.at(1);
  const auto given = [&](int k, double otherwise) {
    return k < argc ? std::stod(arguments[k]) : otherwise;
  };
  const Grid grid = Grid::uniform(side) * Grid::uniform(side) * Grid::uniform(side);
  Batch<float> phases(training + 2 * held_out, cells);
  Batch<float> pressure = phases;
  Random random(Seed{1});
  for (int row = 0; row < phases.rows(); ++row) {
    const Eigen::VectorXd phase = random_phases(grid, random);
    phases.row(row) = phase.cast<float>();
    pressure.row(row) = pressure_of(7.5 + 4.5 * phase.array()).cast<float>();  // a is 3 or 12
  }
  write_npy(folder / "phases.npy", phases);
  write_npy(folder / "pressure.npy", pressure);

  std::vector<double> times;
  double last = bench::processor_clock();
  const auto note = [&](const FitReport& /*report*/) {
    const double now = bench::processor_clock();
    times.push_back(now - std::exchange(last, now));
    return true;
  };
  Model<Operator> model(grid, Seed{static_cast<int>(given(4, 1))});
  fit(model, phases.topRows(training), pressure.topRows(training), RelativeError{},
      {.steps = static_cast<int>(given(2, 1000)),
       .batch = 8,
       .learning_rate = given(3, 0.015),
       .threads = 1,
       .warmup = 30,
       .weight_decay = 1e-4,
       .progress = false,
       .on_step = note});
  std::ranges::sort(times);
  const auto error_from = [&](int first) {
    return examples::relative_error(model(phases.middleRows(first, held_out)),
                                    pressure.middleRows(first, held_out));
  };
  std::printf("%zu %.6g %.6g %.6g\n", model.parameters().size(), times[times.size() / 2],
              error_from(training), error_from(training + held_out));
}
