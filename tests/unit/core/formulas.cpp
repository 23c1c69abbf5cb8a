#include <doctest/doctest.h>

#include <cmath>
#include <initializer_list>
#include <leftinv/leftinv.hpp>
#include <limits>
#include <utility>

#include "support/numbers.hpp"

namespace {

using namespace leftinv;
using symbols::between;
using symbols::parameter;
using symbols::positive;
using symbols::x;

constexpr auto a = parameter<"a", positive>;
constexpr auto b = parameter<"b">;

constexpr bool invertible(const auto& formula, const Interval& domain = {}) {
  return facts_of(formula, domain).injective == Verdict::proved;
}
constexpr bool peels(const auto& formula, const Interval& domain = {}) {
  return invertible(formula, domain) && facts_of(formula, domain).closed_form;
}

static_assert(peels(exp(2 * x + 1)) && peels(sinh(a * asinh(x) + b)) && peels(pow(x, 3)));
static_assert(peels(log1p(expm1(x))) && peels(logit(x), between(0, 1)) && invertible(erf(x)));
static_assert(peels(x * x, positive) && peels(sqrt(x), positive) && peels(1 / x, positive));
static_assert(invertible(x + 0.5 * tanh(x)) && !peels(x + 0.5 * tanh(x)));
static_assert(invertible(x + 0.5 * sin(x)) && invertible(sin(x), between(-1.5, 1.5)));
static_assert(!invertible(x * x) && !invertible(x + 2 * sin(x)) && !invertible(b * x));
static_assert(!invertible(sin(x), between(-1.6, 1.6)) && !invertible(x - 1.0001 * tanh(x)));
static_assert(!facts_of(log(x)).defined && !facts_of(1 / x).defined);
static_assert(facts_of(tanh(x)).range == between(-1, 1) && facts_of(exp(x)).range == positive);
static_assert(domain_of(log(x)) == positive && domain_of(atanh(x)) == between(-1, 1));

// The verdicts are checked against values that <cmath> computes.
void check_facts(const auto& formula, const auto& function, int& proofs) {
  Random random(Seed{5});
  for (int trial = 0; trial < 200; ++trial) {
    const double low = 3 * random.normal();
    const double high = low + std::exp(1.5 * random.normal());
    const FormulaFacts facts = facts_of(formula, Interval::closed(low, high));
    if (!facts.defined) continue;
    INFO(to_string(formula), " on ", low, " to ", high);
    proofs += facts.injective == Verdict::proved ? 1 : 0;
    bool sound = true;
    double before = function(low);
    for (int i = 0; i <= 64; ++i) {
      const double y = function(i == 64 ? high : low + (high - low) * i / 64);
      sound &= y >= facts.range.low && y <= facts.range.high;
      const double rise = facts.increasing ? y - before : before - y;
      sound &= facts.injective != Verdict::proved || rise >= -1e-15 * std::abs(y);
      before = y;
    }
    CHECK(sound);
  }
}

TEST_CASE("ranges hold every value, and what is proved monotone never turns") {
  using std::erf, std::exp, std::log, std::sin, std::sqrt, std::tanh;
  int proofs = 0;
  const auto check = [&](auto function) { check_facts(function(x), function, proofs); };
  check([](auto v) { return v + 2 * sin(v); });
  check([](auto v) { return v * v - 3 * v; });
  check([](auto v) { return v * exp(-v); });
  check([](auto v) { return log(v) / v; });
  check([](auto v) { return sqrt(1 + v * v) - 0.5 * v; });
  check([](auto v) { return v - 2 * tanh(v); });
  check([](auto v) { return v * erf(v); });
  check([](auto v) { return 1 / (v - 1) + sin(3 * v); });
  CHECK(proofs > 400);
}

TEST_CASE("a formula, its derivative and its inverse print") {
  CHECK(to_string(exp(2 * x + 1)) == "exp(2 * x + 1)");
  CHECK(inverse_text(exp(2 * x + 1)) == "(log(y) - 1) / 2");
  CHECK(inverse_text(sinh(a * asinh(x) + b)) == "sinh((asinh(y) - b) / a)");
  CHECK(inverse_text(x + 0.5 * tanh(x)).ends_with("by Newton's method"));
  CHECK(inverse_text(x * x).starts_with("none: x * x"));
  CHECK(to_string(x + Interval::infinity) == "x + inf");
  CHECK(derivative_text(3 * x + 1) == "3");
}

// Pairs (y, x) from 50-digit arithmetic. Each y is exact in float, or x barely depends on it.
template <class Layer>
void check_inverse(std::initializer_list<std::pair<double, double>> pairs) {
  using F = Injective<On<Vec<1>>, Layer>;
  const Model<F, double> wide;
  const Model<F, float> narrow;
  for (const auto& [y, expected] : pairs) {
    INFO(Layer::name(), " at ", y);
    const Batch<double, 1> rows = Batch<double, 1>::Constant(70, y);
    CHECK(std::abs(wide.inverse(rows)[0] / expected - 1) < 1e-14);
    CHECK(std::abs(narrow.inverse(rows)[0] / expected - 1) < 1e-6);
    CHECK(std::abs(narrow.inverse(rows.head(1))[0] / expected - 1) < 1e-6);
  }
}

TEST_CASE("inverses are accurate in the tails") {
  check_inverse<Softplus>({{9.35762296883973678e-14, -30},
                           {100, 100},
                           {0x1p-100, -69.3147180559945309},
                           {0x1p-20, -13.8629431343617101},
                           {1, 0.541324854612918109}});
  check_inverse<Sigmoid>({{0x1p-100, -69.3147180559945309},
                          {0x1p-20, -13.862942657524135},
                          {0.5 + 0x1p-20, 3.81469726562962593e-6},
                          {1 - 0x1p-23, 15.9423850336694455}});
  check_inverse<Tanh>({{1 - 0x1p-23, 8.31776613691702044}});
  check_inverse<Elementwise<erf(x)>>({{0x1p-60, 7.68679326312823539e-19},
                                      {0.5, 0.476936276204469873},
                                      {1 - 0x1p-23, 3.74392116277679962}});
  check_inverse<Elementwise<sinh(x)>>({{-0x1p100, -70.0078652365544763}});
  check_inverse<Elementwise<x + 0.5 * tanh(x)>>(
      {{0x1p-60, 5.78241158658935698e-19}, {1, 0.698342635718571728}, {-1000, -999.5}});
}

TEST_CASE("the exponential of floats is accurate up to overflow, whatever its neighbours are") {
  const Model<Chain<On<Vec<1>>, Elementwise<exp(x)>>> exponential;
  const Batch<float, 1> at = Batch<float, 1>::LinSpaced(5001, -87, 88);
  const Batch<float, 1> found = exponential(at);
  const Eigen::ArrayXd exact = at.cast<double>().array().exp();
  CHECK((found.cast<double>().array() / exact - 1).abs().maxCoeff() < 2e-7);

  const float infinity = std::numeric_limits<float>::infinity();
  const Batch<float, 1> mixed = exponential(Batch<float, 1>{{at[2345], 0, 200, -infinity, NAN}});
  CHECK(mixed.head(4) == Batch<float, 1>{{found[2345], 1, infinity, 0}});
  CHECK(std::isnan(mixed[4]));
}

TEST_CASE("the checked inverse reports a point outside a formula's range") {
  const Model<Injective<On<Vec<1>>, Tanh>, double> squash;
  const Batch<double, 1> y{{0.5, 1.5, -1, std::numeric_limits<double>::quiet_NaN()}};
  CHECK(squash.checked_inverse(y).status ==
        std::vector{InverseStatus::ok, InverseStatus::outside_range, InverseStatus::outside_range,
                    InverseStatus::non_finite});
}

}  // namespace
