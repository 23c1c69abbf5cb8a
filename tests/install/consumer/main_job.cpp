// Fits, saves and loads a flow.
#include <cstdio>
#include <leftinv/leftinv.hpp>

using namespace leftinv;

struct Flow : Bijective<Repeat<4, Coupling<2>, Reverse>, ActNorm> {};

int main() {
  Model<Flow> flow{Seed{1}};
  const Batch<float, 2> x = Batch<float, 2>::Random(1000, 2);
  fit(flow, x, Likelihood{}, {.steps = 20, .progress = false});
  save(flow, "flow.safetensors");
  const double density = load<Flow>("flow.safetensors").log_prob(x).mean();
  std::printf("%f\n", density);
  return density > -1.75 ? 0 : 1;  // a normal law with the data's deviation has -1.74
}
