#include <doctest/doctest.h>

#include <leftinv/any_model.hpp>
#include <vector>

#include "unit/core/networks.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::testing;

TEST_CASE("a handle answers as its model does") {
  const auto flow = perturbed<SmallFlow>();
  const AnyModel<double> any = flow;
  const Batch<double> x = normal(5, 4);
  CHECK(difference(any(x), flow(x)) == 0);
  CHECK(difference(any.inverse(x), flow.inverse(x)) == 0);
  CHECK(difference(any.checked_inverse(x).values, flow.inverse(x)) == 0);
  CHECK(difference(any.log_det(x), flow.log_det(x)) == 0);
  CHECK(difference(any.log_prob(x), flow.log_prob(x)) == 0);
  CHECK(difference(any.sample(3, Seed{1}), flow.sample(3, Seed{1})) == 0);
  CHECK(same_parameters(*any.as<Model<SmallFlow, double>>(), flow));
  CHECK(any.as<Model<Line, double>>() == nullptr);
  CHECK_ERROR(any(normal(1, 3)), "expected 4 numbers in each row, found 3");
}

TEST_CASE("a handle refuses what its model's facts do not allow") {
  const std::vector<AnyModel<double>> models{Model<Line, double>(), perturbed<Decoder>()};
  CHECK(models[1].inputs() == 2);
  CHECK(models[1].outputs() == 5);
  CHECK(models[1].injectivity().proved());
  CHECK_ERROR(models[0].inverse(normal(1, 1)), "layer 0: injective_linear_needs_m_at_least_n");
  CHECK_ERROR(models[1].log_prob(normal(1, 5)), "bijection_must_be_onto");
  CHECK_ERROR(models[1].given(normal(1, 1)), "a model with a Context");
}

TEST_CASE("a handle takes a context") {
  const auto flow = perturbed<Conditional>();
  const AnyModel<double> any = flow;
  const Batch<double> x = normal(5, 4);
  const Batch<double> context = normal(5, 1, 1);
  CHECK(difference(any.given(context).log_prob(x), flow.given(context).log_prob(x)) == 0);
  CHECK_ERROR(any(x), "given(context) first");
}

}  // namespace
