#include "leftinv/certify/model.hpp"

#include <doctest/doctest.h>

#include "oracles.hpp"
#include "support/known_weights.hpp"
#include "support/numbers.hpp"

namespace {

using namespace leftinv;
using namespace oracles;
using testing::difference;

using Deep = Chain<Linear<2, 5>, ReLU, Linear<5, 3>, LeakyReLU<0.25>, Reverse, Linear<3, 6>, ReLU>;
using Mixed = Chain<Coupling<2, Additive, Mlp<4>>, Linear<2, 5>, ReLU, Tanh, Linear<5, 5>, ReLU>;

template <class F>
void set_layer(Model<F, double>& model, const std::string& path, const Layer& layer) {
  model.set_block(path + ".weight", layer.W);
  model.set_block(path + ".bias", layer.b);
}

Layer pentagon_layer() {
  return {Eigen::Map<const Batch<double>>(&testing::pentagon.W[0][0], 5, 2), VectorXd::Zero(5)};
}

// The model's numbers, as the oracles take them.
std::vector<Layer> layers_in(const Model<Deep, double>& model) {
  const auto layer = [&](const std::string& path, double slope) {
    return Layer{model.block(path + ".weight"), MatrixXd(model.block(path + ".bias")), slope};
  };
  const Layer reversal{MatrixXd{{0, 0, 1}, {0, 1, 0}, {1, 0, 0}}, VectorXd::Zero(3), 1};
  return {layer("0", 0), layer("2", 0.25), reversal, layer("5", 0)};
}

// The least and the largest ratio among close and distant pairs.
void check_bounds(const auto& map, const LipschitzBounds& bounds, const MatrixXd& x) {
  for (const double share : {1.0, 1e-3}) {
    const MatrixXd other = x + share * (x.colwise().reverse() - x);
    const MatrixXd change = map(x) - map(other);
    const MatrixXd step = x - other;
    for (Index k = 0; k < x.rows(); ++k) {
      const double ratio = change.row(k).norm() / step.row(k).norm();
      REQUIRE(ratio >= bounds.lower * (1 - 1e-9));
      REQUIRE(ratio <= bounds.upper * (1 + 1e-9));
    }
  }
}

TEST_CASE("a model in half precision is certified for its rounded weights") {
  Model<Chain<Linear<16, 16>>, double> model;
  MatrixXd W = MatrixXd::Identity(16, 16);
  W.topLeftCorner(2, 2) = MatrixXd{{1, 1}, {1, 1.0001}};
  model.set_block("0.weight", W);
  CHECK(certify(model).proved());
  CHECK(certify(in_half_precision(model).model).refuted());
}

TEST_CASE("a deep model is inverted where it is proved, and collides exactly where it is refuted") {
  Draw draw(1);
  Model<Deep, double> model;
  int proved_count = 0;
  int later_layers = 0;
  for (int trial = 0; trial < 30; ++trial) {
    set_layer(model, "0", {pentagon_layer().W, draw.gaussian(5, 1).cwiseAbs()});
    set_layer(model, "2", {draw.gaussian(3, 5), draw.gaussian(3, 1)});
    set_layer(model, "5", paired(draw.gaussian(3, 3), draw.gaussian(3, 1)));
    if (trial % 3 == 0) model.set_block("5.bias", draw.gaussian(6, 1));
    const Box box = draw.box(2);
    CertifyOptions options;
    if (trial % 2 == 0) options.domain = box;

    const auto answer = certify(model, options);
    REQUIRE(answer.verdict() != Verdict::unknown);
    if (answer.refuted()) {
      REQUIRE(answer.collision().has_value());
      const Fractions first = exactly(answer.collision()->first);
      const Fractions second = exactly(answer.collision()->second);
      CHECK(collide(layers_in(model), first, second));
      CHECK((contains(options.domain, first) && contains(options.domain, second)));
      later_layers += answer.layer() == "5" ? 1 : 0;
      continue;
    }
    ++proved_count;
    MatrixXd x = draw.integers(10, 2, 0, 1000) / 1000;
    for (Index i = 0; i < 2; ++i) {
      x.col(i) = box.low[i] + x.col(i).array() * (box.high[i] - box.low[i]);
    }
    const auto certified = answer.certified();
    CHECK(difference(certified.inverse(certified(x)), x) < 1e-8);
    check_bounds(certified, lipschitz_bounds(certified), x);
  }
  CHECK(proved_count >= 5);
  CHECK(proved_count <= 25);
  CHECK(later_layers > 0);
}

// After the tanh every value lies in [0, 1), where the last ReLU is never off.
Model<Mixed, double> injective_mixed() {
  Model<Mixed, double> model;
  testing::perturb(model, 0.3);
  set_layer(model, "1", pentagon_layer());
  set_layer(model, "4",
            {MatrixXd::Identity(5, 5) + 0.1 * Draw(2).gaussian(5, 5), VectorXd::Ones(5)});
  return model;
}

TEST_CASE("a certified model keeps its own numbers, and reports what is not in its range") {
  Model<Mixed, double> model = injective_mixed();
  const CertifiedModel<Mixed, double> certified = certify(model).certified();
  const MatrixXd x = Draw(3).gaussian(30, 2);
  const MatrixXd y = model(x);
  testing::perturb(model, 1);
  CHECK(difference(certified(x), y) == 0);
  CHECK(difference(certified.inverse(y), x) < 1e-9);
  const Point<double, 2> one = certified.inverse(Point<double, 5>(y.row(0)));
  CHECK(difference(one.transpose(), x.topRows(1)) < 1e-9);
  CHECK(certified.inverse(MatrixXd(0, 5)).rows() == 0);

  MatrixXd asked = y.topRows(3);
  asked(1, 0) += 0.01;
  asked(2, 0) += 5;
  const Preimages back = invert(certified, asked);
  CHECK(back.status[0] == PreimageStatus::found);
  CHECK(back.status[1] == PreimageStatus::outside_range);
  CHECK(back.residual[1] == doctest::Approx((certified(back.x) - asked).row(1).norm()));
  CHECK(back.status[2] == PreimageStatus::not_converged);
  CHECK_ERROR(certified.inverse(x), "expected 5 numbers in each row, found 2");
  CHECK_ERROR(invert(certified, y / 0.0), "y: expected a finite number");
}

TEST_CASE("a collision in a later layer refutes a model only if it is known to be reached") {
  Model<Mixed, double> model = injective_mixed();
  model.set_block("4.bias", VectorXd::Constant(5, -0.5));
  const auto open = certify(model);
  CHECK(open.verdict() == Verdict::unknown);
  CHECK(open.layer() == "4");
  CHECK((open.layer_collision() && !open.collision()));
  CHECK_ERROR(open.certified(),
              "layer 4, Linear<5, 5> and its ReLU: expected a model that is proved");

  // A coupling is onto, so every input of the layer after it is reached.
  const Layer sunk{pentagon_layer().W, VectorXd::Constant(5, -1)};
  set_layer(model, "1", sunk);
  const auto reached = certify(model);
  REQUIRE(reached.refuted());
  CHECK(reached.layer() == "1");
  const Collision pair = reached.layer_collision().value();
  CHECK(collide({sunk}, exactly(pair.first), exactly(pair.second)));
  CHECK(certify(model, {.domain = Box{VectorXd{{5, 5}}, VectorXd{{6, 6}}}}).verdict() ==
        Verdict::unknown);
}

TEST_CASE("a model's own domain, its widths and the budget count") {
  using symbols::positive;
  Model<Chain<On<Vec<2, positive>>, Linear<2, 2>, ReLU, Tanh, Linear<2, 1>>, double> narrow;
  set_layer(narrow, "1", {MatrixXd::Identity(2, 2), VectorXd::Zero(2)});
  const auto answer = certify(narrow);  // the first ReLU collides only outside the domain
  CHECK(answer.refuted());
  CHECK(answer.layer() == "4");
  CHECK((!answer.collision() && !answer.layer_collision()));

  const auto hurried = certify(injective_mixed(), {.budget = {.nodes = 1}});
  CHECK(hurried.layer() == "1");
  CHECK(std::string(hurried.reason()) == "the budget of nodes ran out");
  CHECK_ERROR(certify(narrow, {.domain = Ball{VectorXd::Zero(3)}}),
              "expected a vector of length 2");
  CHECK_ERROR(certify(narrow, {.domain = Ball{VectorXd::Ones(2), 2}}),
              "expected inputs from 0 to inf, as the model declares, found -1 to 3");
  CHECK_ERROR(certify(narrow, {.budget = {.nodes = -1}}), "budget: expected");
}

TEST_CASE("the bounds of a whole network enclose its ratios, for every layer that has them") {
  using Bounded = Injective<ActNorm, Residual<2, 4>, Coupling<2, Additive, Mlp<4>>,
                            FixedReLU<testing::pentagon>, GraphOf<Chain<Linear<5, 1>, Tanh>>,
                            Linear<6, 13>, ReLU, Linear<13, 13>, LeakyReLU<0.25>, Reverse>;
  Model<Bounded, double> model;
  testing::perturb(model, 0.3);
  const MatrixXd x = Draw(4).gaussian(200, 2);
  const LipschitzBounds bounds = lipschitz_bounds(model);
  CHECK(bounds.lower > 1e-4);
  CHECK(bounds.upper < 1e3);
  check_bounds(model, bounds, x);

  // Each unit alone, since a product is loose enough to hide a wrong factor.
  MatrixXd values = x;
  const auto& network = detail::Access::network(model);
  const auto units = detail::exact::units_of<true>(model);
  const auto forwards = [&]<class... Ps>(detail::List<Ps...> /*placed*/) {
    const std::size_t* position = network.outline().top.data();
    using Numbers = detail::exact::LayerNumbers<double>;
    return std::vector{Numbers{&network, *position++}.alone<Ps>(detail::Task::forward)...};
  }(detail::place<Bounded, detail::alone<Bounded>>());
  for (std::size_t k = 0; k < units.size(); ++k) {
    const LipschitzBounds own = detail::exact::bounds_of({units[k]}, {});
    const bool paired_rows = k == 5;
    const auto map = [&](const MatrixXd& v) -> MatrixXd {
      return paired_rows ? forwards[k + 1](forwards[k](v)) : forwards[k](v);
    };
    check_bounds(map, own, values);
    values = map(values);
    k += paired_rows ? 1 : 0;
  }

  const LipschitzBounds saturating = lipschitz_bounds(injective_mixed());
  CHECK(saturating.lower == 0);
  check_bounds(injective_mixed(), saturating, x);
  CHECK(std::isinf(lipschitz_bounds(Model<Coupling<2, Affine, Mlp<4>>, double>()).upper));
}

}  // namespace

TEST_CASE("a unit that float would make constant is refused, and a negligible weight is not") {
  static constexpr Weights<2, 1> vanishing{{{1}, {-1e-50}}};
  CHECK_THROWS_WITH(Model<FixedReLU<vanishing>>{}, doctest::Contains("use a model in double"));
  static constexpr Weights<1, 2> negligible{{{1, 1e-50}}, {1e-50}};
  static_assert(detail::weight_beyond_float(negligible) == 0);
}
