#include <doctest/doctest.h>

#include <Eigen/SparseCore>
#include <cmath>
#include <complex>
#include <leftinv/inverse_problems/likelihood.hpp>
#include <leftinv/operators.hpp>
#include <numbers>
#include <vector>

#include "support/numbers.hpp"

namespace {

using namespace leftinv;
using testing::largest_gap;
using testing::normal;

Eigen::VectorXd normal_vector(int size, int seed) { return normal(size, 1, seed); }

// Point by point, as the manual defines it.
Eigen::VectorXd projected_directly(const Batch<double>& image, const std::vector<double>& views,
                                   int bins) {
  Eigen::VectorXd y = Eigen::VectorXd::Zero(std::ssize(views) * bins);
  const auto height = static_cast<int>(image.rows());
  const auto width = static_cast<int>(image.cols());
  for (int view = 0; view < std::ssize(views); ++view) {
    for (int row = 0; row < 2 * height; ++row) {
      for (int column = 0; column < 2 * width; ++column) {
        const double t = (column - width + 0.5) / 2 * std::cos(views[view]) +
                         (row - height + 0.5) / 2 * std::sin(views[view]) + (bins - 1) / 2.0;
        for (int bin = 0; bin < bins; ++bin)
          y[view * bins + bin] +=
              image(row / 2, column / 2) * std::max(1 - std::abs(t - bin), 0.0) / 4;
      }
    }
  }
  return y;
}

void check_derivatives(const auto& physics, double tolerance) {
  const Eigen::VectorXd x = normal_vector(physics.input.size(), 1);
  const Eigen::VectorXd v = normal_vector(physics.input.size(), 2);
  const Eigen::VectorXd secant = (physics.apply(x + 1e-5 * v) - physics.apply(x - 1e-5 * v)) / 2e-5;
  CHECK(secant.norm() > 0.1);
  CHECK(largest_gap(physics.derivative(x, v), secant) < tolerance);
  CHECK(adjoint_error(physics, x) < tolerance);
}

TEST_CASE("Radon projects four points of each pixel, at any angle and onto any number of bins") {
  const Batch<double> image = normal(5, 8, 1);
  const std::vector views{0.0, 0.3, std::numbers::pi / 4, std::numbers::pi / 2, 2.0, -1.1, 4.0};
  for (const int bins : {3, 8, 11, 20}) {
    const measurement::Radon radon(image_space(1, 5, 8), views, bins);
    CHECK(largest_gap(radon.apply(image.reshaped<Eigen::RowMajor>()),
                      projected_directly(image, views, bins)) < 1e-12);
    CHECK(adjoint_error(radon) < 1e-13);
  }
  const measurement::Radon<Image<2, 7, 4>> whole(9);
  CHECK(whole.angles()[3] == doctest::Approx(std::numbers::pi / 3));
  CHECK(whole.apply(Eigen::VectorXd::Ones(56)).sum() == doctest::Approx(9 * 56));
  CHECK(adjoint_error(whole) < 1e-13);
  CHECK_ERROR(measurement::Radon(image_space(1, 4, 4), 0), "expected at least one view, found 0");
  CHECK_ERROR(image_space(1, 0, 4), "found 1 x 0 x 4");
}

TEST_CASE("Fourier gives entries of the unitary transform of real and of complex images") {
  const std::vector<measurement::Frequency> kept{{0, 0}, {1, -2}, {-1, 6}, {2, 3}, {1, 3}};
  for (const int channels : {1, 2, 4}) {
    const int images = (channels + 1) / 2;
    const Eigen::VectorXd x = normal_vector(channels * 21, channels);
    Eigen::VectorXcd expected = Eigen::VectorXcd::Zero(Eigen::Index{5} * images);
    for (int i = 0; i < 5 * images; ++i) {
      for (int pixel = 0; pixel < 21; ++pixel) {
        const int at = i / 5 * 21 + pixel;
        const int row = pixel / 7;
        const double turns = kept[i % 5].row * row / 3.0 + kept[i % 5].column * (pixel % 7) / 7.0;
        expected[i] += std::complex(x[at], channels > 1 ? x[21 * images + at] : 0) *
                       std::polar(1 / std::sqrt(21), -2 * std::numbers::pi * turns);
      }
    }
    const measurement::Fourier fourier(image_space(channels, 3, 7), kept);
    CHECK(largest_gap(measure(fourier, x), split_complex(expected)) < 1e-13);
    CHECK(adjoint_error(fourier) < 1e-13);
  }
  const Space space = image_space(1, 3, 2);
  const Eigen::VectorXd x = normal_vector(6, 1);
  for (const auto& all :
       {measurement::fourier_rows(space, {0, 1, -1}), measurement::fourier_columns(space, {0, 1})})
    CHECK(measurement::Fourier(space, all).apply(x).norm() == doctest::Approx(x.norm()));
  CHECK_ERROR(measurement::Fourier(space, {{0, 2}}), "from -1 to 1, found 2");
  CHECK_ERROR(measurement::Fourier(image_space(3, 2, 2), {{0, 0}}), "found 3 channels");
}

TEST_CASE("a sparse matrix and a composition measure what the dense product does") {
  Batch<double> a = normal(3, 4, 1);
  a(1, 2) = a(0, 0) = 0;
  const Space space = image_space(1, 4, 4);
  const measurement::Blur blur(space, 0.7);
  const measurement::Downsample halve(space, 2);
  const auto all = measurement::compose(measurement::Sparse<Vec<4>>(a.sparseView()), halve, blur);
  const Eigen::VectorXd x = normal_vector(16, 2);
  CHECK(largest_gap(all.apply(x), a * halve.apply(blur.apply(x))) < 1e-14);
  CHECK(adjoint_error(all) < 1e-13);
  static_assert(MeasurementOperator<decltype(all)>);
  CHECK_ERROR(measurement::compose(blur, halve),
              "to give 16 numbers, which the outer one takes, found 4");
  CHECK_ERROR(measurement::Downsample(space, 3), "divides the side 4, found 3");
  CHECK_ERROR(measurement::Mask<Vec<4>>(space, 2, Seed{}),
              "1 x 1 x 4 of its type, found 1 x 4 x 4");
  a(2, 1) = INFINITY;
  CHECK_ERROR(measurement::Sparse<Vec<4>>(a.sparseView()), "row 2, column 1: expected a finite");
}

TEST_CASE("a lambda or a model is physics, whose derivatives are those of finite differences") {
  const Space space = image_space(1, 3, 4);
  const measurement::Fourier fourier(space, measurement::fourier_rows(space, {0, 1}));
  const measurement::Map power(fourier.output(), [](const auto& z) {
    return square(z.slice(0, 1)) + square(z.slice(1, 1));
  });
  const measurement::Map bent(space, [](auto& op, const auto& x) {
    return op.map([](auto t) { return tanh(t); }, x) * mean(x) + x;
  });
  const auto both = measurement::compose(power, fourier, bent);
  static_assert(NonlinearOperator<decltype(both)> && !MeasurementOperator<decltype(both)>);
  CHECK(power.apply(Eigen::VectorXd::LinSpaced(16, 0, 15))[3] == 9 + 121);
  check_derivatives(both, 1e-7);

  Model<Chain<Context<1>, Coupling<4, Affine, MlpWith<Tanh, 8>>>, double> model{Seed{1}};
  testing::perturb(model, 0.3);
  const Batch<double> context{{0.4}};
  const measurement::Map through(model.given(context));
  const Eigen::VectorXd x = normal_vector(4, 3);
  CHECK(largest_gap(measure(through, x), model.given(context)(Batch<double>(x.transpose()))) <
        1e-14);
  check_derivatives(through, 1e-7);
  CHECK_ERROR(measurement::Map(AnyModel<double>(model)), "given one context, found 0");
  CHECK_ERROR(measurement::Map(space, model.given(context)), "takes 12 numbers, found 4");

  const Model<IntegralOp<Field<1>, NeuralKernel<2>>, double> dense(Grid::uniform(6), Seed{1});
  check_derivatives(measurement::Map(dense), 1e-6);
}

TEST_CASE("noise has the level of each measurement, and counts have the moments of Poisson's law") {
  constexpr int rows = 4000;
  const measurement::Mask<Vec<3>> all({0, 1, 2});
  const Eigen::RowVector3d means(0.7, 20, 5000);
  const Batch<double> x = means.replicate(rows, 1);
  const Eigen::Vector3d levels(0.1, 1, 30);
  const Batch<double> errors = measure(all, x, levels, Seed{1}) - x;
  const Batch<double> counts = measure(all, x / 2, PoissonNoise{.exposure = 2}, Seed{1});
  for (int i = 0; i < 3; ++i) {
    CHECK(errors.col(i).norm() / std::sqrt(rows) / levels[i] == doctest::Approx(1).epsilon(0.02));
    CHECK(std::abs(counts.col(i).mean() - means[i]) < 4 * std::sqrt(means[i] / rows));
    CHECK((counts - x).col(i).squaredNorm() / rows / means[i] == doctest::Approx(1).epsilon(0.05));
  }
  CHECK((counts.col(0).array() == 0).cast<double>().mean() ==
        doctest::Approx(std::exp(-0.7)).epsilon(0.02));

  CHECK_ERROR(measure(all, x, Eigen::Vector2d(1, 1)), "3 of them, or 4000 x 3, found 1 x 2");
  CHECK_ERROR(measure(all, x, Eigen::Vector3d(1, -1, 1)), "row 0, column 1");
  CHECK_ERROR(measure(all, -x, PoissonNoise{}), "expected a mean count from 0, found -0.7");
  CHECK_ERROR(detail::Measurements(all, -x, PoissonNoise{}), "expected a count from 0, found -0.7");
}

TEST_CASE("the linear fit around a point has the gradient of the likelihood") {
  const measurement::Map rates(Vec<4>::space, [](const auto& x) { return x * x * x; });
  const Eigen::Vector4d y(0, 3, 7, 0);
  const Eigen::Vector4d x(1.2, 0.9, -0.3, -0.8);
  for (const NoiseModel& noise :
       {NoiseModel(Eigen::Vector4d(1, 2, 3, 4)), NoiseModel(PoissonNoise{2, 0.1})}) {
    const detail::DataTerm likelihood = detail::Measurements(rates, y, noise)[0];
    const detail::LinearFit fit = likelihood.around(x);
    const Eigen::VectorXd gradient = fit.b.adjoint(fit.b.apply(x) - fit.target);
    for (int i = 0; i < 4; ++i) {
      const Eigen::Vector4d step = 1e-6 * Eigen::Vector4d::Unit(i);
      CHECK(gradient[i] ==
            doctest::Approx((likelihood.value(x + step) - likelihood.value(x - step)) / 2e-6));
    }
  }
  CHECK(detail::poisson_mismatch(3, 2).value == doctest::Approx(-1 + 3 * std::log(1.5)));
}

}  // namespace
