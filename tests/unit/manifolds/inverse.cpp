#include <doctest/doctest.h>

#include <cmath>
#include <leftinv/cpu/least_squares.hpp>
#include <leftinv/inverse_problems.hpp>
#include <leftinv/manifold/two_phases.hpp>
#include <vector>

#include "support/numbers.hpp"
#include "support/scratch.hpp"

namespace {

using namespace leftinv;
using testing::difference;
using testing::normal;
using Matrix = Batch<double>;
using Six = Vec<6>;

struct Flow : InjectiveFlow<Chain<ActNorm, Linear<2, 2>>, Linear<2, 6>,
                            Coupling<6, Additive, Mlp<16>, KeepFirst<2>>> {};

Matrix times(const Matrix& a, const Matrix& b) { return a.lazyProduct(b); }

Matrix inverted(Matrix a) {
  detail::invert_definite(a.data(), static_cast<int>(a.rows()));
  return a;
}

// A new coupling is the identity, so this model is x = Wz + b, and everything is normal.
struct LinearCase {
  static constexpr double noise = 0.3;
  Prior<Flow, double> prior{Model<Flow, double>{Seed{1}}};
  measurement::Gaussian<Six> sensor{3, Seed{2}};
  Matrix a = sensor.matrix();
  Matrix y = normal(2, 3, 3);
  Matrix b;
  Matrix w;

  LinearCase() {
    prior.model.set_block("1.0.tail", normal(4, 2, 4));
    prior.model.set_block("1.0.bias", normal(6, 1, 5));
    b = prior.model(Matrix::Zero(1, 2));
    w = (Matrix(prior.model(Matrix::Identity(2, 2))) - b.replicate(2, 1)).transpose();
    const Matrix root = 0.2 * normal(6, 6, 6);
    prior.statistics.residual = times(root, root.transpose());
  }

  [[nodiscard]] Matrix covariance() const {
    return times(w, w.transpose()) + prior.statistics.residual.dense();
  }

  // Conditions on y a normal vector that has the covariance `cross` with x.
  [[nodiscard]] Matrix gain(const Matrix& cross, const Matrix& of_x, double variance) const {
    const Matrix s = times(times(a, of_x), a.transpose()) + variance * Matrix::Identity(3, 3);
    return times(times(cross, a.transpose()), inverted(s));
  }
  [[nodiscard]] Matrix shift(const Matrix& gain) const {
    return times(y - times(b, a.transpose()).replicate(2, 1), gain.transpose());
  }
  [[nodiscard]] Matrix mean(const Matrix& of_x, double variance = noise * noise) const {
    return b.replicate(2, 1) + shift(gain(of_x, of_x, variance));
  }
};

struct Differences {
  static constexpr Space input = Six::space;
  double sign = 1;

  static Eigen::Index outputs() { return 5; }
  static Eigen::VectorXd apply(const Eigen::VectorXd& x) { return x.tail(5) - x.head(5); }
  [[nodiscard]] Eigen::VectorXd adjoint(const Eigen::VectorXd& y) const {
    Eigen::VectorXd x = Eigen::VectorXd::Zero(6);
    x.tail(5) += y;
    x.head(5) -= sign * y;
    return x;
  }
};

struct Squares {
  static constexpr Space input = Six::space;

