#include <doctest/doctest.h>

#include <cmath>
#include <leftinv/inverse_problems.hpp>
#include <leftinv/manifolds.hpp>
#include <numbers>

#include "support/numbers.hpp"

namespace {

using namespace leftinv;
using std::numbers::pi;
using testing::difference;

template <class Space>
using Doubled =
    Injective<Base<Space>, Elementwise<2 * symbols::x>, Embed<Space::size, Space::size + 1>>;

template <class Space>
void check_uniform(double volume) {
  INFO(Space::name());
  const Model<Doubled<Space>, double> model;
  const Batch<double> y = model.sample(4000, Seed{1});
  const Batch<double> expected =
      Batch<double>::Constant(20, 1, -std::log(volume * std::pow(2, Space::dimension)));
  CHECK(difference(log_prob_on_manifold(model, y.topRows(20)), expected) < 1e-12);
  const Batch<double> direct = 2 * Space::template sample<double>(4000, Seed{2});
  CHECK(difference(y.leftCols(Space::size).array().pow(4).colwise().mean(),
                   direct.array().pow(4).colwise().mean()) < 0.12);
  CHECK(model.base_log_prob(Batch<double>::Constant(1, Space::size, 1.1))[0] ==
        -Interval::infinity);
}

TEST_CASE("model spaces are uniform bases") {
  check_uniform<latent::Circle>(2 * pi);
  check_uniform<latent::Sphere<3>>(2 * pi * pi);
  check_uniform<latent::Torus<3>>(8 * pi * pi * pi);
  check_uniform<latent::Ball<3>>(4 * pi / 3);
  check_uniform<latent::Box<2>>(4);
}

TEST_CASE("the density of a bent Klein bottle is that of its angles over the area that they span") {
  Model<Injective<Base<latent::KleinBottle>, Coupling<4, Affine, Mlp<8>>, Linear<4, 5>>, double>
      model;
  testing::perturb(model, 0.2);
  const auto at = [&](double t, double p) { return model(latent::KleinBottle::at(t, p)); };
  for (const double t : {0.0, 1.0, pi, 5.0}) {
    const Point<double, 5> along = (at(t + 1e-6, 2 + t) - at(t - 1e-6, 2 + t)) / 2e-6;
    const Point<double, 5> around = (at(t, 2 + t + 1e-6) - at(t, 2 + t - 1e-6)) / 2e-6;
    const double area =
        std::sqrt(along.squaredNorm() * around.squaredNorm() - std::pow(along.dot(around), 2));
    CHECK(log_prob_on_manifold(model, at(t, 2 + t)) ==
          doctest::Approx(-std::log(4 * pi * pi * area)).epsilon(1e-7));
  }
}

template <class F>
concept HasLogProb = requires(Model<F> model, Batch<float> y) { model.log_prob(y); };
static_assert(!HasLogProb<Bijective<Base<latent::Circle>, Coupling<2>>> &&
              HasLogProb<Bijective<Base<latent::Ball<2>>, Coupling<2>>>);

TEST_CASE("a circle as a prior gives the nearest point, and von Mises' posterior") {
  const Model<Injective<Base<latent::Circle>>, double> circle;
  CHECK_ERROR(AnyModel<double>(circle).log_prob(Batch<double>{{1, 0}}), "thin_base");
  const Batch<double> y{{0.9, 1.2}};
  const Batch<double> nearest{{0.6, 0.8}};
  CHECK(difference(project(circle, y).values, nearest) < 1e-6);

  const Prior prior{circle};
  const measurement::Matrix<Vec<2>> identity(Batch<double>(Batch<double>::Identity(2, 2)));
  CHECK(difference(restore(prior, identity, y, {.noise = 1}).latents, nearest) < 1e-3);
  const auto posterior = sample_posterior(prior, identity, y, {.noise = 1, .samples = 2000});
  constexpr double mean_length = 0.596133;  // I_1(1.5) / I_0(1.5)
  CHECK(difference(posterior.mean, mean_length * nearest) < 0.03);
  CHECK(difference(posterior.latents[0].rowwise().norm(), Batch<double>::Ones(2000, 1)) < 1e-12);
}

}  // namespace
