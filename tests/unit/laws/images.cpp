#include <algorithm>
#include <leftinv/images.hpp>

#include "support/laws.hpp"
#include "support/xtensor.hpp"

namespace {

using namespace leftinv;
using testing::check_laws_and_version_1;
using testing::difference;
using testing::Is;

using Picture = Image<1, 4, 8>;
struct Scales : Multiscale<Picture, 2, 1, ConvNet<3>> {};

TEST_CASE("convolutions of several kernels and widths") {
  check_laws_and_version_1<
      Chain<On<Image<2, 3, 5>>, Conv<2, 7>, ReLU, Conv<7, 8, 5>, Conv1x1<8, 3>, Conv<3, 1>>,
      Is::a_map>();
}

TEST_CASE("a multiscale flow") { check_laws_and_version_1<Scales, Is::bijective>(); }

TEST_CASE("Haar transforms, reshapes and the mix of pairs") {
  check_laws_and_version_1<Bijective<Unflatten<Image<2, 4, 2>>, Haar, MixPairs, InverseHaar>,
                           Is::bijective>();
}

TEST_CASE("injective 1x1 convolutions, linear and ReLU") {
  check_laws_and_version_1<Injective<On<Image<2, 1, 2>>, Conv1x1<2, 4>, ReLU, Conv1x1<4, 9>,
                                     Unsqueeze<3>, Flatten<Image<1, 3, 6>>>,
                           Is::injective>();
}

TEST_CASE("a convolution is the sum that defines it, in a tile and alone") {
  constexpr int height = 3;
  constexpr int width = 19;  // more than a vector, and no multiple of one
  const Model<Chain<On<Image<2, height, width>>, Conv<2, 9>>> conv{Seed{1}};
  const Batch<float> x = testing::normal<float>(17, 2 * height * width);
  Batch<double> expected(x.rows(), 9 * height * width);
  for (int i = 0; i < expected.cols(); ++i) {
    const int out = i / (height * width);
    expected.col(i).setConstant(conv.block("1.bias")(out, 0));
    for (int tap = 0; tap < 18; ++tap) {
      const int r = i / width % height + tap / 3 % 3 - 1;
      const int c = i % width + tap % 3 - 1;
      if (r < 0 || r >= height || c < 0 || c >= width) continue;
      for (int row = 0; row < x.rows(); ++row) {
        expected(row, i) +=
            conv.block("1.weight")(out, tap) * x(row, (tap / 9 * height + r) * width + c);
      }
    }
  }
  CHECK(difference(conv(x), expected) < 1e-5);
}

TEST_CASE("a squeeze and a Haar transform put each number where they say") {
  const Batch<double> x{{1, 2, 3, 5, 7, 11, 13, 17}};
  CHECK(difference(Model<Chain<On<Image<1, 2, 4>>, Squeeze<>>, double>{}(x),
                   Batch<double>{{1, 3, 2, 5, 7, 13, 11, 17}}) == 0);
  CHECK(difference(Model<Chain<On<Image<1, 2, 4>>, Haar>, double>{}(x),
                   Batch<double>{{10.5, 19, -2.5, -3, -7.5, -11, 1.5, 1}}) == 0);
}

TEST_CASE("a batch of images has one log-det a sample, and a multiscale inverse draws nothing") {
  Model<Scales, double> flow{Seed{1}};
  testing::perturb(flow, 0.1);
  const Batch<double> rows = testing::normal(3, 32);
  auto x = xt::xtensor<double, 4>::from_shape({3, 1, 4, 8});
  std::copy_n(rows.data(), rows.size(), x.data());

  const xt::xtensor<double, 1> log_det = flow.log_det(x);
  REQUIRE(log_det.size() == 3);
  CHECK(difference(Eigen::Map<const Point<double>>(log_det.data(), 3), flow.log_det(rows)) == 0);

  const xt::xtensor<double, 4> back = flow.inverse(flow(x));
  REQUIRE(back.shape() == x.shape());
  CHECK(difference(Eigen::Map<const Batch<double>>(back.data(), 3, 32), rows) < 1e-12);
  CHECK(difference(flow.sample(3, Seed{1}), flow.sample(3, Seed{2})) > 0.1);

  // Forward mode, through convolutions, against the sum over the layers.
  CHECK(difference(flow.log_volume(rows), flow.log_det(rows)) < 1e-10);
}

static_assert(CanBeInjective<On<Image<3, 8, 8>>, Conv1x1<3, 6>, ReLU>);
static_assert(!CanBeInjective<On<Image<3, 8, 8>>, Conv1x1<3, 5>, ReLU>);
static_assert(CanBeBijective<On<Image<3, 8, 8>>, Conv1x1<3, 3>, OnFirst<3, ActNorm>, Squeeze<8>>);
static_assert(injectivity<Chain<On<Image<3, 8, 8>>, Conv<3, 6>>>.verdict == Verdict::unknown);
static_assert(injectivity<Chain<On<Image<3, 8, 8>>, Conv<3, 2>>>.refuted());

}  // namespace
