#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <leftinv/inverse_problems/fields.hpp>
#include <leftinv/inverse_problems/wiener.hpp>
#include <leftinv/operators.hpp>
#include <limits>
#include <numbers>
#include <utility>
#include <vector>

#include "support/numbers.hpp"
#include "support/scratch.hpp"

namespace {

using namespace leftinv;
using doctest::Approx;
using testing::largest_gap;
using testing::normal;
using Matrix = Batch<double>;
using Vector = Eigen::VectorXd;

constexpr double turn = 2 * std::numbers::pi;

Matrix times(const Matrix& a, const Matrix& b) { return detail::product_of(a, b); }

// The mean and the deviations of a normal x, given y = A x plus noise of that covariance.
std::pair<Matrix, Matrix> exact_posterior(const PriorStatistics& prior, const Matrix& a,
                                          const Matrix& noise, const Vector& y) {
  const Matrix seen = times(prior.covariance.dense(), a.transpose());
  const detail::CholeskyFactor s(times(a, seen) + noise);
  Vector variances = prior.covariance.diagonal();
  for (int i = 0; i < variances.size(); ++i) variances[i] -= s.forward(seen.row(i)).squaredNorm();
  const Vector shift = s.solve(y - detail::row_products(a, prior.mean));
  return {(prior.mean + detail::row_products(seen, shift)).transpose(),
          variances.cwiseSqrt().transpose()};
}

Matrix white(int size, double deviation) {
  return deviation * deviation * Matrix::Identity(size, size);
}

Matrix with_last(const Matrix& x, double coefficient) {
  Matrix both = Matrix::Constant(x.rows(), x.cols() + 1, coefficient);
  both.leftCols(x.cols()) = x;
  return both;
}

TEST_CASE("linear physics gives the exact normal posterior, in any units and by any derivatives") {
  for (const double unit : {1e-6, 1e6}) {
    for (const auto& [outputs, rank] : {std::pair(5, 12), {30, 4}}) {
      const Vector own = Vector::Constant(12, rank == 4 ? 0 : unit * unit / 10);
      const PriorStatistics statistics{unit * normal(12, 1, 1), {unit * normal(rank, 12, 2), own}};
      const FieldPrior prior(statistics);
      CHECK(prior.latents() == (rank == 4 ? 4 : 24));
      const measurement::Matrix a(Vec<12>::space, normal(outputs, 12, 3));
      const measurement::Solver opaque(a.input, outputs,
                                       [&](const Vector& x) { return a.apply(x); });
      const Matrix y = measure(a, prior.sample(2, Seed{1}), unit / 4, Seed{2});
      const auto [mean, deviation] =
          exact_posterior(statistics, a.matrix(), white(outputs, unit / 4), y.row(1));
      const PosteriorOptions options{.noise = unit / 4, .samples = 1000};
      for (const FieldPosterior& found :
           {sample_posterior(prior, a, y, options), sample_posterior(prior, opaque, y, options)}) {
        CHECK(found.ok());
        CHECK(largest_gap(found.mean.row(1), mean) < 1e-6 * unit);
        CHECK(largest_gap(found.deviation.row(1), deviation) < 1e-6 * unit);
        const Matrix gaps = found.samples[1] - mean.replicate(1000, 1);
        CHECK(largest_gap(gaps.colwise().norm().cwiseQuotient(deviation) / std::sqrt(1000),
                          Matrix::Ones(1, 12)) < 0.1);
      }
    }
  }
}

TEST_CASE("problems too large for a stored Jacobian have the same answer") {
  constexpr int size = 2400;
  const Vector variances = Vector::LinSpaced(size, 1, 4);
  const FieldPrior prior(PriorStatistics{Vector::Zero(size), {{}, variances}});
  const measurement::Map doubled(Vec<size>::space, [](const auto& x) { return 2 * x; });
  const Matrix y = measure(doubled, prior.sample(1, Seed{1}), 0.5, Seed{2});
  const FieldPosterior found = sample_posterior(prior, doubled, y, {.noise = 0.5, .samples = 4});
  const Matrix left = (16 + variances.array().inverse()).inverse().transpose();
  CHECK(found.ok());
  CHECK(largest_gap(found.mean, 8 * y.cwiseProduct(left)) < 0.01);
  CHECK(found.deviation.cwiseAbs2().cwiseQuotient(left).mean() == Approx(1).epsilon(0.03));
}

TEST_CASE("a model's error adds to the noise, for every solver") {
  const PriorStatistics statistics{normal(6, 1, 1), {normal(6, 6, 2), Vector::Zero(6)}};
  const PriorStatistics error{normal(8, 1, 3), {normal(3, 8, 4), Vector::Constant(8, 0.02)}};
  const measurement::Matrix a(Vec<6>::space, normal(8, 6, 5));
  const FieldPrior prior(statistics);
  const Matrix y = measure(a, prior.sample(2, Seed{1}), {0.1, error}, Seed{2});
  const auto [mean, deviation] =
      exact_posterior(statistics, a.matrix(), white(8, 0.1) + error.covariance.dense(),
                      y.row(0).transpose() - error.mean);
  for (const NoiseModel& level : {NoiseModel(0.1), NoiseModel(Matrix::Constant(2, 8, 0.1))}) {
    const FieldPosterior found = sample_posterior(prior, a, y, {.noise = {level, error}});
    CHECK(found.ok());
    CHECK(largest_gap(found.mean.row(0), mean) < 1e-9);
    CHECK(largest_gap(found.deviation.row(0), deviation) < 1e-9);
    CHECK(largest_gap(wiener(statistics, a, y, {level, error}).row(0), mean) < 1e-9);
  }
  CHECK(restore(prior, a, y, {.noise = 0.01}).status[0] == RowStatus::unexplained);
  CHECK_ERROR(restore(prior, a, y, {.noise = {0.1, statistics}}), "model error, mean: expected 8");
  CHECK_ERROR(NoiseModel(PoissonNoise{}, error), "found Poisson noise");
}

TEST_CASE("covariance functions match their formulas, and keep each variance at any rank") {
  const Grid line = Grid::periodic(20, 0, 1000);
  const auto entry = [&](const auto& shape, int j) {
    return make_statistics(line, shape).covariance(0, j);
  };
  const double s = std::sqrt(3) / 2;
  CHECK(entry(Matern{200, 3, 0.5}, 2) == Approx(9 * std::exp(-0.5)));
  CHECK(entry(Matern{200, 3, 1.5}, 2) == Approx(9 * (1 + s) * std::exp(-s)));
  CHECK(entry(SquaredExponential{200, 3}, 2) == Approx(9 * std::exp(-0.125)));
  const double chord = 1000 / std::numbers::pi * std::sin(std::numbers::pi / 10);
  CHECK(entry(SquaredExponential{.length = chord, .periodic = true}, 18) == Approx(std::exp(-0.5)));

  const auto sheet = [](const Vector& a, const Vector& b) { return a.cwiseMin(b).prod(); };
  const Grid square = Grid::trapezoid(5) * Grid::uniform(4);
  const PriorStatistics cut = make_statistics(square, sheet, 3);
  CHECK(cut.covariance.rank() == 3);
  CHECK(cut.covariance(9, 9) == Approx(0.5 * 0.375));
  CHECK(FieldPrior(cut, 2).latents() == 2);
  const PriorStatistics pair = independent_channels({cut, make_statistics(square, sheet)});
  CHECK(pair.covariance(29, 39) == Approx(0.5 * 0.375));
  CHECK(pair.covariance(9, 39) == 0);

  const testing::Scratch folder;
  save(pair, folder.path("prior.safetensors"));
  CHECK(load_statistics(folder.path("prior.safetensors")).covariance.dense() ==
        pair.covariance.dense());
  const auto box = [](const Vector& a, const Vector& b) { return (a - b).norm() < 300 ? 1.0 : 0; };
  CHECK_ERROR(make_statistics(line, box), "without negative eigenvalues");
  CHECK_ERROR(make_statistics(line, Matern{}), "length: expected a positive number, found 0");
}

TEST_CASE("training fields of low rank give that many latents") {
  const Batch<float> fields = times(normal(60, 5, 1), normal(5, 40, 2)).cast<float>();
  CHECK(FieldPrior(make_statistics(fields)).latents() == 5);
}

TEST_CASE("a falling noise level keeps a weakly seen number from leaping to a false minimum") {
  const measurement::Solver waves(Vec<2>::space, 2, [](const Vector& x) {
    return Vector{{x[0], x[0] * x[0] + std::sin(x[1]) / 100}};
  });
  const FieldPrior prior(PriorStatistics{Vector::Zero(2), {{}, Vector::Ones(2)}});
  Matrix x = Matrix::Constant(10, 2, 0.5);
  x.col(0) = Vector::LinSpaced(10, -2, 2);
  const RestoredFields found = restore(prior, waves, measure(waves, x), {.noise = 1e-6});
  CHECK(found.ok());
  CHECK(largest_gap(found.values, x) < 1e-3);
}

TEST_CASE("what cannot be believed is reported, row by row") {
  const FieldPrior prior(make_statistics(Grid::uniform(200), SquaredExponential{0.01}));
  const measurement::Mask sensors(Vec<200>::space, {10, 100, 190});
  const Matrix y{{0.5, -1, 0.2}, {6, -6, 6}};
  const RestoredFields far = restore(prior, sensors, y, {.noise = 0.01});
  CHECK(far.status == std::vector{RowStatus::converged, RowStatus::unexplained});
  CHECK(far.latent_sizes[1] == Approx(6).epsilon(0.01));

  const auto cubes = compose(
      measurement::Solver(Vec<3>::space, 3,
                          [](const Vector& x) -> Vector { return x.array().cube() + x.array(); }),
      sensors);
  CHECK(restore(prior, cubes, y, {.noise = 1e-3, .stopping = {.evaluations = 30}}).status[0] ==
        RowStatus::converged);
  CHECK_FALSE(restore(prior, cubes, y, {.noise = 1e-3, .stopping = {.evaluations = 2}})
                  .convergence[0]
                  .converged);
  const measurement::Solver broken(Vec<200>::space, 3, [](const Vector& /*x*/) {
    return Vector::Constant(3, std::numeric_limits<double>::quiet_NaN());
  });
  CHECK(sample_posterior(prior, broken, y, {.noise = 1}).status[0] == RowStatus::non_finite);

  CHECK_ERROR(restore(prior.with_own({Coefficient::normal(0, 1)}), sensors, y, {.noise = 1}),
              "field of 200 numbers and its 1 coefficients, found 200");
  CHECK_ERROR(restore(FieldPrior::known(normal(3, 200)), sensors, y, {.noise = 1}),
              "known fields: expected 1 or 2 rows, found 3");
  CHECK_ERROR(restore(prior, sensors, y, {.noise = 1, .start = y}),
              "start: expected 1 or 2 rows of 200");
  CHECK_ERROR(Coefficient::positive(1, 1), "a factor above 1");
}

struct WrongSlope {
  Space input = Vec<8>::space;
  static Eigen::Index outputs() { return 8; }
  static Vector apply(const Vector& x) { return x; }
  static Vector derivative(const Vector& /*x*/, const Vector& v) { return -v; }
  static Vector adjoint(const Vector& /*x*/, const Vector& w) { return -w; }
};

TEST_CASE("wrong derivatives stall a search, even where its start nearly fits") {
  const FieldPrior prior(PriorStatistics{Vector::Zero(8), {{}, Vector::Ones(8)}});
  const Matrix y = Matrix::Constant(1, 8, 0.18);
  CHECK(restore(prior, WrongSlope{}, y, {.noise = 0.1}).status[0] == RowStatus::stalled);
}

TEST_CASE("a start chooses between answers that fit equally") {
  const FieldPrior prior(PriorStatistics{Vector::Zero(1), {{}, Vector::Constant(1, 9)}});
  const measurement::Solver squared(Vec<1>::space, 1,
                                    [](const Vector& x) -> Vector { return x.cwiseAbs2(); });
  const RestoredFields found =
      restore(prior, squared, Matrix{{4}, {4}}, {.noise = 0.01, .start = Matrix{{1.9}, {-1.9}}});
  CHECK(largest_gap(found.values, Matrix{{2}, {-2}}) < 1e-3);
}

TEST_CASE("a coefficient that enters linearly has the exact posterior, with its field") {
  const PriorStatistics field{normal(6, 1, 1), {normal(6, 6, 2), Vector::Zero(6)}};
  const PriorStatistics number{Vector::Constant(1, 3), {{}, Vector::Constant(1, 4)}};
  const measurement::Matrix a(Vec<7>::space, normal(9, 7, 3));
  const Matrix x = FieldPrior(field).sample(2, Seed{1});
  const Matrix y = measure(a, with_last(x, 4), 0.5, Seed{2});
  const Coefficient unknown = Coefficient::normal(3, 2);
  const auto check = [](const FieldPosterior& found, const std::pair<Matrix, Matrix>& exact) {
    CHECK(found.ok());
    CHECK(largest_gap(with_last(found.mean.row(1), found.coefficients(1, 0)),
                      exact.first.rightCols(7)) < 0.03);
    CHECK(largest_gap(with_last(found.deviation.row(1), found.coefficient_deviations(1, 0)),
                      exact.second.rightCols(7)) < 1e-6);
  };
  check(
      sample_posterior(FieldPrior(field).with_own({unknown}), a, y, {.noise = 0.5}),
      exact_posterior(independent_channels({field, number}), a.matrix(), white(9, 0.5), y.row(1)));
  const PriorStatistics known{x.row(1), {{}, Vector::Zero(6)}};
  check(
      sample_posterior(FieldPrior::known(x).with_own({unknown}), a, y, {.noise = 0.5}),
      exact_posterior(independent_channels({known, number}), a.matrix(), white(9, 0.5), y.row(1)));

  Matrix both = Matrix::Zero(18, 13);
  both.block(0, 0, 9, 6) = both.block(9, 6, 9, 6) = a.matrix().leftCols(6);
  both.col(12) = a.matrix().col(6).replicate(2, 1);
  const FieldPrior shared = FieldPrior(field).with_shared({unknown});
  const FieldPosterior found = sample_posterior(shared, a, y, {.noise = 0.5});
  check(found, exact_posterior(independent_channels({field, field, number}), both, white(18, 0.5),
                               y.reshaped<Eigen::RowMajor>()));
  CHECK(found.coefficient_samples[0] == found.coefficient_samples[1]);
  CHECK(sample_posterior(shared, a, y, {.noise = 0.5, .threads = 2}).samples[1] ==
        found.samples[1]);
}

TEST_CASE("a coefficient is judged by all the fields that fit, and not by the best") {
  const FieldPrior fields(PriorStatistics{Vector::Zero(2), {{}, Vector::Ones(2)}});
  const Matrix x = fields.sample(200, Seed{1});
  // With y = c x the likeliest pair has a huge c, while the rows show c as their deviation.
  const measurement::Solver gain(
      Vec<2>::space, 2, 1, [](const Vector& u, const Vector& c) -> Vector { return c[0] * u; });
  const Matrix y = measure(gain, with_last(x, 3), 0.01, Seed{2});
  const RestoredFields found =
      restore(fields.with_shared({Coefficient::positive(1, 10)}), gain, y, {.noise = 0.01});
  CHECK(found.coefficients(0, 0) == Approx(y.norm() / 20).epsilon(0.01));
  CHECK(found.coefficient_deviations(0, 0) / found.coefficients(0, 0) * std::sqrt(800) ==
        Approx(1).epsilon(0.02));

  // A rotation cannot be seen at all.
  const measurement::Solver turned(Vec<2>::space, 2, 1, [](const Vector& u, const Vector& c) {
    return Vector{{std::cos(c[0]) * u[0] - std::sin(c[0]) * u[1],
                   std::sin(c[0]) * u[0] + std::cos(c[0]) * u[1]}};
  });
  const RestoredFields blind = restore(fields.with_shared({Coefficient::normal(0, 0.2)}), turned,
                                       x.topRows(20), {.noise = 0.01});
  CHECK(blind.coefficient_deviations(0, 0) == Approx(0.2).epsilon(0.01));
}

TEST_CASE("a search that ends in a false minimum starts again") {
  const measurement::Solver shifted(
      Vec<1>::space, 16, 1, [](const Vector& u, const Vector& c) -> Vector {
        return u[0] * (Eigen::ArrayXd::LinSpaced(16, 0, turn) * c[0]).sin();
      });
  const Matrix y = measure(shifted, Matrix{{1, 4.5}}, 0.01, Seed{1});
  const FieldPrior prior = FieldPrior::known(Matrix{{1}}).with_own({Coefficient::normal(3, 1.5)});
  CHECK(restore(prior, shifted, y, {.noise = 0.01}).coefficients(0, 0) ==
        Approx(4.5).epsilon(0.002));
}

using Filter = IntegralOp<Field<2>, Fourier<3>, LearnedW<>>;
struct Linearly : Bijective<Filter> {};

Model<Linearly, double> random_filter() {
  Model<Linearly, double> model(Grid::periodic(6));
  const Vector numbers = 0.7 * normal(static_cast<int>(model.parameters().size()), 1, 7);
  model.set_parameters({numbers.data(), model.parameters().size()});
  return model;
}

TEST_CASE("a model is the physics, reads coefficients as channels, or is the prior") {
  const Model<Linearly, double> model = random_filter();
  const Matrix offset = model(Matrix(Matrix::Zero(1, 12)));
  const Matrix columns = model(Matrix(Matrix::Identity(12, 12))) - offset.replicate(12, 1);
  const PriorStatistics channel = make_statistics(model.grid(), Matern{0.3});
  const PriorStatistics two = independent_channels({channel, channel});
  const Matrix y = measure(model, FieldPrior(two).sample(1, Seed{1}), 0.1, Seed{2});
  const auto [mean, deviation] =
      exact_posterior(two, columns.transpose(), white(12, 0.1), (y - offset).row(0));
  const AnyModel<float> narrow = Model<Linearly>(model);
  const FieldPosterior found = sample_posterior(FieldPrior(two), narrow, y, {.noise = 0.1});
  CHECK(largest_gap(found.mean, mean) < 1e-3);
  CHECK(largest_gap(found.deviation, deviation) < 1e-4);

  Matrix x = Matrix::Constant(1, 12, 0.8);
  x.leftCols(6) = FieldPrior(channel).sample(1, Seed{3});
  const FieldPrior with_number = FieldPrior(channel).with_own({Coefficient::normal(0, 1)});
  CHECK(restore(with_number, model, model(x), {.noise = 1e-4}).coefficients(0, 0) ==
        Approx(0.8).epsilon(1e-3));
  CHECK_ERROR(measurement::with_coefficients(model, 2), "a channel for each of 2");

  const measurement::Mask sensors(field_space(model.grid(), 2), {0, 4, 7});
  const Matrix seen = measure(compose(sensors, model), normal(1, 12, 4), 0.1, Seed{5});
  const Matrix picks = measure(sensors, Matrix(Matrix::Identity(12, 12))).transpose();
  const auto exact = exact_posterior({offset.row(0), {columns, Vector::Zero(12)}}, picks,
                                     white(3, 0.1), seen.row(0));
  const FieldPosterior under_flow =
      sample_posterior(FieldPrior(model), sensors, seen, {.noise = 0.1});
  CHECK(largest_gap(under_flow.mean, exact.first) < 1e-8);
  CHECK(largest_gap(under_flow.deviation, exact.second) < 1e-8);
  CHECK_ERROR(FieldPrior(Model<Chain<Base<GaussianMixture<2>>, On<Vec<2>>>>{}),
              "standard normal base");
}

TEST_CASE("the relative losses are their formulas, and amplification finds a damped mode") {
  const Model<Linearly, double> model = random_filter();
  const Matrix x = normal(1, 12, 1);
  const Matrix y = normal(1, 12, 2);
  const double forwards = (model(x) - y).norm() / y.norm();
  const double backwards = (model.inverse(y) - x).norm() / x.norm();
  const Dataset<double> pairs(x, y);
  CHECK(gradient(model, pairs, RelativeError{}).loss == Approx(forwards));
  CHECK(gradient(model, pairs, BothDirections{0.25}).loss == Approx(forwards + backwards / 4));
  CHECK_ERROR(gradient(model, pairs, BothDirections{-1}), "expected a finite number from 0");

  const Matrix slopes =
      model.inverse(Matrix(Matrix::Identity(12, 12))) - model.inverse(Matrix(Matrix::Zero(12, 12)));
  Matrix gram = times(slopes, slopes.transpose());
  Vector values(12);
  REQUIRE(detail::factorisations().symmetric_eigen(12, gram.data(), values.data(), false));
  CHECK(values[11] > 10 * values[0]);
  CHECK(model.checked_inverse(y).amplification[0] == Approx(std::sqrt(values[11])).epsilon(0.03));
}

}  // namespace
