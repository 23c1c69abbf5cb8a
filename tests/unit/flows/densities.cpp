#include <leftinv/layers/twin_mlp.hpp>
#include <leftinv/leftinv.hpp>
#include <leftinv/runtime/compiled.hpp>
#include <numbers>

#include "support/laws.hpp"

namespace {

using namespace leftinv;
using testing::difference;
using testing::normal;
using testing::perturb;
using Matrix = Batch<double>;

constexpr double pi = std::numbers::pi;

// Midpoints of side x side cells on a square.
Matrix cells(int side, double low, double high) {
  Matrix points(side * side, 2);
  for (int i = 0; i < side * side; ++i) {
    const auto place = [&](int k) { return low + (high - low) * (k + 0.5) / side; };
    points(i, 0) = place(i / side);
    points(i, 1) = place(i % side);
  }
  return points;
}

// The density integrates to one, and the samples have its mean.
void check_density(const auto& flow, double low, double high) {
  constexpr int side = 80;
  const Matrix points = cells(side, low, high);
  const Eigen::VectorXd mass =
      flow.log_prob(points).array().exp() * std::pow((high - low) / side, 2);
  CHECK(std::abs(mass.sum() - 1) < 5e-3);

  const auto [samples, log_prob] = flow.sample_with_log_prob(4000, Seed{5});
  CHECK(difference(log_prob, flow.log_prob(samples)) < 1e-9);
  CHECK(difference(samples.topRows(3), flow.sample(3, Seed{5})) < 1e-12);
  for (const int axis : {0, 1}) {
    const double mean = mass.dot(points.col(axis));
    const double variance = mass.dot(points.col(axis).cwiseAbs2()) - mean * mean;
    CHECK(std::abs(samples.col(axis).mean() - mean) < 4 * std::sqrt(variance / 4000));
  }
}

TEST_CASE("a Gaussian mixture has its closed form, and its samples follow it") {
  Model<Bijective<Base<GaussianMixture<2>>, On<Vec<2>>>, double> mixture;
  mixture.set_block("0.logits", Point<double, 2>{0, std::log(3)});
  mixture.set_block("0.means", Point<double, 4>{-2, 0, 1, 2});
  const auto exact = [](double x, double y) {
    const double first = std::exp(-(std::pow(x + 2, 2) + y * y) / 2);
    const double second = std::exp(-(std::pow(x - 1, 2) + std::pow(y - 2, 2)) / 2);
    return std::log((first + 3 * second) / (8 * pi));
  };
  CHECK(mixture.log_prob(Point<double, 2>{0.3, -1}) == doctest::Approx(exact(0.3, -1)));
  CHECK(std::isfinite(mixture.log_prob(Point<double, 2>{1e3, -1e3})));
  perturb(mixture, 0.2);
  check_density(mixture, -9, 9);
}

TEST_CASE("a density on the torus is normalised, has no seam, and is zero outside") {
  using Layer = Coupling<2, Spline<2, OnCircle>, Mlp<8>>;
  Model<Bijective<Base<Uniform<angles>>, Layer, Reverse, Layer>, double> torus;
  perturb(torus, 0.2);
  check_density(torus, -pi, pi);
  const auto at = [&](double a, double b) { return torus.log_prob(Point<double, 2>{a, b}); };
  CHECK(std::abs(at(-pi, 1) - at(pi - 1e-9, 1)) < 1e-7);
  CHECK(std::abs(at(1, -pi) - at(1, pi - 1e-9)) < 1e-7);
  CHECK(at(4, 0) == -std::numeric_limits<double>::infinity());
}

TEST_CASE("a composition's density is zero outside its support, as a single model's is") {
  const Model<Bijective<On<Vec<2>>, Reverse>, double> normals;
  const Model<Bijective<On<Vec<2>>, Tanh, On<Vec<2, symbols::between(-1, 1)>>>, double> squash;
  const Matrix y{{0.5, 0}, {0, 2}, {-1, 0}, {0, std::numeric_limits<double>::quiet_NaN()}};
  const Eigen::VectorXd log_prob = (normals >> squash).log_prob(y);
  CHECK(log_prob[0] == doctest::Approx(-std::pow(std::atanh(0.5), 2) / 2 - std::log(1.5 * pi)));
  CHECK(log_prob[1] == -std::numeric_limits<double>::infinity());
  CHECK(log_prob[2] == -std::numeric_limits<double>::infinity());
  CHECK(std::isnan(log_prob[3]));
  CHECK((normals >> squash >> inverse(squash)).log_prob(Point<double, 2>{0, 2}) ==
        doctest::Approx(-2 - std::log(2 * pi)));
}

TEST_CASE("an embedded context is the context that its network gives, in odd dimensions") {
  using Embedding = Chain<Linear<4, 2>, Tanh>;
  using Layers = Chain<Coupling<3, Affine, Mlp<8>>, Autoregressive<3, Affine, Mlp<8>>>;
  Model<Bijective<Context<4, Embedding>, Layers>, double> flow{Seed{1}};
  perturb(flow, 0.3);
  Model<Embedding, double> embedding;
  Model<Bijective<Context<2>, Layers>, double> plain;
  embedding.set_parameters(flow.parameters().first(10));
  plain.set_parameters(flow.parameters().subspan(10));

  const Matrix y = normal(20, 3, 1);
  const Matrix context = normal(20, 4, 2);
  const auto given = flow.given(context);
  CHECK(difference(given.log_prob(y), plain.given(embedding(context)).log_prob(y)) < 1e-12);
  CHECK(difference(given.log_prob(y), flow.given(Matrix(-context)).log_prob(y)) > 0.01);
  CHECK(difference(given(given.inverse(y)), y) < 1e-10);
  CHECK_ERROR(flow.given(normal(20, 3)), "context");

  const Gradient<double> slope = score(flow)(Dataset<double>(y).given(context));
  CHECK(difference(slope.losses, given.log_prob(y)) < 1e-12);
  testing::laws::check_slope([&](const Matrix& at) { return given.log_prob(at).sum(); }, y,
                             slope.inputs);
}

TEST_CASE("an autoregressive layer is triangular, and computes each unit once in both directions") {
  Model<Bijective<Autoregressive<6, Affine, MlpWith<Tanh, 15, 10>>>, double> flow;
  perturb(flow, 0.3);
  const Point<double, 6> y = normal(6, 1);
  for (int i = 0; i < 6; ++i) {
    const Point<double, 6> moved = flow.inverse(Point<double, 6>(y + Point<double, 6>::Unit(i)));
    const Point<double, 6> change = moved - flow.inverse(y);
    for (int j = 0; j < 6; ++j) CHECK((change[j] == 0) == (j < i));
  }

  const auto units = [&](detail::Task task) {
    const auto& programs = detail::Access::network(flow).compiled().tasks;
    int count = 0;
    for (const detail::Step& step : programs[static_cast<std::size_t>(task)].back().steps) {
      if (step.primitive->name == "affine") count += step.call.out[0].rows;
    }
    return count;
  };
  CHECK(units(detail::Task::inverse) == 15 + 10 + 12);
  CHECK(units(detail::Task::forward) == 15 + 10 + 10);  // the first channel's numbers are biases
}

TEST_CASE("a new coupling with twins is the identity, yet its last hidden layer has gradients") {
  const Model<Bijective<Coupling<3, Affine, TwinMlp<8, 7>>>, double> flow{Seed{1}};
  const Matrix y = normal(20, 3);
  CHECK(difference(flow(y), y) < 1e-14);
  // Twins get opposite gradients, and so part. The first 16 numbers belong to the map before.
  const Point<double> slope = gradient(flow, y, Likelihood{}).parameters;
  CHECK(slope.segment(16, 48).norm() > 0.01);
  CHECK(difference(slope.segment(16, 8), Point<double>(-slope.segment(24, 8))) < 1e-14);
}

TEST_CASE("an orthogonal layer stays orthogonal, with log-det zero") {
  Model<Bijective<Orthogonal<5>>, double> rotation{Seed{1}};
  perturb(rotation, 100);
  const Matrix Q = rotation.matrix("0.Q");
  CHECK(difference(Q.lazyProduct(Q.transpose()).eval(), Matrix::Identity(5, 5)) < 1e-12);
  CHECK(rotation.log_det(normal(2, 5)).isZero(0));
}

}  // namespace
