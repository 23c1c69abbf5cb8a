#include <algorithm>
#include <cmath>
#include <complex>
#include <leftinv/kernels.hpp>
#include <leftinv/leftinv.hpp>
#include <leftinv/runtime/compiled.hpp>
#include <limits>
#include <numbers>
#include <span>
#include <vector>

#include "common.hpp"

using namespace leftinv;
using namespace leftinv::testing;

namespace {

using Wired = RandomLinear<6, 40, Sparse<Binomial{0.4}>, GaussianBias<0.5>>;
using Features = Chain<Wired, ReLU>;

// The weights of a sparse layer as a full matrix.
RowMatrix full_matrix(const RowMatrix& weights, const RowMatrix& sources, int inputs) {
  RowMatrix full = RowMatrix::Zero(weights.rows(), inputs + 1);
  for (Eigen::Index i = 0; i < weights.size(); ++i) {
    full(i / weights.cols(), static_cast<int>(sources(i))) += weights(i);
  }
  return full.leftCols(inputs);
}

// One of two processes, run one after the other. The first leaves its numbers for the second.
class TakingTurns : public Cluster {
 public:
  TakingTurns(int rank, std::vector<double>& left) : rank_(rank), left_(left) {}
  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return 2; }
  void sum(std::span<float> /*numbers*/) const override { FAIL("sums are kept in double"); }
  void sum(std::span<double> numbers) const override {
    if (rank_ == 0) return left_.assign(numbers.begin(), numbers.end());
    REQUIRE(left_.size() == numbers.size());
    for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] += left_[i];
    left_.clear();
  }

 private:
  int rank_;
  std::vector<double>& left_;
};

}  // namespace

TEST_CASE("outputs that are wide enough to be computed in bands are those of the formula") {
  constexpr int wide = 3 * detail::band_rows + 37;
  Random random(Seed{3});
  const RowMatrix x = RowMatrix::NullaryExpr(75, 6, [&] { return random.normal(); });
  const auto biased = [&](const auto& model, const RowMatrix& W) {
    REQUIRE(detail::Access::network(model).compiled().tasks[0].back().bands.size() == 4);
    return RowMatrix((x * W.transpose()).rowwise() + model.block("0.bias").reshaped().transpose());
  };

  const Model<Chain<RandomLinear<6, wide, Gaussian<1.0>, UniformPhase>, Cosine>, double> dense;
  const RowMatrix waves =
      std::numbers::sqrt2 * biased(dense, dense.block("0.weight")).array().cos();
  CHECK(largest_gap(dense(x), waves) < 1e-13);
  Eigen::MatrixXd by_columns(x.rows(), wide);
  dense.forward_into(x, by_columns);
  CHECK(largest_gap(by_columns, waves) < 1e-13);

  const Model<Chain<RandomLinear<6, wide, Sparse<3>, GaussianBias<0.5>>, ReLU>, double> sparse;
  const RowMatrix W = full_matrix(sparse.block("0.weight"), sparse.block("0.source"), 6);
  CHECK(largest_gap(sparse(x), biased(sparse, W).cwiseMax(0)) < 1e-13);
}

TEST_CASE("front ends and binary units compute their formulas") {
  RowMatrix x(3, 4);
  x << 3, 0, -4, 0, 0, 0, 0, 0, 3e200, 0, -4e200, 0;
  RowMatrix expected(3, 4);
  expected << 0.6, 0, -0.8, 0, 0, 0, 0, 0, 0.6, 0, -0.8, 0;
  CHECK(largest_gap(Model<Chain<On<Vec<4>>, UnitSphere>, double>()(x), expected) < 1e-15);

  x << 1, 5, 2, 2, 0, 0, 0, 0, 1, 2, -3, 4;
  expected << 0, 1, 1, 0, 1, 1, 0, 0, 0, 1, 0, 1;
  const Model<Chain<On<Vec<4>>, WinnerTakeAll<0.5>>, double> winners;
  CHECK(largest_gap(winners(x), expected) == 0);

  // Pooled and inhibited, the rows are (0.5, -0.5), (0, 0) and (0.5, -0.5).
  const Model<Chain<MeanPool<4, 2>, GlobalInhibition, DivisiveNormalisation<2, 1, 3>>, double>
      front;
  expected.setZero(3, 2);
  expected(0, 0) = expected(2, 0) = 0.25 / (1 + 0.25 + 2.25);
  CHECK(largest_gap(front(x), expected) < 1e-15);

  // The patches of the 2 x 4 image 0, ..., 7 are {0, 1, 4, 5} and {2, 3, 6, 7}.
  const RowMatrix image = Eigen::RowVectorXd::LinSpaced(8, 0, 7);
  CHECK(largest_gap(Model<PatchPool<2, 4, 2>, double>()(image), Eigen::RowVector2d(2.5, 4.5)) == 0);

  x(0, 2) = std::numeric_limits<double>::quiet_NaN();
  CHECK(std::isnan(winners(x)(0, 0)));
  CHECK(Threshold<0.1, 4>::response.value ==
        doctest::Approx(2 * 1.2815515655446004).epsilon(1e-14));
}

