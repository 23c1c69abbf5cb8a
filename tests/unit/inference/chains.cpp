#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>
#include <vector>

#include "targets.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::testing;

// A fifth of the mass is at (2, 2), in a peak half as wide as the one at (-2, -2).
const LogDensity two_peaks(2, [](const Vector& x, Vector& gradient) {
  const auto squares = [&](double m) { return std::pow(x[0] - m, 2) + std::pow(x[1] - m, 2); };
  const double near = std::log(0.2 / 0.01) - squares(2) / 0.02;
  const double far = std::log(0.8 / 0.04) - squares(-2) / 0.08;
  const double m = near > far ? 2 : -2;
  for (const int k : {0, 1}) gradient[k] = -(x[k] - m) / (near > far ? 0.01 : 0.04);
  return std::max(near, far);
});

double share_of_first_peak(const Chains& chains) {
  double count = 0;
  for (int i = 0; i < chains.draws.rows(); ++i) count += chains.draws(i, 0) > 0 ? 1 : 0;
  return count / static_cast<double>(chains.draws.rows());
}

TEST_CASE("chains find a normal density in any units") {
  const std::vector means{1e3, -5e9, 3e-9};
  const std::vector deviations{1e-4, 1e7, 1e-10};
  for (const int particles : {2048, 0}) {
    const Chains chains =
        sample_chains(normal_density(means, deviations), {.warmup = 400, .particles = particles});
    CHECK(chains.ok());
    CHECK(chains.draws.rows() == 32 * 500);
    CHECK(chains.divergences == 0);
    CHECK(chains.acceptance == doctest::Approx(0.8).epsilon(0.05));
    for (int k = 0; k < 3; ++k) check_moments(chains.draws, k, means[k], deviations[k]);
  }
}

TEST_CASE("scouts find a funnel that is far from the origin, and do not stick in its neck") {
  for (const auto& [offset, unit] : {std::pair{30.0, 0.1}, {5.0, 1.0}, {1000.0, 1e-3}}) {
    const auto funnel = [offset = offset, unit = unit](Eigen::Index rows, const double* y,
                                                       double* values, double* g) {
      for (; rows > 0; --rows, y += 10, g += 10) {
        const double v = (y[0] - offset) / unit;
        double energy = 0;
        for (int k = 1; k < 10; ++k) {
          g[k] = -std::exp(-v) * (y[k] - offset) / (unit * unit);
          energy -= g[k] * (y[k] - offset) / 2;
        }
        g[0] = (energy - v / 9 - 4.5) / unit;
        *values++ = -v * v / 18 - 4.5 * v - energy;
      }
    };
    const std::vector<double> scouts = detail::scout(detail::everywhere(10, funnel), Seed{1});
    for (std::size_t i = 0; i < scouts.size(); i += 10)
      CHECK(std::abs(scouts[i] - offset) / unit < 9);
  }
}

TEST_CASE("the metric learns a correlation of 0.9999995, and a batch is every chain at once") {
  Eigen::Index fewest = 1000;
  const LogDensity ridge(2, [&](const Matrix& x, Vector& values, Matrix& gradients) {
    fewest = std::min(fewest, x.rows());
    for (int i = 0; i < x.rows(); ++i) {
      const double t = 1000 * (x(i, 1) - x(i, 0));
      values[i] = -(x(i, 0) * x(i, 0) + t * t) / 2;
      gradients(i, 0) = 1000 * t - x(i, 0);
      gradients(i, 1) = -1000 * t;
    }
  });
  const Chains chains = sample_chains(ridge, {.particles = 0, .most_thinning = 1});
  CHECK(chains.effective_size[0] > 4000);
  CHECK(fewest == 32);
  check_moments(chains.draws, 0, 0, 1);
}

TEST_CASE("bounds of every kind hold, and the function is never called outside them") {
  int outside = 0;
  const auto gammas = [&](const Vector& x, Vector& gradient) {
    outside += x[0] > 1 && x[1] < 0 && x[2] > 2 && x[2] < 3 ? 0 : 1;
    gradient[0] = -1;
    gradient[1] = 2 / x[1] + 1000;
    gradient[2] = 1 / (x[2] - 2);
    return -x[0] + 2 * std::log(-x[1]) + 1000 * x[1] + std::log(x[2] - 2);
  };
  const Chains chains =
      sample_chains(LogDensity(3, gammas).within({1, -endless, 2}, {endless, 0, 3}));
  CHECK(chains.ok());
  CHECK(outside == 0);
  check_moments(chains.draws, 0, 2, 1);
  check_moments(chains.draws, 1, -3e-3, std::sqrt(3) * 1e-3);
  check_moments(chains.draws, 2, 2 + 2.0 / 3, std::sqrt(1.0 / 18));
}

TEST_CASE("minus infinity is a wall, and NaN is a divergence") {
  const auto half_normal = [](double beyond) {
    return LogDensity(1, [=](const Vector& x, Vector& gradient) {
      gradient[0] = -x[0];
      return x[0] < 0 ? beyond : -x[0] * x[0] / 2;
    });
  };
  const Chains walled = sample_chains(half_normal(-endless));
  CHECK(walled.ok());
  check_moments(walled.draws, 0, std::sqrt(2 / std::numbers::pi),
                std::sqrt(1 - 2 / std::numbers::pi));
  const Chains broken = sample_chains(half_normal(NAN));
  CHECK(broken.divergences > 16);
  CHECK(broken.status[0] == RowStatus::inaccurate);
  CHECK(broken.draws.minCoeff() >= 0);
}

