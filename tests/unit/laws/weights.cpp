#include <leftinv/weights.hpp>

#include "support/known_weights.hpp"
#include "support/laws.hpp"

namespace {

using namespace leftinv;
using testing::check_laws_and_version_1;
using testing::Is;

using Residuals = Bijective<Residual<3, 5>, Residual<3, 2, ReLU, 0.99>>;

TEST_CASE("contractive residual layers") {
  check_laws_and_version_1<Residuals, Is::bijective>({.perturbation = 1});
}

TEST_CASE("weights in the type, a graph and a residual layer, on a field") {
  check_laws_and_version_1<
      Injective<On<Field<1>>, Residual<1, 5>, GraphOf<Chain<Linear<1, 1>, Tanh>>,
                FixedReLU<testing::pentagon>>,
      Is::injective>({.grid = Grid::uniform(3), .perturbation = 0.5});
}

// By powers of W'W, which approach the norm from below.
double norm_of(const Batch<double>& W) {
  Batch<double> v = testing::normal(W.cols(), 1);
  for (int turn = 0; turn < 200; ++turn)
    v = W.transpose().lazyProduct(W.lazyProduct(v)).normalized();
  return W.lazyProduct(v).eval().norm();  // Eigen 3.4.0 misreads a lazy product in a reduction
}

TEST_CASE("a residual branch nearly attains its bound and never passes it, at any scale") {
  for (const double deviation : {10.0, 1e3, 1e30}) {
    Model<Residuals, double> model;
    testing::perturb(model, deviation);
    const double product = norm_of(model.matrix("1.U")) * norm_of(model.matrix("1.V"));
    CHECK(product <= 0.99 * (1 + 1e-12));
    CHECK(product > 0.9);
  }
  // The worst case for the iteration: y = x - 0.99 relu(x) in one coordinate.
  Model<Residuals, double> model;
  model.set_block("1.up", Batch<double>{{5, 0, 0}, {0, 0, 0}});
  model.set_block("1.down", Batch<double>{{-5, 0, 0}, {0, 0, 0}});
  model.set_block("1.up_bias", Batch<double>::Zero(2, 1));
  const Batch<double> y{{1, 2, 3}};
  CHECK(testing::difference(model.inverse(y), Batch<double>{{100, 2, 3}}) < 1e-10);
  CHECK(model.log_det(y)(0, 0) == doctest::Approx(std::log(0.01)));
}

}  // namespace
