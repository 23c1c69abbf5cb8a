#include <leftinv/leftinv.hpp>
#include <leftinv/pytorch.hpp>

#include "support/laws.hpp"

namespace {

using namespace leftinv;
using testing::check_laws_and_version_1;
using testing::Is;

TEST_CASE("splines on the line, sigmoidal and inverted laws, rotations and residual conditioners") {
  check_laws_and_version_1<Bijective<Coupling<3, Spline<3, OnLine<2>>, ResNet<5, 2, Tanh>>,
                                     Orthogonal<3>, Coupling<3, Sigmoidal<2>, Mlp<8>>, Reverse,
                                     Autoregressive<3, Inverted<Affine>, Mlp<6, 1>>>,
                           Is::bijective>({.perturbation = 0.3});
}

TEST_CASE("splines on the unit interval and on the circle") {
  check_laws_and_version_1<
      Bijective<Base<Uniform<>>, Coupling<3, Spline<2, OnUnitInterval>, Mlp<8>>>, Is::bijective>(
      {.perturbation = 0.3});
  check_laws_and_version_1<
      Bijective<Context<1>, Base<Uniform<angles>>, Coupling<3, Spline<2, OnCircle>, Mlp<8>>,
                Autoregressive<3, Spline<2, OnCircle>, Mlp<8>, LastToFirst>>,
      Is::bijective>({.perturbation = 0.3});
}

TEST_CASE("autoregressive layers with tied ranks, trained symbols, and either direction fast") {
  using Mixed =
      Law<symbols::x * symbols::parameter<"a", symbols::positive> + symbols::conditioned<"t">>;
  check_laws_and_version_1<
      Bijective<Autoregressive<5, Mixed, ResNet<7, 1, SiLU>, Ranks<2, 0, 1, 0, 2>>,
                Inverse<Autoregressive<5, Additive, Mlp<>>>>,
      Is::bijective>({.perturbation = 0.3});
}

TEST_CASE("an autoregressive layer whose conditioner is wide enough to run in rounds") {
  testing::check_laws<
      Bijective<Autoregressive<5, Additive, MlpWith<Tanh, 512>, Ranks<3, 0, 1, 4, 2>>>,
      Is::bijective>();
}

TEST_CASE("wirings, and the laws of PyTorch's libraries") {
  using namespace wiring;
  using Gated = Wiring<Dense<5>, AddContext<Tanh>,
                       Skip<Rescale, SiLU, Dense<2>, AddContext<>, Tanh, Dense<5>, GateByContext>>;
  using Normalised = Wiring<Dense<4>, LayerNorm<0.1>, Tanh>;
  testing::check_laws<
      Bijective<Context<2, Normalised::Network<3>>,
                Autoregressive<3, NflowsSpline<3, OnLine<2>, 0.01>, Gated, LastToFirst>,
                Coupling<3, GlasflowAffine, Gated>,
                Autoregressive<3, NflowsSoftplusAffine, Normalised, AllAtOnce>>,
      Is::bijective>({.perturbation = 0.3});
  testing::check_laws<
      Bijective<Base<Uniform<angles>>,
                Autoregressive<2, ZukoCircularSpline<3>, Wiring<Dense<3>, Rescale, Tanh>>>,
      Is::bijective>({.perturbation = 0.3});
}

}  // namespace
