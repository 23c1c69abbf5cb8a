#include <algorithm>
#include <cmath>
#include <filesystem>
#include <stdexcept>
#include <vector>

#include "support/scratch.hpp"
#include "targets.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::testing;

bool are_alike(const auto& a, const auto& b) {
  return std::ranges::equal(a.parameters(), b.parameters());
}

TEST_CASE("chains through a flow follow the target and not the flow") {
  const LogDensity target = normal_density({1, -1}, {0.5, 2});
  const auto conditional = shaken<Embedded, float>();
  for (const Chains& chains :
       {sample_chains(shaken<Plain>(), target),
        sample_chains(conditional.given(Point<float, 3>{1, 2, 3}), target)}) {
    CHECK(chains.ok());
    check_moments(chains.draws, 0, 1, 0.5);
    check_moments(chains.draws, 1, -1, 2);
  }
  const Chains kept = sample_chains(shaken<Plain>(), target.within({1, -endless}, {endless, 9}),
                                    {.draws = 50, .start = {{1.5, 0}}});
  CHECK(kept.draws.col(0).minCoeff() >= 1);
  CHECK_ERROR(sample_chains(conditional, target), "given one context, found 0");
  CHECK_ERROR(sample_chains(shaken<Plain>(), normal_density({0}, {1})), "of 2 numbers");
}

TEST_CASE("reverse KL takes the same steps on a function as on its traced form") {
  auto traced = shaken<Plain>();
  const FitOptions options{.steps = 20, .threads = 1, .progress = false};
  fit(traced, normal(100, 2), Likelihood{}, options);  // so that neither takes its units
  AnyModel<double> called = traced;
  const LogDensity quartic(2, [](const Vector& y, Vector& gradient) {
    for (const int k : {0, 1}) gradient[k] = -4 * std::pow(y[k] - 1, 3);
    return -std::pow(y[0] - 1, 4) - std::pow(y[1] - 1, 4);
  });
  const FitReport expected =
      fit(traced, ReverseKl{[](const auto& y) { return -sum(square(square(y - 1))); }}, options);
  const FitReport found = fit(called, ReverseKl{quartic}, options);
  for (int step = 0; step < 20; ++step)
    CHECK(found.losses[step] == doctest::Approx(expected.losses[step]).epsilon(1e-9));
  CHECK(difference(called(normal(5, 2)), traced(normal(5, 2))) < 1e-9);
}

TEST_CASE("a new flow takes the target's units, and then gives its evidence") {
  const LogDensity target = normal_density({500, -3e-6}, {2, 1e-7}, -1234);
  Model<Plain> flow{Seed{1}};
  fit(flow, ReverseKl{target}, {.threads = 1, .progress = false});
  const WeightedSamples found = importance_sample(flow, target, {.samples = 10000});
  CHECK(found.ok());
  CHECK(found.effective_size > 9000);
  CHECK(std::abs(found.log_evidence + 1234) < 4 * found.standard_error + 1e-4);
  CHECK(found.weights.dot(found.values.col(0)) == doctest::Approx(500).epsilon(2e-4));
}

TEST_CASE("a flow with bounds fits the part of a target that lies inside them") {
  Model<Injective<PlaneStep, ActNorm, OntoBounds<2>>> flow;
  set_bounds(flow, {symbols::between(1000, 1001), symbols::positive});
  const LogDensity falling(2, [](const Vector& y, Vector& gradient) {
    gradient[1] = -1e-4;
    return -1e-4 * y[1];
  });
  fit(flow, ReverseKl{falling}, {.threads = 1, .progress = false});
  CHECK(std::abs(importance_sample(flow, falling).log_evidence - std::log(1e4)) < 0.05);
}

TEST_CASE("a failing target leaves the last good parameters, and a checkpoint carries on") {
  int calls_left = 0;
  double instead = 0;
  const LogDensity target(2, [&](const Matrix& y, Vector& values, Matrix& gradients) {
    if (calls_left-- == 0 && instead == 0) throw std::range_error("the simulator");
    values = normal_density({1, 2}, {1, 1})(y, gradients);
    if (calls_left == -1) values[0] = instead;
  });
  const auto fitted = [&](Model<Plain, double>& flow, FitOptions options, int fails_after) {
    calls_left = fails_after == 0 ? 0 : 1000000;
    options.on_step = [&](const FitReport& report) {
      if (report.steps() == fails_after) calls_left = 0;
      return true;
    };
    fit(flow, ReverseKl{target}, options);
  };
  FitOptions options{.steps = 5, .threads = 1, .schedule = Schedule::constant, .progress = false};
  auto five = shaken<Plain>();
  fitted(five, options, -1);
  options.steps = 10;
  auto ten = shaken<Plain>();
  fitted(ten, options, -1);

  auto flow = shaken<Plain>();
  CHECK_THROWS_AS(fitted(flow, options, 0), std::range_error);
  CHECK_ERROR(fitted(flow, {.validation = 0.1}, -1), "validation");
  CHECK(difference(flow(normal(5, 2)), shaken<Plain>()(normal(5, 2))) == 0);
  const Scratch scratch;
  FitOptions saving = options;
  saving.checkpoint = checkpoint(scratch.path("run"), 2);
  CHECK_THROWS_AS(fitted(flow, saving, 5), std::range_error);
  CHECK(are_alike(flow, five));
  flow = shaken<Plain>();
  fitted(flow, saving, -1);
  CHECK(are_alike(flow, ten));

  for (const double bad : {-endless, endless, double{NAN}}) {
    instead = bad;
    flow = shaken<Plain>();
    CHECK_ERROR(fitted(flow, options, 5), "fit, step 5, the sample (");
    CHECK(are_alike(flow, five));
  }
}

