// A kernel of bounded reach on scattered nodes: its cost for each node as a disc grows at one
// density, beside the same kernel summed over all pairs.
#include <array>
#include <cmath>
#include <cstdio>
#include <leftinv/operators.hpp>
#include <numbers>
#include <vector>

#include "bench/measure.hpp"

namespace {

using namespace leftinv;

// Each node has the area 1, and so about 28 neighbours within 3.
Grid sunflower(int nodes) {
  std::vector<std::array<double, 2>> points;
  for (int i = 0; i < nodes; ++i) {
    const double radius = std::sqrt((i + 0.5) / std::numbers::pi);
    const double angle = 2 * std::numbers::pi * std::numbers::phi * i;
    points.push_back({radius * std::cos(angle), radius * std::sin(angle)});
  }
  return Grid::scattered(points, std::vector(nodes, 1.0));
}

template <class Kernel>
double forward_seconds(const Grid& grid) {
  const Model<IntegralOp<Field<1, 2>, Kernel>> model(grid, Seed{1});
  const Batch<float> u = Batch<float>::Random(1, grid.size());
  Batch<float> z = u;
  return bench::seconds_of([&] { model.forward_into(u, z); }, 0.2);
}

template <class Kernel>
void measure(const char* name) {
  using Operator = Bijective<IntegralOp<Field<1, 2>, Nearby<Kernel, 3>>>;
  std::printf("%s, in microseconds for each node\n%8s %10s %10s %10s %10s %12s\n", name, "nodes",
              "making", "forward", "inverse", "gradient", "all pairs");
  std::vector<double> forwards;
  for (const int nodes : {1000, 3000, 10000, 30000, 100000}) {
    const Grid grid = sunflower(nodes);
    const double start = bench::processor_clock();
    const Model<Operator> model(grid, Seed{1});
    const Batch<float> u = Batch<float>::Random(1, nodes);
    Batch<float> z = model(u);
    const double making = bench::processor_clock() - start;
    Batch<float> back = u;
    Objective<float> objective(model, SquaredError{}, {.inputs = true});
    const std::array seconds{making, bench::seconds_of([&] { model.forward_into(u, z); }, 0.2),
                             bench::seconds_of([&] { model.inverse_into(z, back); }, 0.2),
                             bench::seconds_of([&] { bench::keep(objective(u, u)); }, 0.2)};
    std::printf("%8d", nodes);
    for (const double each : seconds) std::printf(" %10.3f", 1e6 * each / nodes);
    if (nodes <= 10000) std::printf(" %12.3f", 1e6 * forward_seconds<Kernel>(grid) / nodes);
    std::printf("\n");
    forwards.push_back(seconds[1] / nodes);
  }
  std::printf("a node of 100,000 costs %.2f times one of 1000\n", forwards.back() / forwards[0]);
}

constexpr auto bump = [] {
  using namespace integrand;
  return 0.1 * exp(-(square(x - y) + square(x2 - y2)) / 2) * tanh(u_y);
}();

}  // namespace

int main() {
  measure<Integrand<bump>>("a Gaussian times tanh u(y)");
  measure<NeuralKernel<8>>("NeuralKernel<8>");
}
