#include <doctest/doctest.h>

#include <cmath>
#include <leftinv/kernel_methods/draws.hpp>
#include <leftinv/layers/residual.hpp>
#include <leftinv/manifold/geometry.hpp>
#include <leftinv/operators/language.hpp>
#include <leftinv/random/random_linear.hpp>
#include <leftinv/random/units.hpp>

#include "support/numbers.hpp"

namespace {

using namespace leftinv;
using testing::difference;
using testing::normal;
using Matrix = Batch<double>;

constexpr auto bent = symbols::x + 0.5 * tanh(symbols::x);

struct Surface : Injective<Linear<2, 5>, ReLU, Permute<>, Coupling<5, Affine, Mlp<8>>, Embed<5, 6>,
                           Inverse<Elementwise<bent>>> {};

// (z, z^2), since the conditioner's weights are set to 1 and 0.
using Squaring = Chain<Elementwise<symbols::x * symbols::x>, Linear<1, 1>>;
struct Parabola
    : Injective<On<Vec<1, Interval::closed(-1, 2)>>, Embed<1, 2>, Coupling<2, Additive, Squaring>> {
};

Model<Surface, double> surface() {
  Model<Surface, double> model{Seed{1}};
  testing::perturb(model, 0.3);
  return model;
}

Model<Parabola, double> parabola() {
  Model<Parabola, double> model;
  model.set_block("2.1.weight", Matrix{{1}});
  return model;
}

Matrix numerical_jacobian(const auto& model, const Matrix& x) {
  constexpr double h = 1e-6;
  const Matrix steps = h * Matrix::Identity(x.cols(), x.cols());
  const Matrix here = x.replicate(x.cols(), 1);
  return (Matrix(model(Matrix(here + steps))) - Matrix(model(Matrix(here - steps)))).transpose() /
         (2 * h);
}

double log_area(const Matrix& j) {
  const double cross = j.col(0).dot(j.col(1));
  return std::log(j.col(0).squaredNorm() * j.col(1).squaredNorm() - cross * cross) / 2;
}

TEST_CASE("forward mode agrees with differences, through ReLU layers and Newton's method") {
  const auto model = surface();
  const Matrix z = normal(150, 2);
  const Matrix v = normal(150, 2, 1);
  const Matrix volumes = model.log_volume(z);
  const Matrix moved = push_forward(model, z, v);
  for (int i = 0; i < z.rows(); i += 7) {
    const Matrix j = numerical_jacobian(model, z.row(i));
    CHECK(difference(jacobian(model, z.row(i)), j) < 1e-7);
    CHECK(difference(moved.row(i), v.row(i).lazyProduct(j.transpose())) < 1e-7);
    CHECK(volumes(i, 0) == doctest::Approx(log_area(j)).epsilon(1e-7));
  }
  const double one = model.log_volume(Point<double, 2>(z.row(0)));
  CHECK(one == doctest::Approx(volumes(0, 0)).epsilon(1e-12));
  CHECK(difference(model.with(Threads{2}).log_volume(z), volumes) == 0);
  CHECK(model.log_volume(Matrix(0, 2)).rows() == 0);
  CHECK_ERROR(push_forward(model, z, v.topRows(3)), "expected 150 directions, found 3");
  CHECK_ERROR(jacobian(model, z), "expected one point, found 150");
}

TEST_CASE("forward mode passes through iterations, sparse weights and spectral products") {
  Model<Chain<Inverse<Residual<2, 3>>, RandomLinear<2, 6, Sparse<1>>, WinnerTakeAll<0.5>>, double>
      mixed{Seed{1}};
  testing::perturb(mixed, 0.5);
  const Matrix z = normal(1, 2);
  CHECK(difference(jacobian(mixed, z), numerical_jacobian(mixed, z)) < 1e-7);

  for (const int nodes : {255, 256}) {  // by a matrix, and by the FFT
    Model<IntegralOp<Field<1>, Fourier<70>>, double> linear(Grid::periodic(nodes), Seed{1});
    testing::perturb(linear, 0.5);
    const Matrix u = normal(1, nodes);
    const Matrix v = normal(1, nodes, 1);
    CHECK(difference(push_forward(linear, u, v), linear(Matrix(u + v)) - linear(u)) < 1e-10);
  }
}

TEST_CASE("compositions have the Jacobian of the whole") {
  const auto model = surface();
  const auto curve = parabola();
  const Matrix z{{0.7}};
  CHECK(difference(jacobian(curve >> model, z), numerical_jacobian(curve >> model, z)) < 1e-7);
  CHECK(difference(jacobian(model >> inverse(model), normal(1, 2)), Matrix::Identity(2, 2)) < 1e-9);
}

TEST_CASE("each row has the volume at its own context") {
  Model<Bijective<Context<1>, Coupling<2, Affine, Mlp<8>>>, double> flow{Seed{1}};
  testing::perturb(flow, 0.3);
  const Matrix z = normal(200, 2);
  const Matrix context = normal(200, 1, 1);
  CHECK(difference(flow.given(context).log_volume(z), flow.given(context).log_det(z)) < 1e-12);
  const Matrix first = context.topRows(1);
  CHECK(difference(flow.given(first).log_volume(z), flow.given(first).log_det(z)) < 1e-12);
  CHECK_ERROR(flow.given(context).log_volume(z.topRows(3)), "expected 1 or 3 rows, found 200");
}

TEST_CASE("the density on a curve integrates to 1 along it") {
  Model<Injective<Linear<1, 2>, ReLU, Permute<>, Coupling<2, Affine, Mlp<8>>>, double> curve{
      Seed{2}};
  testing::perturb(curve, 0.3);
  const Matrix y = curve(Matrix(Eigen::VectorXd::LinSpaced(4000, -7, 7)));
  const Matrix log_p = log_prob_on_manifold(curve, y);
  double mass = 0;
  for (int i = 1; i < y.rows(); ++i)
    mass += std::exp(log_p(i, 0)) * (y.row(i) - y.row(i - 1)).norm();
  CHECK(mass == doctest::Approx(1).epsilon(0.003));
}

TEST_CASE("project finds the foot of the perpendicular, and stays in the domain") {
  const auto curve = parabola();
  // The normal of the parabola at (1, 1) is (2, -1). The other two points lie beyond its ends.
  const Matrix y{{1.6, 0.7}, {1.5, 9}, {-3, 1}};
  const auto rough = reconstruct(curve, y);
  CHECK(difference(rough.values, Matrix{{1.6, 2.56}, {1.5, 2.25}, {-1, 1}}) < 1e-12);
  CHECK(rough.distances[0] == doctest::Approx(1.86));
  const auto near = project(curve, y);
  CHECK(difference(near.latents, Matrix{{1}, {2}, {-1}}) < 1e-6);
  CHECK(near.distances[0] == doctest::Approx(std::sqrt(0.45)));
  for (const Convergence& each : near.convergence) CHECK(each.converged);
}

TEST_CASE("project is never worse than encoding and decoding, however soon it stops") {
  const auto model = surface();
  const Matrix y = Matrix(model(normal(70, 2))) + 0.3 * normal(70, 6, 1);
  const auto rough = reconstruct(model, y);
  const auto early = project(model, y, {.stopping = {.evaluations = 3}});
  const auto near = project(model, y);
  CHECK((early.distances.array() <= rough.distances.array()).all());
  CHECK((near.distances.array() <= early.distances.array()).all());
  CHECK(near.distances.mean() < 0.9 * rough.distances.mean());
  CHECK(difference(model(near.latents), near.values) < 1e-12);
  CHECK_FALSE(early.convergence[0].converged);
  CHECK(early.convergence[0].evaluations == 3);
  CHECK(early.status.at(0) == RowStatus::out_of_steps);
  CHECK((near.ok() && near.status.size() == near.convergence.size() && !early.ok()));
  CHECK(difference(project(model, y, {.threads = 2}).latents, near.latents) == 0);

  const Point<double, 6> on_it = model(Point<double, 2>{0.3, -1});
  CHECK(project(model, on_it).distances[0] < 1e-9);
  CHECK_ERROR(project(model, Matrix::Constant(1, 6, NAN)), "row 0, column 0: expected a finite");
  CHECK_ERROR(project(model, y, {.stopping = {.evaluations = 0}}), "expected at least 1, found 0");
}

}  // namespace
