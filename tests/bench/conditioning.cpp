// What Conditioned costs and buys: round trips in float, and the likelihood of two moons.
#include <algorithm>
#include <cstdio>
#include <leftinv/io/npy.hpp>
#include <leftinv/laws/numbers.hpp>
#include <leftinv/leftinv.hpp>
#include <string>

#include "measure.hpp"

namespace {

using namespace leftinv;
using detail::laws::normal;

// The worst of ten seeds, with normal biases and all other parameters moved by `deviation`.
template <class F>
void round_trips(const char* name, double deviation) {
  double worst = 0;
  double lost = 0;
  for (int seed = 0; seed < 10; ++seed) {
    Model<F> model{Seed{seed}};
    detail::laws::perturb(model, deviation, seed);
    int layer = 0;
    for (const std::string& block : model.block_names()) {
      if (block.ends_with("bias"))
        model.set_block(block, normal(model.block(block).rows(), 1, 100 * seed + ++layer));
    }
    const Batch<float> x = normal<float>(10000, input_space<F>.size(), seed);
    const Eigen::ArrayXf errors = (model.inverse(model(x)) - x).cwiseAbs().rowwise().maxCoeff();
    worst = std::max<double>(worst, errors.maxCoeff());
    lost = std::max(lost, 1 - (errors <= 0.01F).cast<double>().mean());
  }
  std::printf("%-44s %9g %11.2g %8.1f%%\n", name, deviation, worst, 100 * lost);
}

template <int N, double Slope>
using Six = Repeat<6, Linear<N, N>, LeakyReLU<Slope>>;

template <class F>
void moons(const char* name) {
  const Batch<float> train = read_matrix<float>(LEFTINV_SOURCE_DIR "/tests/keys/moons/train.npy");
  const Batch<float> test = read_matrix<float>(LEFTINV_SOURCE_DIR "/tests/keys/moons/test.npy");
  for (int seed = 1; seed <= 5; ++seed) {
    Model<F> flow{Seed{seed}};
    const double start = bench::processor_clock();
    fit(flow, train, Likelihood{},
        {.steps = 5000,
         .learning_rate = 3e-2,
         .threads = 1,
         .seed = Seed{seed},
         .progress = false});
    const double seconds = bench::processor_clock() - start;
    const double error = (flow(flow.inverse(test)) - test).cwiseAbs().maxCoeff();
    std::printf("%-44s %4d %8.3f %10.2g %8.1f\n", name, seed, -flow.log_prob(test).mean(), error,
                seconds);
  }
}

}  // namespace

int main() {
  std::printf("%-44s %9s %11s %9s\n", "six Linear and LeakyReLU, in float", "deviation",
              "worst error", "rows lost");
  round_trips<Injective<Six<6, 0.01>>>("Injective, 6 wide, slope 0.01", 0);
  for (const double deviation : {0.0, 1.0, 100.0}) {
    round_trips<Conditioned<1000, Six<6, 0.32>>>("Conditioned<1000>, 6 wide, slope 0.32",
                                                 deviation);
    round_trips<Conditioned<1000, Six<6, 0.5>>>("Conditioned<1000>, 6 wide, slope 0.5", deviation);
    round_trips<Conditioned<1000, Six<6, 0.9>>>("Conditioned<1000>, 6 wide, slope 0.9", deviation);
    round_trips<Conditioned<1000, Six<64, 0.5>>>("Conditioned<1000>, 64 wide, slope 0.5",
                                                 deviation);
  }
  std::printf("\n%-44s %4s %8s %10s %8s\n", "two moons, whose true NLL is 0.281", "seed",
              "test NLL", "round trip", "seconds");
  moons<Conditioned<1000, Repeat<4, Inverse<Monotone<2>>>>>(
      "Conditioned<1000>, four monotone layers");
  moons<Conditioned<1000, Repeat<4, Inverse<Residual<2>>>>>(
      "Conditioned<1000>, four residual layers");
  moons<Conditioned<1000, Repeat<8, Coupling<2, Additive, Mlp<32, 32>>, Reverse>>>(
      "Conditioned<1000>, eight additive couplings");
}
