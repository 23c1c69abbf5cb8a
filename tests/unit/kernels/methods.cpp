#include <cmath>
#include <leftinv/kernels.hpp>
#include <limits>
#include <vector>

#include "common.hpp"
#include "support/scratch.hpp"

using namespace leftinv;
using namespace leftinv::testing;

namespace {

const RbfKernel rbf{Sigma{2}};
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

template <class A, class B>
concept CanSubtract = requires(A a, B b) { a - b; };
static_assert(!CanSubtract<RbfKernel, LinearKernel>);
static_assert(!std::is_constructible_v<RbfKernel, double> && !std::is_convertible_v<Sigma, Gamma>);
static_assert(!std::is_constructible_v<PolynomialKernel, double, Gamma, double>);

RowMatrix without_row(const RowMatrix& x, Eigen::Index row) {
  RowMatrix rest = x.topRows(x.rows() - 1);
  if (row < rest.rows()) rest.row(row) = x.row(x.rows() - 1);
  return rest;
}

RowMatrix one(double value) { return RowMatrix::Constant(1, 1, value); }

}  // namespace

TEST_SUITE("keys") {
  TEST_CASE("the basic kernels") {
    check_kernel_keys("linear", LinearKernel{});
    check_kernel_keys("poly", PolynomialKernel(3, Gamma{0.5}, 1));
    check_kernel_keys("rbf", rbf);
    check_kernel_keys("rbf", RbfKernel(Gamma{0.1}) * RbfKernel(Gamma{0.025}));
    check_kernel_keys("linear", 0.25 * LinearKernel{} + LinearKernel{} * 0.75);
  }

  TEST_CASE("readouts and spectra") {
    const RowMatrix x = kernel_key("X");
    const RowMatrix y = kernel_key("Y");
    const KernelRidge ridge = kernel_ridge(rbf, x, kernel_key("targets"), 0.1);
    check_key("ridge_dual", ridge.coefficients);
    check_key("ridge_pred", ridge(y));
    check_key("ridge_pred", kernel_ridge_cv(rbf, x, kernel_key("targets"), {0.1})(y));

    const KernelComponents pca = kernel_pca(rbf, x, 5);
    check_key("kpca_eigenvalues", pca.eigenvalues);
    RowMatrix projected = pca(y);
    const RowMatrix expected = kernel_key("kpca_Y");
    for (int j = 0; j < 5; ++j) {
      if (projected.col(j).dot(expected.col(j)) < 0) projected.col(j) *= -1;
    }
    check_key("kpca_Y", projected);

    const Svm machine = svm(rbf, x, kernel_key("labels"), {.tolerance = 1e-12});
    RowMatrix dual = RowMatrix::Zero(x.rows(), 1);
    for (int i = 0; i < machine.centres.rows(); ++i)
      dual(machine.support[i]) = machine.coefficients(i);
    check_key("svc_dual", dual, 1e-5);
    check_key("svc_intercept", machine.offset, 1e-5);
    check_key("svc_decision", machine(y), 1e-5);

    const RowMatrix k = gram(rbf, x);
    check_key("gram_eigenvalues", spectrum(k).values);
    check_key("nystrom_YY", gram(LinearKernel{}, nystrom_features(rbf, x.topRows(10))(y)));
    RowMatrix dimensions = kernel_key("effdim_alpha");
    for (double& alpha : dimensions.reshaped()) alpha = effective_dimension(k, alpha);
    check_key("effdim", dimensions);
    check_key("participation_ratio", one(participation_ratio(k)));
  }

  TEST_CASE("the dimension of an expansion") {
    RowMatrix table(20, 5);
    for (int d = 1; d <= 20; ++d) {
      table.row(d - 1) << d, expansion_dimension({.inputs = 50, .units = 2000}, d),
          expansion_dimension({.inputs = 50, .units = 2000, .inhibition = true}, d),
          expansion_dimension({.inputs = 50, .synapses = 14000}, d),
          expansion_dimension({.inputs = 50, .synapses = 14000, .inhibition = true}, d);
    }
    check_key("expansion_dim", table);
  }
}

TEST_CASE("the RBF kernel far from the origin") {
  const RbfKernel unit(Gamma{1});
  CHECK(unit(one(1e8), one(1e8 + 1)) == doctest::Approx(std::exp(-1)).epsilon(1e-15));
  CHECK(unit(one(1e200), one(1e200)) == 1);
  CHECK(unit(one(1e200), one(-1e200)) == 0);
  const RowMatrix x = (8 * normal(9, 3)).array().round() / 8;
  CHECK(largest_gap(gram(unit, x.array() + 1e9), gram(unit, x)) < 1e-13);
}

