#include <doctest/doctest.h>

#include <cmath>
#include <filesystem>
#include <leftinv/inverse_problems/prior.hpp>
#include <leftinv/io/npy.hpp>
#include <leftinv/manifolds.hpp>

#include "support/laws.hpp"
#include "support/numbers.hpp"
#include "support/scratch.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::testing;
using Matrix = Batch<double>;

struct Curve : InjectiveFlow<ActNorm, Linear<1, 2>, Coupling<2, Additive, Mlp<16>>> {};
using Flow = Model<Curve, double>;

Matrix parabola(int rows) {
  Matrix x = latent::Box<2>::sample<double>(rows, Seed{1});
  x.col(1) = x.col(0).cwiseAbs2();
  return x;
}

TwoPhases phases_of(int steps) {
  return {{.steps = steps, .learning_rate = 0.01, .threads = 1, .progress = false},
          {.steps = 10, .threads = 1, .progress = false}};
}

double gap(const Flow& a, const Flow& b) { return difference(a(normal(10, 1)), b(normal(10, 1))); }

// Steps of Adam amplify rounding, so the runs agree in their quality and not point by point.
TEST_CASE("two phases find the curve and its density in any units") {
  const Matrix x = parabola(50);
  Flow plain{Seed{1}};
  fit_in_two_phases(plain, x, phases_of(200));
  for (const auto& [origin, unit] : {std::pair(0.0, 1e3), {1e3, 1.0}, {0.0, 1e-9}}) {
    const Matrix y = origin + unit * x.array();
    Flow flow{Seed{1}};
    fit_in_two_phases(flow, y, phases_of(200));
    CHECK(reconstruct(flow, y).distances.mean() < 0.03 * unit);  // a line has 0.25
    CHECK(std::abs(log_prob_on_manifold(flow, y).mean() + std::log(unit) -
                   log_prob_on_manifold(plain, x).mean()) < 0.02);
  }

  TwoPhases first_loss = phases_of(1);
  first_loss.logarithmic = true;
  const auto log_error = [&](const Matrix& y) {
    Flow flow;
    return fit_in_two_phases(flow, y, first_loss).manifold.losses[0];
  };
  CHECK(log_error(1e-9 * x) == doctest::Approx(log_error(x) + std::log(1e-18)));
}

TEST_CASE("the units of an injective flow are in its file, its C and its log-det") {
  const Scratch scratch;
  const Matrix y = 1000 + 30 * parabola(20).array();
  Flow flow;
  fit_in_two_phases(flow, y, phases_of(2));
  save(flow, scratch.path("flow"));
  CHECK(gap(load<Curve, double>(scratch.path("flow")), flow) == 0);
  check_emitted(flow, normal(5, 1), 1e-9);

  Model<InjectiveFlow<ActNorm, Linear<2, 2>>, double> square;
  fit(square, y, Likelihood{}, phases_of(2).manifold);
  CHECK(square.block("2.spread")(0, 0) > 10);
  CHECK(difference(square.log_prob(y), log_prob_on_manifold(square, y)) < 1e-9);
}

TEST_CASE("weights count in principal components and in both phases") {
  const Matrix x = parabola(20);
  Matrix repeated(22, 2);
  repeated << x, x.row(0), x.row(0);
  Matrix padded(21, 2);
  padded << x, NAN, -999;
  Matrix weights = Matrix::Ones(21, 1);
  weights(0, 0) = 3;
  weights(20, 0) = 0;
  Flow weighted;
  Flow plain;
  start_at_principal_components(weighted, Dataset(padded).weighted(weights));
  start_at_principal_components(plain, repeated);
  CHECK(gap(weighted, plain) < 1e-12);
  TwoPhases phases = phases_of(5);
  phases.manifold.epsilon = phases.density.epsilon = 0.01;  // for gradients that are all rounding
  fit_in_two_phases(weighted, Dataset(padded).weighted(weights), phases);
  fit_in_two_phases(plain, repeated, phases);
  CHECK(gap(weighted, plain) < 1e-6);
}

TEST_CASE("principal components outlast the first fit of an ActNorm after them") {
  Model<Injective<Linear<1, 2>, ActNorm>, double> line;
  Matrix x = 1000 * normal(30, 2);
  x.col(1) = 3 * x.col(0).array() + 5000;
  start_at_principal_components(line, x);
  fit(line, x, Reconstruction{}, {.steps = 1, .learning_rate = 0, .progress = false});
  CHECK(difference(line(line.inverse(x)), x) < 1e-9);
}

