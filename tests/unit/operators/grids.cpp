#include <cmath>
#include <leftinv/base/grid.hpp>
#include <numbers>

#include "support/numbers.hpp"

namespace {

using namespace leftinv;

double integral(const Grid& grid, const auto& f) {
  double total = 0;
  for (int i = 0; i < grid.size(); ++i) total += grid.weight(i) * f(grid.node(i));
  return total;
}

TEST_CASE("each quadrature has its order") {
  const auto error = [](const Grid& grid) {
    return integral(grid, [](double x) { return std::exp(x); }) - (std::numbers::e - 1);
  };
  CHECK(error(Grid::uniform(16)) / error(Grid::uniform(32)) == doctest::Approx(4).epsilon(1e-3));
  CHECK(error(Grid::trapezoid(17)) / error(Grid::trapezoid(33)) ==
        doctest::Approx(4).epsilon(1e-3));
  const auto wave = [](double x) { return 1 / (2 + std::cos(x)); };
  const double turn = 2 * std::numbers::pi;
  CHECK(std::abs(integral(Grid::periodic(32, 0, turn), wave) - turn / std::sqrt(3)) < 1e-13);
  for (const int size : {1, 2, 7, 300}) {
    const auto power = [&](double x) { return 2 * size * std::pow(x, 2 * size - 1); };
    CHECK(std::abs(integral(Grid::gauss_legendre(size), power) - 1) < 1e-12);
  }
}

TEST_CASE("a rectangle numbers its last axis fastest") {
  const Grid grid = Grid::periodic(2, 0, 4) * Grid({0.1, 0.2, 0.9}, {0.25, 0.25, 0.5});
  CHECK(grid.size() == 6);
  CHECK(grid.node(5, 0) == 2);
  CHECK(grid.node(5, 1) == 0.9);
  CHECK(grid.weight(5) == 1);
  CHECK(grid.wraps_evenly(0));
  CHECK(!grid.wraps_evenly(1));
}

TEST_CASE("a bad grid is refused") {
  CHECK_ERROR(Grid::trapezoid(1), "expected 2 to");
  CHECK_ERROR(Grid::uniform(4, 1, 1), "low < high");
  CHECK_ERROR(Grid({0.5, 0.5}, {1, 1}), "grid node 1: expected nodes that rise");
  CHECK_ERROR(Grid({0.2, 0.5}, {1, 0}), "grid node 1: expected a positive weight");
  CHECK_ERROR(Grid({0.2, 0.5}, {1}), "expected 2 weights, found 1");
  CHECK_ERROR(Grid::uniform(2) * Grid::uniform(2) * Grid::uniform(2) * Grid::uniform(2),
              "2 or 3 axes in all, found 3 and 1");
}

}  // namespace
