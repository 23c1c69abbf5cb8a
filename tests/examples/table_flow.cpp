// The density example's own layers, and its flow of any width.
#include <doctest/doctest.h>

#include <leftinv/laws.hpp>

#include "flows/density/any_width.hpp"
#include "flows/density/flow.hpp"
#include "support/numbers.hpp"
#include "support/scratch.hpp"

namespace {

using namespace leftinv;

// New, these two layers are the identity.
struct HeavyTails : examples::Tails {
  static constexpr Blocks<Block> blocks(const Setting& /*setting*/, const Space& output) {
    return {{output.channels}, buffer(output.channels, 1, Fill::uniform(0.8))};
  }
};
struct SteepTrend : examples::Trend {
  static constexpr Blocks<Block> blocks(const Setting& setting, const Space& output) {
    Blocks<Block> all = Trend::blocks(setting, output);
    all.slopes.fill = Fill::uniform(1);
    return all;
  }
};

TEST_CASE("the layers of a table's flow obey the laws") {
  using Flow = Bijective<Context<2, examples::ContextFeatures>, On<Vec<4>>, HeavyTails,
                         Autoregressive<4, examples::Tamed<Affine>, Mlp<8>>, SteepTrend>;
  const LawReport report = test_laws<Flow>({.perturbation = 0.02, .c_compilers = {LEFTINV_GCC}});
  CHECK_MESSAGE(report.ok(), to_string(report));
}

template <int Columns, int Given>
void check_against_its_type() {
  using Flow = examples::TableFlow<Columns, Given>;
  const Batch<float> context = testing::normal<float>(20, Given, 1);
  Dataset data(testing::normal<float>(20, Columns, 2));
  if (Given > 0) data = data.given(context);
  AnyModel<float> made = examples::new_table_flow<float>(Columns, Given, Seed{3});
  AnyModel<float> typed = Model<Flow>{Seed{3}};
  CHECK(made.description() == typed.description());
  CHECK(made.parameters() == typed.parameters());
  for (AnyModel<float>* flow : {&made, &typed})
    fit(*flow, data, Likelihood{}, {.steps = 3, .threads = 1, .progress = false});

  const testing::Scratch scratch;
  save(made, scratch.path("model"));
  const auto drawn = [&](const AnyModel<float>& flow) {
    return (Given > 0 ? flow.given(context) : flow).sample(20, Seed{4});
  };
  CHECK(testing::difference(drawn(made), drawn(typed)) < 1e-3);
  CHECK(testing::difference(drawn(made), drawn(load<Flow>(scratch.path("model")))) < 1e-5);
  CHECK(testing::difference(drawn(made), drawn(load_any(scratch.path("model")))) < 1e-5);
}

TEST_CASE("a flow whose widths are chosen at run time is that of the type") {
  check_against_its_type<1, 0>();
  check_against_its_type<11, 7>();
}

template <int Columns, int Given>
struct FirstTableFlow : Bijective<std::conditional_t<(Given > 0), Context<Given, ActNorm>, Chain<>>,
                                  Repeat<2, Autoregressive<Columns, Spline<8>>, Reverse,
                                         Autoregressive<Columns, Spline<8>>, Reverse>,
                                  Autoregressive<Columns>, ActNorm,
                                  Autoregressive<Columns, Additive, Mlp<>>, ActNorm> {};

TEST_CASE("a model that the released example saved converts as the changelog says") {
  const testing::Scratch scratch;
  const char* const released = LEFTINV_SOURCE_DIR "/tests/released/v1-density/table.safetensors";
  save(load<FirstTableFlow<1, 1>, double>(released), scratch.path("new"));
  const auto flow = load_any<double>(scratch.path("new")).given(Batch<double>::Constant(1, 1, 0.5));
  CHECK(flow.log_prob(Batch<double>::Constant(1, 1, 1.25))[0] ==
        doctest::Approx(-1.801826461126977).epsilon(1e-12));
}

}  // namespace
