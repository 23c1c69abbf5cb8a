#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <leftinv/certify.hpp>
#include <leftinv/leftinv.hpp>
#include <leftinv/manifold/geometry.hpp>
#include <string>
#include <vector>

#include "support/numbers.hpp"

namespace {

using namespace leftinv;
using testing::difference;

struct Steady : Conditioned<1000, Linear<6, 6>, LeakyReLU<0.5>, Linear<6, 12>, ReLU> {};
static_assert(stretch_of<Steady>.ratio() <= 1000 && stretch_of<Steady>.ratio() > 999);
static_assert(stretch_of<Chain<Embed<2, 3>, Reverse, LeakyReLU<0.25>, Orthogonal<3>>> ==
              Stretch{0.25, 1});
static_assert(stretch_of<Bijective<Linear<2, 2>>> == Stretch{} &&
              stretch_of<Coupling<2>> == Stretch{});
static_assert(stretch_of<Chain<On<Vec<1>>, Elementwise<symbols::x + 0.5 * tanh(symbols::x)>>> ==
              Stretch{1, 1.5});
static_assert(stretch_of<Inverse<Bijective<On<Vec<1>>, LeakyReLU<0.25>>>> == Stretch{1, 4});

template <auto Ratio>
constexpr bool fits_six = CanBeConditioned<Ratio, Repeat<6, Linear<6, 6>, LeakyReLU<0.5>>>;
static_assert(fits_six<64> && !fits_six<63.9> && !fits_six<0>);
static_assert(!CanBeConditioned<1e9, Coupling<2>> && !CanBeConditioned<1e9, On<Vec<2>>, ActNorm>);
static_assert(!CanBeConditioned<1e9, On<Vec<2>>, Tanh> &&
              CanBeConditioned<3, On<Vec<2, unit_interval>>, Tanh>);

// An inner demand keeps its own ratio, and the outer one shares what is left.
using Nested = Conditioned<100, Conditioned<4, Linear<2, 2>>, Linear<2, 2>>;
static_assert(stretch_of<Nested>.ratio() <= 100 && stretch_of<Nested>.ratio() > 99);
static_assert(!CanBeConditioned<3, Conditioned<4, Linear<2, 2>>>);
static_assert(
    CanBeBijective<Conditioned<1, Linear<2, 2>, Residual<2>, Monotone<2>, Coupling<2, Additive>>,
                   ActNorm>);

// The least and the greatest singular value of the Jacobians at some points, in two dimensions.
template <class F>
Stretch seen_in(const Model<F, double>& model) {
  Stretch seen{Interval::infinity, 0};
  const Batch<double> points = testing::normal(400, 2, 5);
  const Batch<double> first =
      push_forward(model, points, Batch<double>(Batch<double>{{1, 0}}.replicate(400, 1)));
  const Batch<double> second =
      push_forward(model, points, Batch<double>(Batch<double>{{0, 1}}.replicate(400, 1)));
  for (int i = 0; i < 400; ++i) {
    const double a = first.row(i).squaredNorm();
    const double c = second.row(i).squaredNorm();
    const double radius = std::hypot((a - c) / 2, first.row(i).dot(second.row(i)));
    seen = {std::min(seen.lower, std::sqrt((a + c) / 2 - radius)),
            std::max(seen.upper, std::sqrt((a + c) / 2 + radius))};
  }
  return seen;
}

template <class Layer>
void check_bounds(double least_share) {
  using F = Conditioned<30, Layer>;
  INFO(description_of<F>());
  double ratio = 1;
  for (int seed = 0; seed < 12; ++seed) {
    Model<F, double> model{Seed{seed}};
    testing::perturb(model, std::pow(10.0, seed % 4 - 0.5), seed);
    const Stretch seen = seen_in(model);
    CHECK(seen.lower >= stretch_of<F>.lower * (1 - 1e-9));
    CHECK(seen.upper <= stretch_of<F>.upper * (1 + 1e-9));
    ratio = std::max(ratio, seen.ratio());
  }
  CHECK(ratio > least_share * stretch_of<F>.ratio());
}

TEST_CASE("the bounds hold at any parameters, and are not idle") {
  check_bounds<Linear<2, 3>>(0.99);
  check_bounds<Chain<Linear<2, 6>, ReLU>>(0.3);
  check_bounds<Coupling<2, Additive, Mlp<1>>>(0.9);
  check_bounds<Residual<2, 2, ReLU, 0.99>>(0.2);
  check_bounds<Monotone<2, 2, 3, ReLU>>(0.5);
}

TEST_CASE("six leaky layers at a ratio of 1000 lose no row in float") {
  Model<Conditioned<1000, Repeat<6, Linear<6, 6>, LeakyReLU<0.32>>>> model;
  for (int layer = 0; layer < 12; layer += 2)
    model.set_block("0." + std::to_string(layer) + ".bias", testing::normal(6, 1, layer));
  const Batch<float> x = testing::normal<float>(5000, 6, 20);
  CHECK((model.inverse(model(x)) - x).cwiseAbs().maxCoeff() < 1e-4);
  const LipschitzBounds bounds = lipschitz_bounds(model);
  CHECK(bounds.upper <= 1000 * bounds.lower);
}

TEST_CASE("a steep monotone layer is inverted in float") {
  Model<Bijective<Monotone<3, 16, 2, Tanh, 1000>>> model;
  testing::perturb(model, 0.5);
  const Batch<float> x = testing::normal<float>(100, 3);
  CHECK(difference(model.inverse(model(x)), x) < 1e-3);
}

template <int N>
void check_amplification(double tolerance) {
  Model<Conditioned<100, Linear<N, N + 2>>> model;
  Batch<double> scales = Batch<double>::Zero(N, 1);
  scales(N / 2, 0) = -50;  // a singular value of 1/10
  model.set_block("0.scales", scales);
  const Batch<float> y = model(testing::normal<float>(20, N));
  for (const double found : model.checked_inverse(y).amplification)
    CHECK(found == doctest::Approx(10).epsilon(tolerance));
}

TEST_CASE("checked_inverse gives the norm of the inverse's Jacobian") {
  check_amplification<3>(1e-3);
  check_amplification<200>(1e-2);

  const Model<Injective<On<Vec<1>>, Tanh>, double> squash;
  const Model<Injective<On<Vec<1>>, Elementwise<symbols::x / 4>>, double> quarter;
  const Batch<double, 1> y{{0, 0.24, 0.3}};
  const std::vector<double> found = (squash >> quarter).checked_inverse(y).amplification;
  CHECK(found[0] == doctest::Approx(4));
  CHECK(found[1] == doctest::Approx(4 / (1 - 0.96 * 0.96)));
  CHECK(found[2] == Interval::infinity);
}

}  // namespace
