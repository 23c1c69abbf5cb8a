// log_prob with weights in half precision, against the same flow in float.
#include <cmath>
#include <cstdio>
#include <string>

#include "bench/workloads.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::bench;

// Weights of deviation sqrt(2 / inputs). Those that give a law its numbers have a tenth of it.
template <class F>
Model<F> with_he_weights() {
  Model<F> model{Seed{1}};
  Random random(Seed{3});
  for (const std::string& name : model.block_names()) {
    if (!name.ends_with(".weight")) continue;
    Batch<float> weights = model.block(name);
    const double scale =
        std::sqrt(2.0 / static_cast<double>(weights.cols())) * (weights.isZero(0) ? 0.1 : 1);
    for (float& weight : weights.reshaped()) weight = static_cast<float>(scale * random.normal());
    model.set_block(name, weights);
  }
  return model;
}

template <class F, int D>
void compare_precisions(const char* name) {
  constexpr Eigen::Index pool = 4096;
  const Model<F> flow = with_he_weights<F>();
  const Batch<float, D> y = flow.sample(pool, Seed{2});
  const auto half = in_half_precision(flow, y);
  std::printf("%s: %zu matrices rounded, %zu kept; error %.2g nats, at most %.2g\n", name,
              half.rounded.size(), half.kept.size(), half.mean_error, half.largest_error);
  Batch<float, 1> out(pool);
  for (const Eigen::Index rows : {1, 8, 64, 4096}) {
    Eigen::Index first = 0;
    const auto time_of = [&](const Model<F>& model) {
      const auto call = [&] {
        first = (first + rows) % pool;
        model.log_prob_into(y.middleRows(first, rows), out.head(rows));
        keep(out);
      };
      return seconds_of(call, 0.03);
    };
    const auto [before, after] =
        best_in_turns(7, [&] { return time_of(flow); }, [&] { return time_of(half.model); });
    std::printf("  %4td rows: float %9.2f us, half %9.2f us, speed-up %.2f\n", rows, 1e6 * before,
                1e6 * after, before / after);
  }
}

}  // namespace

int main() {
  compare_precisions<Flow<64, Affine, 256>, 64>("64, Affine, 256");
  compare_precisions<Flow<8, Affine, 64>, 8>("8, Affine, 64");
  compare_precisions<Flow<8, Spline<8>, 64>, 8>("8, Spline<8>, 64");
  compare_precisions<Flow<24, Affine, 400>, 24>("24, Affine, 400");
}
