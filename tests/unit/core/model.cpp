#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <span>
#include <vector>

#include "support/xtensor.hpp"
#include "unit/core/networks.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::testing;
using Matrix = Batch<double>;

TEST_CASE("a free Linear is Wx + b") {
  Model<Line, double> line;
  line.set_block("0.weight", Matrix{{2, -3}});
  line.set_block("0.bias", Matrix{{0.5}});
  CHECK(line(Point<double, 2>{1, 2})[0] == -3.5);
  CHECK(line.block_names() == std::vector<std::string>{"0.weight", "0.bias"});
  CHECK_ERROR(line.set_block("0.weight", Matrix{{1}}), "expected 1 x 2, found 1 x 1");
  CHECK_ERROR(line.block("0.W"), "found '0.W'");
}

TEST_CASE("bad parameters are refused, and change nothing") {
  Model<Line, double> line;
  const Model<Line, double> before = line;
  CHECK_ERROR(line.set_parameters(std::vector{1.0}), "expected 3 numbers, found 1");
  CHECK_ERROR(line.set_parameters(std::vector{1.0, 1.0, std::nan("")}), "block 0.bias");
  CHECK(same_parameters(line, before));
}

TEST_CASE("every kind of array gives the same numbers, for any number of rows") {
  const auto flow = perturbed<SmallFlow>();
  const Matrix x = normal(131, 4);
  const Matrix y = flow(x);
  for (const int rows : {0, 1, 2, 15, 64, 65})
    CHECK(difference(flow(x.bottomRows(rows)), y.bottomRows(rows)) < 1e-13);
  CHECK(difference(flow(Eigen::MatrixXd(x)), y) == 0);
  CHECK(difference(flow(0.5 * (x + x)), y) == 0);
  CHECK(difference(flow(x.cast<float>()), y) < 1e-5);
  CHECK(difference(flow(Point<double, 4>(x.row(3))).transpose(), y.row(3)) < 1e-13);
  CHECK(difference(flow.with(Threads{2})(x), y) == 0);

  // One number past an aligned address, on both sides.
  std::vector<double> in(x.size() + 1);
  std::vector<double> out(in.size());
  std::copy_n(x.data(), x.size(), in.begin() + 1);
  flow.forward_into(std::span(in).subspan(1), std::span(out).subspan(1));
  CHECK(difference(Eigen::Map<Matrix>(&out[1], 131, 4), y) == 0);

  xt::xtensor<double, 2> tensor = xt::xtensor<double, 2>::from_shape({131, 4});
  std::copy_n(x.data(), x.size(), tensor.data());
  const xt::xtensor<double, 2> result = flow(tensor);
  CHECK(difference(Eigen::Map<const Matrix>(result.data(), 131, 4), y) == 0);

  CHECK_ERROR(flow(Matrix(3, 5)), "expected 4 numbers in each row, found 5");
  CHECK_ERROR(flow(std::span(in)), "expected a multiple of 4 numbers, found 525");
  CHECK_ERROR(flow.forward_into(x, Matrix(2, 4)), "expected 131 rows, found 2");
}

TEST_CASE("an affine flow has the density and the samples of a Gaussian") {
  Model<SmallFlow, double> flow;  // new couplings are the identity
  flow.set_block("0.spread", Matrix::Constant(4, 1, 2));
  flow.set_block("0.centre", Matrix::Constant(4, 1, 1));
  const Matrix y = normal(9, 4);
  const Eigen::VectorXd expected = -(y.array() - 1).square().rowwise().sum() / 8 -
                                   2 * std::log(2 * std::numbers::pi) - 4 * std::numbers::ln2;
  CHECK(difference(flow.log_prob(y), expected) < 1e-13);
  CHECK(flow.log_det(Point<double, 4>::Ones()) == doctest::Approx(4 * std::numbers::ln2));

  const auto [samples, density] = flow.sample_with_log_prob(20000, Seed{3});
  CHECK(samples.mean() == doctest::Approx(1).epsilon(0.02));
  CHECK((samples.array() - 1).square().mean() == doctest::Approx(4).epsilon(0.02));
  CHECK(difference(density, flow.log_prob(samples)) < 1e-12);
  CHECK(difference(flow.sample(20000, Seed{3}), samples) < 1e-13);
}

TEST_CASE("a composition equals its models one after another") {
  const auto first = perturbed<SmallFlow>(1);
  const auto second = perturbed<SmallFlow>(2);
  const auto both = first >> inverse(second);
  const Matrix x = normal(150, 4);
  const Matrix y = second.inverse(first(x));
  CHECK(difference(both(x), y) < 1e-13);
  CHECK(difference(both.inverse(y), x) < 1e-10);
  CHECK(difference(both.log_det(x), first.log_det(x) - second.log_det(y)) < 1e-10);
  CHECK(difference(both.log_prob(y), first.log_prob(second(y)) + second.log_det(y)) < 1e-10);

  const auto decoder = perturbed<Decoder>();
  const auto projection = inverse(decoder) >> decoder;
  static_assert(!InjectiveMap<decltype(projection)::Type>);
  const Matrix off = normal(70, 5);
  CHECK(difference(projection(off), decoder(decoder.inverse(off))) < 1e-13);
}

template <class A, class B>
using After = typename decltype(std::declval<Model<A>>() >> std::declval<Model<B>>())::Type;
using Rectifier = Chain<On<Vec<2>>, ReLU>;
static_assert(injectivity<After<Chain<On<Vec<2>>, Reverse>, Rectifier>>.refuted());
static_assert(!injectivity<After<Chain<On<Vec<2>>, Softplus>, Rectifier>>.refuted());

TEST_CASE("the checked inverse tells its failures apart") {
  const auto decoder = perturbed<Decoder>();
  Matrix y = decoder(normal(4, 2));
  y(1, 4) += 0.25;
  y(2, 0) = std::numeric_limits<double>::infinity();
  const auto checked = decoder.checked_inverse(y);
  CHECK(checked.status == std::vector{InverseStatus::ok, InverseStatus::outside_range,
                                      InverseStatus::non_finite, InverseStatus::ok});
  CHECK(checked.failed_rows == std::vector<Eigen::Index>{1, 2});
  CHECK(checked.distance[1] == doctest::Approx(0.25));

  // Around 1e6, float has steps of 1/16, and the couplings see those steps enlarged.
  auto flow = perturbed<SmallFlow, float>();
  Batch<float> far = normal<float>(3, 4);
  CHECK(flow.checked_inverse(far).ok());
  flow.set_block("0.centre", Matrix::Constant(4, 1, 1e6));
  CHECK(flow.checked_inverse(far).status[0] == InverseStatus::inaccurate);
}

TEST_CASE("extreme parameters leave a demanded layer injective") {
  for (const double value : {-1e30, -800.0, 0.0, 800.0, 1e30}) {
    Model<Decoder, double> decoder;
    decoder.set_block("0.triangles", Matrix(value * Matrix::Identity(2, 2)));
    decoder.set_block("0.ratios", Matrix::Constant(2, 1, value));
    const Matrix x = normal(20, 2);
    CHECK(difference(decoder.inverse(decoder(x)), x) < 1e-10);
  }
}

}  // namespace
