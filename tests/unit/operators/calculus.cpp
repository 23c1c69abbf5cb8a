#include <doctest/doctest.h>

#include <cmath>
#include <leftinv/operators.hpp>
#include <numbers>

#include "fields.hpp"
#include "support/numbers.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::testing;

// The mean square of a derivative's error. The order 0 stands for the Laplacian.
struct Mismatch {
  static constexpr Side data = Side::input;
  static constexpr Side targets = Side::output;
  int axis;
  int order;
  Differences how = {};

  auto operator()(auto& net, const auto& u, const auto& expected) const {
    const auto found = order == 0 ? laplacian(net, u, how) : derivative(net, u, axis, order, how);
    return mean(square(found - expected));
  }
};

template <int Dim>
double mismatch(const Grid& grid, const Mismatch& loss, const auto& u, const auto& expected) {
  const Model<On<Field<1, Dim>>, double> identity(grid);
  return std::sqrt(
      Objective<double>(identity, loss)(sampled(grid, u), sampled(grid, expected)).loss);
}

TEST_CASE("differences are exact for polynomials of their degree, up to the edges of any grid") {
  const auto u = [](double x, double y) { return x * x * y * y + x * x * x - y; };
  const auto u_y = [](double x, double y) { return 2 * x * x * y - 1; };
  const auto curvature = [](double x, double y) { return 2 * (x * x + y * y) + 6 * x; };
  const Grid cloud = Grid::scattered(normal(200, 2), std::vector(200, 1.0));
  for (const Grid& grid :
       {Grid::gauss_legendre(7, -3, 2) * Grid::trapezoid(5), disc(8), l_shape(4), cloud}) {
    CAPTURE(grid.size());
    CHECK(mismatch<2>(grid, {1, 1}, u, u_y) < 1e-10);
    CHECK(mismatch<2>(grid, {0, 0}, u, curvature) < 1e-9);
  }
  CHECK(mismatch<2>(cloud, {1, 1, {.degree = 2}}, u, u_y) > 0.01);
}

TEST_CASE("differences converge at their order, in any unit") {
  for (const double length : {1e-6, 1e6}) {
    const auto error = [&](int nodes) {
      const Grid line = Grid::uniform(nodes, 5 * length, 6 * length);
      return mismatch<3>(
          Grid::uniform(2) * line * Grid::uniform(3), {1, 1},
          [&](double x, double y, double z) { return (x + z) * length * std::exp(y / length); },
          [&](double x, double y, double z) { return (x + z) * std::exp(y / length); });
    };
    CHECK(error(16) / error(32) > 15);
  }
  const auto on_l_shape = [](int cells) {
    const auto wave = [](double x, double y) { return std::exp(x - y); };
    return mismatch<2>(l_shape(cells), {0, 1}, wave, wave);
  };
  CHECK(on_l_shape(6) / on_l_shape(12) > 15);
}

TEST_CASE("periodic derivatives are exact for every frequency that the grid holds") {
  for (const int nodes : {8, 9, 1024}) {
    const Grid grid = Grid::uniform(2) * Grid::periodic(nodes, 0, 2 * std::numbers::pi);
    for (const int order : {1, 2, 3, 4}) {
      const auto waves = [](int turns) {
        return [turns](double x, double y) {
          const double shift = turns * std::numbers::pi / 2;
          return x * std::pow(3, turns) * std::sin(3 * y + 1 + shift) +
                 std::pow(4, turns) * std::cos(4 * y + shift);
        };
      };
      const double rounding = 1e-14 * std::pow(nodes, order);
      CHECK(mismatch<2>(grid, {1, order, {.periodic = true}}, waves(0), waves(order)) < rounding);
    }
  }
}

TEST_CASE("a derivative that the grid cannot give is refused") {
  const auto x = [](double first, double /*second*/) { return first; };
  const Grid square = Grid::uniform(4) * Grid::gauss_legendre(6);
  CHECK_ERROR(mismatch<2>(square, {2, 1}, x, x), "expected an axis from 0 to 1, found 2");
  CHECK_ERROR(mismatch<2>(square, {0, 1}, x, x), "expected more than 4 nodes along axis 0");
  CHECK_ERROR(mismatch<2>(square, {1, 5}, x, x), "found the order 5 and the degree 4");
  CHECK_ERROR(mismatch<2>(square, {1, 1, {.periodic = true}}, x, x), "periodic or uniform grid");
  const Grid diagonal = Grid::scattered(normal(40, 1).replicate(1, 2), std::vector(40, 1.0));
  CHECK_ERROR(mismatch<2>(diagonal, {0, 1}, x, x), "lie close to a curve");
}

// -u'' = f, where u = x (1 - x) net(f) vanishes at both ends.
struct PoissonResidual {
  static constexpr Side data = Side::input;
  auto operator()(auto& net, const auto& f) const {
    const auto x = coordinate(net);
    return integral(net, square(laplacian(net, x * (1 - x) * net(f)) + f));
  }
};

TEST_CASE("an operator learns an equation from its residual alone") {
  const Grid grid = Grid::trapezoid(24);
  const Batch<double> x = sampled(grid, [](double at) { return at; });
  const Batch<double> ones = constant_field(grid, 1);
  const Batch<double> sources = normal(64, 1) * ones + normal(64, 1, 2) * x;
  Model<IntegralOp<Field<1>, LowRank<2, 2>, LearnedW<1>>, double> model(grid, Seed{1});
  fit(model, sources, PoissonResidual{},
      {.steps = 1500, .batch = 16, .learning_rate = 0.02, .threads = 1, .progress = false});
  // For f = 1 + x the solution is x (1 - x) (4 + x) / 6.
  CHECK(difference(model(ones + x), (4 * ones + x) / 6) < 0.03);
}

}  // namespace
