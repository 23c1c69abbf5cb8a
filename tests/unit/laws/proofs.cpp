#include <leftinv/leftinv.hpp>
#include <leftinv/manifold/model_spaces.hpp>

#include "support/laws.hpp"

namespace {

using namespace leftinv;
using symbols::between;
using symbols::parameter;
using symbols::positive;
using symbols::x;
using testing::check_laws;
using testing::Is;

constexpr auto y = symbols::x_<1>;
constexpr auto z = symbols::x_<2>;

TEST_CASE("formulas in pieces, on a domain for each channel") {
  check_laws<
      Injective<On<Vec<3>>, ELU<>, PReLU, YeoJohnson<>, Softsign, Elementwise<tan(x)>,
                Elementwise<atan(x)>, Onto<VecOf<positive, between(1, 2), positive>>, BoxCox<>>,
      Is::injective>();
}

TEST_CASE("real, positive, bounded and circular coordinates in one flow") {
  check_laws<Bijective<Base<Independent<Normal, Uniform<angles>, Normal>>,
                       Coupling<3, Affine, Mlp<8>, KeepFirst<2>>, Permute<2, 0, 1>,
                       Coupling<3, Spline<4, OnCircle>, Mlp<8>, KeepFirst<2>>,
                       Onto<VecOf<positive, between(0, 1), angles>>, Reverse>,
             Is::bijective>();
}

TEST_CASE("the constraints of statistics, and bounds at run time") {
  check_laws<Injective<OntoBounds<3>, CorrelationCholesky<3>, Simplex<4>, Ordered<3>,
                       CovarianceCholesky<2>>,
             Is::injective>({.spread = 0.3});
  check_laws<Injective<Base<latent::KleinBottle>, Simplex<5, Entries::all>, Embed<5, 6>,
                       CorrelationCholesky<4, Entries::all>>,
             Is::injective>();
}

TEST_CASE("systems, by every rule") {
  constexpr auto a = parameter<"a", between(0, 0.9)>;
  check_laws<Injective<System<x + a * tanh(y), y + sin(x), z + x * y + tanh(z)>,
                       System<x * cos(z) - y * sin(z), x * sin(z) + y * cos(z), z>,
                       Onto<VecOf<positive, between(-1, 1), between(0, 6)>>,
                       System<x * sqrt(1 - y * y) * cos(z), x * sqrt(1 - y * y) * sin(z), x * y>>,
             Is::injective>();
  check_laws<Bijective<On<Field<2>>, System<y + parameter<"m"> * x * x, x>>, Is::bijective>(
      {.grid = Grid::uniform(3)});
}

TEST_CASE("every layer that Conditioned adjusts") {
  check_laws<Conditioned<500, Linear<2, 3>, Residual<3, 5, SiLU>, Coupling<3, Additive, Mlp<8>>,
                         Inverse<Monotone<3, 4, 3>>, Linear<3, 8>, ReLU>,
             Is::injective>({.perturbation = 1});
  check_laws<Bijective<Monotone<2, 5, 1, ReLU, 50>>, Is::bijective>({.perturbation = 1});
}

}  // namespace
