// Learning curves.
#include <cmath>
#include <leftinv/kernels.hpp>
#include <numeric>
#include <vector>

#include "common.hpp"

using namespace leftinv;
using namespace leftinv::testing;

namespace {

doctest::Approx near(double expected, double share = 1e-9) {
  return doctest::Approx(expected).epsilon(share).scale(0);
}

}  // namespace

TEST_SUITE("keys") {
  TEST_CASE("learning curves from a spectrum, with features, and from a pool") {
    const LearningCurve curve(learning_key("curve_eigenvalues"), learning_key("curve_power"), 0.01);
    const RowMatrix table = learning_key("curve");
    for (const auto row : table.rowwise()) {
      const ExpectedError found = curve.at(row[0], row[1]);
      CHECK(found.kappa == near(row[2]));
      CHECK(found.test == near(row[3]));
      CHECK(std::abs(found.training - row[4]) <= 1e-9 * row[4]);
    }
    const RowMatrix widths = learning_key("feature_curve");
    for (const auto row : widths.rowwise())
      CHECK(curve.with_features(row[0], 50, row[1]) == near(row[2]));

    const LearningCurve pool(RbfKernel(Gamma{0.25}), learning_key("gp_X"),
                             learning_key("gp_targets"));
    const RowMatrix sizes = learning_key("pool_curve");
    for (const auto row : sizes.rowwise()) CHECK(pool.at(row[0], 0.1).test == near(row[1]));
  }
}

TEST_CASE("least squares has its known errors past the rank, and its peak at it") {
  const LearningCurve curve(Eigen::VectorXd::Ones(10), Eigen::VectorXd::Constant(10, 0.3), 0.5);
  CHECK(curve.at(40, 0).test == near(0.5 * 40 / 30));
  CHECK(curve.at(40, 0).training == near(0.5 * 30 / 40));
  CHECK(curve.at(10, 0).test > 1e12);
  CHECK(curve.with_features(7, 7, 0) > 1e12);
  CHECK(curve.squared_norm() == near(3));
  CHECK(curve.samples_needed(0.601, 0) == 60);
  CHECK(curve.samples_needed(3.9, 0) == 12);  // one sample also does, before the peak
  CHECK_FALSE(curve.samples_needed(0.49, 0));
  CHECK_ERROR(curve.at(0, 1), "number of samples > 0");
  CHECK_ERROR(LearningCurve(Eigen::Vector2d(1, -1), Eigen::Vector2d(1, 1)), "eigenvalues >= 0");
  CHECK_ERROR(LearningCurve(Eigen::Vector2d(1, 1), Eigen::Vector3d(1, 1, 1)), "found 2 and 3");
}

TEST_CASE("the samples that a pool asks for suffice, also where the formula promises too much") {
  const RowMatrix x = normal(300, 1);
  const LearningCurve curve(MaternKernel(2.5, Sigma{1}), x, (2 * x).array().sin(), 0.01);
  REQUIRE(curve.formula(30, 0.01).test < 0.02);
  REQUIRE(curve.measured(30, 0.01).test > 0.025);
  const auto needed = static_cast<int>(curve.samples_needed(0.02, 0.01).value());
  CHECK(curve.measured(needed, 0.01, 100, Seed{5}).test == near(0.02, 0.2));
}

TEST_CASE("with one input a curve gives the error of fits, far above that of the formula") {
  const RowMatrix x = normal(200, 1);
  const RowMatrix y = (2 * x).array().sin();
  const MaternKernel kernel(2.5, Sigma{1});
  const LearningCurve curve(kernel, x, y);
  std::vector<Eigen::Index> order(200);
  std::iota(order.begin(), order.end(), 0);
  Random random(Seed{7});
  double error = 0;
  for (int draw = 0; draw < 400; ++draw) {
    random.shuffle<Eigen::Index>(order);
    const RowMatrix inputs = detail::rows_at(x, order);
    const RowMatrix targets = detail::rows_at(y, order);
    const RowMatrix missed =
        kernel_ridge(kernel, inputs.topRows(30), targets.topRows(30), 1e-4)(inputs) - targets;
    error += missed.bottomRows(170).cwiseAbs2().mean() / 400;
  }
  REQUIRE(curve.formula(30, 1e-4).test < error / 10);
  CHECK(curve.at(30, 1e-4).test == near(error, 0.25));
  CHECK(curve.at(30, 1e-4).is_measured());
  CHECK(curve.at(30.2, 1e-4).test == curve.at(30, 1e-4).test);
}

TEST_CASE("a pool predicts the errors of fits to its parts") {
  const RowMatrix x = normal(300, 8);
  const RowMatrix clean = x.col(0).array().tanh() + 0.3 * x.col(1).array() * x.col(2).array();
  const RbfKernel kernel(Sigma{3});
  const LearningCurve curve(kernel, x, clean, 0.04);
  std::vector<Eigen::Index> order(300);
  std::iota(order.begin(), order.end(), 0);
  Random random(Seed{1});
  for (const int n : {50, 200}) {
    ExpectedError measured;
    for (int draw = 0; draw < 30; ++draw) {
      random.shuffle<Eigen::Index>(order);
      const RowMatrix inputs = detail::rows_at(x, order);
      const RowMatrix y = detail::rows_at(clean, order) + 0.2 * normal(300, 1, draw + 1);
      const RowMatrix missed =
          kernel_ridge(kernel, inputs.topRows(n), y.topRows(n), 0.05)(inputs) - y;
      measured.training += missed.topRows(n).cwiseAbs2().mean() / 30;
      measured.test += missed.bottomRows(300 - n).cwiseAbs2().mean() / 30;
    }
    CHECK_FALSE(curve.at(n, 0.05).is_measured());
    CHECK(curve.at(n, 0.05).test == near(measured.test, 0.2));
    CHECK(curve.at(n, 0.05).training == near(measured.training, 0.2));
    CHECK(curve.measured(n, 0.05).test == near(measured.test, 0.1));
    CHECK(curve.measured(n, 0.05).training == near(measured.training, 0.1));
  }
  CHECK(curve.squared_norm(0.05) ==
        near(squared_rkhs_norm(kernel_ridge(kernel, x, clean, 0.05))[0]));
  CHECK_ERROR(curve.at(300, 1), "fewer samples than the pool's 300");

  // Least squares on 8 inputs, from a kernel that is singular on the pool.
  const LearningCurve linear(LinearKernel{}, x, x.col(0), 0.04);
  CHECK(linear.formula(40, 0).test == near(0.04 * 40 / 32, 1e-3));
  CHECK(linear.measured(40, 0).test == near(0.04 * 40 / 32, 0.15));
  CHECK(linear.squared_norm() == near(1));
}
