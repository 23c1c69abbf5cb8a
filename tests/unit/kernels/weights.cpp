// Weighted samples, and fits of least norm.
#include <leftinv/kernels.hpp>
#include <string>
#include <vector>

#include "common.hpp"

using namespace leftinv;
using namespace leftinv::testing;

namespace {

const RbfKernel rbf(Gamma{0.25});

RowMatrix as_given(const RowMatrix& features) { return features; }

void check_least_norm(const std::string& name, const RowMatrix& all) {
  const RowMatrix f = all.topRows(24);
  const RowMatrix y = learning_key("targets");
  RowMatrix weights(2, f.cols());
  RowMatrix primal(2, 8);
  RowMatrix dual(2, 8);
  for (const int row : {0, 1}) {
    const LinearReadout readout = feature_ridge(&as_given, f, y, {.intercept = row == 1});
    weights.row(row) = readout.weights.col(0);
    primal.row(row) = readout(all.bottomRows(8)).col(0);
    dual.row(row) =
        kernel_ridge(LinearKernel{}, f, y, 0, {.intercept = row == 1})(all.bottomRows(8)).col(0);
  }
  check_learning_key(name + "_weights", weights, 1e-8);
  check_learning_key(name + "_pred", primal, 1e-8);
  check_learning_key(name + "_pred", dual, 1e-8);
}

}  // namespace

TEST_SUITE("keys") {
  TEST_CASE("weighted ridge, its norm, and a weighted SVM") {
    const RowMatrix x = learning_key("X");
    const RowMatrix probes = learning_key("Y");
    const RowMatrix y = learning_key("targets");
    const RowMatrix w = learning_key("weights");
    const KernelRidge ridge = kernel_ridge(rbf, x, y, 0.1, {.weights = w});
    check_learning_key("wridge_dual", ridge.coefficients, 1e-10);
    check_learning_key("wridge_pred", ridge(probes), 1e-10);
    check_learning_key("wridge_loo",
                       kernel_ridge_cv(rbf, x, y, {0.1}, {.weights = w}).left_out_residuals, 1e-10);
    check_learning_key("wridge_intercept_pred",
                       kernel_ridge(rbf, x, y, 0.1, {.intercept = true, .weights = w})(probes),
                       1e-10);
    check_learning_key(
        "rkhs_norm2",
        Eigen::Vector2d(LearningCurve(rbf, x, y).squared_norm(), squared_rkhs_norm(ridge)[0]),
        1e-9);

    const Svm machine = svm(rbf, x, learning_key("labels"), {.cost = 2, .weights = w});
    RowMatrix dual = RowMatrix::Zero(24, 1);
    for (Eigen::Index i = 0; i < machine.coefficients.rows(); ++i)
      dual(machine.support[i]) = machine.coefficients(i);
    check_learning_key("wsvm_dual", dual, 1e-5);
    check_learning_key("wsvm_intercept", machine.offset, 1e-5);
    check_learning_key("wsvm_decision", machine(probes), 1e-5);
  }

  TEST_CASE("least squares of least norm") {
    RowMatrix f = learning_key("minnorm_features");
    for (const int m : {12, 24, 48})
      check_least_norm("minnorm_" + std::to_string(m), f.leftCols(m));
    f.row(1) = f.row(0);
    f.col(1) = f.col(0);
    check_least_norm("minnorm_repeated", f);
  }
}

TEST_CASE("a whole weight counts as that many copies of its sample") {
  const RowMatrix x = normal(30, 3);
  const RowMatrix y = 5 + normal(30, 2, 1).array();
  const RowMatrix probes = normal(4, 3, 2);
  std::vector<double> w;
  std::vector<Eigen::Index> copies;
  for (int i = 0; i < 30; ++i)
    copies.insert(copies.end(), static_cast<int>(w.emplace_back(i % 4)), i);
  const RowMatrix many_x = detail::rows_at(x, copies);
  const RowMatrix many_y = detail::rows_at(y, copies);
  const LinearKernel linear;
  for (const double alpha : {0.0, 0.3}) {
    for (const bool intercept : {false, true}) {
      const RowMatrix expected = feature_ridge(&as_given, many_x, many_y,
                                               {.alpha = alpha, .intercept = intercept})(probes);
      CHECK(largest_gap(
                kernel_ridge(linear, x, y, alpha, {.intercept = intercept, .weights = w})(probes),
                expected) < 1e-10);
      CHECK(largest_gap(
                feature_ridge(
                    &as_given, x, y,
                    {.alpha = alpha, .intercept = intercept, .threads = 2, .weights = w})(probes),
                expected) < 1e-10);
    }
  }
  const KernelRidge chosen = kernel_ridge_cv(rbf, x, y, {0.3}, {.intercept = true, .weights = w});
  CHECK(largest_gap(chosen(probes),
                    kernel_ridge(rbf, many_x, many_y, 0.3, {.intercept = true})(probes)) < 1e-10);
  CHECK(largest_gap(svm(rbf, x, x.array().sign(), {.weights = w})(probes),
                    svm(rbf, many_x, many_x.array().sign())(probes)) < 1e-4);

  w[1] = 1e14;
  w[2] = 1e-14;
  CHECK(largest_gap(kernel_ridge(rbf, x, y, 0.3, {.weights = w})(x.row(1)), y.row(1)) < 1e-10);
  CHECK_ERROR(kernel_ridge(rbf, x, y, 1, {.weights = -x.col(0).cwiseAbs()}), "finite weights >= 0");
  CHECK_ERROR(kernel_ridge(rbf, x, y, 1, {.weights = probes.col(0)}), "for 30 samples, found 4");
  CHECK_ERROR(kernel_ridge(rbf, x, y, 1, {.weights = 0 * x.col(0)}), "a weight above 0");
  CHECK_ERROR(PerSample(x), "one row or one column, found 30 x 3");
  CHECK_ERROR(svm(rbf, x, x.array().sign(), {.weights = x.col(0).cwiseMax(0)}),
              "among the weights above 0");
}

TEST_CASE("least squares keeps its digits on badly conditioned and on many rows") {
  const RowMatrix t = normal(3000, 1).array().tanh();
  RowMatrix powers(3000, 5);
  for (int j = 0; j < 5; ++j) powers.col(j) = (t.array() + 20).pow(j + 1);
  const RowMatrix y = t.array().pow(5);
  CHECK(largest_gap(feature_ridge(&as_given, powers, y, {.intercept = true})(powers), y) < 1e-5);

  // A column in small units is not taken for rounding.
  RowMatrix mixed = normal(40, 3);
  const RowMatrix sum = mixed.rowwise().sum();
  mixed.col(1) *= 1e-15;
  CHECK(largest_gap(feature_ridge(&as_given, mixed, sum, {})(mixed), sum) < 1e-12);
  CHECK_ERROR(kernel_ridge(LinearKernel{}, mixed, sum, 0), "Scale the inputs");
  mixed.col(2) = mixed.col(0);
  CHECK_ERROR(feature_ridge(&as_given, mixed, sum, {}), "Scale the inputs");

  // In float, what rounding adds to features of rank 3 is not fitted.
  const Model<RandomLinear<3, 60>> linear;
  const RowMatrix x = normal(40, 3);
  const RowMatrix noise = normal(40, 1, 1);
  CHECK(largest_gap(feature_ridge(linear, x, noise, {})(features(linear, x)),
                    feature_ridge(&as_given, x, noise, {})(x)) < 1e-5);
}
