// The score, and how it and any other objective follow their model.
#include <doctest/doctest.h>

#include <array>
#include <limits>
#include <vector>

#include "unit/core/networks.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::testing;
using Matrix = Batch<double>;

// Central differences of a number of each row, by each column.
Matrix slopes_by_differences(const auto& function, const Matrix& at) {
  Matrix slopes(at.rows(), at.cols());
  for (Eigen::Index k = 0; k < at.cols(); ++k) {
    Matrix step = Matrix::Zero(at.rows(), at.cols());
    step.col(k).setConstant(1e-6);
    slopes.col(k) = (function(at + step) - function(at - step)) / 2e-6;
  }
  return slopes;
}

Matrix score_by_differences(const auto& flow, const Matrix& y) {
  return slopes_by_differences([&](const Matrix& v) { return flow.log_prob(v); }, y);
}

TEST_CASE("one score agrees with finite differences at row counts that rise and fall") {
  const auto flow = perturbed<Conditional>();
  Objective<double> kept = score(flow);
  Objective<double> any_loss(flow, Likelihood{}, {.inputs = true});
  for (const int rows : {1, 2, 70, 1, 3, 5, 8, 9, 17, 33, 256, 4}) {
    INFO(rows);
    const Matrix y = normal(rows, 4, rows);
    const Matrix context = normal(rows, 1, rows + 1);
    const Gradient<double> found = kept(Dataset(y).given(context));
    const auto by_context = [&](const Matrix& c) { return flow.given(c).log_prob(y); };
    CHECK(difference(found.losses, by_context(context)) < 1e-12);
    CHECK(found.loss == doctest::Approx(found.losses.mean()));
    CHECK(difference(found.inputs, score_by_differences(flow.given(context), y)) < 1e-7);
    CHECK(difference(found.context, slopes_by_differences(by_context, context)) < 1e-7);
    CHECK(difference(any_loss(Dataset(y).given(context)).inputs, -found.inputs) < 1e-12);
  }
  CHECK(kept.activation_size() > 0);
}

TEST_CASE("an objective takes a tile that suits each call, whatever its first one was") {
  const auto flow = perturbed<SmallFlow>();
  const auto size_after = [&](const std::vector<int>& counts) {
    Objective<double> objective(flow, Likelihood{});
    for (const int rows : counts) objective(normal(rows, 4));
    return objective.activation_size();
  };
  CHECK(size_after({1}) < size_after({256}));
  CHECK(size_after({256, 1}) == size_after({1}));
  CHECK(size_after({1, 5, 256}) == size_after({256}));
}

TEST_CASE("a score takes a point as a row, and says what is wrong with other data") {
  const auto flow = perturbed<SmallFlow>();
  const Matrix row = normal(1, 4);
  const Matrix expected = score(flow)(row).inputs;
  CHECK(score(flow)(Point<double, 4>(row.transpose())).inputs == expected);
  CHECK(score(AnyModel<double>(flow))(Eigen::VectorXd(row.transpose())).inputs == expected);
  CHECK(score(flow)(std::array{row(0), row(1), row(2), row(3)}).inputs == expected);
  CHECK_ERROR(score(flow)(Point<double, 3>(1, 2, 3)),
              "data: expected 4 numbers in each row, found 3");
  CHECK_ERROR(score(flow)(normal(2, 3)), "expected 4 numbers a sample");
  CHECK_ERROR(score(flow)(Matrix(row / 0.0)), "data, row 0, column 0: expected a finite number");
  CHECK_ERROR(score(flow)(row, row), "targets: expected none");
  CHECK_ERROR(score(perturbed<Conditional>())(row), "context: expected 1 numbers in each row");
}

TEST_CASE("a score weighs its rows as any loss does") {
  const auto flow = perturbed<SmallFlow>();
  Matrix y = normal(4, 4);
  y(1, 2) = std::numeric_limits<double>::quiet_NaN();
  const auto data = Dataset(y).with_signed_weights(Batch<double, 1>{{2}, {0}, {-0.5}, {1}});
  const Gradient<double> expected = gradient(flow, data, Likelihood{});
  const Gradient<double> found = score(flow)(data);
  CHECK(found.loss == doctest::Approx(-expected.loss));
  CHECK(difference(found.inputs, -expected.inputs) < 1e-12);
}

TEST_CASE("scores and objectives are never stale, and those of a copy stay as they were") {
  const Matrix y = normal(6, 4);
  auto flow = perturbed<SmallFlow>();
  auto kept = score(flow);
  Objective<double> trained(flow, Likelihood{}, {.inputs = true});
  Objective<double> frozen(flow, Likelihood{}, {.inputs = true, .frozen = {"1"}});
  const auto check_all = [&](const char* after) {
    INFO(after);
    const Matrix expected = score_by_differences(flow, y);
    CHECK(difference(kept(y).inputs, expected) < 1e-6);
    CHECK(difference(score(flow)(y.topRows(1)).inputs, expected.topRows(1)) < 1e-6);
    CHECK(difference(trained(y).inputs, -expected) < 1e-6);
    CHECK(difference(frozen(y).inputs, -expected) < 1e-6);
  };
  check_all("nothing");
  const auto copy = flow;
  perturb(flow, 0.2, 5);
  check_all("set_parameters");
  CHECK(difference(score(copy)(y).inputs, score_by_differences(copy, y)) < 1e-6);
  flow.set_block("0.spread", Batch<double, 1>::Constant(4, 3));
  check_all("a change of a buffer");
  fit(flow, normal(64, 4), Likelihood{}, {.steps = 3, .learning_rate = 0.1, .progress = false});
  check_all("fit");
  flow = copy;
  check_all("an assignment");
  flow = copy;
  const std::vector others(8, perturbed<SmallFlow>(9));  // in the memory that was freed
  check_all("an assignment of the same numbers");
  for (const int seed : {2, 3}) {
    flow = perturbed<SmallFlow>(seed);
    check_all("an assignment of a new model");
  }

  AnyModel<double> any = flow;
  const Matrix before = score(any)(y).inputs;
  const AnyModel<double> untouched = any;
  fit(any, y, Likelihood{}, {.steps = 3, .learning_rate = 0.1, .progress = false});
  CHECK(difference(score(any)(y).inputs, score_by_differences(any, y)) < 1e-6);
  CHECK(score(untouched)(y).inputs == before);
}

}  // namespace
