#include <doctest/doctest.h>

#include <cmath>
#include <leftinv/laws.hpp>
#include <leftinv/leftinv.hpp>
#include <string>

#include "known_systems.hpp"
#include "support/numbers.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::testing::known_systems;
using testing::difference;

#define LEFTINV_REFUSED(Name)                                                    \
  static_assert(!InjectiveMap<Name> && detail::summary_of<Name>.obstacle.rule == \
                                           Rule::system_output_is_not_proved_injective)
LEFTINV_TEMPTING_SYSTEMS(LEFTINV_REFUSED);
#undef LEFTINV_REFUSED

// Without its type, so that this is compiled once.
void check_inverse(const AnyModel<double>& model, const Space& input) {
  INFO(model.description());
  const Batch<double> x = detail::laws::inputs_for(input, {}, 500);
  const Batch<double> y = model.forward(x);
  CHECK(difference(model.inverse(y), x) < 1e-10);
  for (int row = 0; row < 5; ++row) {
    const double expected = detail::laws::numerical_log_det(
        [&](const Batch<double>& at) { return model.forward(at); }, x.row(row));
    CHECK(model.log_det(Batch<double>(x.row(row)))(0) == doctest::Approx(expected).epsilon(1e-6));
  }
}

TEST_CASE("every known system is proved, inverts to 1e-10, and has the Jacobian's log-det") {
#define LEFTINV_INVERTED(Name) check_inverse(Model<Injective<Name>, double>{}, input_space<Name>)
  LEFTINV_INJECTIVE_SYSTEMS(LEFTINV_INVERTED);
#undef LEFTINV_INVERTED
}

static_assert(CanBeBijective<Banana> && CanBeBijective<Pendulum> && CanBeBijective<YCbCr> &&
              CanBeBijective<Twist>);
static_assert(CanBeBijective<Mixed, On<VecOf<positive, between(-1, 1)>>> && !CanBeBijective<Mixed>);
static_assert(!CanBeBijective<Rising> && !CanBeBijective<Polar> &&
              !CanBeBijective<Shares, On<VecOf<positive, positive>>>);

TEST_CASE("the derived inverse prints") {
  CHECK(inverse_text<Polar>() == "layer 1:\nx0 = hypot(y0, y1)\nx1 = atan2(y1, y0)\n");
  CHECK(inverse_text<Chain<Shares, Reverse, Elementwise<log(x)>>>() ==
        "layer 2:\nx = exp(y)\nlayer 1: the inverse of Reverse\nlayer 0.1:\nx0 = y1 * y0\nx1 = y0 "
        "- x0\n");
  CHECK(inverse_text<Entwined>().starts_with(
      "layer 0:\nsolve s0 + tanh(s1) / 2 = y0\n  and s1 + sin(s0) = y1\n"));
  CHECK(Banana::name() == "System<x1 + m * x0 * x0, x0; parameter m>");
}

TEST_CASE("a system may have more outputs than variables, and then has a left inverse") {
  const Model<Injective<System<cos(x) + y, sin(x) * y, x + y, 2 * y>>, double> model;
  const Batch<double> at = testing::normal(20, 2);
  CHECK(difference(model.inverse(model(at)), at) < 1e-14);
  static_assert(!InjectiveMap<System<x + y>> && !InjectiveMap<System<x + y, x + y>> &&
                !InjectiveMap<System<y, 2 * y>>);
}

TEST_CASE("circles, spheres and tori are proved, and so is a swirl") {
  constexpr auto turn = between(-pi, pi);
  using Circle = OnBox<System<cos(x), sin(x)>, turn>;
  using Globe = OnBox<System<sin(x) * cos(y), sin(x) * sin(y), cos(x)>, between(0, pi), turn>;
  using Tyre =
      OnBox<System<(3 + cos(y)) * cos(x), (3 + cos(y)) * sin(x), sin(y)>, turn, between(0, 2 * pi)>;
  const auto check = [](const AnyModel<double>& model, const Space& input) {
    const Batch<double> at = detail::laws::inputs_for(input, {}, 200);
    CHECK(difference(model.inverse(model.forward(at)), at) < 1e-10);
  };
  check(Model<Injective<Circle>, double>{}, input_space<Circle>);
  check(Model<Injective<Globe>, double>{}, input_space<Globe>);
  check(Model<Injective<Tyre>, double>{}, input_space<Tyre>);

  using Swirl = OnBox<System<x * cos(y + 3 * x), x * sin(y + 3 * x)>, positive, turn>;
  check_inverse(Model<Injective<Swirl>, double>{}, input_space<Swirl>);
  static_assert(
      !InjectiveMap<OnBox<System<cos(x), sin(x)>, Interval::closed(-pi, pi)>> &&
      !InjectiveMap<OnBox<System<x * cos(y + y * x), x * sin(y + y * x)>, positive, turn>> &&
      !InjectiveMap<
          OnBox<System<(1 + 2 * cos(y)) * cos(x), (1 + 2 * cos(y)) * sin(x), sin(y)>, turn, turn>>);
}

