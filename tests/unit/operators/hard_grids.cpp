// On any grid a proved operator inverts, or the grid is refused.
#include <cmath>
#include <leftinv/operator_solvers.hpp>
#include <vector>

#include "fields.hpp"
#include "support/scratch.hpp"

namespace {

using namespace leftinv;
using namespace testing;

// Nodes at ((i + 1/2) / size)^power, with weights that fall by `decades` powers of ten.
Grid graded(int size, double power, double decades = 0) {
  std::vector<double> nodes;
  std::vector<double> weights;
  for (int i = 0; i < size; ++i) {
    const double t = (i + 0.5) / size;
    nodes.push_back(std::pow(t, power));
    weights.push_back(power * std::pow(t, power - 1) * std::pow(10, -decades * t) / size);
  }
  return {nodes, weights};
}

using Default = Bijective<IntegralOp<Field<1>>>;

template <class T>
void check_low_rank(double tolerance) {
  Model<Default, T> model(Grid::uniform(16));
  perturb(model, 0.1);
  CHECK_ERROR(model.on(graded(16, 2)), "expected a grid that tells 16 cosines apart");
  int accepted = 0;
  for (const int size : {16, 18, 20, 24}) {
    for (const Grid& grid : {graded(size, 1.2), graded(size, 1.5), graded(size, 2), graded(size, 3),
                             graded(size, 1, 14), Grid::gauss_legendre(size)}) {
      if (error_of([&] { static_cast<void>(model.on(grid)); }) != "no error") continue;
      ++accepted;
      const Model<Default, T> moved = model.on(grid);
      const Batch<T> u = normal(4, size).template cast<T>();
      CHECK((moved.inverse(moved(u)) - u).norm() < tolerance * u.norm());
    }
  }
  CHECK(accepted >= 10);
}

TEST_CASE("a low-rank operator inverts on every grid that it accepts") {
  check_low_rank<float>(2e-3);
  check_low_rank<double>(1e-7);
}

TEST_CASE("the length of the interval is refused, or does no harm") {
  const Batch<float> u = normal(4, 16).cast<float>();
  Model<Default> low_rank(Grid::uniform(16, 0, 1e-100));
  perturb(low_rank, 0.1);
  CHECK((low_rank.inverse(low_rank(u)) - u).norm() < 1e-5 * u.norm());

  const Model<IntegralOp<Field<1>, Volterra<NeuralKernel<2>>>> G(Grid::uniform(16, 0, 30), Seed{1});
  CHECK((G.inverse(G(u)) - u).norm() < 2e-3 * u.norm());
  CHECK_ERROR(G.on(Grid::uniform(16, 0, 1000)), "in a larger unit");
}

TEST_CASE("a stored model opens on a grid that a new one is refused") {
  const Scratch scratch;
  const Grid grid = graded(20, 1, 9);
  save(Model<Default, double>(grid), scratch.path("graded.safetensors"));
  CHECK_ERROR(Model<Default>(grid), "tells 16 cosines apart");
  CHECK(load<Default>(scratch.path("graded.safetensors")).grid() == grid);
}

namespace formulas {
using namespace integrand;
constexpr auto root = sqrt(abs(x - y)) * u_y / 2;
constexpr auto pole = u_y / (x2 - 2 * y2);
}  // namespace formulas

using Root = IntegralOp<Field<1>, Integrand<formulas::root>>;

TEST_CASE("coordinates that float cannot hold are refused") {
  const Grid late = Grid::uniform(8, 1.7e9, 1.7e9 + 1);
  CHECK_ERROR(Model<Root>(late), "or use double");
  CHECK_ERROR((Model<Chain<On<Field<1>>, WithCoordinates>>(late)), "or use double");
  const Model<Root, double> G(late);
  const Batch<double> u = normal(2, 8);
  CHECK(largest_gap(G(u), G.on(Grid::uniform(8))(u)) < 1e-14);
}

TEST_CASE("a formula must be defined at every pair of nodes") {
  using Pole = Model<IntegralOp<Field<1, 2>, Integrand<formulas::pole>>, double>;
  CHECK_ERROR(Pole(Grid::uniform(2) * Grid({0.1, 0.25, 0.5}, {1, 1, 1})), "at every pair of nodes");
  CHECK(Pole(Grid::uniform(2) * Grid::uniform(3))(normal(1, 6)).allFinite());
}

TEST_CASE("solvers are as accurate in any units") {
  const Model<Root, double> G(Grid::uniform(8));
  const Batch<double> u = normal(2, 8);
  for (const double unit : {1e-200, 1e-14, 1e200}) {
    const Batch<double> z = G(Batch<double>(unit * u));
    for (const auto& found : {solve_by_fixed_point(G, z), solve_by_newton(G, z, z)}) {
      CHECK(found.ok());
      CHECK(largest_gap(found.values / unit, u) < 1e-10);
    }
    CHECK(!check_preimage(G, z, z).ok());
  }
}

}  // namespace
