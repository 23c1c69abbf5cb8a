// Densities at the edges: off the support, in far tails, and where a circle closes.
#include <doctest/doctest.h>

#include <cmath>
#include <leftinv/manifolds.hpp>
#include <limits>
#include <numbers>

#include "support/numbers.hpp"

namespace {

using namespace leftinv;
using testing::difference;
using testing::perturb;

constexpr float infinity = std::numeric_limits<float>::infinity();

TEST_CASE("a base and a density on a manifold are zero off the support") {
  const Model<Injective<Base<Uniform<>>, Embed<1, 2>>> segment;
  const Batch<float, 2> y{{5, 0}, {-0.01F, 0}, {0.5F, infinity}, {0, 0}, {0.5F, 0}, {1, 0}};
  const Batch<float, 1> density = log_prob_on_manifold(segment, y);
  CHECK((density.head(3).array() == -infinity).all());
  CHECK(density.tail(3).isZero(0));
  CHECK(log_prob_on_manifold(segment, Point<float, 2>{5, 0}) == -infinity);
  CHECK(std::isnan(log_prob_on_manifold(segment, Point<float, 2>{0.5F, NAN})));
  CHECK(segment.base_log_prob(Point<float, 1>{5}) == -infinity);
  CHECK(segment.base_log_prob(Point<float, 1>{1}) == 0);
}

TEST_CASE("on the crease of a ReLU the density on a manifold is that of one side") {
  Model<Injective<Linear<1, 2>, ReLU>> fold;
  fold.set_block("0.ratios", Point<float, 1>{1});
  const Batch<float, 1> density = log_prob_on_manifold(fold, Batch<float, 2>{{0, 0}, {1e-6F, 0}});
  CHECK(density[0] == doctest::Approx(density[1]));
}

TEST_CASE("samples of a base never round onto an open end") {
  // Only three floats lie inside.
  const Model<Bijective<Base<Uniform<Interval::open(1, 1 + 0x1p-21)>>, Embed<1, 1>>> narrow;
  const auto [z, density] = narrow.sample_with_log_prob(100, Seed{1});
  CHECK(z.minCoeff() > 1);
  CHECK(density.allFinite());
  CHECK(narrow.log_prob(z).allFinite());
}

TEST_CASE("far tails have no density, alone and in a composition") {
  Model<Bijective<Repeat<2, Coupling<2, Affine, Mlp<8>>, Reverse>>> flow{Seed{1}};
  perturb(flow, 0.5);
  const Batch<float, 2> y{{infinity, 0}, {0, -infinity}, {infinity, infinity}, {3e38F, -3e38F}};
  CHECK((flow.log_prob(y).array() == -infinity).all());
  CHECK(((flow >> flow).log_prob(y).array() == -infinity).all());
  CHECK(std::isnan((flow >> flow).log_prob(Point<float, 2>{infinity, NAN})));
}

TEST_CASE_TEMPLATE("the two ends of a circle are one point", T, float, double) {
  Model<Bijective<Base<Uniform<angles>>, Autoregressive<2, Spline<4, OnCircle>, Mlp<8>>>, T> torus;
  perturb(torus, 0.5);
  // The second is what atan2 of floats gives, also to a model of doubles.
  for (const T end : {std::atan2(T{0}, T{-1}), T{std::atan2(0.0F, -1.0F)}}) {
    const Batch<T, 2> y{{end, 1}, {1, end}, {end, end}};
    const Batch<T, 2> mirrored{{-end, 1}, {1, -end}, {-end, -end}};
    CHECK(difference(torus.log_prob(y), torus.log_prob(mirrored)) < 1e-4);
    CHECK(torus.checked_inverse(y).ok());
    CHECK(torus.checked_inverse(mirrored).ok());
  }
  CHECK(torus.log_prob(Point<T, 2>{T{3.15F}, 0}) == -infinity);
}

}  // namespace
