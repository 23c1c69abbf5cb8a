// Common slips in calls. Each gets one error that says what to write.
#include <leftinv/leftinv.hpp>
#include <vector>

using namespace leftinv;

struct Flow : Bijective<Coupling<2>> {};
struct Conditional : Bijective<Context<2>, Coupling<2>> {};

void call([[maybe_unused]] Model<Flow>& flow, [[maybe_unused]] Model<Conditional>& conditional) {
  const Batch<float, 2> x;
  const Batch<double, 2> doubles;
  const std::vector<std::vector<float>> nested;
#if CASE == 1
  // expect 1: a Dataset must hold the model's number type
  fit(flow, Dataset(doubles), Likelihood{});
#elif CASE == 2
  // expect 2: a Dataset must hold the model's number type
  gradient(flow, Dataset(doubles), Likelihood{});
#elif CASE == 3
  // expect 3: fit needs a loss after the data,
  fit(flow, x, {.steps = 10});
#elif CASE == 4
  // expect 4: fit needs a loss after the data and targets
  fit(flow, x, x);
#elif CASE == 5
  // expect 5: a context goes with the data
  fit(conditional.given(x), x, Likelihood{});
#elif CASE == 6
  // expect 6: samples must be an Eigen object
  fit(flow, nested, Likelihood{});
#elif CASE == 7
  // expect 7: samples must be an Eigen object
  [[maybe_unused]] const float density = flow.log_prob({1, 2});
#elif CASE == 8
  // expect 8: sample needs a seed
  const Batch<float, 2> samples = flow.sample(10);
#elif CASE == 9
  // expect 9: write Seed{1}
  const Model<Flow> other(1);
#elif CASE == 10
  // expect 10: both models must hold float, or both double
  const auto both = flow >> Model<Flow, double>{};
#elif CASE == 11
  // expect 11: a Workspace must hold the model's number type
  Workspace<double> workspace;
  const auto prepared = flow.with(workspace);
#endif
}
