// A struct that only names a layer has that layer's certificate and bounds.
#include <cmath>
#include <leftinv/certify.hpp>

#include "support/numbers.hpp"

namespace {

using namespace leftinv;

constexpr Weights<4, 2> crossed{{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}};

template <class L>
struct Named : L {};

struct Doubling : Reverse {
  static auto forward(auto& /*op*/, const auto& /*p*/, const auto& x) { return 2 * x; }
};

template <template <class> class As>
using Bounded =
    Chain<As<Permute<1, 0>>, As<Residual<2, 2>>, As<ActNorm>, As<LeakyReLU<0.5>>,
          Coupling<2, As<Additive>, Mlp<>>, As<FixedReLU<crossed>>, As<Embed<4, 5>>, As<Reverse>>;

TEST_CASE("named layers have their Lipschitz bounds") {
  const LipschitzBounds named = lipschitz_bounds(Model<Bounded<Named>>{Seed{1}});
  const LipschitzBounds plain = lipschitz_bounds(Model<Bounded<std::type_identity_t>>{Seed{1}});
  REQUIRE(plain.lower > 0);
  CHECK(named.lower == plain.lower);
  CHECK(named.upper == plain.upper);
}

TEST_CASE("a struct with a map of its own is not taken for its base") {
  CHECK(lipschitz_bounds(Model<Chain<On<Vec<2>>, Doubling>>{}).upper >= 2);
}

TEST_CASE("a named ReLU is judged with its Linear, and residuals are judged in the data's units") {
  Model<Chain<Linear<1, 2>, Named<ReLU>>, double> model;
  model.set_block("0.weight", Batch<double>{{1}, {-1}});
  model.set_block("0.bias", Batch<double>::Zero(2, 1));
  const auto certificate = certify(model);
  REQUIRE(certificate.proved());
  const Preimages back = invert(certificate.certified(), Batch<double>{{3e-12, 0}, {3e-12, 1e-12}});
  CHECK(back.status == std::vector{PreimageStatus::found, PreimageStatus::outside_range});
  CHECK(back.failed_rows == std::vector<std::ptrdiff_t>{1});
}

}  // namespace
