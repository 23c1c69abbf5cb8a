// A method gives the centred data's answer, or refuses.
#include <cmath>
#include <leftinv/kernels.hpp>
#include <span>
#include <vector>

#include "common.hpp"
#include "support/scratch.hpp"

using namespace leftinv;
using namespace leftinv::testing;

namespace {

// Multiples of 1 / 64, so that adding an offset is exact.
RowMatrix exact_normal(int rows, int columns, int seed) {
  return (64 * normal(rows, columns, seed)).array().round() / 64;
}

RowMatrix plus(const RowMatrix& x, double offset) { return x.array() + offset; }

struct Problem {
  RowMatrix x = exact_normal(30, 2, 1);
  RowMatrix y = 2 * x.col(0) - x.col(1) + exact_normal(30, 1, 2) / 4;
  RowMatrix labels = (y.array() + 1e-3).sign();
  RowMatrix probes = exact_normal(5, 2, 3);
};

TEST_CASE("a singular candidate does not end the search for alpha") {
  const auto [x, y, labels, probes] = Problem{};
  const KernelRidge all = kernel_ridge_cv(LinearKernel{}, x, y, {0, 0.01, 0.1, 1});
  const KernelRidge others = kernel_ridge_cv(LinearKernel{}, x, y, {0.01, 0.1, 1});
  CHECK(std::isinf(all.leave_one_out[0]));
  CHECK(all.alpha == others.alpha);
  CHECK(largest_gap(all(probes), kernel_ridge(LinearKernel{}, x, y, all.alpha)(probes)) < 1e-10);
  for (const double unit : {1e-180, 1e180}) {
    CHECK(kernel_ridge_cv(LinearKernel{}, x, RowMatrix(unit * y), {1e3, all.alpha}).alpha ==
          all.alpha);
  }
}

TEST_CASE("linear kernels give the centred data's answer") {
  const auto [x, y, labels, probes] = Problem{};
  for (const AnyKernel& k : {AnyKernel(LinearKernel{}), AnyKernel(0.5 * LinearKernel{} + 1)}) {
    for (const double offset : {1e3, 1e6, 1e8}) {
      CAPTURE(offset);
      const RowMatrix far = plus(x, offset);
      const auto gap = [&](const auto& method) {
        return largest_gap(method(far)(plus(probes, offset)), method(x)(probes));
      };
      CHECK(gap([&](const RowMatrix& at) { return kernel_pca(k, at, 2); }) < 1e-6);
      const RowMatrix& targets = y;
      const RowMatrix& classes = labels;
      CHECK(gap([&](const RowMatrix& at) {
              return kernel_ridge(k, at, targets, 0.1, {.intercept = true});
            }) < 1e-5);
      CHECK(gap([&](const RowMatrix& at) {
              return kernel_ridge_cv(k, at, targets, {0.1, 1e6}, {.intercept = true});
            }) < 1e-5);
      CHECK(gap([&](const RowMatrix& at) { return svm(k, at, classes); }) < 1e-4);
    }
  }
}

TEST_CASE("a moved origin survives a file") {
  const Problem p;
  const Scratch scratch;
  const auto path = scratch.path("far.safetensors");
  save(kernel_ridge(LinearKernel{}, plus(p.x, 1e12), p.y, 1e-4, {.intercept = true}), path);
  CHECK(largest_gap(load_expansion(path, LinearKernel{})(plus(p.probes, 1e12)),
                    kernel_ridge(LinearKernel{}, p.x, p.y, 1e-4, {.intercept = true})(p.probes)) <
        1e-8);
}

TEST_CASE("where no shift helps, cancellation is refused") {
  const Problem p;
  const RowMatrix far = plus(p.x, 1e8);
  const PolynomialKernel quadratic(2, Gamma{1}, 1);
  CHECK_ERROR(kernel_pca(quadratic, far, 2), "Centre and scale the inputs");
  CHECK_ERROR(kernel_pca(quadratic, plus(p.x, 1e4), 5), "Centre and scale the inputs");
  CHECK_ERROR(kernel_pca(RbfKernel(Sigma{1e9}), p.x, 2), "Centre and scale the inputs");
  CHECK_ERROR(svm(quadratic, far, p.labels), "Centre and scale the inputs");
  CHECK_ERROR(mercer_eigenfunctions(LinearKernel{}, far, 2), "Centre and scale the inputs");
  CHECK_ERROR(nystrom_features(LinearKernel{}, far), "Centre and scale the inputs");
  CHECK_ERROR(kernel_ridge_cv(LinearKernel{}, far, p.y, {1, 1e9}), "Centre and scale the inputs");
  CHECK_ERROR(kernel_ridge(LinearKernel{}, plus(p.x, 1e6), p.y, 0.1), "centre and scale");
  CHECK_ERROR(effective_dimension(gram(LinearKernel{}, far), 1), "centre and scale");
}

TEST_CASE("an intercept takes a large offset of the targets") {
  const Problem p;
  const RbfKernel rbf(Sigma{2});
  const RowMatrix near = kernel_ridge(rbf, p.x, p.y, 1e-6, {.intercept = true})(p.probes);
  const RowMatrix far =
      kernel_ridge(rbf, p.x, plus(p.y, 1e12), 1e-6, {.intercept = true})(p.probes);
  CHECK(largest_gap(plus(far, -1e12), near) < 3e-4);
}

// Plays the processes in turn: each call adds what the earlier ones sent.
struct InTurn : Cluster {
  int turn = 0;
  mutable std::vector<double> sent;

