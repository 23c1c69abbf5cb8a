// The time of score over that of log_prob, for one sample as a sampler asks, and for small batches.
#include <cstdio>

#include "bench/workloads.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::bench;

struct ConditionalFlow
    : Bijective<Context<4>, Repeat<8, Coupling<8, Affine, Mlp<64, 64>>, Reverse>> {};
struct MaskedFlow : Bijective<Repeat<5, Autoregressive<16, Affine, Mlp<64, 64>>, Reverse>> {};

constexpr Eigen::Index pool = 1024;

// Each call of ask(first) gets other rows.
auto timing_of(Eigen::Index rows, const auto& ask) {
  return [rows, ask] {
    Eigen::Index first = 0;
    return seconds_of([&] { keep(ask(first = (first + rows) % (pool - rows))); }, 0.01);
  };
}

template <class F, int D>
void compare_with_log_prob(const char* name) {
  const Model<F> flow = perturbed<F>();
  const AnyModel<float> any = flow;
  const Batch<float, D> y = normal_rows<float, D>(pool);
  const Batch<float, 4> contexts = normal_rows<float, 4>(pool);
  const auto at = [&](const auto& model, [[maybe_unused]] Eigen::Index i) -> decltype(auto) {
    if constexpr (context_size<F> > 0) {
      return model.given(contexts.row(i));
    } else {
      return model;
    }
  };
  const auto point = [&](Eigen::Index i) { return Point<float, D>(y.row(i)); };
  auto kept = score(at(flow, 0));
  const auto [density, of_kept, of_new, any_density, any_new] =
      best_in_turns(9, timing_of(1, [&](auto i) { return at(flow, i).log_prob(point(i)); }),
                    timing_of(1, [&](auto i) { return kept(point(i)); }),
                    timing_of(1, [&](auto i) { return score(at(flow, i))(point(i)); }),
                    timing_of(1, [&](auto i) { return at(any, i).log_prob(y.row(i)); }),
                    timing_of(1, [&](auto i) { return score(at(any, i))(y.row(i)); }));
  std::printf("%-20s %12.2f %8.2f %8.2f %8.2f  ", name, 1e6 * density, of_kept / density,
              of_new / density, any_new / any_density);
  for (const Eigen::Index rows : {2, 3, 5, 8, 17, 33, 256}) {
    const auto [values, slopes] = best_in_turns(
        3, timing_of(rows, [&](auto i) { return at(flow, 0).log_prob(y.middleRows(i, rows)); }),
        timing_of(rows, [&](auto i) { return kept(y.middleRows(i, rows)); }));
    std::printf(" %5.2f", slopes / values);
  }
  std::printf("\n");
}

}  // namespace

int main() {
  std::printf(
      "kept: one score(flow) for all calls. new: score(flow)(y), or score(flow.given(c))(y).\n"
      "any: the same on an AnyModel. The last columns are the kept one on so many rows.\n"
      "flow                 log_prob, us     kept      new      any  "
      "     2     3     5     8    17    33   256\n");
  compare_with_log_prob<Flow<8, Affine, 64>, 8>("8, Affine, 64");
  compare_with_log_prob<Flow<8, Spline<8>, 64>, 8>("8, Spline<8>, 64");
  compare_with_log_prob<Flow<64, Affine, 256>, 64>("64, Affine, 256");
  compare_with_log_prob<Flow<8, Affine, 16>, 8>("8, Affine, 16");
  compare_with_log_prob<ConditionalFlow, 8>("with a context");
  compare_with_log_prob<MaskedFlow, 16>("autoregressive");
}
