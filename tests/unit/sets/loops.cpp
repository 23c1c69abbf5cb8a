// Optimised, so that this file compiles loops of its own. ctest also runs it on each narrower set.
#include <doctest/doctest.h>

#include <cmath>
#include <cstdlib>
#include <leftinv/leftinv.hpp>
#include <string_view>

#include "support/numbers.hpp"
#include "support/scratch.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::testing;

TEST_CASE("the widest instruction set is chosen, unless a narrower one is asked for") {
  const char* const variable = std::getenv("LEFTINV_CPU");
  const std::string_view asked = variable != nullptr ? variable : "avx512";
#ifdef __aarch64__
  const std::string_view expected = "neon";
#else
  std::string_view expected = "sse2";
  if (asked != "sse2" && __builtin_cpu_supports("avx2")) expected = "avx2";
  if (asked == "avx512" && __builtin_cpu_supports("avx512bw")) expected = "avx512";
#endif
  INFO(asked);
  CHECK(instruction_set() == expected);
}

TEST_CASE("products with a rectifier are right at every size around a vector") {
  const auto check = [](auto model, float slope) {
    const Batch<float> W = model.block("0.weight");
    for (const int rows : {1, 2, 5, 9, 16, 33, 64, 131}) {
      const Batch<float> x = normal<float>(rows, W.cols());
      Batch<float> expected(rows, W.rows());
      for (int i = 0; i < expected.size(); ++i) {
        const auto unit = i % W.rows();
        const float t = x.row(i / W.rows()).dot(W.row(unit)) + model.block("0.bias")(unit, 0);
        expected.data()[i] = t < 0 ? slope * t : t;
      }
      CHECK(difference(model(x), expected) < 1e-5);
    }
  };
  check(Model<Chain<Linear<3, 7>, ReLU>>{Seed{1}}, 0);
  check(Model<Chain<Linear<70, 133>, ReLU>>{Seed{1}}, 0);
  check(Model<Chain<Linear<17, 49>, LeakyReLU<0.25>>>{Seed{1}}, 0.25);
}

constexpr auto bent = symbols::x + 0.5 * sin(symbols::x);
struct Flow : Bijective<Coupling<6, Spline<5>, Mlp<19>>, Elementwise<bent>, Reverse,
                        Coupling<6, Affine, Mlp<9>>> {};

TEST_CASE("loops that this file compiled agree with the interpreter in double") {
  const Scratch scratch;
  Model<Flow> flow{Seed{2}};
  perturb(flow, 0.1);
  save(flow, scratch.path("flow"));
  const AnyModel<double> interpreted = load_any<double>(scratch.path("flow"));
  for (const int rows : {1, 3, 100}) {
    const Batch<float> y = normal<float>(rows, 6);
    const Batch<double> wide = y.cast<double>();
    CHECK(difference(flow(y), interpreted(wide)) < 1e-4);
    CHECK(difference(flow.log_prob(y), interpreted.log_prob(wide)) < 1e-4);
    CHECK(difference(gradient(flow, y, Likelihood{}).parameters,
                     gradient(interpreted, wide, Likelihood{}).parameters) < 1e-3);
  }
}

}  // namespace
