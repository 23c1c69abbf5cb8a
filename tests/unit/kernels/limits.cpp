#include <cmath>
#include <leftinv/kernels.hpp>
#include <numbers>
#include <string>

#include "common.hpp"
#include "networks.hpp"

using namespace leftinv;
using namespace leftinv::testing;

namespace {

struct Indefinite {
  double operator()(int i, int j) const { return i == j ? 1 : 2; }
};

}  // namespace

TEST_SUITE("keys") {
  TEST_CASE("kernels of one layer") {
    check_kernel_keys("linear", limiting_kernel<RandomLinear<6, wide>>());
    check_kernel_keys("rbf", limiting_kernel<Layer<Gaussian<Sigma{2}>, Cosine, UniformPhase>>());
    check_kernel_keys("band_relu", limiting_kernel<Layer<Fading, ReLU>>());
    int order = 0;
    for (const LimitingKernel& kernel :
         {limiting_kernel<Layer<Unit, Heaviside>>(), limiting_kernel<Relus>(),
          limiting_kernel<Layer<Unit, RectifiedPower<2>>>()}) {
      const std::string name = "arccos" + std::to_string(order++);
      check_kernel_keys(name, kernel);
      check_key(name + "_EE", gram(kernel, kernel_key("E")));
    }
  }

  TEST_CASE("additive kernels") {
    check_kernel_keys("additive_rbf_d1",
                      limiting_kernel<Layer<Sparse<1, Narrow>, CosineAndSine>>());
    check_kernel_keys("additive_rbf_d2",
                      limiting_kernel<Layer<Sparse<2, Narrow>, CosineAndSine>>());
    check_kernel_keys("additive_rbf_d3",
                      limiting_kernel<Layer<Sparse<3, Narrow>, Cosine, UniformPhase>>());
    check_kernel_keys("additive_rbf_binomial",
                      limiting_kernel<Layer<Sparse<Binomial{0.3}, Narrow>, CosineAndSine>>());
    check_kernel_keys("additive_relu_d3", limiting_kernel<Layer<Sparse<3>, ReLU>>());
  }

  TEST_CASE("deep kernels") {
    check_kernel_keys("nngp_relu", limiting_kernel<Deep<ReLU>>());
    check_kernel_keys("ntk_relu", tangent_kernel<Deep<ReLU>>());
    check_kernel_keys("nngp_erf", limiting_kernel<Deep<Erf>>());
    check_kernel_keys("ntk_erf", tangent_kernel<Deep<Erf>>());
  }

  TEST_CASE("the same by series and quadrature") {
    const RowMatrix y = kernel_key("Y").topRows(3);
    const auto check = [&](const char* name, const LimitingKernel& kernel) {
      CAPTURE(name);
      CHECK(kernel.approximate());
      CHECK(largest_gap(gram(kernel, y, kernel_key("X")), kernel_key(name).topRows(3)) < 1e-9);
    };
    check("ntk_relu_YX", tangent_kernel<Deep<Elementwise<rectify(symbols::x)>>>());
    check("ntk_erf_YX", tangent_kernel<Deep<Elementwise<erf(symbols::x)>>>());
  }

  TEST_CASE("covariances of tuning curves") {
    check_key("band_cov", weight_covariance<RandomLinear<6, wide, Fading>>());
    check_key("local_cov",
              weight_covariance<RandomLinear<25, 1, V1Like<5, 5, 1.5, 1, FieldCentre{2, 1}>>>());
  }
}

