// Variants whose mathematics other tests cover. Here each has a stored file.
#include <leftinv/kernels.hpp>
#include <leftinv/layers/twin_mlp.hpp>
#include <leftinv/manifolds.hpp>
#include <leftinv/pytorch.hpp>

#include "support/released.hpp"

namespace {

using namespace leftinv;

template <class F>
void check_file() {
  INFO(description_of<F>());
  testing::check_stored<F>(2, {});
}

template <class... Laws>
using CouplingsOf = Chain<Coupling<2, Laws, Mlp<>>...>;

TEST_CASE("stored laws of other libraries") {
  check_file<Bijective<
      CouplingsOf<ExpAffine, ExpScale, FreiaAffine<>, FreiaDividedAffine<>, GlasflowLogAffine<2>,
                  NflowsAdditive, NflowsAffine, ZukoAffine<>, ZukoSpline<2>>,
      Coupling<2, Affine, TwinMlp<2>, KeepEven>>>();
}

struct Brownian {
  double operator()(int i, int j) const { return 1 + std::min(i, j); }
};

TEST_CASE("stored distributions of weights") {
  using Mixed = WeightMixture<Share<0.5, EqualWeights<>>, Share<0.5, GaussianProcess<Brownian>>>;
  check_file<
      Chain<RandomLinear<4, 4, V1Like<2, 2, 1, 1, FieldCentre{1, 0}>>,
            RandomLinear<4, 4, Mechanosensory<1, 2, 4>>, RandomLinear<4, 6, Mixed>, Heaviside>>();
}

TEST_CASE("stored injective flows and model spaces") {
  check_file<InjectiveFlow<Chain<On<Vec<2>>, ActNorm>, Linear<2, 3>>>();
  check_file<Injective<Base<latent::Box<2>>>>();
  check_file<Injective<Base<latent::Ball<2>>>>();
  check_file<Injective<Base<latent::Sphere<2>>>>();
  check_file<Injective<Base<latent::Circle>>>();
  check_file<Injective<Base<latent::Torus<2>>>>();
}

}  // namespace
