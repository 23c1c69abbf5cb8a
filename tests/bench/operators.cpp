// How the time and the memory for one field grow with the number of nodes.
#include <cmath>
#include <cstdio>
#include <leftinv/operators.hpp>
#include <leftinv/runtime/compiled.hpp>

#include "bench/measure.hpp"

namespace {

using namespace leftinv;

// growth(N) is the expected law, so each last column should be level.
template <class Kernel>
void measure(const char* law, double (*growth)(double)) {
  using Operator = IntegralOp<Field<3>, Kernel>;
  std::printf("%s\n%8s %12s %22s %22s\n", Operator::name().c_str(), "N", "ms", law,
              "numbers held / N");
  for (int nodes = 1024; nodes <= 16384; nodes *= 2) {
    const Model<Operator> model(Grid::periodic(nodes), Seed{1});
    const Batch<float> u = Batch<float>::Random(1, 3L * nodes);
    Batch<float> z = u;
    const double seconds = bench::seconds_of([&] { model.forward_into(u, z); }, 0.1);
    const detail::Compiled& code = detail::Access::network(model).compiled();
    const auto held = static_cast<double>(code.tasks[0].front().scratch + code.preparation.derived);
    std::printf("%8d %12.4f %22.3f %22.1f\n", nodes, 1e3 * seconds, 1e9 * seconds / growth(nodes),
                held / nodes);
  }
}

}  // namespace

int main() {
  measure<LowRank<8>>("ns / N", [](double n) { return n; });
  measure<Fourier<16>>("ns / N", [](double n) { return n; });
  measure<Fourier<256>>("ns / (N log2 N)", [](double n) { return n * std::log2(n); });
  measure<Integrand<(integrand::x - integrand::y) * integrand::u_y>>(
      "ns / N^2", [](double n) { return n * n; });
}
