// Optimised: the solvers take thousands of steps.
#include <doctest/doctest.h>

#include <cmath>
#include <leftinv/inverse_problems.hpp>
#include <memory>
#include <numbers>
#include <vector>

#include "../../../examples/inverse_problems/phantoms.hpp"
#include "support/numbers.hpp"

namespace {

using namespace leftinv;
using testing::largest_gap;
using testing::normal;

constexpr Stopping tight{.evaluations = 5000, .tolerance = 1e-6};

measurement::Matrix<> seen_whole(const Space& space) {
  return {space, Batch<double>::Identity(space.size(), space.size())};
}

// Independent normal pixels, whose denoiser is known exactly.
class WhitePrior final : public detail::Denoiser {
 public:
  WhitePrior(double mean, double variance) : mean_(mean), variance_(variance) {}

  Eigen::VectorXd denoised(const Eigen::VectorXd& v, double level, Random& /*random*/) override {
    return mean_ + variance_ / (variance_ + level * level) * (v.array() - mean_);
  }
  detail::RootMeanSquare latents(const Eigen::VectorXd& /*x*/, Random& /*random*/) override {
    return {};
  }

  static PriorSum term(double mean, double variance) {
    const auto make = [=](const Space&) { return std::make_unique<WhitePrior>(mean, variance); };
    return {.learned = {{make, mean, 6 * std::sqrt(variance), 1}}, .levels = 400};
  }

