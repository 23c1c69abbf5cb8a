#include <doctest/doctest.h>

#include <boost/hana/accessors.hpp>
#include <boost/hana/for_each.hpp>
#include <leftinv/dsl.hpp>
#include <leftinv/layers/graph_of.hpp>
#include <leftinv/layers/haar.hpp>
#include <leftinv/layers/reshape.hpp>
#include <string>
#include <type_traits>

namespace {

using namespace leftinv;
using symbols::conditioned;
using symbols::parameter;
using symbols::positive;
using symbols::x;

struct Net : Injective<Linear<2, 4>, ReLU, Coupling<4>, Embed<4, 16>, Coupling<16>> {};
struct Flow : Bijective<ActNorm, Repeat<8, Coupling<8, Affine, Mlp<64, 64>>, Reverse>> {};
struct Head : Chain<Linear<8, 3>, ReLU> {};

static_assert(InjectiveMap<Net> && !BijectiveMap<Net> && !InjectiveMap<Head>);
static_assert(BijectiveMap<Flow> && BijectiveMap<Inverse<Flow>>);
static_assert(SurjectiveMap<Inverse<Net>> && !InjectiveMap<Inverse<Net>>);
using Squash = Bijective<On<Vec<2>>, Tanh, On<Vec<2, Interval::open(-1, 1)>>>;
static_assert(BijectiveMap<Inverse<Squash>> &&
              input_space<Inverse<Squash>>.domain == Interval::open(-1, 1));
static_assert(BijectiveMap<Chain<Tanh, Inverse<Squash>>> &&
              input_space<Chain<Tanh, Inverse<Squash>>>.is_whole());
static_assert(violation_of<Chain<Linear<2, 2>, Inverse<Squash>>>.rule ==
              Rule::values_must_lie_in_the_domain);
static_assert(!InjectiveMap<int>);

static_assert(std::is_same_v<decltype(injective(linear<2, 4> >> relu >> coupling<4>)),
                             Injective<Linear<2, 4>, ReLU, Coupling<4>>>);
static_assert(std::is_same_v<decltype(bijective(act_norm >> repeat<2>(coupling<4> >> reverse))),
                             Bijective<ActNorm, Repeat<2, Coupling<4>, Reverse>>>);

// Each rule at its edge.
static_assert(CanBeInjective<Linear<3, 6>, ReLU> && !CanBeInjective<Linear<3, 5>, ReLU>);
static_assert(CanBeInjective<Chain<Linear<3, 6>>, Chain<ReLU>>);
static_assert(CanBeInjective<Linear<3, 3>> && !CanBeInjective<Linear<3, 2>>);
static_assert(CanBeInjective<Embed<3, 3>> && !CanBeInjective<Embed<3, 2>>);
static_assert(CanBeBijective<Linear<3, 3>> && !CanBeBijective<Embed<3, 4>>);
static_assert(CanBeBijective<Coupling<2>> && !CanBeBijective<Coupling<1>>);
static_assert(CanBeBijective<LeakyReLU<0.1>> && !CanBeInjective<LeakyReLU<0.0>>);
static_assert(!CanBeInjective<ReLU> && !CanBeInjective<Linear<2, 4>, Reverse, ReLU>);
static_assert(CanBeInjective<Tanh> && !CanBeBijective<Tanh>);
static_assert(!CanBeInjective<GELU> && !CanBeInjective<SiLU>);
static_assert(!CanBeInjective<Elementwise<log(x)>> &&
              CanBeBijective<Softplus, Elementwise<log(x)>>);

template <Rule Broken, class... Layers>
constexpr bool breaks =
    violation_of<Chain<Layers...>>.rule == Broken;  // NOLINT(*-casting): there is no cast

static_assert(breaks<Rule::none, Coupling<3, Affine, Mlp<8>, Mask<1, 0, 1>>, Permute<2, 0, 1>>);
static_assert(breaks<Rule::split_must_fit_the_coupling, Coupling<3, Affine, Mlp<8>, Mask<1, 0>>>);
static_assert(breaks<Rule::permutation_needs_each_index_once, Permute<0, 0, 1>>);
static_assert(breaks<Rule::sizes_must_be_positive, Linear<2, 0>>);
static_assert(breaks<Rule::mlp_is_only_a_conditioner, Mlp<8>>);
static_assert(breaks<Rule::values_must_lie_in_the_domain, Linear<2, 2>, On<Vec<2, positive>>>);
static_assert(breaks<Rule::layer_needs_another_kind_of_space, On<Vec<2>>, On<Field<2>>>);
static_assert(breaks<Rule::conditioned_symbol_needs_a_coupling, Elementwise<x + conditioned<"t">>>);
static_assert(breaks<Rule::symbol_must_have_one_meaning,
                     Elementwise<parameter<"a", positive> * x + parameter<"a">>>);
static_assert(breaks<Rule::context_must_come_first_and_once, Coupling<2>, Context<1>>);
static_assert(breaks<Rule::base_must_come_first_and_once, Coupling<2>, Base<Normal>>);

template <Verdict Expected, class... Layers>
constexpr bool is =
    injectivity<Chain<Layers...>>.verdict == Expected;  // NOLINT(*-casting): there is no cast

// Dimensions alone only refute, and only a layer that sees its whole space.
static_assert(is<Verdict::unknown, Linear<2, 4>, ReLU>);
static_assert(is<Verdict::refuted, Linear<2, 3>, ReLU>);
static_assert(is<Verdict::refuted, Coupling<2>, Linear<2, 3>, ReLU>);
static_assert(is<Verdict::unknown, Sigmoid, Linear<2, 3>, ReLU>);
static_assert(is<Verdict::refuted, Linear<3, 8>, Linear<8, 2>, Linear<2, 9>>);
// (relu(x), relu(-x)) -> y1 - y2 is the identity, also with a 2 -> 2 ReLU between.
static_assert(is<Verdict::unknown, Injective<Linear<1, 2>, ReLU>, Linear<2, 1>>);
static_assert(is<Verdict::unknown, Injective<Linear<1, 2>, ReLU>, Linear<2, 2>, ReLU>);
static_assert(is<Verdict::proved, Net, Reverse, Tanh>);
static_assert(is<Verdict::refuted, On<Vec<2>>, ReLU, Embed<2, 9>>);
// A demand does not reach into a conditioner.
static_assert(CanBeBijective<Coupling<4, Additive, Chain<Linear<2, 1>, ReLU, Linear<1, 2>>>>);

// Nothing is proved of a map with a part that may be undefined, whichever layer holds it.
using Encoder = Inverse<Injective<Linear<1, 2>, Tanh>>;
template <class Conditioner>
using Steered = Coupling<3, Additive, Conditioner, KeepFirst<2>>;
static_assert(!totality<Encoder>.proved() && !SurjectiveMap<Encoder>);
static_assert(!InjectiveMap<Steered<Encoder>> && !SurjectiveMap<Steered<Encoder>>);
static_assert(!CanBeInjective<Steered<Encoder>> && !CanBeInjective<GraphOf<Encoder>>);
static_assert(!CanBeInjective<Context<2, Encoder>, Coupling<2>>);
static_assert(!CanBeInjective<Coupling<6, Additive, Steered<Encoder>>>);
static_assert(!CanBeInjective<Steered<Inverse<Injective<Sigmoid, Embed<1, 2>>>>>);
static_assert(!CanBeInjective<Steered<Chain<Tanh, Inverse<Injective<Tanh, Linear<1, 2>>>>>>);
static_assert(CanBeBijective<Steered<Chain<Tanh, Encoder>>>);
static_assert(CanBeBijective<Steered<Inverse<Injective<Linear<1, 2>, ReLU, Coupling<2>>>>>);
// Off the range, this coupling's conditioner would take the root of a negative number.
using Rooted = Coupling<2, Additive, Elementwise<sqrt(x)>>;
static_assert(CanBeInjective<Linear<1, 2>, ReLU, Rooted> &&
              !totality<Inverse<Injective<Linear<1, 2>, ReLU, Rooted>>>.proved());

// An enclosure of the values that is too wide refutes nothing.
using Unit = On<Vec<1, Interval::open(0, 1)>>;
static_assert(!surjectivity<Chain<Unit, Elementwise<3 * x / (1 + 2 * x)>>>.refuted());
static_assert(!surjectivity<Chain<Unit, Elementwise<x / 3>, Elementwise<3 * x>>>.refuted());
static_assert(surjectivity<Chain<Unit, Elementwise<x / 2>>>.refuted());

// Whichever layer states a domain, it has points.
static_assert(breaks<Rule::layer_refuses, On<Vec<1, Interval::open(1, -1)>>>);
static_assert(breaks<Rule::layer_refuses, Reshape<Vec<1, Interval::open(1, 1)>, Image<1, 1, 1>>>);

// An inverse finds the shape that its network took.
template <class... Layers>
constexpr bool returns_to_4x6 = BijectiveMap<
    Chain<On<Image<1, 4, 6>>, Layers..., Inverse<Chain<Layers...>>, On<Image<1, 4, 6>>>>;
static_assert(returns_to_4x6<Squeeze<>> && returns_to_4x6<Haar> &&
              returns_to_4x6<Squeeze<>, InverseHaar>);
static_assert(returns_to_4x6<Squeeze<>, Coupling<4>> && returns_to_4x6<Inverse<Unsqueeze<>>>);
static_assert(returns_to_4x6<Squeeze<>, Flatten<Image<4, 2, 3>>>);
static_assert(output_space<Chain<On<Vec<3>>, GraphOf<Tanh>, Inverse<GraphOf<Tanh>>>>.channels == 3);
static_assert(violation_of<Chain<On<Image<6, 2, 2>>, Inverse<Squeeze<>>>>);
static_assert(breaks<Rule::inner_network_must_keep_its_space, On<Image<5, 4, 4>>,
                     Coupling<5, Additive, Squeeze<>, KeepFirst<1>>>);

static_assert(WideEnoughForMaps<Embed<2, 5>> && !WideEnoughForMaps<Embed<2, 4>>);
static_assert(WideEnoughForManifolds<Embed<2, 7>> && !WideEnoughForManifolds<Embed<2, 6>>);

static_assert(parameter_count<Head> == 8 * 3 + 3);
static_assert(parameter_count<Flow> == 2 * 8 + 8 * (5 * 64 + 65 * 64 + 65 * 8));

TEST_CASE("the table names layers, spaces, counts and reasons") {
  const std::string table = description_of<Net>();
  for (const char* part : {"Linear<2, 4> (paired)", "Vec<2> -> Vec<16>", "x is among the outputs",
                           "surjective  refuted", "4612"}) {
    CHECK_MESSAGE(table.find(part) != std::string::npos, table);
  }
  CHECK(description_of<Chain<Embed<1, 2>, Embed<3, 4>>>() ==
        "layer 1 breaks a rule: neighbouring_spaces_must_match\n");
}

TEST_CASE("Hana walks the layers and their blocks") {
  namespace hana = boost::hana;
  std::string seen;
  hana::for_each(layers_of<Head>, [&]<class Placed>(Placed /*placed*/) {
    seen += Placed::Layer::name() + ":";
    hana::for_each(Placed::blocks, [&](const auto& member) {
      seen += " " + std::string(hana::first(member).c_str()) + " " +
              std::to_string(hana::second(member).size());
    });
    seen += ";";
  });
  CHECK(seen == "Linear<8, 3>: weight 24 bias 3;ReLU: symbols 0;");
}

}  // namespace
