#include <leftinv/operators.hpp>
#include <leftinv/runtime/primitives/harmonics.hpp>

#include "support/laws.hpp"

namespace {

using namespace leftinv;
using testing::check_laws;
using testing::check_laws_and_version_1;
using testing::Is;

using Line = Field<3>;
using Sheet = Field<3, 2>;

constexpr auto memory = [] {
  using namespace integrand;
  return 0.3 * parameter<"c", positive> * sin(u_y) * u_y / sqrt(x - y);
}();
constexpr auto diffusion = [] {
  using namespace integrand;
  return 0.3 * parameter<"c", between(-1, 1)> * exp(-square(x - y) - square(x2 - y2)) * tanh(u_y);
}();

TEST_CASE("bijective operators on a line") {
  check_laws_and_version_1<
      Bijective<IntegralOp<Line, Fourier<2>, LearnedW<2>>, IntegralOp<Line, Wavelet<1>>,
                IntegralOp<Line, UnitaryFourier<2>>, IntegralOp<Line, Volterra<Wavelet<1>>>>,
      Is::bijective>({.grid = Grid::periodic(4), .perturbation = 0.3});
}

TEST_CASE("a singular Volterra kernel, on more nodes than a vector holds") {
  check_laws_and_version_1<IntegralOp<Field<1>, Volterra<Integrand<memory>>>, Is::bijective>(
      {.grid = Grid::gauss_legendre(10), .perturbation = 0.3});
}

TEST_CASE("bijective operators on a rectangle, and an operator as conditioner") {
  using Conditioner =
      Chain<WithCoordinates, Linear<3, 2>, IntegralOp<Field<2, 2>, Integrand<diffusion>>>;
  check_laws_and_version_1<
      Bijective<IntegralOp<Sheet, Fourier<2>, LearnedW<>>, IntegralOp<Sheet, NeuralKernel<1>>,
                IntegralOp<Sheet, LowRank<2, 2>>, Coupling<3, Additive, Conditioner>>,
      Is::bijective>({.grid = Grid::periodic(3) * Grid::uniform(3), .perturbation = 0.1});
}

TEST_CASE("operators with free weights") {
  check_laws_and_version_1<Chain<IntegralOp<Line, GeneralKernel<2>, LearnedW<1>>,
                                 IntegralOp<Line, Wavelet<1, Reads::u_x>, NoW>, Embed<3, 4>>,
                           Is::a_map>({.grid = Grid::gauss_legendre(4)});
}

TEST_CASE("a Fourier layer with enough modes to use the FFT") {
  static_assert(detail::primitives::Harmonics::prefers_fft(180, 2 * 62 - 1));
  check_laws_and_version_1<IntegralOp<Field<1>, Fourier<62>>, Is::a_map>(
      {.grid = Grid::periodic(180)});
}

TEST_CASE("bijective operators in a box") {
  using Solid = Field<2, 3>;
  constexpr auto layered = 0.2 * (integrand::x3 - integrand::y) * sin(integrand::u_y);
  check_laws<
      Bijective<IntegralOp<Solid, Fourier<2>, LearnedW<1>>, IntegralOp<Solid, LowRank<2, 2>>,
                IntegralOp<Solid, MirroredFourier<2>>, IntegralOp<Solid, Integrand<layered>>>,
      Is::bijective>({.grid = Grid::periodic(3) * Grid::uniform(3) * Grid::uniform(3, -1, 0)});
}

TEST_CASE("conditioned operators") {
  check_laws<Conditioned<50, IntegralOp<Line, Fourier<2>, LearnedW<1>>,
                         IntegralOp<Line, LowRank<2, 2>>, IntegralOp<Line, MirroredFourier<2>>>,
             Is::bijective>({.grid = Grid::periodic(4), .perturbation = 0.5});
}

TEST_CASE("operators of bounded reach on scattered nodes, more than a vector holds") {
  using Patch = Field<2, 2>;
  const Batch<double> numbers = testing::normal(11, 3);
  check_laws<
      Bijective<IntegralOp<Patch, Nearby<NeuralKernel<2>, 1.5>>, IntegralOp<Patch, LowRank<2, 2>>,
                IntegralOp<Patch, Nearby<Integrand<diffusion>, 1>>>,
      Is::bijective>({.grid = Grid::scattered(numbers.leftCols(2), 0.2 * numbers.col(2).cwiseAbs()),
                      .perturbation = 0.3});
}

TEST_CASE("a padded Fourier kernel, and a general one of bounded reach") {
  check_laws<Chain<IntegralOp<Field<2, 2>, PaddedFourier<2>>,
                   IntegralOp<Field<2, 2>, Nearby<GeneralKernel<2>, 0.6>>>,
             Is::a_map>({.grid = Grid::gauss_legendre(3) * Grid::trapezoid(4)});
}

TEST_CASE("an anchored inverse") {
  using Operator = IntegralOp<Line, Volterra<Wavelet<1>>, InvertibleW<2>>;
  check_laws_and_version_1<AnchoredInverse<Operator, 2, 2, 1>, Is::a_map>(
      {.grid = Grid::trapezoid(3)});
}

}  // namespace