TEST_CASE("Box and Muller's map gives the normal density, and the softmax none off its simplex") {
  const Model<Injective<Base<Uniform<between(0, 1)>>, BoxMuller>, double> normal;
  const Batch<double> points = testing::normal(50, 2);
  const Batch<double> expected = -0.5 * points.rowwise().squaredNorm().array() - std::log(2 * pi);
  CHECK(difference(normal.log_prob(points), expected) < 1e-12);

  const Model<Injective<Softmax>, double> by_solver;
  const Model<Injective<Simplex<4>>, double> by_formula;
  const Batch<double> shares{
      {0.2, 0.3, 0.1}, {1e-9, 0.5, 0.4999}, {0.5, 0.4, 0.2}, {-0.1, 0.2, 0.2}, {2, 3, 4}};
  CHECK(difference(by_solver.log_prob(shares), by_formula.log_prob(shares)) < 1e-9);
  CHECK(by_solver.log_prob(shares).tail(3).maxCoeff() == -Interval::infinity);
}

TEST_CASE("a point off the image has no density, though a formula gives it a preimage") {
  using Wedge = OnBox<System<x * cos(y), x * sin(y)>, positive, between(0, 1)>;
  const Model<Injective<Onto<VecOf<positive, between(0, 1)>>, Wedge>, double> wedge;
  const Batch<double, 1> found = wedge.log_prob(Batch<double>{{1, 0.5}, {1, 2}, {-1, -0.5}});
  CHECK((std::isfinite(found[0]) && found[1] == -Interval::infinity &&
         found[2] == -Interval::infinity));

  // Undoing the root squares, which would forget the sign.
  const Model<Injective<System<x, x + sqrt(exp(y))>>, double> root;
  CHECK(root.log_prob(Point<double, 2>{1, 0}) == -Interval::infinity);
}

TEST_CASE("the solver finds roots from which Newton's method alone runs away, in float too") {
  using Flat =
      Injective<System<atan(20 * (x - 3)) + tanh(y) / 2, atan(5 * (y + 6)) - sigmoid(x) / 4>>;
  Batch<double> at = 0.2 * testing::normal(200, 2);
  at.col(0).array() += 3;
  at.col(1).array() -= 6;
  const Model<Flat, double> wide;
  CHECK(difference(wide.inverse(wide(at)), at) < 1e-10);
  const Model<Flat> narrow;
  CHECK(difference(narrow.inverse(narrow(Batch<float>(at.cast<float>()))), at) < 1e-4);
}

TEST_CASE("the solver and its gradient do not divide by a tiny slope") {
  const Model<Injective<System<y + 2 * tanh(x), x - atan(y) / 4>>, double> model;
  Batch<double> at = testing::normal(200, 2);
  at.col(0).array() += 33;
  const Batch<double> values = model(at);
  CHECK(difference(model.inverse(values), at) < 1e-12);
  // There x = y1 + atan(y) / 4 and y = y0 - 2, and the log-det is 0.
  Batch<double> expected = at;
  expected.col(1) = -at.col(0);
  expected.col(0) = -at.col(1).array() - at.col(0).array() / (4 + 4 * at.col(1).array().square());
  CHECK(difference(score(model)(values).inputs, expected) < 1e-10);
}

TEST_CASE("the solver finds roots beside a pole on the edge of the box, and on a closed edge") {
  const Model<
      Injective<OnBox<System<x - atan(y), y + 0.9 * tan(x)>, between(-pi / 2, pi / 2), line>>,
      double>
      steep;
  Batch<double> at = 2 * testing::normal(500, 2);
  at.col(0) = Eigen::VectorXd::LinSpaced(500, -1.57, -1.5);
  CHECK(difference(steep.inverse(steep(at)), at) < 1e-10);

  const Model<Injective<OnBox<Entwined, Interval::closed(1, 2), line>>, double> closed;
  at.col(0).setConstant(2);
  CHECK(difference(closed.inverse(closed(at)), at) < 1e-13);
}

TEST_CASE("the solver finds a variable that one output has rounded away and another saturates in") {
  using Swamped = Injective<System<x + exp(y), y - atan(x) / 4>>;
  Batch<double> at = testing::normal(300, 2);
  at.col(1) = Eigen::VectorXd::LinSpaced(300, 10, 45);
  const Model<Swamped, double> wide;
  CHECK(difference(wide.inverse(wide(at)), at) < 1e-10);
  at.col(1) = Eigen::VectorXd::LinSpaced(300, 10, 20);
  const Model<Swamped> narrow;
  CHECK(difference(narrow.inverse(narrow(Batch<float>(at.cast<float>()))), at) < 1e-3);
}

TEST_CASE("the solver does not stop where its estimate of rounding overflows") {
  const Model<Injective<OnBox<System<x * y, x / y>, positive, positive>>> model;
  Batch<float> at(2, 2);
  at << 4.51764e12F, 1.05896e-14F, 1.80869e13F, 2.46906e-15F;
  const Batch<float> found = model.inverse(model(at));
  CHECK(difference(found.cwiseQuotient(at), Batch<float>::Ones(2, 2)) < 1e-5);
}

TEST_CASE("a fit finds a system's parameter") {
  Model<Injective<Banana>, double> flow;
  Batch<double> data = testing::normal(2000, 2);
  data.col(0) += 1.5 * data.col(1).cwiseAbs2();
  fit(flow, data, Likelihood{}, {.steps = 400, .learning_rate = 0.05, .progress = false});
  CHECK(flow.matrix("0.m")(0, 0) == doctest::Approx(1.5).epsilon(0.03));
}

}  // namespace