TEST_CASE("importance weights between normal densities have their closed forms") {
  const Model<Plain, double> standard;  // a new flow is the identity
  constexpr int count = 50000;
  // The second moment of the weights is exp(shift²).
  const WeightedSamples shifted = importance_sample(standard, normal_density({0.7, 0}, {1, 1}, 800),
                                                    {.samples = count, .widen = false});
  CHECK(shifted.ok());
  CHECK(shifted.effective_size == doctest::Approx(count * std::exp(-0.49)).epsilon(0.03));
  CHECK(shifted.standard_error / std::sqrt(std::expm1(0.49) / count) ==
        doctest::Approx(1).epsilon(0.03));
  CHECK(std::abs(shifted.log_evidence - 800) < 4 * shifted.standard_error);

  const auto half = LogDensity(2, [](const Vector& y) {
                      return -y.squaredNorm() / 2;
                    }).within({0, -endless}, {endless, endless});
  const WeightedSamples cut = importance_sample(standard, half, {.samples = count});
  CHECK(cut.ok());
  CHECK(std::abs(cut.log_evidence - std::log(std::numbers::pi)) < 0.02);

  const auto wide = importance_sample(standard, normal_density({0, 0}, {5, 5}),
                                      {.samples = count, .widen = false});
  CHECK(wide.pareto_k > 0.7);  // it tends to 1 - 1 / 25
  CHECK(wide.status[0] == RowStatus::inaccurate);

  CHECK_ERROR(importance_sample(standard, LogDensity(2, [](const Vector&) { return NAN; })),
              "found nan");
  CHECK_ERROR(importance_sample(standard, half.within({50, 0}, {51, 1}), {.samples = 10}),
              "at some of 10 samples, found none");
  CHECK_ERROR(importance_sample(standard, half, {.samples = 1}), "at least 2, found 1");
}

TEST_CASE("the evidence includes a wide part of the target that the flow leaves out") {
  const Model<Bijective<On<Vec<10>>, ActNorm>> standard;
  const auto both = [](const Vector& y) {  // 0.7 N(0, 1) + 0.3 N(0, 16), in each coordinate
    const double square = y.squaredNorm();
    return std::log(0.7 * std::exp(-square / 2) + 0.3 * std::exp(-square / 32) / std::pow(4, 10)) -
           5 * std::log(2 * std::numbers::pi);
  };
  const WeightedSamples found = importance_sample(standard, LogDensity(10, both));
  CHECK(found.ok());
  CHECK(std::abs(found.log_evidence) < 0.02);
  CHECK(importance_sample(standard, LogDensity(10, both), {.widen = false}).log_evidence < -0.3);

  // A function may fail where only the wider latents go.
  const auto near = [](const Vector& y) { return y.norm() < 9 ? -y.squaredNorm() / 2 : NAN; };
  CHECK(std::abs(importance_sample(standard, LogDensity(10, near)).log_evidence -
                 5 * std::log(2 * std::numbers::pi)) < 0.01);
}

TEST_CASE("one huge weight does not decide the evidence, and is reported") {
  const Model<Plain, double> standard;
  int calls = 0;
  const LogDensity spiked(2, [&](const Vector& y) {
    return -y.squaredNorm() / 2 - std::log(2 * std::numbers::pi) + (++calls == 1 ? 11.5 : 0);
  });
  const WeightedSamples found = importance_sample(standard, spiked);
  CHECK(std::abs(found.log_evidence) < 0.02);  // the mean of all weights would give 0.7
  CHECK(found.standard_error > 0.3);
  CHECK(!found.ok());
}

TEST_CASE("the evidence of a small box, which few samples hit, is within its standard error") {
  const Model<Plain, double> standard;
  // About 150 of the 100,000 samples lie inside, so each weighs far more than the mean.
  const auto found = importance_sample(standard, LogDensity::uniform({0, 0}, {0.1, 0.1}));
  CHECK(found.ok());
  CHECK(found.standard_error < 0.1);
  CHECK(std::abs(found.log_evidence - std::log(0.01)) < 3 * found.standard_error);
}

TEST_CASE("the Pareto shape is that of the distribution") {
  for (const double k : {-0.3, 0.3, 0.9}) {
    Random random{Seed{1}};
    std::vector<double> weights(100000);
    for (double& weight : weights) weight = (std::pow(random.uniform(), -k) - 1) / k;
    CHECK(std::abs(detail::pareto_shape(weights) - k) < 0.12);
  }
}

}  // namespace
