// Results keep alive what they need. Each test reuses the freed memory before it asks.
#include <doctest/doctest.h>

#include <memory>
#include <vector>

#include "unit/core/networks.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::testing;
using Matrix = Batch<double>;

std::vector<Model<SmallFlow, double>> other_models() { return {8, perturbed<SmallFlow>(9)}; }

TEST_CASE("a model at a context outlives the model, the context and the workspace") {
  const auto flow = perturbed<Conditional>();
  const Matrix y = normal(5, 4);
  for (const int contexts : {1, 5}) {
    const Matrix context = normal(contexts, 1, 1);
    const auto at = [&] {
      Matrix local = context;
      Workspace<double> workspace;
      auto result = perturbed<Conditional>().given(local).with(workspace);
      local.setConstant(7);
      return std::vector{result};
    }();
    const auto others = other_models();
    const auto another = flow.given(normal(contexts, 1, 2));
    CHECK(difference(at[0].log_prob(y), flow.given(context).log_prob(y)) == 0);
    CHECK(difference(at[0].log_prob(y), another.log_prob(y)) > 1e-3);
  }
}

TEST_CASE("a composition follows its models when they move, change or go") {
  const Matrix x = normal(5, 4);
  std::vector models{perturbed<SmallFlow>(1), perturbed<SmallFlow>(2)};
  const auto both = models[0] >> inverse(models[1]);
  const Matrix before = both(x);
  models.insert(models.begin(), perturbed<SmallFlow>(3));
  models.resize(40, models[0]);
  CHECK(difference(both(x), before) == 0);

  models[2] = models[1];
  CHECK(difference(both(x), x) < 1e-12);
  models[2] = perturbed<SmallFlow>(2);
  CHECK(difference(both(x), before) == 0);
  auto copy = models[1];
  perturb(copy, 1);
  models = other_models();
  models.clear();
  models.shrink_to_fit();
  const Matrix after = both(x);
  const auto others = other_models();
  CHECK(difference(both(x), after) == 0);

  const auto of_temporaries = perturbed<SmallFlow>(1) >> inverse(perturbed<SmallFlow>(2));
  CHECK(difference(of_temporaries(x), before) == 0);
}

TEST_CASE("a score and the views of a temporary model outlive it") {
  const auto flow = perturbed<SmallFlow>();
  auto slopes = score(perturbed<SmallFlow>());
  const auto parameters = perturbed<SmallFlow>().parameters();
  const auto shift = perturbed<SmallFlow>().block("0.shift");
  const auto others = other_models();
  CHECK(difference(slopes(normal(3, 4)).losses, flow.log_prob(normal(3, 4))) < 1e-12);
  CHECK(std::ranges::equal(parameters, flow.parameters()));
  CHECK(difference(shift, flow.block("0.shift")) == 0);
}

}  // namespace