TEST_CASE("two phases are refused before they change the model, and keep their steps after") {
  const Scratch scratch;
  const Matrix x = parabola(20);
  Flow flow;
  TwoPhases phases = phases_of(5);
  phases.density.checkpoint = checkpoint(scratch.path("missing/h"));
  CHECK_ERROR(fit_in_two_phases(flow, x, phases), "cannot write");
  phases.manifold.checkpoint = phases.density.checkpoint = checkpoint(scratch.path("g"));
  CHECK_ERROR(fit_in_two_phases(flow, x, phases), "a checkpoint for each phase");
  CHECK(gap(flow, Flow()) == 0);

  phases.density.checkpoint = checkpoint(scratch.path("h"), 2);
  phases.density.on_step = [](const FitReport& report) {
    return report.steps() < 5 ? true : throw Error("interrupted");
  };
  CHECK_ERROR(fit_in_two_phases(flow, x, phases), "interrupted");
  TwoPhases stopped = phases_of(5);
  stopped.density.on_step = [](const FitReport& report) { return report.steps() < 5; };
  Flow expected;
  fit_in_two_phases(expected, x, stopped);
  CHECK(gap(flow, expected) == 0);

  phases.density.on_step = {};
  CHECK_ERROR(fit_in_two_phases(flow, Matrix(x.array() + 1), phases), "another run");
  CHECK(gap(flow, expected) == 0);
  fit_in_two_phases(flow, x, phases);
  expected = Flow();
  fit_in_two_phases(expected, x, phases_of(5));
  CHECK(gap(flow, expected) == 0);
}

// curve.npy has the values of the prior, which ended the run that wrote the checkpoint at step 20.
TEST_CASE("an injective flow of format version 1 opens as a prior, and resumes its phase one") {
  const std::filesystem::path released = LEFTINV_SOURCE_DIR "/tests/released/v1-training";
  const Matrix expected = read_matrix<double>(released / "curve.npy");
  const auto prior = load_prior<Curve, double>(released / "curve-prior.safetensors");
  CHECK(difference(prior.model(normal(10, 1)), expected) < 1e-12);
  const Matrix x = 3 * parabola(50).array() + 2;
  const Matrix centred = x.rowwise() - x.colwise().mean();
  const Matrix gaps = x - prior.model(prior.model.inverse(x));
  CHECK(difference(prior.statistics.mean.transpose(), x.colwise().mean()) < 1e-12);
  CHECK(difference(prior.statistics.covariance, centred.transpose().lazyProduct(centred) / 50) <
        1e-12);
  CHECK(difference(prior.statistics.residual, gaps.transpose().lazyProduct(gaps) / 50) < 1e-12);

  const Scratch scratch;
  std::filesystem::copy_file(released / "curve-checkpoint.safetensors", scratch.path("g"));
  TwoPhases phases = phases_of(30);
  phases.logarithmic = true;
  phases.manifold.checkpoint = checkpoint(scratch.path("g"));
  Flow flow;
  fit_in_two_phases(flow, x, phases);
  CHECK(difference(flow(flow.inverse(expected)), expected) < 1e-7);  // it has the same range
}

// Version 1 held no rows out. It wrote this checkpoint at step 4 of 12.
TEST_CASE("a phase of format version 1 resumes on all its rows, however often it is stopped") {
  const Scratch scratch;
  std::filesystem::copy_file(LEFTINV_SOURCE_DIR "/tests/released/v1-training/few-rows.safetensors",
                             scratch.path("g"));
  TwoPhases phases = phases_of(12);
  phases.manifold.checkpoint = checkpoint(scratch.path("g"), 1);
  std::vector<int> steps;
  phases.manifold.on_step = [&](const FitReport& report) {
    steps.push_back(report.steps());
    if (report.steps() == 8) throw Error("stopped");
    return true;
  };
  Flow flow;
  CHECK_ERROR(fit_in_two_phases(flow, parabola(15), phases), "stopped");
  CHECK(steps.front() == 5);
  phases.manifold.on_step = nullptr;
  const FitReport report = fit_in_two_phases(flow, parabola(15), phases).manifold;
  CHECK(report.steps() == 12);
  CHECK(report.validation_losses.empty());
}

}  // namespace