  [[nodiscard]] int rank() const override { return turn; }
  [[nodiscard]] int size() const override { return 3; }
  void sum(std::span<float> /*numbers*/) const override { FAIL("the sums are doubles"); }
  void sum(std::span<double> numbers) const override {
    sent.resize(numbers.size());
    for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = sent[i] += numbers[i];
  }
};

TEST_CASE("sums of features keep their digits, when added and across processes") {
  const Problem p;
  const RowMatrix expected =
      kernel_ridge(LinearKernel{}, p.x, p.y, 0.1, {.intercept = true})(p.probes);
  const auto gap = [&](const LinearReadout& readout) {
    return largest_gap(plus(readout(plus(p.probes, 1e8)), -1e9), expected);
  };
  std::vector<FeatureSums> parts(3, FeatureSums(2, 1));
  parts[1].add(plus(p.x.topRows(11), 1e8), plus(p.y.topRows(11), 1e9));
  parts[2].add(plus(p.x.bottomRows(19), 1e8), plus(p.y.bottomRows(19), 1e9));

  InTurn cluster;
  const FeatureRidgeOptions shared{.alpha = 0.1, .intercept = true, .cluster = &cluster};
  CHECK_ERROR(parts[0].solve(shared), "at least one sample");
  cluster.turn = 1;
  CHECK(gap(parts[1].solve(shared)) > 1e-3);
  cluster.turn = 2;
  CHECK(gap(parts[2].solve(shared)) < 1e-6);

  (parts[0] += parts[1]) += parts[2];
  CHECK(gap(parts[0].solve({.alpha = 0.1, .intercept = true})) < 1e-6);
  CHECK_ERROR(parts[0].solve({.alpha = 1e3}), "centre and scale");
}

struct Smooth : RbfKernel {
  Smooth() : RbfKernel(Sigma{2}) {}
};

template <class Layer>
concept HasCovariance = requires { weight_covariance<Layer>(); };
static_assert(HasCovariance<RandomLinear<3, 4>> &&
              !HasCovariance<RandomLinear<3, 4, Gaussian<-1.0>>>);

TEST_CASE("a struct that names a kernel is one") {
  const RowMatrix x = normal(4, 2);
  CHECK(gram(2 * Smooth{}, x) == 2 * gram(RbfKernel(Sigma{2}), x));
}

TEST_CASE("a model in float is refused inputs that it cannot tell apart") {
  const Problem p;
  const Model<Chain<RandomLinear<2, 4>, Cosine>> model{Seed{1}};
  CHECK_ERROR(feature_ridge(model, plus(p.x, 1e8), p.y, {.alpha = 1}), "use a model in double");
  CHECK_ERROR(gram(feature_kernel(model), plus(p.x, 1e8)), "use a model in double");
  CHECK(features(model, plus(p.x, 100)).allFinite());
  CHECK(features(model, plus(0 * p.x, 1e8)).allFinite());
}

TEST_CASE("divisive normalisation does not overflow") {
  const Model<Chain<On<Vec<2>>, DivisiveNormalisation<12, 1, 0.5>>> model;
  const Batch<float> y = model(Batch<float>{{3e4F, 1e4F}});
  CHECK(y(0, 0) == doctest::Approx(1 / (1 + std::pow(2.0 / 3, 12))));
  CHECK(y(0, 1) == doctest::Approx(1 / (1 + std::pow(2.0, 12))));
}

}  // namespace
