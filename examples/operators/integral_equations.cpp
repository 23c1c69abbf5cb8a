// Three ways to solve u + K(u) = z: exactly for a Volterra kernel, by a search for a wavelet kernel
// that is only onto, and by a neural operator that is built to be the inverse.
#include <cmath>
#include <cstddef>
#include <leftinv/operator_solvers.hpp>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "support/example.hpp"
#include "support/plot.hpp"

using namespace leftinv;
using Fields = Batch<double>;

namespace {

Fields sampled(const Grid& grid, const auto& function) {
  Fields values(1, grid.size());
  for (int i = 0; i < grid.size(); ++i) values(0, i) = function(grid.node(i));
  return values;
}
Fields nodes_of(const Grid& grid) {
  return sampled(grid, [](double x) { return x; });
}

// Sums of four waves with normal coefficients.
Fields random_fields(const Grid& grid, int count, double size, Random& random) {
  Fields fields = Fields::Zero(count, grid.size());
  for (int at = 0; at < 4 * count; ++at) {
    const double height = size * random.normal() / (1 + at % 4);
    fields.row(at / 4) +=
        sampled(grid, [&](double x) { return height * std::cos(std::numbers::pi * (at % 4) * x); });
  }
  return fields;
}

double largest(const Fields& gaps) { return gaps.cwiseAbs().maxCoeff<Eigen::PropagateNaN>(); }

// The pendulum u'' = -sin u, pushed from u = 0 at the speed v, obeys
// u(x) + int_0^x (x - y) sin u(y) dy = v x. The kernel need not be small.
constexpr auto gravity = (integrand::x - integrand::y) * sin(integrand::u_y);
struct Pendulum : Bijective<IntegralOp<Field<1>, Volterra<Integrand<gravity>>>> {};

// The closed form for v = 2, where the pendulum approaches the top and never reaches it.
double creeping(double x) { return 2 * std::asin(std::tanh(x)); }

void swing(examples::Example& example, examples::Figure& figure) {
  const auto error_on = [](int nodes) {
    const Grid grid = Grid::trapezoid(nodes, 0, 3);
    return largest(Model<Pendulum, double>(grid).inverse(2 * nodes_of(grid)) -
                   sampled(grid, creeping));
  };
  example.metric("volterra_error", error_on(401));
  example.metric("volterra_order", std::log2(error_on(201) / error_on(401)));

  const Model<Pendulum, double> G(Grid::trapezoid(801, 0, 6));
  const Fields x = nodes_of(G.grid());
  const Fields z = Eigen::Vector3d(1, 2, 2.1) * x;
  const Fields u = G.inverse(z);
  example.metric("volterra_residual", largest(G(u) - z));
  const Grid marks = Grid::trapezoid(13, 0, 6);
  figure.panel("Volterra: a pendulum, inverted exactly", {"time"}, {"angle"})
      .line(x.row(0), u.row(0), {.label = "speed 1"})
      .line(x.row(0), u.row(1), {.label = "speed 2"})
      .line(x.row(0), u.row(2), {.label = "speed 2.1"})
      .scatter(nodes_of(marks).row(0), sampled(marks, creeping).row(0),
               {.label = "closed form", .color = examples::colors::black, .size = 3});
}

// With free weights it is coercive, and so onto. Nothing makes it injective.
struct Folding : Chain<IntegralOp<Field<1>, Wavelet<3, Reads::u_x>>> {};
static_assert(SurjectiveMap<Folding> && !InjectiveMap<Folding>);

void find_preimages(examples::Example& example, examples::Figure& figure, Seed seed) {
  Model<Folding, double> G(Grid::uniform(48), seed);
  G.set_block("0.c_x", 15 * G.block("0.c_x"));
  Random random(seed);
  const Fields z = random_fields(G.grid(), example.quick() ? 8 : 100, 1, random);
  const auto found = preimage(G, z);
  const auto share_solved = [&](const SolverReport& report) {
    return 1 - static_cast<double>(report.failed_rows.size()) / static_cast<double>(z.rows());
  };
  example.metric("preimages_found", share_solved(found));
  example.metric("found_by_newton_alone", share_solved(solve_by_newton(G, z, z)));

  // The picture shows the preimage that lies furthest from its z.
  Eigen::VectorXd moves = (found.values - z).rowwise().norm();
  for (const auto row : found.failed_rows) moves[row] = 0;
  Eigen::Index shown = 0;
  moves.maxCoeff(&shown);
  const Fields image = G(found.values);
  example.metric("preimage_residual", largest(image.row(shown) - z.row(shown)));
  const Fields x = nodes_of(G.grid());
  figure.panel("Wavelet: one preimage of z", {"x"}, {"value"})
      .line(x.row(0), z.row(shown), {.label = "z"})
      .line(x.row(0), found.values.row(shown), {.label = "preimage u"})
      .scatter(x.row(0), image.row(shown), {.label = "G(u)", .color = examples::colors::black});
}

// Inside Bijective the kernel is scaled to a contraction, which makes u + K(u) invertible.
struct Gentle : Bijective<IntegralOp<Field<1>, Wavelet<1>>> {};

template <int... Depth>
void build_inverses(examples::Example& example, examples::Figure& figure, Seed seed) {
  Model<Gentle, double> G(Grid::gauss_legendre(24), seed);
  G.set_block("0.c_x", 100 * G.block("0.c_x"));
  Fields anchors(3, 24);
  anchors.colwise() = Eigen::Vector3d(-1, 0, 1);

  // The inverses are built on one grid, and run on another.
  const Grid fine = Grid::uniform(64);
  Random random(seed);
  const Fields u = random_fields(fine, 50, 0.7, random);
  const Fields z = G.on(fine)(u);
  const std::vector<double> errors{
      largest(z - u), largest(anchored_inverse<3, Depth>(G, anchors).on(fine)(z) - u)...};
  const std::vector<int> depths{0, Depth...};
  for (std::size_t k = 0; k < depths.size(); ++k)
    example.metric("anchored_error_" + std::to_string(depths[k]), errors[k]);
  figure
      .panel("The inverse as a neural operator", {"depth"}, {.label = "largest error", .log = true})
      .line(depths, errors)
      .scatter(depths, errors, {.color = examples::colors::black, .size = 3});
}

}  // namespace

int main(int argc, char** argv) {
  examples::Example example("integral_equations", "Solves three nonlinear integral equations.");
  int seed = 1;
  example.option("--seed", seed, "Of the wavelet kernels and their fields");

  return example.run(argc, argv, [&] {
    examples::Figure figure;
    swing(example, figure);
    find_preimages(example, figure, Seed{seed});
    build_inverses<1, 2, 4, 6, 8>(example, figure, Seed{seed});
    figure.save(example.output("integral_equations.png"));
    example.expect("volterra_error", {.most = 1e-3});
    example.expect("volterra_order", {.least = 1.9, .most = 2.1});
    example.expect("volterra_residual", {.most = 1e-12});
    example.expect("preimages_found", {.least = 0.8});
    example.expect("preimage_residual", {.most = 1e-9});
    example.expect("anchored_error_0", {.least = 0.01});
    example.expect("anchored_error_8", {.most = 1e-6});
  });
}
