// Operators on scattered nodes.
#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <leftinv/any_model.hpp>
#include <leftinv/operator_solvers.hpp>
#include <numbers>
#include <vector>

#include "fields.hpp"
#include "support/numbers.hpp"
#include "support/scratch.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::testing;

using Plane = Field<1, 2>;

// Its slope is up to 1.5 times the area, but its integral over y stays below 1.
constexpr auto growth = [] {
  using namespace integrand;
  return 0.2 * exp(x * y + x2 * y2) * u_y;
}();
struct Fredholm : Bijective<IntegralOp<Plane, Integrand<growth>>> {};

// The integrals of exp(a y + b y2).
double over_disc(double a, double b) {
  double total = 0;
  double term = std::numbers::pi;
  for (int k = 1; k < 30; ++k)
    total += std::exchange(term, term * (a * a + b * b) / (4 * k * (k + 1)));
  return total;
}
double over_l_shape(double a, double b) {
  return (4 * std::sinh(a) * std::sinh(b) - std::expm1(a) * std::expm1(b)) / (a * b);
}

// The solution is exp(x + x2).
double error_on(const Grid& grid, double (*integral_of)(double, double)) {
  const Batch<double> z = sampled(
      grid, [&](double x, double y) { return std::exp(x + y) + 0.2 * integral_of(x + 1, y + 1); });
  const Batch<double> gap = Model<Fredholm, double>(grid).inverse(z) -
                            sampled(grid, [](double x, double y) { return std::exp(x + y); });
  double total = 0;
  for (int i = 0; i < grid.size(); ++i) total += grid.weight(i) * gap(0, i) * gap(0, i);
  return std::sqrt(total);
}

TEST_CASE("an integral equation on a disc and on an L-shape converges at the order of the rule") {
  for (const int points : {1, 2}) {
    CAPTURE(points);
    const double on_disc =
        error_on(disc(4, points), over_disc) / error_on(disc(8, points), over_disc);
    const double on_l =
        error_on(l_shape(3, points), over_l_shape) / error_on(l_shape(6, points), over_l_shape);
    CHECK(std::abs(std::log2(on_disc) - 2 * points) < 0.1);
    CHECK(std::abs(std::log2(on_l) - 2 * points) < 0.1);
  }
}

TEST_CASE("a formula that is no contraction on the region is refused") {
  CHECK_ERROR(Model<Fredholm>(Grid::scattered(2 * normal(40, 2), std::vector(40, 0.1))),
              "expected a contraction on this grid");
}

// It is defined only within the reach.
constexpr auto dome = [] {
  using namespace integrand;
  return 0.4 * sqrt(0.26 - square(x - y) - square(x2 - y2) - square(x3 - y3)) * sin(u_y);
}();

TEST_CASE("neighbour lists give the sum over all the nodes within reach") {
  using Local = Bijective<IntegralOp<Field<1, 3>, Nearby<Integrand<dome>, 0.5>>>;
  const Grid cubes = Grid::uniform(4) * Grid::uniform(4) * Grid::uniform(4);  // with ties at 0.5
  const Grid cloud = Grid::scattered(0.5 * normal(301, 3), normal(301, 1, 2).cwiseAbs() / 100);
  for (const Grid& grid : {cubes, cloud}) {
    const Batch<double> u = normal(1, grid.size(), 3);
    Batch<double> expected = u;
    double rho = 0;
    for (int i = 0; i < grid.size(); ++i) {
      double slope = 0;
      for (int j = 0; j < grid.size(); ++j) {
        const auto gap = [&](int axis) { return grid.node(i, axis) - grid.node(j, axis); };
        const double distance = std::hypot(gap(0), gap(1), gap(2));
        if (distance > 0.5 + 1e-12) continue;
        const double k = grid.weight(j) * 0.4 * std::sqrt(0.26 - distance * distance);
        expected(0, i) += k * std::sin(u(0, j));
        slope += k;
      }
      rho = std::max(rho, slope);
    }
    const Model<Local, double> model(grid);
    CHECK(difference(model(u), expected) < 1e-13);
    CHECK(difference(model.inverse(expected), u) < 1e-13);
    CHECK(difference(Model<Local>(grid)(u.cast<float>()), expected) < 1e-6);
    const double bound = certify(model).operators[0].contraction;
    CHECK((bound >= rho && bound < 1.001 * rho));
  }
  using Further = IntegralOp<Field<1, 3>, Nearby<Integrand<dome>, 0.6>>;
  CHECK_ERROR(Model<Further>(cubes), "defined at every pair of nodes within reach");
  CHECK_ERROR(Model<Local>(Grid::scattered(1000 * normal(9, 3), std::vector(9, 1.0))),
              "expected a reach that joins some nodes");
  CHECK_ERROR(Model<Local>(Grid::scattered(normal(20000, 3) / 100, std::vector(20000, 1.0))),
              "expected at most 67108864 pairs of nodes within the reach 0.5");
}

// Its peak is off centre, so that a mistaken sign of x - y would show.
constexpr auto skewed = [] {
  using namespace integrand;
  return exp(-square(4 * (x - y) - 1) - square(4 * (y2 - x2))) * u_y;
}();

