// Kernels of convolutions, pools and residual blocks.
#include <cmath>
#include <leftinv/kernels.hpp>
#include <string>
#include <vector>

#include "common.hpp"
#include "networks.hpp"

using namespace leftinv;
using namespace leftinv::testing;

namespace {

using C = Filters<16, 16>;
using P = AveragePool<2>;
using Gap = Chain<GlobalAveragePool, Output<16>>;

template <int Height, int Width>
using Flat = Chain<Flatten<Image<16, Height, Width>>, Output<16 * Height * Width>>;

template <class... Layers>
using OnImages = Chain<On<Image<2, 6, 4>>, Filters<2, 16>, Layers...>;

using Conv3Flat = OnImages<ReLU, C, ReLU, C, ReLU, Flat<6, 4>>;
using Conv3Gap = OnImages<ReLU, C, ReLU, C, ReLU, Gap>;
using PoolGap = OnImages<ReLU, P, C, ReLU, Gap>;
using NoBiasGap = Chain<On<Image<2, 6, 4>>, Filters<2, 16, NoBias>, ReLU, Filters<16, 16, NoBias>,
                        ReLU, GlobalAveragePool, Output<16, NoBias>>;

template <class F>
void check_both(const std::string& name, const char* inputs = "images", double tolerance = 1e-11) {
  const RowMatrix x = learning_key(inputs);
  const bool is_edge = name.starts_with("edge");
  check_learning_key(name + "_nngp", gram(limiting_kernel<F>(), x), tolerance);
  check_learning_key(name + "_ntk", gram(tangent_kernel<F>(), x), is_edge ? 1e-7 : tolerance);
}

// Every kind of layer, at a width.
template <int Width>
using Finite = Chain<On<Image<2, 4, 2>>, Filters<2, Width>,
                     ResidualBlock<ReLU, Filters<Width, Width>>, P, ReLU, GlobalAveragePool>;

struct Errors {
  double nngp = 0;
  double ntk = 0;
};

// The gradients in the standard normal numbers are those in the weights, times their deviations.
template <int Width>
Errors errors_at(const RowMatrix& x, int draws) {
  using F = Unfrozen<Chain<Finite<Width>, Output<Width>>>;
  const RowMatrix nngp = gram(limiting_kernel<Chain<Finite<16>, Output<16>>>(), x);
  const RowMatrix ntk = gram(tangent_kernel<Chain<Finite<16>, Output<16>>>(), x);
  Errors squares;
  for (int draw = 0; draw < draws; ++draw) {
    const Model<F, double> model(Seed{draw});
    Objective<double> output(model, [](auto& net, const auto& v) { return sum(net(v)); });
    RowMatrix slopes(x.rows(), parameter_count<F>);
    for (Eigen::Index i = 0; i < x.rows(); ++i)
      slopes.row(i) = output(RowMatrix(x.row(i))).parameters;
    const std::vector<std::pair<int, double>> variances{
        {18 * Width, 2.0 / 18}, {Width, 0.1},         {9 * Width * Width, 2.0 / (9 * Width)},
        {Width, 0.1},           {Width, 1.5 / Width}, {1, 0.05}};
    RowMatrix found;
    Eigen::Index first = 0;
    RowMatrix total = RowMatrix::Zero(x.rows(), x.rows());
    for (const auto& [count, variance] : variances) {
      const RowMatrix part = slopes.middleCols(first, count);
      const RowMatrix products = variance * detail::inner_products(part, part);
      total += products;
      // The last layer's gradients are its inputs, whose products give the covariance of its
      // output.
      if (first == slopes.cols() - Width - 1) found = products.array() + 0.05;
      first += count;
    }
    squares.nngp += (found - nngp).squaredNorm() / draws;
    squares.ntk += (total - ntk).squaredNorm() / draws;
  }
  return {std::sqrt(squares.nngp), std::sqrt(squares.ntk)};
}

// The NNGP recursion on all pairs of pixels of two images of one channel, written without any
// shortcut: a window of 5, erf, a pool, a window of 3, erf, a pool, and flattening.
double by_all_pairs(const RowMatrix& images, int height, int width) {
  const RowMatrix pixels = images.reshaped<Eigen::RowMajor>(1, 2 * height * width);
  RowMatrix s = detail::times(detail::transposed(pixels), pixels);
  for (const int window : {5, 3}) {
    const int area = height * width;
    RowMatrix next = RowMatrix::Constant(2 * area, 2 * area, 0.1);
    for (int k = 0; k < window * window; ++k) {
      std::vector<int> moved;
      for (int p = 0; p < 2 * area; ++p) {
        const int row = p % area / width + k / window - window / 2;
        const int column = p % width + k % window - window / 2;
        const bool is_inside = row >= 0 && row < height && column >= 0 && column < width;
        moved.push_back(is_inside ? p / area * area + row * width + column : -1);
      }
      for (int p = 0; p < 2 * area; ++p) {
        for (int q = 0; q < 2 * area; ++q) {
          if (moved[p] >= 0 && moved[q] >= 0)
            next(p, q) += 2 * s(moved[p], moved[q]) / window / window;
        }
      }
    }
    s.setZero(area / 2, area / 2);
    const auto coarse = [&](int p) { return p / width / 2 * (width / 2) + p % width / 2; };
    for (int p = 0; p < 2 * area; ++p) {
      for (int q = 0; q < 2 * area; ++q) {
        const double size = std::sqrt((0.5 + next(p, p)) * (0.5 + next(q, q)));
        s(coarse(p), coarse(q)) += std::asin(next(p, q) / size) / std::acos(0) / 16;
      }
    }
    height /= 2;
    width /= 2;
  }
  return s.topRightCorner(s.rows() / 2, s.rows() / 2).diagonal().mean();
}

}  // namespace

