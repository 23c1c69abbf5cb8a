#include <leftinv/leftinv.hpp>

#include "support/laws.hpp"

namespace {

using namespace leftinv;
using symbols::between;
using symbols::conditioned;
using symbols::parameter;
using symbols::positive;
using symbols::x;
using testing::check_laws_and_version_1;
using testing::Is;

TEST_CASE("free linear layers and activations") {
  check_laws_and_version_1<Chain<Linear<3, 7>, ReLU, Linear<7, 70>, Tanh, Linear<70, 5>, SiLU, GELU,
                                 Softplus, Linear<5, 1>>,
                           Is::a_map>();
}

TEST_CASE("injective linear layers, with and without a ReLU") {
  check_laws_and_version_1<
      Injective<Linear<2, 4>, ReLU, Linear<4, 11>, ReLU, Coupling<11, Affine, Mlp<8>>,
                Embed<11, 13>, Linear<13, 17>, LeakyReLU<0.2>>,
      Is::injective>();
}

TEST_CASE("couplings with every split, and reorderings") {
  check_laws_and_version_1<
      Bijective<
          ActNorm, Coupling<5, Affine, Mlp<9, 8>>, Reverse, Coupling<5, Additive, Mlp<8>, KeepOdd>,
          Permute<>, Coupling<5, Affine, Chain<Linear<2, 6>, Tanh>, Mask<1, 0, 0, 1, 0>>,
          Permute<3, 0, 4, 1, 2>, Linear<5, 5>, Inverse<Coupling<5, Affine, Mlp<8>, KeepLast<3>>>,
          Coupling<5, Additive, Mlp<>, Keep<1, 2>>>,
      Is::bijective>();
}

TEST_CASE("formulas, in closed form and by Newton's method") {
  constexpr auto a = parameter<"a", positive>;
  constexpr auto t = conditioned<"t", between(-0.9, 0.9)>;
  check_laws_and_version_1<
      Bijective<On<Vec<4, positive>>, Elementwise<log(x)>,
                Elementwise<sinh(a * asinh(x) + parameter<"b">)>,
                Coupling<4, Law<x + t * tanh(x)>, Mlp<8>>, Sigmoid, On<Vec<4, between(0, 1)>>>,
      Is::bijective>();
}

TEST_CASE("a context with an embedding, and a mixture base, in odd dimension") {
  check_laws_and_version_1<
      Bijective<Context<3, Chain<Linear<3, 2>, Tanh>>, Base<GaussianMixture<3>>,
                Repeat<2, Coupling<3, Affine, Mlp<8>>, Reverse>>,
      Is::bijective>();
}

TEST_CASE("layers on a field") {
  check_laws_and_version_1<Bijective<IntegralOp<Field<2>, LowRank<3, 4>>, ActNorm, Linear<2, 2>,
                                     Coupling<2, Affine, Mlp<8>>, Permute<>>,
                           Is::bijective>({.grid = Grid::uniform(9)});
  check_laws_and_version_1<
      Injective<On<Field<1>>, Linear<1, 3>, ReLU, Embed<3, 4>, IntegralOp<Field<4>, LowRank<2, 3>>>,
      Is::injective>({.grid = Grid::trapezoid(70)});
  check_laws_and_version_1<Chain<IntegralOp<Field<2>, LowRank<3, 4>>, ReLU>, Is::a_map>(
      {.grid = Grid::uniform(6)});
}

}  // namespace