  static Eigen::Index outputs() { return 6; }
  static Eigen::VectorXd apply(const Eigen::VectorXd& x) { return x.cwiseAbs2(); }
  static Eigen::VectorXd derivative(const Eigen::VectorXd& x, const Eigen::VectorXd& v) {
    return 2 * x.cwiseProduct(v);
  }
  static Eigen::VectorXd adjoint(const Eigen::VectorXd& x, const Eigen::VectorXd& w) {
    return derivative(x, w);
  }
};

// An operator of another size must not fall through to the solver for sums.
template <int Size>
constexpr bool is_solved = requires(Prior<Flow> prior, measurement::Mask<Vec<Size>> a, Matrix y) {
  restore(prior, a, y, {});
};
static_assert(is_solved<6> && !is_solved<5>);

TEST_CASE("operators measure what they say, and their adjoints are their transposes") {
  using Picture = Image<2, 2, 4>;
  const Matrix x = Eigen::RowVectorXd::LinSpaced(16, 0, 15);
  const measurement::Mask<Picture> mask({5, 0, 5});
  const measurement::Downsample<Picture, 2> downsample;
  const measurement::Blur<Picture> blur(0.8);
  CHECK(difference(measure(mask, x), Matrix{{5, 0, 5}}) == 0);
  CHECK(difference(measure(downsample, x), Matrix{{2.5, 4.5, 10.5, 12.5}}) == 0);
  CHECK(difference(back_project(downsample, Matrix::Ones(1, 4)), Matrix::Ones(1, 16)) < 1e-14);
  CHECK(difference(measure(blur, Matrix::Ones(1, 16)), Matrix::Ones(1, 16)) < 1e-14);
  const Eigen::VectorXd spot =
      measurement::Blur<Image<1, 1, 21>>(1).apply(Eigen::VectorXd::Unit(21, 10));
  CHECK(spot[11] == doctest::Approx(0.2419707));  // the normal density at 1

  const measurement::Gaussian<Picture> gaussian(400, Seed{1});
  CHECK(gaussian.apply(x.row(0)).norm() == doctest::Approx(x.norm()).epsilon(0.1));
  const Matrix errors = measure(gaussian, x, 0.5, Seed{1}) - measure(gaussian, x);
  CHECK(errors.norm() / 20 == doctest::Approx(0.5).epsilon(0.04));
  const measurement::Mask<Picture> all(16, Seed{1});
  CHECK(difference(back_project(all, measure(all, x)), x) == 0);

  for (const double error :
       {adjoint_error(mask), adjoint_error(downsample), adjoint_error(blur),
        adjoint_error(gaussian), adjoint_error(measurement::Matrix<Picture>(normal(3, 16))),
        adjoint_error(Differences{})}) {
    CHECK(error < 1e-13);
  }
  CHECK(adjoint_error(Differences{-1}) > 0.01);

  CHECK_ERROR(measurement::Mask<Six>(std::vector{6}), "expected indices from 0 to 5, found 6");
  CHECK_ERROR(measurement::Mask<Six>(7, Seed{}), "expected to keep 1 to 6 numbers, found 7");
  CHECK_ERROR(measurement::Blur<Picture>(0), "expected a positive deviation");
  CHECK_ERROR(measurement::Matrix<Six>(normal(3, 5)), "found 3 x 5");
  CHECK_ERROR(blur.apply(Eigen::VectorXd(3)), "expected 16 numbers, found 3");
}

TEST_CASE_FIXTURE(LinearCase, "on a linear model each solver has its closed form") {
  const auto solved = [&](Method method, double level = noise) {
    const auto result =
        restore(prior, sensor, y, {.noise = level, .method = method, .likelihood_weight = 0.4});
    for (const Convergence& each : result.convergence) CHECK(each.evaluations < 500);
    CHECK((result.ok() || method != Method::residual_map));
    return Matrix(result.values);
  };
  const Matrix on_manifold = times(w, w.transpose());
  CHECK(difference(solved(Method::residual_map), mean(covariance())) < 1e-6);
  CHECK(difference(solved(Method::latent_map), mean(on_manifold)) < 1e-6);
  CHECK(difference(solved(Method::iflow_l), mean(on_manifold, 0.2)) < 1e-6);
  CHECK(difference(solved(Method::iflow, 1e-3), mean(on_manifold, 1e-7)) < 1e-2);
  CHECK(difference(wiener({b.row(0), covariance()}, sensor, y, noise), mean(covariance())) < 1e-12);
}

TEST_CASE_FIXTURE(LinearCase, "the temperature scales the variance of the latents") {
  prior.statistics.temperature = 0.25;
  const Matrix expected = mean(covariance() - 0.75 * times(w, w.transpose()));
  CHECK(difference(restore(prior, sensor, y, {.noise = noise}).values, expected) < 1e-6);
  const auto posterior = sample_posterior(
      prior, sensor, y, {.noise = noise, .samples = 400, .transitions = 4, .leaps = 3});
  CHECK(difference(posterior.mean, expected) < difference(mean(covariance()), expected) / 4);
}

TEST_CASE_FIXTURE(LinearCase, "iflow fits the measurements no more closely than their noise") {
  const Matrix seen = measure(sensor, prior.model(Matrix{{2, -1}}));
  const auto rough =
      restore(prior, sensor, seen, {.noise = 0.01, .method = Method::iflow, .start = Matrix(b)});
  CHECK(rough.convergence[0].evaluations > 1);
  CHECK(rough.misfits[0] <= 1);
  CHECK(rough.misfits[0] > 0.05);
}

TEST_CASE_FIXTURE(LinearCase, "few or many measurements may each have their own noise level") {
  prior.statistics.residual = {0.3 * normal(2, 6, 7), Eigen::VectorXd::LinSpaced(6, 0.01, 0.2)};
  for (const int count : {3, int{detail::GaussianNoise::few} + 1}) {
    std::vector<int> kept;
    Matrix tall = Matrix::Zero(count, 6);
    for (int i = 0; i < count; ++i) tall(i, kept.emplace_back(i % 5)) = 1;
    const Eigen::VectorXd levels = Eigen::VectorXd::LinSpaced(count, 0.1, 1) * std::sqrt(count);
    const measurement::Mask physics(Six::space, kept);
    const Matrix seen = measure(physics, b + normal(1, 6, 9), levels, Seed{1});
    const Matrix weighted = levels.cwiseAbs2().cwiseInverse().asDiagonal() * tall;
    const Matrix left = inverted(inverted(covariance()) + times(tall.transpose(), weighted));
    const Matrix expected = b + times(times(seen - times(b, tall.transpose()), weighted), left);
    CHECK(difference(restore(prior, physics, seen, {.noise = levels}).values, expected) < 1e-4);
    CHECK(difference(wiener({b.row(0), covariance()}, physics, seen, levels), expected) < 1e-6);
    const auto posterior = sample_posterior(
        prior, physics, seen, {.noise = levels, .samples = 16, .transitions = 2, .leaps = 2});
    const Eigen::VectorXd ratios =
        posterior.deviation.transpose().array().square() / left.diagonal().array();
    CHECK(std::abs(ratios.mean() - 1) < 0.4);
  }
  CHECK_ERROR(restore(prior, measurement::Matrix(Vec<5>::space, normal(3, 5)), y, {.noise = 1}),
              "take the 1 x 1 x 6 of the prior, found 1 x 1 x 5");
}

// The prior is normal, so at the answer the slope of the likelihood balances C^-1 (x - b).
TEST_CASE_FIXTURE(LinearCase, "Poisson noise and nonlinear physics end at the posterior's mode") {
  const Matrix precision = inverted(covariance());
  const Matrix truth = b + Matrix::Constant(1, 6, 0.2);
  const Stopping closely{.tolerance = 1e-9};
  const PoissonNoise counting{.exposure = 5, .background = 30};
  const Matrix counts = measure(sensor, truth, counting, Seed{1});
  const auto imbalance = [&](const Matrix& x) {
    const Matrix rates = 5 * times(x, a.transpose()).array() + 30;
    const Matrix slope = 5 * times(1 - counts.array() / rates.array(), a);
    return (slope + times(x - b, precision)).norm() / slope.norm();
  };
  const auto counted = restore(prior, sensor, counts, {.noise = counting, .stopping = closely});
  CHECK(counted.ok());
  CHECK(imbalance(counted.values) < 1e-3);
  CHECK(imbalance(wiener({b.row(0), covariance()}, sensor, counts, counting)) < 1e-3);

  const Matrix squares = measure(Squares{}, truth, 0.05, Seed{1});
  for (const double sign : {1, -1}) {
    const auto found = restore(prior, Squares{}, squares,
                               {.noise = 0.05, .stopping = closely, .start = sign * truth});
    const Matrix x = found.values;
    const Matrix slope = 2 * x.array() * (x.array().square() - squares.array()) / 0.0025;
    CHECK((slope + times(x - b, precision)).norm() < 1e-3 * slope.norm());
    CHECK(sign * x.row(0).dot(truth.row(0)) > 0);
    CHECK(found.ok() == (sign > 0));
  }
}

TEST_CASE_FIXTURE(LinearCase, "rows that the prior cannot explain are named") {
  const measurement::Mask<Six> all(std::vector{0, 1, 2, 3, 4, 5});
  Matrix x(3, 6);
  x << prior.model(Matrix{{1, -1}, {9, 9}}), b + 5 * normal(1, 6, 1);
  prior.statistics.residual = 0.01 * Matrix::Identity(6, 6);
  const auto found = restore(prior, all, x, {.noise = 0.01});
  CHECK(found.status ==
        std::vector{RowStatus::converged, RowStatus::unexplained, RowStatus::unexplained});
  CHECK_FALSE(found.convergence[1].converged);
  CHECK(found.latent_sizes[1] == doctest::Approx(9).epsilon(0.02));
  CHECK(found.misfits[2] ==
        doctest::Approx((found.values.row(2) - x.row(2)).norm() / 0.01 / std::sqrt(6)));
  CHECK(sample_posterior(prior, all, x, {.noise = 0.01, .samples = 2, .transitions = 1})
            .failed_rows == found.failed_rows);

  // In the directions that the manifold lacks, only the residual's size gives it away.
  const Matrix onto = times(times(w, inverted(times(w.transpose(), w))), w.transpose());
  const Matrix aside = b + normal(1, 6, 2) - times(normal(1, 6, 2), onto);
  const auto beside = restore(prior, all, aside, {.noise = 0.001});
  CHECK(beside.latents.norm() < 0.01);
  CHECK(beside.misfits[0] < 1);
  CHECK(beside.status[0] == RowStatus::unexplained);
}

TEST_CASE_FIXTURE(LinearCase, "an injective or a normal prior is a term of a sum") {
  const PriorStatistics statistics{b.row(0), covariance()};
  Random random(Seed{});
  const Matrix v = normal(1, 6, 1);
  const Matrix shrunk = inverted(covariance() + 0.25 * Matrix::Identity(6, 6));
  for (const PriorSum& sum : {as_sum(prior), as_sum(statistics)}) {
    const auto denoiser = sum.learned[0].denoiser(Six::space);
    denoiser->denoised(v.row(0), 0.5, random);
    CHECK(difference(denoiser->denoised(v.row(0), 0.5, random).transpose(),
                     v - 0.25 * times(v - b, shrunk)) < 1e-3);
    CHECK_ERROR(sum.learned[0].denoiser(Vec<5>::space), "5");
  }
  const Matrix free = mean(covariance());
  CHECK(difference(restore(prior + ValuesWithin{}, sensor, y, {.noise = noise}).values, free) <
        0.05);
  const double floor = free.minCoeff() + 0.5;
  const auto bounded = restore(prior + TotalVariation{0.1} + ValuesWithin{.low = floor}, sensor, y,
                               {.noise = noise});
  CHECK(bounded.values.minCoeff() >= floor);
  CHECK(bounded.ok());
}

TEST_CASE_FIXTURE(LinearCase, "posterior samples follow the exact linear-Gaussian posterior") {
  constexpr int count = 1500;
  const auto posterior = sample_posterior(
      prior, sensor, y, {.noise = noise, .samples = count, .transitions = 4, .leaps = 3});
  const Matrix c = covariance();
  const Matrix left = c - times(gain(c, c, noise * noise), times(a, c));
  const Matrix latent_gain = gain(w.transpose(), c, noise * noise);
  const Matrix latent_left = Matrix::Identity(2, 2) - times(latent_gain, times(a, w));
  const double error = 4 / std::sqrt(count);  // four standard errors
  for (int row = 0; row < 2; ++row) {
    CHECK(posterior.acceptance[row] > 0.8);
    for (int i = 0; i < 6; ++i) {
      const double deviation = std::sqrt(left(i, i));
      CHECK(std::abs(posterior.mean(row, i) - mean(c)(row, i)) < error * deviation);
      CHECK(std::abs(posterior.deviation(row, i) / deviation - 1) < error / std::sqrt(2));
    }
    const Eigen::VectorXd totals =
        (posterior.samples[row].rowwise() - mean(c).row(row)).rowwise().sum();
    CHECK(std::abs(totals.squaredNorm() / count / left.sum() - 1) < error * std::sqrt(2));
    const Matrix centred =
        Matrix(posterior.latents[row]) - shift(latent_gain).row(row).replicate(count, 1);
    const Matrix found = times(centred.transpose(), centred) / count;
    for (int i = 0; i < 4; ++i) {
      const double scale = std::sqrt(2 * latent_left(i / 2, i / 2) * latent_left(i % 2, i % 2));
      CHECK(std::abs(found(i / 2, i % 2) - latent_left(i / 2, i % 2)) < error * scale);
    }
  }
}

TEST_CASE_FIXTURE(LinearCase, "on a curved model the posterior mean is that of a quadrature") {
  testing::perturb(prior.model, 0.3);
  prior.statistics = {};
  constexpr int side = 101;
  Matrix z(side * side, 2);
  for (int i = 0; i < z.rows(); ++i) z.row(i) << i / side, i % side;  // NOLINT(*-integer-division)
  z = z.array() / 10 - 5;
  const Matrix x = prior.model(z);
  const Matrix gaps = times(x, a.transpose()) - y.row(0).replicate(z.rows(), 1);
  Matrix weights(1, z.rows());
  for (int i = 0; i < z.rows(); ++i) {
    weights(0, i) = std::exp(-(gaps.row(i).squaredNorm() + z.row(i).squaredNorm()) / 2);
  }
  const Matrix expected = times(weights, x) / weights.sum();
  const auto posterior = sample_posterior(
      prior, sensor, y.topRows(1), {.noise = 1, .samples = 1000, .transitions = 8, .leaps = 3});
  const Matrix mode = restore(prior, sensor, y.topRows(1), {.noise = 1}).values;
  const auto errors_of = [&](const Matrix& found) {
    return (found - expected).cwiseQuotient(Matrix(posterior.deviation)).cwiseAbs().maxCoeff() *
           std::sqrt(1000);
  };
  CHECK(errors_of(posterior.mean) < 4);
  CHECK(errors_of(mode) > 6);
}

TEST_CASE("the code weight chooses the density whose maximum is taken") {
  // The code is c = sinh z. At weight w the objective is (c - y)^2 / 2 + z^2 / 2 + w ln cosh z.
  struct Stretched : InjectiveFlow<Elementwise<sinh(symbols::x)>, Embed<1, 6>> {};
  const Prior prior{Model<Stretched, double>{}};
  const measurement::Mask<Six> first(std::vector{0});
  for (const double w : {0.0, 0.5, 1.0}) {
    const Matrix y{{std::sinh(1) + (1 + w * std::tanh(1)) / std::cosh(1)}};  // stationary at z = 1
    CHECK(restore(prior, first, y, {.noise = 1, .code_weight = w}).latents[0] ==
          doctest::Approx(1));
  }
  CHECK_ERROR(restore(prior, first, Matrix{{1}}, {.noise = 1, .code_weight = 2}),
              "from 0 to 1, found 2");
}

TEST_CASE_FIXTURE(LinearCase, "each row has its own operator, on any number of threads") {
  testing::perturb(prior.model, 0.2);
  std::vector<measurement::Mask<Six>> masks;
  for (int i = 0; i < 40; ++i) masks.emplace_back(3, Seed{i});
  const Matrix seen = measure(masks, prior.model.sample(40, Seed{1}));
  const auto all = restore(prior, masks, seen, {.noise = noise});
  CHECK(difference(restore(prior, masks, seen, {.noise = noise, .threads = 2}).values,
                   all.values) == 0);
  const Eigen::VectorXd last = seen.row(39);
  CHECK(difference(restore(prior, masks[39], last, {.noise = noise}).values, all.values.row(39)) <
        1e-4);
  const auto hurried =
      restore(prior, masks, seen, {.noise = noise, .stopping = {.evaluations = 2}});
  CHECK_FALSE(hurried.convergence[0].converged);
  CHECK(hurried.failed_rows.at(0) == 0);
  CHECK(hurried.convergence[0].objective > all.convergence[0].objective);
}

TEST_CASE_FIXTURE(LinearCase,
                  "bad measurements, noise levels, operators and statistics are errors") {
  CHECK_ERROR(restore(prior, sensor, y, {}), "noise: expected a positive deviation, found 0");
  CHECK_ERROR(sample_posterior(prior, sensor, y, {.noise = -1}), "positive deviation, found -1");
  CHECK_ERROR(restore(prior, sensor, y, {.noise = NAN}), "positive deviation, found nan");
  CHECK_ERROR(restore(prior, sensor, normal(2, 4), {.noise = 1}), "expected 3 numbers in each row");
  CHECK_ERROR(restore(prior, std::vector(3, sensor), y, {.noise = 1}),
              "expected 3 rows, one for each");
  CHECK_ERROR(restore(prior, Differences{-1}, normal(1, 5), {.noise = 1}),
              "the transpose of `apply`");
  CHECK_ERROR(sample_posterior(prior, sensor, y, {.noise = 1, .samples = 1}),
              "at least 2, found 1");
  CHECK_ERROR(wiener(prior.statistics, sensor, y, 1), "expected the mean and covariance");
  CHECK_ERROR(restore(prior, sensor, y, {.noise = 1, .start = normal(3, 6)}), "found 3 x 6");
  prior.statistics.residual = Matrix::Identity(5, 5);
  CHECK_ERROR(restore(prior, sensor, y, {.noise = 1}), "residual: expected 6 x 6, found 5 x 5");
  y(1, 2) = NAN;
  CHECK_ERROR(restore(prior, sensor, y, {.noise = 1}), "measurements, row 1, column 2");
}

TEST_CASE("two phases learn a surface and then its density, and the prior keeps the rest") {
  // A bowl over a normal distribution with deviations 3 and 1.5, moved off the origin.
  Matrix x = 0.01 * normal(600, 6, 1);
  const Matrix z = normal(600, 2, 2);
  x.col(0) += 3 * z.col(0) + Matrix::Constant(600, 1, 5);
  x.col(1) += 1.5 * z.col(1);
  x.col(2) += 0.3 * z.col(0).cwiseAbs2();

  Model<Flow, double> flow{Seed{1}};
  const FitOptions quiet{
      .steps = 400, .batch = 64, .learning_rate = 0.01, .threads = 1, .progress = false};
  FitOptions none = quiet;
  none.steps = 0;
  fit_in_two_phases(flow, x, {quiet, none});
  const Matrix learned = flow(flow.inverse(x));
  CHECK((learned - x).norm() / std::sqrt(600) < 0.08);  // the best plane is 0.42 away

  const TwoPhaseReport report = fit_in_two_phases(flow, x, {none, quiet, false});
  CHECK(report.density.steps() == 400);
  CHECK(difference(flow(flow.inverse(x)), learned) < 1e-10);
  const Matrix codes = flow.inverse(x);
  CHECK(difference(times(codes.transpose(), codes) / 600, Matrix::Identity(2, 2)) < 0.05);

  auto prior = make_prior(flow, x);
  const Matrix centred = x.rowwise() - x.colwise().mean();
  CHECK(difference(prior.statistics.mean.transpose(), x.colwise().mean()) < 1e-12);
  CHECK(difference(prior.statistics.covariance, times(centred.transpose(), centred) / 600) < 1e-12);
  CHECK(difference(prior.statistics.residual, times((x - learned).transpose(), x - learned) / 600) <
        1e-10);

  const testing::Scratch scratch;
  prior.statistics.temperature = 0.5;
  prior.statistics.residual = {normal(2, 6, 3), Eigen::VectorXd::LinSpaced(6, 0, 1)};
  save(prior, scratch.path("prior.safetensors"));
  const auto again = load_prior<Flow, double>(scratch.path("prior.safetensors"));
  CHECK(difference(again.model(z), flow(z)) == 0);
  CHECK(difference(again.statistics.mean, prior.statistics.mean) == 0);
  CHECK(difference(again.statistics.covariance, prior.statistics.covariance) == 0);
  CHECK(difference(again.statistics.residual, prior.statistics.residual) == 0);
  CHECK(again.statistics.temperature == 0.5);
  save(flow, scratch.path("model.safetensors"));
  CHECK(load_prior<Flow, double>(scratch.path("model.safetensors")).statistics.residual.size() ==
        0);
}

}  // namespace