TEST_SUITE("keys") {
  TEST_CASE("kernels of convolutions and pools") {
    check_both<OnImages<ReLU, Flat<6, 4>>>("conv1_flat");
    check_both<OnImages<ReLU, Gap>>("conv1_gap");
    check_both<Conv3Flat>("conv3_flat");
    check_both<Conv3Gap>("conv3_gap");
    check_both<OnImages<ReLU, P, C, ReLU, Flat<3, 2>>>("pool_flat");
    check_both<PoolGap>("pool_gap");
    check_both<OnImages<P, ReLU, Flat<3, 2>>>("pool_first");
    check_both<NoBiasGap>("nobias_gap");
    check_both<OnImages<GELU, C, GELU, Gap>>("gelu_gap", "images", 1e-10);
  }

  TEST_CASE("equal, opposite, parallel and blank images") {
    check_both<Conv3Flat>("edge_conv3_flat", "edge_images");
    check_both<Conv3Gap>("edge_conv3_gap", "edge_images");
    check_both<PoolGap>("edge_pool_gap", "edge_images");
    check_both<NoBiasGap>("edge_nobias_gap", "edge_images");
  }

  TEST_CASE("kernels of residual blocks") {
    using Block = ResidualBlock<ReLU, C, ReLU, C>;
    check_both<OnImages<Block, ReLU, Flat<6, 4>>>("res_flat");
    check_both<OnImages<Block, ReLU, Gap>>("res_gap");
    check_both<
        Chain<Dense<5, 16>, Repeat<2, ResidualBlock<ReLU, Dense<16, 16>>>, ReLU, Output<16>>>(
        "dense_res", "points");
  }
}

TEST_CASE("finite networks converge to the NNGP kernel and to the NTK at slope -1/2") {
  const RowMatrix x = normal(3, 16);
  const Errors narrow = errors_at<4>(x, 150);
  const Errors broad = errors_at<128>(x, 30);
  CHECK(std::abs(std::log(broad.nngp / narrow.nngp) / std::log(32) + 0.5) < 0.1);
  CHECK(std::abs(std::log(broad.ntk / narrow.ntk) / std::log(32) + 0.5) < 0.1);
}

TEST_CASE("two pools and a wide window give the recursion on all pairs of pixels") {
  using First = RandomConv<1, 16, 5, Gaussian<per_input(2)>, GaussianBias<0.1>>;
  using F = Chain<On<Image<1, 8, 12>>, First, Erf, P, C, Erf, P>;
  const RowMatrix x = normal(2, 96);
  CHECK(limiting_kernel<F>()(x.row(0), x.row(1)) ==
        doctest::Approx(by_all_pairs(x, 8, 12)).epsilon(1e-13));
}

TEST_CASE("an image kernel is the same for any tiles, threads and units") {
  const LimitingKernel ntk = tangent_kernel<NoBiasGap>();
  const RowMatrix x = normal(75, 48);
  const RowMatrix k = gram(ntk, x, {.threads = 2});
  CHECK(relative_gap(gram(ntk, x.bottomRows(13), x), k.bottomRows(13)) < 1e-14);
  for (const double unit : {1e-100, 1e100}) {
    CHECK(relative_gap(gram(ntk, unit * x.topRows(5)) / unit / unit, k.topLeftCorner(5, 5)) <
          1e-13);
  }
  CHECK_ERROR(gram(ntk, normal(2, 24)), "expected inputs with 48 columns");
  using Huge = Chain<On<Image<1, 200, 200>>, Filters<1, 16>, P, C, GlobalAveragePool>;
  CHECK_ERROR(limiting_kernel<Huge>(), "pairs of pixels after the first pool");
}

TEST_CASE("pools take means, also as a front end") {
  const RowMatrix x = normal(3, 48);
  const Model<Chain<On<Image<2, 6, 4>>, P>, double> pool;
  CHECK(pool(x)(2, 9) == doctest::Approx((x(2, 34) + x(2, 35) + x(2, 38) + x(2, 39)) / 4));
  const Model<Chain<On<Image<2, 6, 4>>, GlobalAveragePool>, double> global;
  CHECK(global(x)(1, 1) == doctest::Approx(x.row(1).tail(24).mean()));
  using Rest = Chain<Filters<2, 16>, ReLU, Gap>;
  CHECK(largest_gap(gram(tangent_kernel<Chain<On<Image<2, 6, 4>>, P, Rest>>(), x),
                    gram(tangent_kernel<Chain<On<Image<2, 3, 2>>, Rest>>(), pool(x))) < 1e-14);
}
