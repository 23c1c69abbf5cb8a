// Usage: tangents FOLDER
// Neural tangent kernels in double on one core, in processor time. Inputs, Gram matrices and times
// are left in the folder for the peer. Then the other activations, and the memory for more rows.
#include <sys/resource.h>

#include <cstdio>
#include <filesystem>
#include <leftinv/io/npy.hpp>
#include <leftinv/kernels.hpp>
#include <string>

#include "bench/measure.hpp"

namespace {

using namespace leftinv;

template <int In, int Out>
using Dense = RandomLinear<In, Out, Gaussian<per_input(2)>, GaussianBias<0.1>>;
template <int In>
using Filters = RandomConv<In, 64, 3, Gaussian<per_input(2)>, GaussianBias<0.1>>;
template <int Side, class Unit = ReLU>
using Convolutions =
    Chain<On<Image<1, Side, Side>>, Filters<1>, Unit, Repeat<2, Filters<64>, Unit>>;
template <class Unit>
using TwoLayers = Chain<Dense<64, 64>, Unit, Dense<64, 64>, Unit, Dense<64, 1>>;

template <class Unit = ReLU>
using Pooled = Chain<Convolutions<8, Unit>, GlobalAveragePool, Dense<64, 1>>;
using Flattened = Chain<Convolutions<28>, Flatten<Image<64, 28, 28>>, Dense<64 * 28 * 28, 1>>;

RowMatrix normal_inputs(int rows, int columns) {
  Random random(Seed{1});
  return RowMatrix::NullaryExpr(rows, columns, [&] { return random.normal(); });
}

template <class F>
void for_the_peer(const std::filesystem::path& stem, int rows) {
  const RowMatrix x = normal_inputs(rows, input_space<F>.size());
  RowMatrix k;
  const double seconds = bench::seconds_of([&] { k = gram(tangent_kernel<F>(), x); });
  write_npy(stem.string() + "-x.npy", x);
  write_npy(stem.string() + "-ntk.npy", k);
  write_npy(stem.string() + "-seconds.npy", Eigen::VectorXd::Constant(1, seconds));
}

template <class F>
void time_alone(const char* name, int rows, double spread = 1) {
  const RowMatrix x = spread * normal_inputs(rows, input_space<F>.size());
  const double start = bench::processor_clock();
  bench::keep(gram(tangent_kernel<F>(), x, {.progress = false}));
  std::printf("%s, %d rows of deviation %g: %.3f s\n", name, rows, spread,
              bench::processor_clock() - start);
}

double peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return 1.024e-3 * static_cast<double>(usage.ru_maxrss);
}

// It runs first, since the peak of a process never falls.
void memory_against_rows() {
  const double before = peak_megabytes();
  for (const int rows : {200, 800, 2400}) {
    bench::keep(gram(tangent_kernel<Flattened>(), normal_inputs(rows, 784)));
    std::printf("flattening, %d rows: %.0f MB beside the inputs, their copy and the result\n", rows,
                peak_megabytes() - before - 8e-6 * rows * (2 * 784 + rows));
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("Usage: tangents FOLDER\n", stderr);
    return 2;
  }
  const std::filesystem::path folder = argv[1];
  memory_against_rows();
  for_the_peer<Pooled<>>(folder / "pooled", 200);
  for_the_peer<Flattened>(folder / "flattened", 200);
  for_the_peer<TwoLayers<GELU>>(folder / "gelu", 1797);
  for (const double spread : {1, 7}) {
    time_alone<TwoLayers<Tanh>>("two layers of Tanh", 1797, spread);
    time_alone<TwoLayers<SiLU>>("two layers of SiLU", 1797, spread);
    time_alone<TwoLayers<ELU<>>>("two layers of ELU", 1797, spread);
  }
  time_alone<Pooled<GELU>>("global pooling after GELU", 200);
  time_alone<Pooled<SiLU>>("global pooling after SiLU", 50);
}
