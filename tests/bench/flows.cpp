// Three flows alone, for builds.sh to compare. Prints "FLOW MEASURE SECONDS" lines.
#include <cstdio>

#include "bench/workloads.hpp"

#ifndef REAL
#define REAL float
#endif

namespace {

using namespace leftinv;
using bench::keep;
using bench::seconds_of;
using Real = REAL;

constexpr int rows = 4096;

template <int D, class TheLaw, int H>
void measure(const char* name) {
  const auto flow = bench::perturbed<bench::Flow<D, TheLaw, H>, Real>();
  const Batch<Real, D> x = bench::normal_rows<Real, D>(rows);
  Batch<Real, 1> density(rows);
  const auto print = [&](const char* what, double seconds) {
    std::printf("%s %s %.4g\n", name, what, seconds);
  };
  // Another point each time, so that the branch predictor cannot learn which units are active.
  int row = 0;
  print("one", seconds_of([&] { keep(flow.log_prob(Point<Real, D>(x.row(row++ % rows)))); }));
  print("batch", seconds_of([&] { flow.log_prob_into(x, density); }));
  print("step", bench::step_seconds(flow, x));
}

}  // namespace

int main() {
  measure<8, Affine, 64>("affine8");
  measure<8, Spline<8>, 64>("spline8");
  measure<64, Affine, 256>("affine64");
}
