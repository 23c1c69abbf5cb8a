// How evaluation grows with rows, and what a second thread gains.
#include <sys/resource.h>

#include <cstdio>

#include "bench/workloads.hpp"

namespace {

using namespace leftinv;
using bench::seconds_of;

long peak_kilobytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

}  // namespace

int main() {
  const auto flow = bench::perturbed<bench::Flow<8, Affine, 64>>();
  const Batch<float, 8> x = bench::normal_rows<float, 8>(1 << 20);
  Batch<float, 1> density = Batch<float, 1>::Ones(x.rows());
  const auto seconds_a_row = [&](int rows, int threads) {
    const auto call = [&] {
      flow.with(Threads{threads}).log_prob_into(x.topRows(rows), density.head(rows));
    };
    return seconds_of(call, 1, bench::wall_clock) / rows;
  };

  const auto ratio = [](const auto& above, const auto& below) {
    const auto best = bench::best_in_turns(8, above, below);
    return best[0] / best[1];
  };

  seconds_a_row(4096, 1);
  const long before = peak_kilobytes();
  const double growth =
      ratio([&] { return seconds_a_row(1 << 20, 1); }, [&] { return seconds_a_row(4096, 1); });
  std::printf("a row of a million takes %.2f x one of 4096, and peak memory grows by %ld kB\n",
              growth, peak_kilobytes() - before);
  for (const int rows : {4096, 65536}) {
    const auto on = [&](int threads) {
      return [&, threads] { return seconds_a_row(rows, threads); };
    };
    std::printf("2 threads, %d rows: %.2f x\n", rows, ratio(on(1), on(2)));
  }
  const Batch<float, 8> data = x.topRows(16384);
  for (const int batch : {256, 1024, 4096}) {
    const auto on = [&](int threads) {
      return [&, threads] { return bench::step_seconds(flow, data, batch, threads); };
    };
    std::printf("2 threads, a step on %d rows: %.2f x\n", batch, ratio(on(1), on(2)));
  }
}
