// Inverses of formulas at poles, ends and tails: in batches, for one sample, and as C.
#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <initializer_list>
#include <leftinv/laws/scratch.hpp>
#include <leftinv/leftinv.hpp>
#include <limits>
#include <string>
#include <utility>

namespace {

using namespace leftinv;
using symbols::between;
using symbols::parameter;
using symbols::x;

constexpr double inf = Interval::infinity;
constexpr double none = std::numeric_limits<double>::quiet_NaN();
constexpr Interval from_zero = Interval::closed(0, inf);

static_assert(facts_of(3 * x / (4 - x), between(0, 1)).range == between(0, 1));
// The slope at 0 is below zero by the rounding of 2 / sqrt(pi).
static_assert(facts_of(1.1283791670955126 * x - erf(x) + pow(x, 3)).injective != Verdict::proved);

static_assert(!facts_of(x + inf).defined && !facts_of(none * x).defined &&
              !facts_of(pow(x, inf)).defined);
static_assert(!facts_of(x * parameter<"s", between(1, 1)>).defined &&
              !facts_of(root(x, 0)).defined);
static_assert(!facts_of(x + parameter<"s", between(0, none)>).defined &&
              !facts_of(x, between(1, -1)).defined);
static_assert(!CanBeInjective<LeakyReLU<inf>> && !CanBeInjective<LeakyReLU<none>>);
constexpr auto tight = x * x / (1 + x) * log1p(x - x);
static_assert(facts_of(tight, domain_of(tight)).defined);
static_assert(domain_of(log(x - inf)).is_point());

bool agrees(double found, double expected, double tolerance) {
  if (!std::isfinite(expected)) return std::isnan(expected) ? std::isnan(found) : found == expected;
  return std::abs(found - expected) <= tolerance * std::abs(expected);
}

// Pairs (y, x)
template <auto Formula, Interval Domain = Interval{}>
void check_roots(std::initializer_list<std::pair<double, double>> pairs, double tolerance = 1e-6) {
  const Model<Injective<On<Vec<1, Domain>>, Elementwise<Formula>>> model;
  Batch<float, 1> y(pairs.size());
  for (std::size_t i = 0; i < pairs.size(); ++i) y[i] = static_cast<float>(pairs.begin()[i].first);
  const Batch<float, 1> together = model.inverse(y);

  const detail::laws::Scratch scratch;
  std::ofstream(scratch.path("net.h")) << emit_c(model, "net");
  std::ofstream(scratch.path("main.c")) << "#include \"net.h\"\n"
                                           R"(#include <stdio.h>
int main(void) {
  float y, x, s[NET_SCRATCH];
  while (scanf("%f", &y) == 1) net_inverse_batch(1, &y, &x, s), printf("%a\n", x);
  return 0;
})";
  std::ofstream(scratch.path("y.txt")) << y.format(Eigen::IOFormat(9));
  const std::string command =
      "cd '" + scratch.path().string() +
      "' && " LEFTINV_GCC
      " -std=c99 -Wall -Wextra -pedantic -Werror main.c -o main -lm && ./main < y.txt > x.txt";
  REQUIRE(std::system(command.c_str()) == 0);
  std::ifstream printed(scratch.path("x.txt"));

  for (Eigen::Index i = 0; i < y.size(); ++i) {
    const double expected = pairs.begin()[i].second;
    std::string from_c;
    printed >> from_c;
    INFO(to_string(Formula), " = ", y[i], " at ", together[i], ", and in C at ", from_c);
    CHECK(agrees(together[i], expected, tolerance));
    CHECK(agrees(model.inverse(Point<float, 1>{y[i]})[0], expected, tolerance));
    CHECK(agrees(std::stod(from_c), expected, tolerance));
  }
}

TEST_CASE("a pole is not taken for a root") {
  check_roots<x / (1 - x), between(0, 1)>({{2.99999976, 0.75},
                                           {1e6, 0.999999},
                                           {1e-30, 1e-30},
                                           {1e20, 1},
                                           {inf, 1},
                                           {-1, none},
                                           {-inf, none},
                                           {none, none}});
}

TEST_CASE("the bracket grows from the start, so a far overflow does no harm") {
  check_roots<soft_clip(x * x * x + x, 3)>({{2.96, 6}, {-2.96, -6}, {3, inf}, {3.5, none}}, 1e-5);
}

TEST_CASE("a jump by overflow is not taken for a root") {
  check_roots<x + log(1 + exp(x))>({{80, 40}, {200, none}, {-inf, -inf}, {-1e30, -1e30}});
}

TEST_CASE("a root at a closed end is found by either method") {
  check_roots<x * x + pow(x, 1.5), from_zero>(
      {{0, 0}, {2, 1}, {1e-30, 1e-20}, {-1e-3, none}, {inf, inf}});
  // exp(0.3), and the floats on either side of it
  check_roots<exp(x * x + 0.3), from_zero>({{1.34985876, 0}, {1.34985864, 0}, {1.3, none}});
}

TEST_CASE("an end where rounding turns a divisor into 0 hides no root") {
  // In float, tanh(20) - 1 is +0.
  constexpr Interval domain = Interval::closed(0, 20);
  check_roots<1 / (tanh(x) - 1), domain>({{-2, 0.549306144}, {-1, 0}});
  check_roots<1 / (tanh(x) - 1) - x, domain>({{-205.214397, 3}, {-1, 0}}, 1e-4);
}

TEST_CASE("a probe where rounding turns a divisor into 0 hides no root") {
  check_roots<1 / (tanh(x - 4) - 1) - x, from_zero>({{-11022.7329, 9}}, 1e-3);
}

TEST_CASE("a closed form gives no number that the formula maps elsewhere") {
  check_roots<soft_clip(sqrt(x), 2), from_zero>({{1, 4}, {-0.5, none}, {3, none}, {2, inf}});
}

TEST_CASE("erf is inverted up to the last float below 1") {
  check_roots<erf(x)>({{1 - 0x1p-23, 3.74392116}, {-0.5, -0.476936276}, {1, inf}, {1.5, none}});
}

TEST_CASE("the sigmoidal law is solved in its tails, and sends infinity to infinity") {
  const Model<Bijective<Coupling<2, Sigmoidal<3>, Mlp<>>>> flow;
  const Batch<float, 2> z{{0, 1e30F}, {0, -1e-30F}, {0, -INFINITY}};
  const Batch<float, 2> y = flow(z);
  CHECK(y(2, 1) == -INFINITY);
  const Batch<float, 2> back = flow.inverse(y);
  CHECK((agrees(back(0, 1), 1e30, 1e-6) && std::abs(back(1, 1)) < 1e-6 && back(2, 1) == -INFINITY));
}

TEST_CASE("a closed form keeps its gradient at a closed end") {
  const Model<Injective<On<Vec<1, from_zero>>, Elementwise<2 * exp(x)>>, double> model;
  const auto undo = [](auto& net, const auto& y) { return net.inverse(y); };
  CHECK(gradient(model, Batch<double, 1>{{2.0}}, undo).inputs(0, 0) == 0.5);
}

}  // namespace