TEST_CASE("a formula is proved a contraction just below the limit, and refused just above it") {
  const Grid region = l_shape(8);
  Batch<double> points(region.size(), 2);
  points << sampled(region, [](double a, double /*b*/) { return a; }).transpose(),
      sampled(region, [](double /*a*/, double b) { return b; }).transpose();
  const Eigen::VectorXd weights = (2 * points.col(0)).array().exp();
  const auto check = [&]<class Kernel>(Kernel /*kernel*/) {
    using Layer = IntegralOp<Plane, Kernel>;
    const Model<Layer, double> free(Grid::scattered(points, weights));
    const double rho = free(constant_field(region, 1)).maxCoeff() - 1;  // as the kernel is positive
    using Demanded = Model<Bijective<Layer>, double>;
    CHECK_NOTHROW(Demanded(Grid::scattered(points, 0.99 / rho * weights)));
    CHECK_ERROR(Demanded(Grid::scattered(points, 1.01 / rho * weights)), "below 1, found 1.0");
  };
  check(Integrand<skewed>{});
  check(Nearby<Integrand<skewed>, 0.3>{});
}

struct Learned : Bijective<IntegralOp<Plane, Nearby<NeuralKernel<4>, 0.6>>,
                           IntegralOp<Plane, Wavelet<2>, LearnedW<1>>> {};

TEST_CASE("learned kernels stay contractions on scattered nodes, whatever their weights") {
  Model<Learned, double> model(disc(4), Seed{1});
  perturb(model, 3);
  for (const OperatorBounds& found : certify(model).operators) CHECK(found.contraction < 0.951);
  CHECK(certify(model).operators[0].contraction > 0.5);
  const Batch<double> u = normal(3, model.grid().size());
  CHECK(difference(model.inverse(model(u)), u) < 1e-9);
}

TEST_CASE("a model keeps its box on another mesh, and so stays the same operator") {
  Model<Learned, double> coarse(l_shape(3), Seed{1});
  perturb(coarse, 0.3);
  const auto total_on = [](const Model<Learned, double>& model) {
    const Grid& grid = model.grid();
    const Batch<double> y = model(sampled(grid, [](double a, double b) { return a + b * b; }));
    double total = 0;
    for (int i = 0; i < grid.size(); ++i) total += grid.weight(i) * y(0, i) * grid.node(i);
    return total;
  };
  // The boxes of the two meshes differ by 4%, which would change the total by more than this.
  const Model<Learned, double> fine = coarse.on(l_shape(6, 2));
  CHECK(fine.grid().low(0) == coarse.grid().low(0));
  CHECK(total_on(fine) == doctest::Approx(total_on(coarse.on(l_shape(9)))).epsilon(4e-3));

  const Scratch scratch;
  save(fine, scratch.path("fine"));
  CHECK(load<Learned, double>(scratch.path("fine")).grid() == fine.grid());
  const AnyModel<double> untyped = load_any<double>(scratch.path("fine"));
  CHECK(untyped.grid() == fine.grid());

  const Batch<double> far = normal(50, 2).array() / 4 + 100;
  const std::vector weights(50, 0.1);
  CHECK_ERROR(coarse.on(Grid::scattered(far, weights)), "give the new grid its box");
  CHECK(coarse.on(Grid::scattered(far, weights, {{99, 101}, {99, 101}})).grid().low(1) == 99);
}

TEST_CASE("learned kernels do not depend on the unit of a mesh") {
  using Dense = Chain<IntegralOp<Plane, NeuralKernel<2>>, IntegralOp<Plane, Wavelet<2>>>;
  const Batch<double> points = normal(20, 2);
  const Batch<double> u = normal(1, 20, 2);
  const auto in_unit = [&](double unit) {
    return Model<Dense, double>(Grid::scattered(unit * points, std::vector(20, unit * unit)),
                                Seed{1});
  };
  CHECK(difference(in_unit(1e-3)(u), in_unit(1e4)(u)) < 1e-13);
  CHECK(difference(in_unit(1e-3)(u), u) > 1e-3);

  // A rectangle and its own nodes, scattered, carry the same operator, also through a file.
  const Grid square = Grid::uniform(4, 0, 3) * Grid::uniform(5, 0, 3);
  Batch<double> nodes(20, 2);
  for (int i = 0; i < 20; ++i) nodes.row(i) << square.node(i, 0), square.node(i, 1);
  const Grid loose = Grid::scattered(nodes, std::vector(20, square.weight(0)), {{0, 3}, {0, 3}});
  const Scratch scratch;
  for (const auto& [from, to] : {std::pair(square, loose), {loose, square}}) {
    const Model<Dense, double> model(from, Seed{1});
    save(model.on(to), scratch.path("moved"));
    CHECK(difference(load<Dense, double>(scratch.path("moved"))(u), model(u)) < 1e-13);
  }
}

TEST_CASE("a layer that needs axes refuses scattered nodes, and says why") {
  CHECK_ERROR((Model<IntegralOp<Plane, Fourier<2>>>(disc(4))), "transforms along each");
  CHECK_ERROR((Model<IntegralOp<Plane, LowRank<2, 12>>>(l_shape(8))), "tells 12 cosines apart");
  using Memory = IntegralOp<Field<1>, Volterra<Wavelet<1>>>;
  const std::vector<std::array<double, 1>> line{{0.1}, {0.4}, {0.8}};
  CHECK_ERROR(Model<Memory>(Grid::scattered(line, {0.3, 0.3, 0.4})), "integrates from its low end");
  CHECK(Grid::scattered(line, {0.3, 0.3, 0.4}, {{0, 1}}) == Grid({0.1, 0.4, 0.8}, {0.3, 0.3, 0.4}));
}

}  // namespace