 private:
  double mean_;
  double variance_;
};

TEST_CASE("total variation lowers a step by its closed form, along either axis and in any units") {
  // Plateaus of a and b pixels move together by weight * noise^2 / a and / b.
  for (const double unit : {1.0, 1e-6, 1e5}) {
    for (const bool is_upright : {false, true}) {
      const Space space = is_upright ? image_space(2, 10, 3) : image_space(2, 3, 10);
      Eigen::RowVectorXd y(60);
      Eigen::RowVectorXd expected(60);
      for (int i = 0; i < 60; ++i) {
        const bool is_high = (is_upright ? i / 3 : i) % 10 < 4;
        y[i] = is_high ? 1 : 0;
        expected[i] = is_high ? 1 - 0.2 / 4 : 0.2 / 6;
      }
      const RestoredImages found = restore(TotalVariation{20 / unit}, seen_whole(space), unit * y,
                                           {.noise = 0.1 * unit, .stopping = tight});
      CHECK(found.ok());
      CHECK(largest_gap(found.values / unit, expected) < 1e-4);
    }
  }
}

TEST_CASE("no change to the answer lowers the data term plus isotropic variation, within bounds") {
  constexpr int height = 9;
  constexpr int width = 12;
  const measurement::Radon radon(image_space(1, height, width), 4);
  const Eigen::VectorXd levels = 0.05 + 0.1 * normal(radon.outputs(), 1, 3).array().abs();
  const Eigen::VectorXd y =
      measure(radon, examples::phantoms(1, Seed{1}, height, width), levels, Seed{2}).transpose();
  const auto objective = [&](const Eigen::VectorXd& x) {
    double total = (radon.apply(x) - y).cwiseQuotient(levels).squaredNorm() / 2;
    for (int i = 0; i < x.size(); ++i) {
      total += 5 * std::hypot((i + 1) % width == 0 ? 0 : x[i + 1] - x[i],
                              i + width >= x.size() ? 0 : x[i + width] - x[i]);
    }
    return total;
  };
  const RestoredImages found =
      restore(TotalVariation{2} + 3 * TotalVariation{1} + ValuesWithin{0, 0.4}, radon, y,
              {.noise = levels, .stopping = tight});
  const Eigen::VectorXd x = found.values.row(0);
  CHECK(x.minCoeff() == 0);
  CHECK(x.maxCoeff() == 0.4);
  CHECK(found.convergence[0].objective == doctest::Approx(objective(x)));
  double least = objective(x);
  for (int i = 0; i < 2 * x.size(); ++i) {
    const Eigen::VectorXd step =
        (i % 2 == 0 ? 1e-3 : -1e-3) * Eigen::VectorXd::Unit(x.size(), i / 2);
    least = std::min(least, objective((x + step).cwiseMax(0).cwiseMin(0.4)));
  }
  CHECK(objective(x) - least < 1e-5);
}

TEST_CASE("bounds alone clamp, and counts give the rates of greatest likelihood") {
  const auto all = seen_whole(Vec<4>::space);
  const RestoreOptions counts{.noise = PoissonNoise{.exposure = 2, .background = 1},
                              .stopping = tight};
  CHECK(largest_gap(restore(NonNegative{}, all, Eigen::Vector4d(1, -1, 2, 0),
                            {.noise = 1, .stopping = tight})
                        .values,
                    Eigen::RowVector4d(1, 0, 2, 0)) < 1e-4);
  const Eigen::Vector4d y(0, 3, 9, 20);
  CHECK(largest_gap(restore(NonNegative{}, all, y, counts).values,
                    Eigen::RowVector4d(0, 1, 4, 9.5)) < 1e-3);
  // Enough variation leaves one rate, the mean count.
  CHECK(largest_gap(restore(TotalVariation{10}, all, y, counts).values,
                    Eigen::RowVector4d::Constant(3.5)) < 1e-3);
}

TEST_CASE("the spectrum of wide and of tall physics solves the normal equations") {
  for (const int outputs : {5, 20}) {
    const measurement::Gaussian a(Vec<12>::space, outputs, Seed{1});
    const Eigen::VectorXd r = normal(outputs, 1, 2);
    detail::GramSpectrum spectrum;
    for (const double rho : {1e-3, 7.0}) {
      const Eigen::VectorXd d = spectrum.solve(detail::Sensor(a), r, rho);
      CHECK(largest_gap(a.adjoint(a.apply(d)) + rho * d, a.adjoint(r)) < 1e-10);
    }
  }
}

TEST_CASE("learned terms add their log densities, by their weights") {
  const measurement::Gaussian a(Vec<12>::space, 5, Seed{1});
  const Eigen::VectorXd y = normal(5, 1, 2);
  // N(1, 4) times N(-2, 1)^(1/2) has the precision 3/4 and the mean -1.
  const Eigen::MatrixXd m = a.matrix();
  const Eigen::MatrixXd precision =
      m.transpose() * m / 0.09 + 0.75 * Eigen::MatrixXd::Identity(12, 12);
  const Eigen::VectorXd right = (m.transpose() * y / 0.09).array() - 0.75;
  const RestoredImages found =
      restore(WhitePrior::term(1, 4) + 0.5 * WhitePrior::term(-2, 1), a, y, {.noise = 0.3});
  CHECK(largest_gap(precision * found.values.transpose(), right) < 0.05);
  CHECK(found.ok());
}

TEST_CASE("samples spread widely where nothing is measured, and by the noise elsewhere") {
  const measurement::Mask half(Vec<40>::space, 20, Seed{1});
  const Batch<double> y = normal(1, 20, 2);
  const PosteriorOptions options{.noise = 0.2, .samples = 40};
  const ImagePosterior posterior = sample_posterior(WhitePrior::term(0, 1), half, y, options);
  const double measured = measure(half, posterior.deviation).mean();
  CHECK(measured / std::sqrt(1.0 / 26) == doctest::Approx(1).epsilon(0.15));
  CHECK(posterior.deviation.sum() / 20 - measured == doctest::Approx(0.9).epsilon(0.1));
  CHECK(largest_gap(posterior.samples[0].colwise().mean(), posterior.mean) < 1e-12);
  CHECK(largest_gap(measure(half, posterior.mean), y * 25 / 26) < 0.01);
  CHECK(posterior.status == std::vector{RowStatus::converged});
  CHECK_ERROR(sample_posterior(NonNegative{}, half, y, options), "a learned term, found none");
}

TEST_CASE("a search that is cut short, or that cannot fit the data, says so") {
  const measurement::Radon radon(image_space(1, 12, 12), 6);
  Batch<double> y = measure(radon, examples::phantoms(3, Seed{1}, 12, 12), 0.05, Seed{2});
  y.row(1) *= -1;
  const PriorSum prior = TotalVariation{10} + NonNegative{};
  const RestoredImages found = restore(prior, radon, y, {.noise = 0.05});
  CHECK(found.status ==
        std::vector{RowStatus::converged, RowStatus::unexplained, RowStatus::converged});
  CHECK(found.misfits[1] ==
        doctest::Approx(y.row(1).norm() / 0.05 / std::sqrt(y.cols())).epsilon(0.01));
  CHECK(restore(prior, radon, y, {.noise = 0.05, .stopping = {.evaluations = 10}}).status[0] ==
        RowStatus::out_of_steps);

  const measurement::Map root(Vec<2>::space, [](const auto& x) { return log(x); });
  CHECK(restore(TotalVariation{1}, root, Eigen::Vector2d(0, 1), {.noise = 0.1}).status[0] ==
        RowStatus::non_finite);
  CHECK(restore(TotalVariation{1}, root, Eigen::Vector2d(0, 1),
                {.noise = 0.1, .start = Eigen::RowVector2d(1, 1)})
            .ok());

  CHECK_ERROR(restore(TotalVariation{}, radon, y, {.noise = 1}), "found 0; `tune` finds one");
  CHECK_ERROR(restore(NonNegative{} + ValuesWithin{.high = -1}, radon, y, {.noise = 1}),
              "found 0 and -1");
  CHECK_ERROR(restore(prior, radon, y, {}), "noise: expected a positive deviation, found 0");
  CHECK_ERROR(restore(prior, radon, y, {.noise = 1, .start = y}),
              "start: expected 1 or 3 rows of 144");
}

TEST_CASE("tuning does as well as the best of a grid of weights, in any units") {
  const measurement::Blur blur(image_space(1, 16, 16), 1.0);
  for (const double unit : {1.0, 3000.0}) {
    const Batch<double> truth = unit * examples::phantoms(3, Seed{1}, 16, 16).cast<double>();
    const RestoreOptions options{.noise = 0.03 * unit};
    const Batch<double> y = measure(blur, truth, options.noise, Seed{2});
    const auto psnr = [&](const PriorSum& prior) {
      return mean_psnr(restore(prior, blur, y, options).values, truth, unit);
    };
    double best = 0;
    for (int step = -8; step <= 16; ++step)
      best = std::max(best, psnr(as_sum(TotalVariation{std::pow(1.4, step) / unit})));
    for (const double first : {0.0, 0.1, 100.0})
      CHECK(psnr(tune(TotalVariation{first / unit}, blur, y, truth, options)) > best - 0.03);
    CHECK_ERROR(tune(TotalVariation{}, blur, y, truth.topRows(2), options), "found 2 for 3");
  }
  CHECK(mean_psnr(Eigen::Matrix2d{{0.2, 0.2}, {2, -2}}, Eigen::Matrix2d::Zero(), 2) ==
        doctest::Approx(10));
}

TEST_CASE("filtered back-projection recovers a disc from its exact projections, at any angles") {
  using std::numbers::pi;
  std::vector<double> uneven;
  std::vector<double> whole_turn;
  for (int view = 0; view < 120; ++view) {
    uneven.push_back(pi * view / 120 + 0.3 * std::sin(2 * pi * view / 120));
    whole_turn.push_back(2 * pi * view / 120);
  }
  for (const std::vector<double>& angles : {uneven, whole_turn}) {
    const measurement::Radon radon(image_space(1, 41, 51), angles, 71);
    // Its radius is 9, and its centre is 8 to the right of the image's and 3 below.
    Eigen::VectorXd y(radon.outputs());
    for (int i = 0; i < y.size(); ++i) {
      const double t = i % 71 - 35 - 8 * std::cos(angles[i / 71]) - 3 * std::sin(angles[i / 71]);
      y[i] = 2 * std::sqrt(std::max(81 - t * t, 0.0));
    }
    const Batch<double> image = filtered_back_projection(radon, y, {.blur = 1});
    double worst = 0;
    for (int i = 0; i < image.size(); ++i) {
      const double distance = std::hypot(i % 51 - 33, static_cast<int>(i / 51) - 23);
      if (std::abs(distance - 9) > 3)
        worst = std::max(worst, std::abs(image(0, i) - (distance < 9 ? 1 : 0)));
    }
    CHECK(worst < 0.05);
  }

  const measurement::Radon radon(image_space(1, 24, 24), 30);
  const Batch<float> truth = examples::phantoms(2, Seed{1}, 24, 24);
  const auto blur_at = [&](double noise) {
    return tune(RampFilter{}, radon, measure(radon, truth, noise), truth).blur;
  };
  CHECK(blur_at(0.01) < 0.3);
  CHECK(blur_at(2) > 1);
}

}  // namespace
