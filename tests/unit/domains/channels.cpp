#include <doctest/doctest.h>

#include <cmath>
#include <leftinv/certify.hpp>
#include <leftinv/images.hpp>
#include <leftinv/leftinv.hpp>
#include <numbers>
#include <string>
#include <vector>

#include "support/numbers.hpp"
#include "support/scratch.hpp"

namespace {

using namespace leftinv;
using symbols::between;
using symbols::conditioned;
using symbols::positive;
using symbols::x;
using testing::difference;

constexpr Interval line{};
constexpr double never = -Interval::infinity;
using Mixed = VecOf<line, positive, between(0.1, 0.7)>;

static_assert(output_space<Chain<On<Mixed>, Reverse>>.domain_of(0) == between(0.1, 0.7));
static_assert(output_space<Chain<On<Mixed>, Permute<1, 2, 0>, Embed<3, 5>>>.domain_of(0) ==
              positive);
static_assert(CanBeBijective<On<Mixed>, Reverse, Coupling<3, Affine, Mlp<4>, KeepFirst<2>>>);
static_assert(CanBeBijective<On<Mixed>, Elementwise<2 * x + 0.1>,
                             On<VecOf<line, between(0.1, Interval::infinity), between(0.3, 1.5)>>>);
static_assert(
    CanBeBijective<Coupling<2, Law<exp(x + conditioned<"t">)>>, On<VecOf<line, positive>>>);
static_assert(CanBeBijective<Inverse<Bijective<Onto<Mixed>>>, On<Vec<3>>>);
static_assert(CanBeInjective<On<Mixed>, Reverse, OnFirst<2, Elementwise<log(x)>>>);
static_assert(!CanBeInjective<On<Mixed>, OnFirst<2, Elementwise<log(x)>>>);
static_assert(!CanBeInjective<On<Mixed>, Reverse, On<Mixed>> &&
              !CanBeBijective<On<Mixed>, Linear<3, 3>>);
static_assert(!CanBeInjective<On<Mixed>, Permute<>, On<Mixed>>);

// It says that it keeps any domain, and does not know that channels can differ.
struct Rotate {
  static std::string name() { return "Rotate"; }
  static constexpr Description describe(const Setting& setting) {
    return rearrangement(setting, "a permutation");
  }
};
static_assert(!CanBeInjective<On<Mixed>, Rotate, On<Mixed>> && !CanBeBijective<On<Mixed>, Rotate>);
static_assert(stretch_of<Chain<On<Mixed>, Rotate>> == Stretch{});

// By the midpoint rule on a box that holds nearly all of it.
double mass_of(const AnyModel<double>& model, const Interval& across, const Interval& up) {
  constexpr int side = 500;
  Batch<double> cells(side * side, 2);
  for (int i = 0; i < side * side; ++i) {
    const int row = i / side;
    cells.row(i) << std::lerp(across.low, across.high, (i % side + 0.5) / side),
        std::lerp(up.low, up.high, (row + 0.5) / side);
  }
  return model.log_prob(cells).array().exp().mean() * (across.high - across.low) *
         (up.high - up.low);
}

template <class F>
Model<F, double> perturbed() {
  Model<F, double> model;
  testing::perturb(model, 0.1);
  return model;
}

TEST_CASE("a bijection onto its image has a density of mass 1") {
  const auto is_one = [](double mass) { return std::abs(mass - 1) < 0.01; };
  using Sheared = Injective<Base<Uniform<>>, Linear<2, 2>, Coupling<2, Affine, Mlp<4>>>;
  CHECK(is_one(mass_of(perturbed<Sheared>(), between(-3, 3), between(-3, 3))));
  using Squashed =
      Injective<On<Vec<2>>, Tanh, Elementwise<symbols::parameter<"a", positive> * x>, ActNorm>;
  CHECK(is_one(mass_of(perturbed<Injective<On<Vec<2>>, Elementwise<x / 3>, Squashed>>(),
                       between(-2, 2), between(-2, 2))));
  // The inverse of a circular spline would bring any number back into its box.
  using Wrapped = Injective<Base<Uniform<angles>>, Coupling<2, Spline<4, OnCircle>, Mlp<4>>,
                            Elementwise<x / 2>, Linear<2, 2>>;
  CHECK(is_one(mass_of(perturbed<Wrapped>(), between(-4, 4), between(-4, 4))));
  CHECK(
      is_one(mass_of(perturbed<Injective<Simplex<3>>>(), between(-0.2, 1.1), between(-0.1, 1.1))));
  CHECK(is_one(mass_of(perturbed<Injective<Onto<VecOf<between(0.1, 0.7), between(-1, 1)>>>>(),
                       between(0, 1), between(-2, 2))));

  const auto flow = perturbed<Injective<Base<Uniform<>>, On<Vec<2>>>>();
  const auto turn = perturbed<Bijective<Linear<2, 2>>>();
  const Batch<double> points{{0.5, 0.5}, {0.5, 1.5}};
  CHECK((flow >> turn).log_prob(turn(points))[0] == doctest::Approx(-turn.log_det(points)[0]));
  CHECK((flow >> turn).log_prob(turn(points))[1] == never);
}

TEST_CASE("pixels over 255 have a density, at both ends too") {
  const Model<Injective<Base<Uniform<Interval::closed(0, 255)>>, On<Vec<1>>, Elementwise<x / 255>>>
      pixels;
  const Batch<float, 1> found = pixels.log_prob(Batch<float, 1>{{0, 0.5, 1, 1.001, -1e-6}});
  CHECK(found.head(3).cwiseAbs().maxCoeff() < 1e-6);
  CHECK(found.tail(2).maxCoeff() == never);
}

TEST_CASE("an end that is a parameter is respected, and describe warns of it") {
  using Power = Injective<Onto<Vec<1, positive>>, BoxCox<>>;
  const Model<Power, double> model;
  CHECK(model.log_prob(Point<double, 1>{0}) ==
        doctest::Approx(-0.5 * std::log(2 * std::numbers::pi)));
  CHECK(model.log_prob(Point<double, 1>{-1.01}) == never);
  CHECK(description_of<Power>().find("warning") != std::string::npos);
}

TEST_CASE("Onto stays inside its intervals in float, and refuses those that float cannot hold") {
  const Model<Bijective<Onto<VecOf<between(0.1, 0.7), positive, between(-Interval::infinity, 5)>>>>
      model;
  const Batch<float> far{{40, -200, 40}, {-40, -110, 30}};
  CHECK(model.log_prob(model(far)).allFinite());
  CHECK(difference(model(Batch<float>{{0, 0, 0}}), Batch<float>{{0.4, 1, 4}}) < 1e-7);
  CHECK_ERROR((Model<Bijective<Onto<Vec<1, between(1.7e9, 1.7e9 + 60)>>>>{}),
              "use a model in double");

  Model<Bijective<Onto<VecOf<positive, between(0, 1)>>>> flow;
  CHECK_ERROR(fit(flow, Batch<float>{{3, 0.5}, {2, 1.5}}, Likelihood{}, {.progress = false}),
              "row 1, column 1: expected a number in the support (0, 1)");
}

TEST_CASE("bounds that are set at run time are saved, and give the density of fixed ones") {
  using Free = Injective<ActNorm, OntoBounds<4>>;
  constexpr Interval below_two = between(-Interval::infinity, -2);
  const std::vector bounds{between(-1, 3), positive, line, below_two};
  Model<Free, double> model;
  set_bounds(model, bounds);
  const testing::Scratch scratch;
  save(model, scratch.path("model"));
  CHECK(get_bounds(load<Free>(scratch.path("model"))) == bounds);

  const Model<Injective<Onto<VecOf<between(-1, 3), positive, line, below_two>>>, double> fixed;
  const Batch<double> rows{
      {0, 1, 2, -3}, {2.9, 1e-3, -1, -2.5}, {3, 1, 2, -3}, {0, 0, 2, -3}, {0, 1, 2, -1}};
  CHECK(difference(load_any<double>(scratch.path("model")).log_prob(rows), fixed.log_prob(rows)) <
        1e-14);
  CHECK(model.log_prob(rows).tail(3).maxCoeff() == never);

  CHECK_ERROR(set_bounds(model, {line}), "expected 4 intervals, found 1");
  CHECK_ERROR(set_bounds(model, {line, between(2, 1), line, line}),
              "channel 1: expected low < high");
  CHECK_ERROR(model.set_block("1.bounds", Batch<double>::Zero(8, 1)), "an upper bound above 0");
  set_bounds(model, {line, between(1.7e9, 1.7e9 + 600), line, line});
  CHECK_ERROR(Model<Free>(model), "use");
}

TEST_CASE("a density has no seam at an angle that a coupling keeps") {
  using Cylinder =
      Bijective<Base<Independent<Uniform<angles>, Normal>>, Coupling<2, Affine, Mlp<8>>>;
  const Batch<double, 1> found =
      perturbed<Cylinder>().log_prob(Batch<double>{{-3.14159265, 1}, {3.14159265, 1}, {0, 1}});
  CHECK(std::abs(found[0] - found[1]) < 1e-7);
  CHECK(std::abs(found[0] - found[2]) > 1e-3);
}

TEST_CASE("a collision outside one channel's domain refutes nothing") {
  Model<Chain<On<VecOf<line, positive>>, Linear<2, 3>, ReLU>, double> model;
  model.set_block("1.weight", Batch<double>{{1, 0}, {-1, 0}, {0, 1}});
  model.set_block("1.bias", Batch<double>::Zero(3, 1));
  CHECK(!certify(model).refuted());
}

template <class Layer, class T>
void check_stays_inside(int inputs) {
  const Model<Injective<Layer>, T> model;
  for (const double spread : {1, 4, 12}) {
    const Batch<T> values = model(Batch<T>((spread * testing::normal(3000, inputs)).cast<T>()));
    INFO(Layer::name(), " with ", sizeof(T), " bytes, at a spread of ", spread);
    CHECK(model.inverse(values).allFinite());
    if constexpr (requires { model.log_prob(values); }) CHECK(model.log_prob(values).allFinite());
  }
}

TEST_CASE_TEMPLATE("rounding never takes a constraint out of its set", T, float, double) {
  check_stays_inside<Simplex<3>, T>(2);
  check_stays_inside<Simplex<60>, T>(59);
  check_stays_inside<Ordered<9>, T>(9);
  check_stays_inside<CorrelationCholesky<2>, T>(1);
  check_stays_inside<CorrelationCholesky<10>, T>(45);
  check_stays_inside<CorrelationCholesky<10, Entries::all>, T>(45);
}

TEST_CASE("the constraints give what they name, at a large size and far out") {
  const Batch<double> free = 3 * testing::normal(5, 435);
  const Model<Injective<CorrelationCholesky<30, Entries::all>>, double> correlation;
  const Batch<double> factors = correlation(free);
  for (int i = 0; i < 30; ++i) {
    CHECK(factors.row(0).segment(i * (i + 1) / 2, i + 1).squaredNorm() ==
          doctest::Approx(1).epsilon(1e-13));
    CHECK(factors(0, i * (i + 3) / 2) > 0);
  }
  CHECK(difference(correlation.inverse(factors), free) < 1e-12);

  const Model<Injective<Simplex<436, Entries::all>>> simplex;
  const Batch<float> weights = simplex(Batch<float>((free.array() + 200).cast<float>()));
  CHECK(difference(weights.rowwise().sum(), Batch<double>::Ones(5, 1)) < 1e-4);
  const Batch<float> rising = Model<Injective<Ordered<435>>>{}(Batch<float>(free.cast<float>()));
  CHECK((rising.rightCols(434) - rising.leftCols(434)).minCoeff() >= 0);

  const Model<Injective<CovarianceCholesky<40>>, double> covariance;
  const Batch<double> lower = covariance(Batch<double>::Constant(1, 820, -1));
  CHECK((lower.array() > 0).count() == 40);
  CHECK(lower(0, 819) == doctest::Approx(std::exp(-1)));
  CHECK(covariance.log_prob(Batch<double>(-lower))[0] == never);
}

}  // namespace
