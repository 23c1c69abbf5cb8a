#include <doctest/doctest.h>

#include <cmath>
#include <numbers>

#include "support/scratch.hpp"
#include "unit/core/problems.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::testing;
using Matrix = Batch<double>;

// A signal N(2, 1) over a background N(0, 4), and other rows of that background with weight -1.
struct Subtracted {
  Matrix y;
  Matrix w;

  explicit Subtracted(int each) : y(normal(3 * each, 1, 5)), w(Matrix::Ones(3 * each, 1)) {
    y.topRows(each).array() += 2;
    y.bottomRows(2 * each) *= 2;
    w.bottomRows(each).setConstant(-1);
  }
  [[nodiscard]] double mean(const Matrix& values) const {
    return w.cwiseProduct(values).sum() / w.sum();
  }
};

TEST_CASE_TEMPLATE("signed weights give the normal with the signed moments", T, float, double) {
  const Subtracted d(10000);
  const double mean = d.mean(d.y);
  const double deviation = std::sqrt(d.mean((d.y.array() - mean).square().matrix()));
  // The weights of many batches of 16 sum to 0, or to less.
  for (const int batch : {16, 1024}) {
    AnyModel<T> flow = Model<OneNormal, T>{};
    fit(flow, Dataset<T>(d.y).with_signed_weights(d.w), Likelihood{},
        silently({.steps = batch > 16 ? 1000 : 20000, .batch = batch, .learning_rate = 0.01}));
    const Batch<T> ends = flow(Batch<T>{{0}, {1}});
    CHECK(std::abs(ends(0) - mean) < 0.02);
    CHECK(std::abs(ends(1) - ends(0) - deviation) < 0.04);
  }
}

TEST_CASE("a gradient takes signed weights as they are") {
  const Matrix y{{1}, {9}, {2}, {-3}};
  const Matrix w{{3}, {0}, {-1}, {2}};
  const auto slope =
      gradient(Model<OneNormal, double>{}, Dataset(y).with_signed_weights(w), Likelihood{});
  CHECK(slope.loss == doctest::Approx((17.0 / 4 + std::log(2 * std::numbers::pi)) / 2));
  CHECK(slope.parameters[0] == doctest::Approx(1 - 17.0 / 4));  // the mean of 1 - y^2
  CHECK(slope.parameters[1] == doctest::Approx(5.0 / 4));       // and of -y
  CHECK(difference(slope.inputs, w.cwiseProduct(y)) < 1e-14);
}

TEST_CASE("a fit gains nothing from a signed loss that has no minimum") {
  // The signed variance is negative, so the mean loss falls without end as the normal narrows.
  const Matrix y{{-1}, {1}, {-4}, {4}};
  const Matrix w{{5}, {5}, {-1}, {-1}};
  const auto data = Dataset(y).with_signed_weights(w);
  for (const auto& rows : {data, data.validated_on(data)}) {
    Model<OneNormal, double> flow;
    const FitReport report =
        fit(flow, rows, Likelihood{},
            silently({.steps = 600, .learning_rate = 0.01, .validate_every = 1}));
    CHECK(report.losses.back() < -100);
    // The cap is the loss at 1 and -1, which is least for the standard normal.
    CHECK(report.best_validation_loss ==
          doctest::Approx((1 + std::log(2 * std::numbers::pi)) / 2).epsilon(1e-3));
    CHECK(flow(Matrix{{1}})(0) == doctest::Approx(1).epsilon(0.02));
  }
}

TEST_CASE("units are set by the size of signed weights") {
  Model<OneNormal, double> flow;
  fit(flow, Dataset(Matrix{{1}, {5}}).with_signed_weights(Matrix{{3}, {-1}}), Likelihood{},
      silently({.steps = 1, .learning_rate = 0}));
  CHECK(difference(flow(Matrix{{0}, {1}}), Matrix{{2}, {2 + std::sqrt(3)}}) < 1e-12);
}

TEST_CASE("a stream may bring a batch whose signed weights cancel") {
  Model<OneNormal, double> flow;
  const auto stream = [](const BatchRequest& request) {
    return Dataset(Matrix{{-1}, {1}}).with_signed_weights(Matrix{{1}, {request.step % 2 - 1.0}});
  };
  const FitReport report = fit(flow, stream, Likelihood{}, silently({.steps = 2}));
  CHECK(report.losses[0] == doctest::Approx(0));
  CHECK(report.losses[1] == doctest::Approx(1.419).epsilon(0.01));
}

TEST_CASE("signed weights need their own call and a positive sum, and belong to a checkpoint") {
  const Matrix y{{1}, {2}, {4}};
  const Matrix w{{2}, {-1}, {1}};
  const Matrix cancelling{{0.1}, {0.2}, {-0.3}};
  const auto data = Dataset(y).with_signed_weights(w);
  const Scratch scratch;
  Model<OneNormal, double> flow;
  const auto with = [&](const Dataset<double>& rows) {
    fit(flow, rows, Likelihood{},
        silently({.steps = 2, .checkpoint = checkpoint(scratch.path("run"))}));
  };
  CHECK_ERROR(with(data.weighted(w)), "found -1; with_signed_weights takes");
  CHECK_ERROR(with(data.with_signed_weights(-w)), "weights: expected a positive sum, found -2");
  CHECK_ERROR(gradient(flow, data.with_signed_weights(cancelling), Likelihood{}), "positive sum");
  CHECK_ERROR(with(data.validated_on(data.with_signed_weights(cancelling))),
              "validation weights: expected a positive sum");
  with(data);
  with(data);
  CHECK_ERROR(with(data.with_signed_weights(Matrix{{2}, {1}, {-1}})), "expected 'weights");
}

}  // namespace