TEST_CASE("angles are exact for identical, opposite and zero vectors, at every depth") {
  const RowMatrix x = normal(40, 6);
  const LimitingKernel step = limiting_kernel<Layer<Unit, Heaviside>>();
  for (const double scale : {1.0, 3.0, 1e-200, 1e200}) {
    CHECK((gram(step, x, RowMatrix(scale * x)).diagonal().array() - 0.5).abs().maxCoeff() < 1e-15);
    CHECK(gram(step, x, RowMatrix(-scale * x)).diagonal().maxCoeff() < 1e-15);
  }
  CHECK(gram(step, x, RowMatrix(0 * x)).isZero(0));

  // On the diagonal each ReLU halves both kernels, and each layer doubles them again.
  const LimitingKernel ntk = tangent_kernel<Deep<ReLU>>();
  const RowMatrix diagonal = 4 * (x.rowwise().squaredNorm().array() / 3 + 0.25);
  CHECK(largest_gap(gram(ntk, x).diagonal(), diagonal) < 1e-13);
  RowMatrix moved = x;
  moved.col(0).array() += 1e-12;
  CHECK(largest_gap(gram(ntk, x, moved).diagonal(), diagonal) < 1e-10);

  const RowMatrix far = RowMatrix::Constant(1, 6, 1e8);
  const LimitingKernel rbf = limiting_kernel<Layer<Gaussian<Sigma{2}>, Cosine, UniformPhase>>();
  CHECK(rbf(far, far.array() + 1) == doctest::Approx(std::exp(-0.75)).epsilon(1e-14));
}

TEST_CASE(
    "sampled subsets are marked, shared by all pairs, and improve as the root of their number") {
  using F = Chain<RandomLinear<16, 9, Sparse<5>>, ReLU>;
  const RowMatrix x = normal(12, 16).array().sign();
  const LimitingKernel exact = limiting_kernel<F>({.terms = 4368});
  const RowMatrix limit = gram(exact, x);
  CHECK_FALSE(exact.approximate());
  const auto error = [&](int terms) {
    double total = 0;
    for (int seed = 0; seed < 8; ++seed) {
      const LimitingKernel sampled = limiting_kernel<F>({.terms = terms, .seed = Seed{seed}});
      REQUIRE(sampled.approximate());
      const RowMatrix k = gram(sampled, x);
      CHECK(largest_gap(gram(sampled, RowMatrix(x.topRows(2)), x), k.topRows(2)) < 1e-14);
      total += (k - limit).squaredNorm();
    }
    return std::sqrt(total);
  };
  CHECK(std::abs(std::log(error(1000) / error(10)) / std::log(100) + 0.5) < 0.06);

  const LimitingKernel table = limiting_kernel<F>({.terms = 1, .signs = true});
  CHECK_FALSE(table.approximate());
  CHECK(largest_gap(gram(table, x), limit) < 1e-13);
  CHECK_ERROR(gram(table, RowMatrix(2 * x)), "expected the inputs -1 and 1");
  CHECK_ERROR(gram(table, normal(2, 3)), "expected inputs with 16 columns");
  CHECK_ERROR(limiting_kernel<F>({.terms = 0}), "terms, found 0");
}

TEST_CASE("the recurrence holds where the number of subsets overflows") {
  using F = Chain<RandomLinear<1100, 1, Sparse<550>>, CosineAndSine>;
  const RowMatrix x = normal(1, 1100);
  CHECK(limiting_kernel<F>()(x, x.array() + 1) == doctest::Approx(std::exp(-0.5)).epsilon(1e-11));
}

TEST_CASE("band-pass weights are blind outside their band, and a covariance must be semidefinite") {
  const RowMatrix tone = (Eigen::ArrayXd::LinSpaced(6, 0, 5) * std::numbers::pi).cos().transpose();
  CHECK(Model<RandomLinear<6, 99, BandPass<1, 2>>, double>()(tone).isZero(1e-13));
  CHECK_ERROR((limiting_kernel<RandomLinear<6, 1, GaussianProcess<Indefinite>>>()),
              "positive semidefinite covariance");
}

TEST_CASE("a front end is applied to both inputs") {
  const RowMatrix x = normal(5, 6);
  const RowMatrix pooled = x.leftCols(3) + x.rightCols(3);
  RowMatrix neighbours(5, 6);
  for (int j = 0; j < 6; ++j) neighbours.col(j) = x.col(j / 2 + j % 2 * 3);
  const RowMatrix directions = pooled.rowwise().normalized();
  CHECK(largest_gap(gram(limiting_kernel<Chain<MeanPool<6, 3>, UnitSphere, RandomLinear<3, 9>>>(),
                         neighbours),
                    gram(LinearKernel{}, directions)) < 1e-14);
}