TEST_CASE("cosines and sines of floats are accurate near their zeros and far out, and within 1") {
  Batch<float> x(6000, 1);
  for (int i = 0; i < x.rows(); ++i) x(i) = static_cast<float>((i - 1000) * std::numbers::pi / 2);
  x.topRows(500) = 30 * normal<float>(500, 1);
  x(500) = 1e-30F;
  const Batch<float> y = Model<Chain<On<Vec<1>>, CosineAndSine>>()(x);
  double worst = 0;
  for (int i = 0; i < x.rows(); ++i) {
    const std::complex<double> exact = std::polar(std::numbers::sqrt2, double{x(i)});
    // Far out, only the absolute error is small.
    const double floor = std::abs(x(i)) < 5900 ? 1e-3 : 1;
    worst = std::max({worst, std::abs(y(i, 0) - exact.real()) / (std::abs(exact.real()) + floor),
                      std::abs(y(i, 1) - exact.imag()) / (std::abs(exact.imag()) + floor)});
  }
  CHECK(worst < 4e-7);
  CHECK(y(500, 1) == std::numbers::sqrt2_v<float> * 1e-30F);
  CHECK(y.cwiseAbs().maxCoeff() == std::numbers::sqrt2_v<float>);
}

TEST_CASE("a sparse layer is its full matrix, frozen until it is unfrozen, and keeps its mask") {
  const RowMatrix x = normal(70, 6);
  const RowMatrix y = x.col(0).cwiseProduct(x.col(1));
  Model<Features, double> model(Seed{1});
  const RowMatrix sources = model.block("0.source");
  const RowMatrix w = full_matrix(model.block("0.weight"), sources, 6);
  const Eigen::RowVectorXd bias = model.block("0.bias").transpose();
  CHECK(largest_gap(model(x), (detail::inner_products(x, w).rowwise() + bias).cwiseMax(0)) < 1e-14);
  CHECK(model.parameters().empty());
  CHECK_ERROR(model.set_block("0.source", RowMatrix(sources.array() + 1)), "from 0 to 6");

  const LinearReadout readout = feature_ridge(model, x, y, {.alpha = 0.01, .intercept = true});
  auto net = unfreeze(with_readout<1>(model, readout));
  const RowMatrix before = net(x);
  CHECK(largest_gap(before, readout(features(model, x))) < 1e-13);
  fit(net, x, y, SquaredError{},
      {.steps = 200, .learning_rate = 0.01, .threads = 1, .progress = false});
  CHECK((RowMatrix(net(x)) - y).norm() < 0.5 * (before - y).norm());
  const RowMatrix trained = full_matrix(net.block("0.0.weight"), net.block("0.0.source"), 6);
  CHECK(largest_gap(trained, w) > 0.05);
  CHECK(((trained.array() == 0) == (w.array() == 0)).all());
  CHECK_ERROR(with_readout<1>(model, {w, {}}), "from 40 features to 1 outputs");
}

TEST_CASE("ridge on a model's features is kernel ridge with the model's own kernel") {
  const RowMatrix x = normal(600, 6);
  const RowMatrix y = x.leftCols(2).cwiseAbs();
  const Model<Features, double> model(Seed{1});
  const LinearReadout readout = feature_ridge(model, x, y, {.alpha = 0.1});
  // The dual coefficients are the residuals over alpha.
  const RowMatrix fitted = readout(features(model, x));
  CHECK(largest_gap(detail::times(gram(feature_kernel(model), x), (y - fitted) / 0.1), fitted) <
        1e-8);
  CHECK_ERROR(feature_ridge(model, x, RowMatrix(y.topRows(5)), {.alpha = 1}),
              "each of 600 samples");
}

TEST_CASE("a model or its inverse is a front end, for features and for their kernel") {
  const RowMatrix x = normal(70, 6);
  const Model<Bijective<Linear<6, 6>>, double> front(Seed{2});
  const Model<Features, double> model(Seed{1});
  const RowMatrix y = front(x);
  const RowMatrix expected = features(model, x);
  CHECK(largest_gap(features(inverse(front) >> model, y), expected) < 1e-10);
  CHECK(largest_gap(features(model.with(Threads{2}), x), expected) < 1e-14);
  const LimitingKernel limit = limiting_kernel<Features>();
  CHECK(largest_gap(gram(after(inverse(front), limit), y), gram(limit, x)) < 1e-10);
}

TEST_CASE("threads and processes share the rows of ridge on features") {
  const RowMatrix x = normal(1201, 6);
  const RowMatrix y = x.leftCols(2).cwiseAbs();
  const Model<Features, double> model(Seed{1});
  double alpha = 0.1;
  SUBCASE("with a penalty") {}
  SUBCASE("without") { alpha = 0; }
  const auto fitted = [&](const auto& source, int threads, const Cluster* cluster) {
    return feature_ridge(
        source, x, y, {.alpha = alpha, .intercept = true, .threads = threads, .cluster = cluster});
  };
  const LinearReadout alone = fitted(model, 1, nullptr);
  CHECK(largest_gap(fitted(model.with(Threads{1}), 3, nullptr).weights, alone.weights) < 1e-10);

  std::vector<double> left;
  const TakingTurns first(0, left);
  const TakingTurns second(1, left);
  CHECK(largest_gap(fitted(model, 1, &first).weights, alone.weights) > 1e-3);
  const LinearReadout both = fitted(model, 2, &second);
  CHECK(largest_gap(both.weights, alone.weights) < 1e-10);
  CHECK(largest_gap(both.offset, alone.offset) < 1e-10);

  const auto overflowing = [&](const RowMatrix& rows) { return RowMatrix(model(rows) * 1e308); };
  CHECK_ERROR(fitted(overflowing, 1, &first), "expected finite features");
  CHECK_ERROR(fitted(model, 1, &second), "one has failed");
}