TEST_CASE("separate modes get their weights, and chains that cannot cross say so") {
  const LogDensity box = LogDensity::uniform({-3, -3}, {3, 3});
  for (const Chains& chains : {sample_chains(two_peaks), sample_parameters(two_peaks, box)}) {
    CHECK(chains.ok());
    CHECK(std::abs(share_of_first_peak(chains) - 0.2) < 0.02);
  }
  // Each peak is weighted by the prior's density, widened by the peak's own variance.
  const auto evidence = [](double m, double variance) {
    return std::exp(-std::pow(m - 0.25, 2) / (4 + variance)) / (4 + variance);
  };
  const double first = 0.2 * evidence(2, 0.01);
  const Chains tilted = sample_parameters(two_peaks, normal_density({0.25, 0.25}, {2, 2}));
  CHECK(std::abs(share_of_first_peak(tilted) - first / (first + 0.8 * evidence(-2, 0.04))) < 0.02);

  const Chains apart = sample_chains(
      two_peaks, {.draws = 100, .particles = 0, .most_thinning = 4, .start = {{2, 2}, {-2, -2}}});
  CHECK(apart.r_hat[0] > 1.5);
  CHECK(apart.status[0] == RowStatus::not_converged);
  CHECK(apart.transitions == 4 * 32 * 100);
}

TEST_CASE("the diagnostics are those of an autoregression, and see a chain that differs") {
  constexpr int chains = 8;
  Matrix draws = normal(chains * 4000, 3);
  for (int i = chains; i < draws.rows(); ++i)
    draws(i, 1) = 0.8 * draws(i - chains, 1) + 0.6 * draws(i, 1);
  for (int i = 0; i < draws.rows(); i += chains) draws(i, 2) *= 3;
  const ChainReport report = diagnose_chains(draws, chains);
  CHECK(report.effective_size[0] == doctest::Approx(32000).epsilon(0.1));
  CHECK(report.effective_size[1] == doctest::Approx(32000 * 0.2 / 1.8).epsilon(0.15));
  CHECK(report.r_hat[2] > 1.03);
  CHECK(report.failed_rows == std::vector<std::ptrdiff_t>{2});

  Matrix drifting = normal(4000, 1);
  for (int i = 2000; i < 4000; ++i) drifting(i, 0) += 1;
  // Half of the squared gap between the means of the halves is added to a variance of 1.
  CHECK(diagnose_chains(drifting, 1).r_hat[0] == doctest::Approx(std::sqrt(1.5)).epsilon(0.02));
  CHECK_FALSE(diagnose_chains(Matrix::Ones(4000, 1), 4).ok());
}

TEST_CASE("a seed decides the draws") {
  const auto draws = [](int seed) {
    return sample_chains(two_peaks, {.draws = 4, .warmup = 4, .particles = 64, .seed = Seed{seed}})
        .draws;
  };
  CHECK(difference(draws(1), draws(1)) == 0);
  CHECK(difference(draws(1), draws(2)) > 0);
}

TEST_CASE("bad densities, bounds and options are errors, and exceptions pass through") {
  const LogDensity line = normal_density({0}, {1});
  CHECK_ERROR(sample_chains(LogDensity::uniform({0}, {endless}).within({-endless}, {-1})),
              "coordinate 0: expected a lower end below");
  CHECK_ERROR(line.within({NAN}, {1}), "found nan and 1");
  CHECK_ERROR(line.within({0, 0}, {1, 1}), "expected 1 lower and upper ends, found 2");
  CHECK_ERROR(sample_chains(LogDensity::uniform({-endless}, {endless})), "expected a finite mass");
  CHECK_ERROR(sample_chains(LogDensity::uniform({0}, {endless})), "expected a finite mass");
  CHECK_ERROR(sample_chains(LogDensity(1, [](const Vector&, Vector&) { return -endless; })),
              "found none");
  CHECK_ERROR(sample_chains(LogDensity(1, [](const Vector& x) { return x[0]; })), "of x alone");
  const auto resizes = [](const Vector&, Vector& gradient) { return gradient.setZero(2)[0]; };
  CHECK_ERROR(sample_chains(LogDensity(1, resizes)), "gradient: expected 1 x 1 numbers, found 2");
  CHECK_ERROR(sample_chains(line, {.chains = 0}), "chains: expected at least 1, found 0");
  CHECK_ERROR(sample_chains(line, {.particles = 5}), "expected 0 or at least 64");
  CHECK_ERROR(sample_chains(line, {.start = {{0, 0}}}), "start, row 0: expected 1 numbers");
  CHECK_ERROR(sample_chains(line.within({0}, {1}), {.start = {{0.5}, {2}}}), "start, row 1");
  CHECK_ERROR(sample_parameters(two_peaks, line), "the prior: expected 2 parameters");
  CHECK_ERROR(diagnose_chains(normal(9, 1), 2), "from each of 2 chains");
  CHECK_THROWS_AS(sample_chains(line, {.on_transition = [] { throw std::range_error(""); }}),
                  std::range_error);
}

}  // namespace
