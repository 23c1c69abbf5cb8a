#include <array>
#include <leftinv/kernels.hpp>
#include <leftinv/leftinv.hpp>

#include "support/laws.hpp"

namespace {

using namespace leftinv;
using testing::check_laws_and_version_1;
using testing::Is;

using Wired = RandomLinear<6, 40, Sparse<Binomial{0.4}>, GaussianBias<0.5>>;
using Smooth = Chain<RandomLinear<3, 6, BandPass<0, 1>, UniformPhase>, Cosine>;

// The sparse layer comes late, so that gradients also pass through it.
using Differentiable = Unfrozen<
    Chain<PatchPool<4, 6, 2>, MeanPool<6, 3>, SideBySide<Smooth, Chain<UnitSphere, CosineAndSine>>,
          DivisiveNormalisation<1.5, 0.5, 0.1>, GlobalInhibition,
          RandomLinear<12, 7, Sparse<std::array{0.2, 0.3, 0.0, 0.5}>, GaussianBias<>>,
          UnitProduct<Chain<On<Vec<7>>, Erf, Square>, RectifiedPower<2>>>>;

using Binary = Chain<Wired, SideBySide<Chain<On<Vec<40>>, WinnerTakeAll<0.2>>,
                                       Chain<Threshold<0.3>, WinnerTakeAll<0.5>>>>;

TEST_CASE("random layers, their activations and front ends") {
  check_laws_and_version_1<Differentiable, Is::a_map>();
  check_laws_and_version_1<Binary, Is::a_map>();
}

using Filters = RandomConv<3, 3, 3, Gaussian<per_input(2)>, GaussianBias<0.1>>;
using Convolutional =
    Unfrozen<Chain<On<Image<2, 4, 6>>, RandomConv<2, 3, 5>, ResidualBlock<Tanh, Filters>,
                   AveragePool<2>, RandomConv<3, 4, 1>, Erf, GlobalAveragePool,
                   ResidualBlock<Linear<4, 2>, Erf, Linear<2, 4>>>>;

TEST_CASE("random convolutions, pooling and residual blocks") {
  testing::check_laws<Convolutional, Is::a_map>();
}

TEST_CASE("random features with a fitted readout, as C in float") {
  const Model<Chain<Wired, ReLU>> units(Seed{1});
  const Batch<float> x = testing::normal<float>(50, 6);
  const LinearReadout readout{testing::normal(40, 2, 1), testing::normal(1, 2, 2)};
  const auto whole = with_readout<2>(units, readout);
  CHECK(testing::difference(whole(x), readout(features(units, x))) < 1e-5);
  testing::check_emitted(whole, x, 1e-5);
}

}  // namespace
