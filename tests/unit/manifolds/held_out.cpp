#include <doctest/doctest.h>

#include <cmath>
#include <leftinv/inverse_problems.hpp>
#include <leftinv/manifold/two_phases.hpp>

#include "support/numbers.hpp"

namespace {

using namespace leftinv;
using testing::difference;
using testing::normal;
using Matrix = Batch<double>;

struct Wide : InjectiveFlow<Chain<ActNorm, Linear<16, 16>>, Linear<16, 64>,
                            Coupling<64, Additive, Mlp<32>>> {};

// White noise has no manifold, so whatever one learns of these rows is learned by heart. On the
// rows that it was trained on, codes are twice as wide and errors a third smaller.
TEST_CASE("a prior from few rows describes new rows, not those that its manifold has seen") {
  const Matrix x = normal(80, 64, 1);
  const Matrix fresh = normal(100, 64, 2);
  const FitOptions quiet{.steps = 30, .learning_rate = 0.01, .threads = 1, .progress = false};
  Model<Wide, double> flow{Seed{1}};
  const TwoPhaseReport report = fit_in_two_phases(flow, x, {quiet, quiet});
  CHECK(report.manifold.losses.back() < 0.9 * report.manifold.losses.front());
  CHECK(report.manifold.best_step == 0);
  CHECK(std::abs(flow.inverse(fresh).squaredNorm() / 1600 - 1) < 0.3);

  const PriorStatistics statistics = make_prior(flow, x).statistics;
  const double share = 1 - statistics.temperature;
  const double of_residual =
      (statistics.residual.diagonal().sum() - share * statistics.covariance.diagonal().sum()) /
      (1 - share);
  CHECK(share > 0.3);
  CHECK(std::abs(of_residual / ((fresh - flow(flow.inverse(fresh))).squaredNorm() / 100) - 1) <
        0.15);
  CHECK(make_prior(flow, fresh).statistics.temperature == 1);
}

struct Summarised
    : InjectiveFlow<
          Chain<Context<1, Linear<1, 2>>, Repeat<2, Coupling<2, Affine, Mlp<8>>, Reverse>, ActNorm>,
          Linear<2, 3>, Coupling<3, Additive, Mlp<4>>> {};

// Given y = x0 + noise of deviation 1/2, x0 is normal with mean 0.8 y and variance 0.2.
TEST_CASE("a prior with a context samples the exact posterior in one pass") {
  Matrix x = normal(2000, 3, 1);
  x.col(2) *= 0.05;
  const measurement::Mask<Vec<3>> first(std::vector{0});
  const Matrix context = measure(first, x, 0.5, Seed{1});
  const auto data = Dataset(x).given(context);
  const FitOptions none{.steps = 0, .progress = false};
  FitOptions quiet{.steps = 2, .batch = 128, .threads = 1, .progress = false};
  Model<Summarised, double> flow{Seed{1}};
  fit_in_two_phases(flow, data, {quiet, none});
  const auto projected = [&] { return flow.given(context)(flow.given(context).inverse(x)); };
  const Matrix before = projected();
  quiet.steps = 300;
  quiet.learning_rate = 0.01;
  fit_in_two_phases(flow, data, {none, quiet, false});
  CHECK(difference(projected(), before) < 1e-10);  // the embedding is part of the manifold

  const auto prior = make_prior(flow, data);
  const Matrix y{{1.5}, {-0.5}};
  const auto posterior = sample_posterior(prior, first, y, y, {.noise = 0.5, .samples = 1000});
  CHECK(posterior.ok());
  for (int row = 0; row < 2; ++row) {
    CHECK(std::abs(posterior.mean(row, 0) - 0.8 * y(row, 0)) < 0.1);
    CHECK(std::abs(posterior.deviation(row, 0) / std::sqrt(0.2) - 1) < 0.15);
    CHECK(std::abs(posterior.deviation(row, 1) - 1) < 0.15);
    CHECK(std::abs(posterior.samples[row].col(2).norm() / std::sqrt(1000) / 0.05 - 1) < 0.15);
  }
  const Matrix other{{1.5}, {4}};
  CHECK(sample_posterior(prior, first, y, other, {.noise = 0.5}).status[1] ==
        RowStatus::unexplained);
  CHECK_ERROR(sample_posterior(prior, first, y, context, {.noise = 1}), "expected 2 rows");
  CHECK_ERROR(make_prior(flow, x), "context: expected 1 numbers in each row, found 0");
}

}  // namespace