TEST_CASE("Gram matrices are the same in tiles and on threads") {
  const RowMatrix x = normal(530, 3);
  const auto kernel = pow(rbf + 0.5 * LinearKernel{} + 1, 2);
  const RowMatrix k = gram(kernel, x, {.threads = 2});
  CHECK(k == k.transpose());
  CHECK(largest_gap(k, kernel.block(x, x)) < 1e-12);
  CHECK(largest_gap(gram(kernel, x.topRows(300), x), k.topRows(300)) < 1e-12);
  const double inner = x.row(3).dot(x.row(400));
  const double distance = (x.row(3) - x.row(400)).squaredNorm();
  CHECK(k(3, 400) == doctest::Approx(std::pow(std::exp(-distance / 8) + inner / 2 + 1, 2)));
  CHECK(gram(rbf, Eigen::Vector3f(1, 2, 3), x).rows() == 1);
  CHECK(gram(rbf, RowMatrix(0, 3)).size() == 0);
}

TEST_CASE("a Gram matrix past the limit is refused before anything is allocated") {
  const auto huge = RowMatrix::Zero(4'000'000'000, 50);  // an expression, without memory
  CHECK_ERROR(gram(rbf, huge), "Use features instead");
  CHECK_ERROR(kernel_ridge(rbf, huge, one(1), 1),
              "kernel_ridge: expected a Gram matrix of at most");
  CHECK_ERROR(gram(rbf, normal(11, 2), {.max_bytes = 800}), "11 x 11, which needs 968");
  CHECK(gram(rbf, normal(10, 2), {.max_bytes = 800}).rows() == 10);
  CHECK_ERROR(FeatureSums(1'000'000, 1), "raise max_bytes");
}

TEST_CASE("bad input to kernels and methods is refused") {
  const RowMatrix x = normal(5, 2);
  RowMatrix spoiled = x;
  spoiled(3, 1) = not_a_number;
  CHECK_ERROR(gram(rbf, spoiled), "found nan in row 3, column 1");
  CHECK_ERROR(gram(rbf, x, normal(2, 3)), "expected inputs with 3 columns, found 2");
  CHECK_ERROR(gram(LinearKernel{}, one(1e200)), "expected finite kernel values");
  CHECK_ERROR(rbf(x, x), "gram takes batches");
  CHECK_ERROR(-1 * rbf, "factor >= 0");
  CHECK_ERROR(pow(rbf, 0), "degree >= 1");
  CHECK_ERROR(RbfKernel(Sigma{-1}), "sigma > 0");
  CHECK_ERROR(PolynomialKernel(2, Gamma{1}, -1), "offset >= 0");
  CHECK_ERROR(kernel_ridge(rbf, x, spoiled, 1), "expected finite targets");
  CHECK_ERROR(kernel_ridge(rbf, x, one(1), 1), "for each of 5 samples");
  CHECK_ERROR(kernel_ridge(rbf, x, x, not_a_number), "alpha >= 0");
  CHECK_ERROR(kernel_ridge(rbf, x, x, 1)(one(1)), "expected inputs with 2 columns");
  CHECK_ERROR(kernel_pca(rbf, x, 6), "from 1 to 5 components");
  CHECK_ERROR(svm(rbf, x, RowMatrix(RowMatrix::Zero(5, 1))), "labels -1 and 1");
  CHECK_ERROR(svm(rbf, x, RowMatrix(RowMatrix::Ones(5, 1))), "both labels");
  CHECK_ERROR(spectrum(normal(3, 3)), "symmetric");
  CHECK_ERROR(spectrum(one(-1)), "positive semidefinite");
  CHECK_ERROR(expansion_dimension({.inputs = 5, .units = 9, .inhibition = true}, 5), "from 1 to 4");
  CHECK_ERROR(expansion_dimension({.inputs = 5}, 2), "either units or synapses");
}

TEST_CASE("duplicates make a factorisation fail or drop a direction, and never give NaN") {
  const RowMatrix distinct = normal(6, 2);
  const RowMatrix x = distinct.replicate(2, 1);
  const RowMatrix y = normal(12, 1, 2);
  CHECK_ERROR(kernel_ridge(rbf, x, y, 1e-30), "Raise alpha");
  CHECK(largest_gap(kernel_ridge(rbf, x, y, 0)(distinct), (y.topRows(6) + y.bottomRows(6)) / 2) <
        1e-9);
  CHECK_ERROR(kernel_ridge_cv(rbf, x, y, {1e-30, 0}), "Raise alpha");
  CHECK(largest_gap(kernel_ridge(rbf, distinct, distinct, 0)(distinct), distinct) < 1e-9);

  const RowMatrix features = nystrom_features(rbf, x)(distinct);
  CHECK(features.cols() == 6);
  CHECK(largest_gap(gram(LinearKernel{}, features), gram(rbf, distinct)) < 1e-12);
  CHECK(nystrom_features(LinearKernel{}, RowMatrix(0 * x))(x).isZero(0));

  const KernelComponents pca = kernel_pca(LinearKernel{}, RowMatrix(x.array() + 100), 4);
  CHECK(pca.eigenvalues[1] > 0);
  CHECK(pca.eigenvalues.tail(2).isZero(0));
  CHECK(pca(normal(3, 2, 3)).rightCols(2).isZero(0));
  CHECK(kernel_pca(rbf, RowMatrix(RowMatrix::Ones(7, 2)), 2)(x).isZero(0));

  // Each point has both labels.
  RowMatrix labels = RowMatrix::Ones(12, 1);
  labels.topRows(6) *= -1;
  const Svm undecided = svm(rbf, x, labels);
  CHECK(largest_gap(undecided.coefficients, labels) == 0);
  CHECK(undecided(x).isZero(1e-12));
}

TEST_CASE("leave-one-out errors equal those of refitting") {
  const RowMatrix x = normal(15, 2);
  const RowMatrix y = 3 + x.array().sin() + 0.3 * normal(15, 2, 2).array();
  const std::vector<double> alphas{1e-4, 0.1, 100};
  for (const bool intercept : {false, true}) {
    const KernelRidge chosen = kernel_ridge_cv(rbf, x, y, alphas, {.intercept = intercept});
    for (std::size_t a = 0; a < alphas.size(); ++a) {
      double error = 0;
      for (int i = 0; i < 15; ++i) {
        const KernelRidge rest = kernel_ridge(rbf, without_row(x, i), without_row(y, i), alphas[a],
                                              {.intercept = intercept});
        error += (rest(RowMatrix(x.row(i))) - y.row(i)).squaredNorm() / 30;
      }
      CHECK(chosen.leave_one_out[a] == doctest::Approx(error).epsilon(1e-8));
    }
    CHECK(chosen.alpha == 0.1);
    CHECK(largest_gap(chosen(x), kernel_ridge(rbf, x, y, 0.1, {.intercept = intercept})(x)) <
          1e-11);
  }
}

TEST_CASE("ridge on streamed features equals its dual, also when two sets of sums are added") {
  const RowMatrix f = normal(600, 150).array() + 2;
  const RowMatrix y = normal(600, 2, 2);
  FeatureSums sums(150, 2);
  FeatureSums others(150, 2);
  sums.add(RowMatrix(f.topRows(530)), RowMatrix(y.topRows(530)));
  others.add(RowMatrix(f.bottomRows(70)), RowMatrix(y.bottomRows(70)));
  sums += others;
  CHECK(sums.rows() == 600);
  const RowMatrix probes = normal(5, 150, 3);
  for (const bool intercept : {false, true}) {
    const KernelRidge dual = kernel_ridge(LinearKernel{}, f, y, 30, {.intercept = intercept});
    CHECK(largest_gap(sums.solve({.alpha = 30, .intercept = intercept})(probes), dual(probes)) <
          1e-9);
    // With fewer rows than features and no penalty, both give the fit of least norm.
    const KernelRidge least =
        kernel_ridge(LinearKernel{}, RowMatrix(f.bottomRows(70)), RowMatrix(y.bottomRows(70)), 0,
                     {.intercept = intercept});
    CHECK(largest_gap(others.solve({.intercept = intercept})(probes), least(probes)) < 1e-8);
  }
  const double trace = (f.rowwise() - f.colwise().mean()).squaredNorm();
  CHECK(sums.solve({.relative_alpha = 0.001, .intercept = true}).alpha ==
        doctest::Approx(0.001 * trace / 150));
  CHECK_ERROR(others.solve({.alpha = 1e-20}), "Raise alpha");
  const auto solve_for = [&](const RowMatrix& features) {
    FeatureSums few(2, 2);
    few.add(features, y);
    return few.solve({});
  };
  CHECK_ERROR(solve_for(y * Eigen::Vector2d(1, 1e-9).asDiagonal()), "Scale the inputs");
  CHECK_ERROR(solve_for(y.array() + 1e9), "Centre and scale");
  CHECK_ERROR(FeatureSums(3, 1).solve({.alpha = 1}), "at least one sample");
  CHECK_ERROR(sums += FeatureSums(3, 1), "expected sums of 150 features");
  CHECK_ERROR(sums.add(y, y), "expected 150 features");
}

TEST_CASE("an SVM solves each column, and reports running out of iterations") {
  const RowMatrix x = normal(60, 2);
  const RowMatrix labels = x.array().sign();
  const Svm both = svm(rbf, x, labels, {.cost = 100});
  CHECK(both.support.size() < 40);
  CHECK(largest_gap(both(x).col(1), svm(rbf, x, RowMatrix(labels.col(1)), {.cost = 100})(x)) <
        1e-9);
  CHECK((both(x).array() * labels.array() > 0).count() >= 118);
  CHECK_ERROR(svm(rbf, x, labels, {.max_iterations = 3}), "within 3 iterations");
}

TEST_CASE("Mercer's expansion of the RBF kernel on normal inputs") {
  const RowMatrix x = normal(400, 1);
  const KernelComponents mercer = mercer_eigenfunctions(RbfKernel(Sigma{1}), x, 3);
  const double golden = (std::sqrt(5) - 1) / 2;
  for (int i = 0; i < 3; ++i) {
    CHECK(std::abs(mercer.eigenvalues[i] / std::pow(golden, 2 * i + 1) - 1) < 0.15);
  }
  CHECK(largest_gap(gram(LinearKernel{}, mercer(x).transpose()) / 400, RowMatrix::Identity(3, 3)) <
        1e-10);
  CHECK(mercer(one(1))(0) / mercer(one(0))(0) ==
        doctest::Approx(std::exp(-golden / 2)).epsilon(0.03));
}

TEST_CASE("the variance of ridge predictions, and its bound") {
  const RowMatrix x = normal(24, 4);
  const RowMatrix smoother = kernel_ridge(rbf, x, RowMatrix(RowMatrix::Identity(24, 24)), 0.1)(x);
  const RidgeSpectrum ridge(gram(rbf, x));
  CHECK(ridge.variance(0.1) == doctest::Approx(smoother.squaredNorm() / 24));
  CHECK(ridge.variance_bound(0.1) == doctest::Approx(smoother.trace() / 24));
  // k(x_0, .) has norm 1.
  const RowMatrix f = gram(rbf, x).col(0);
  CHECK((detail::times(smoother, f) - f).squaredNorm() / 24 <= ridge.squared_bias_bound(0.1));
  CHECK(participation_ratio(RowMatrix(RowMatrix::Zero(3, 3))) == 0);
  CHECK(features_needed({.samples = 50, .error = 0.1}) == 8672);
  CHECK_ERROR(features_needed({.samples = 50}), "error > 0");
}

TEST_CASE("the best in-degrees of the fly and the cerebellum") {
  CHECK(best_in_degree({.inputs = 50, .synapses = 14000, .inhibition = true}) == 8);
  CHECK(best_in_degree({.inputs = 7000, .synapses = 840000, .coding_level = 0.01}) == 4);
  CHECK(activity_correlation(1, 0.1) == doctest::Approx(1));
  CHECK(activity_correlation(-1, 0.7) == doctest::Approx((0.4 - 0.49) / 0.21));
  CHECK(activity_correlation(0.5, 0.5) == doctest::Approx(1 / 3.0));
}

TEST_CASE("readouts survive a file, and refuse another kernel") {
  const Scratch scratch;
  const auto path = scratch.path("readout.safetensors");
  const RowMatrix x = normal(9, 2);
  const auto stretched = [](double factor) {
    return after([factor](const RowMatrix& points) { return RowMatrix(factor * points); }, rbf);
  };
  const KernelRidge ridge = kernel_ridge(stretched(2), x, x, 0.1, {.intercept = true});
  save(ridge, path);
  CHECK(load_expansion(path, stretched(2))(x) == ridge(x));
  CHECK_ERROR(load_expansion(path, rbf), "expected the kernel \"RbfKernel<0.125>\"");
  CHECK_ERROR(load_expansion(path, stretched(3)), "one of the same name");
  CHECK_ERROR(load_readout(path), "expected the format");

  LinearReadout readout{normal(2, 3), normal(1, 3, 2), 0.5};
  save(readout, path);
  CHECK(load_readout(path)(x) == readout(x));
  CHECK(load_readout(path).alpha == 0.5);
  readout.offset.resize(2);
  readout.offset.setZero();
  save(readout, path);
  CHECK_ERROR(load_readout(path), "expected a matrix of 1 x 3");
}
