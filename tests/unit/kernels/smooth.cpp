// Closed forms, series and quadrature of activations, against each other and against the keys.
#include <cmath>
#include <leftinv/kernels.hpp>
#include <string>

#include "common.hpp"
#include "networks.hpp"

using namespace leftinv;
using namespace leftinv::testing;

namespace {

template <class Activation>
using TwoLayers = Chain<Dense<5, 16>, Activation, Dense<16, 16>, Activation, Output<16>>;

// The same function, without its closed form.
template <class Activation>
using AsFormula = Elementwise<Activation::formula>;

template <class Activation>
void check_smooth(const std::string& name) {
  for (const bool is_far : {false, true}) {
    const RowMatrix x = learning_key(is_far ? "far_points" : "points");
    const std::string stem = (is_far ? "far_" : "dense_") + name;
    const double tolerance = is_far ? 1e-8 : 1e-9;
    check_learning_key(stem + "_nngp", gram(limiting_kernel<TwoLayers<Activation>>(), x),
                       tolerance);
    check_learning_key(stem + "_ntk", gram(tangent_kernel<TwoLayers<Activation>>(), x), tolerance);
  }
}

// Points in the plane with a variance up to this, at angles from 0 to pi.
RowMatrix fan(double variance) {
  RowMatrix x(7, 2);
  Eigen::Index row = 0;
  for (const double angle : {0.0, 1e-3, 0.1, 0.8, 2.0, 3.1}) {
    const double length = std::sqrt(variance) * (1 - 0.02 * static_cast<double>(row));
    x.row(row++) << length * std::cos(angle), length * std::sin(angle);
  }
  x.row(6).setZero();
  return x;
}

template <class Activation>
RowMatrix one_layer(const RowMatrix& x, bool tangent) {
  using F = Chain<RandomLinear<2, 16>, Activation>;
  return gram(tangent ? tangent_kernel<F>() : limiting_kernel<F>(), x);
}

template <class Activation>
void check_against_formula() {
  CAPTURE(Activation::name());
  for (const double variance : {1e-12, 1.0, 100.0}) {
    for (const bool tangent : {false, true}) {
      CAPTURE(variance);
      CHECK(relative_gap(one_layer<AsFormula<Activation>>(fan(variance), tangent),
                         one_layer<Activation>(fan(variance), tangent)) < 1e-9);
    }
  }
}

}  // namespace

TEST_SUITE("keys") {
  TEST_CASE("GELU and tanh, up to variance 100") {
    check_smooth<GELU>("gelu");
    check_smooth<Tanh>("tanh");
    check_smooth<AsFormula<GELU>>("gelu");
    check_smooth<AsFormula<Tanh>>("tanh");
  }
}

TEST_CASE("series and quadrature give the closed forms, also with kinks and oscillation") {
  check_against_formula<LeakyReLU<0.2>>();
  check_against_formula<GELU>();
  check_against_formula<Erf>();
  check_against_formula<Cosine>();
  CHECK_FALSE(tangent_kernel<TwoLayers<GELU>>().approximate());
  const RowMatrix far = fan(700).topRows(2);  // past the longest series
  CHECK(relative_gap(one_layer<AsFormula<Cosine>>(far, false), one_layer<Cosine>(far, false)) <
        1e-9);
}

TEST_CASE("a formula that grows fast is followed as far as it counts") {
  using Exponential = Elementwise<exp(symbols::x)>;
  const RowMatrix x = fan(25);
  const RowMatrix found = one_layer<Exponential>(x, false);
  for (Eigen::Index j = 0; j < 3; ++j) {
    CHECK(found(0, j) ==
          doctest::Approx(std::exp((x.row(0) + x.row(j)).squaredNorm() / 2)).epsilon(1e-9));
  }
  CHECK_ERROR(one_layer<Exponential>(fan(300), false), "grows too fast");
}

TEST_CASE("formulas and binary units on images") {
  const RowMatrix x = normal(3, 6);
  const auto through = [&]<class Activation>(Activation /*layer*/) {
    using F = Chain<On<Image<1, 2, 3>>, Filters<1, 16>, Activation, GlobalAveragePool>;
    return gram(tangent_kernel<F>(), x);
  };
  CHECK(relative_gap(through(AsFormula<GELU>{}), through(GELU{})) < 1e-9);

  // A window of 1 acts on each pixel alone.
  using Pixels = Chain<On<Image<3, 1, 2>>, RandomConv<3, 16, 1>, Heaviside>;
  const LimitingKernel step = limiting_kernel<Chain<RandomLinear<3, 16>, Heaviside>>();
  const auto pixel = [&](int first) {
    return gram(step, x(Eigen::seqN(0, 3), Eigen::seqN(first, 3, 2)));
  };
  CHECK(largest_gap(gram(limiting_kernel<Pixels>(), x), (pixel(0) + pixel(1)) / 2) < 1e-14);
}
