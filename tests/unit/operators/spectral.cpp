// Fourier and low-rank kernels: in three dimensions, with padding, and under Conditioned.
#include <doctest/doctest.h>

#include <cmath>
#include <complex>
#include <leftinv/operator_solvers.hpp>
#include <numbers>

#include "fields.hpp"
#include "support/numbers.hpp"
#include "support/xtensor.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::testing;

// The integral of u against the kernel sum_k R_k exp(2 pi i k (x - y) / period) / period^3.
Batch<double> convolved(const auto& model, const Batch<double>& u, double period) {
  const Grid& grid = model.grid();
  const Batch<double> real = model.block("0.real");
  const Batch<double> imaginary = model.block("0.imaginary");
  Batch<double> sums = Batch<double>::Zero(1, grid.size());
  for (int at = 0; at < grid.size() * grid.size(); ++at) {
    const int i = at / grid.size();
    const int j = at % grid.size();
    double kernel = real(0, 0);
    for (int row = 1; row < 14; ++row) {
      double angle = 0;
      for (int axis = 2, digits = row + 13; axis >= 0; --axis, digits /= 3)
        angle += (digits % 3 - 1) * (grid.fraction(i, axis) - grid.fraction(j, axis)) / period;
      const std::complex<double> multiplier(real(row, 0), imaginary(row - 1, 0));
      kernel += 2 * (multiplier * std::polar(1.0, 2 * std::numbers::pi * angle)).real();
    }
    sums(0, i) += kernel * u(0, j) * grid.weight(j) / grid.total_weight() / std::pow(period, 3);
  }
  return sums;
}

TEST_CASE("a Fourier kernel in a box is a convolution, over a longer period if it is padded") {
  const Batch<double> u = normal(1, 60);
  const Model<IntegralOp<Field<1, 3>, Fourier<2>, NoW>, double> wrapped(
      Grid::periodic(3, 0, 2) * Grid::uniform(5) * Grid::periodic(4, -7, 0), Seed{1});
  CHECK(difference(wrapped(u), convolved(wrapped, u, 1)) < 1e-13);
  const Model<IntegralOp<Field<1, 3>, PaddedFourier<2, 0.5>, NoW>, double> padded(
      Grid::trapezoid(3, 0, 2) * Grid::gauss_legendre(5) * Grid::uniform(4, -7, 0), Seed{1});
  CHECK(difference(padded(u), convolved(padded, u, 1.5)) < 1e-13);

  xt::xtensor<double, 5> fields = xt::ones<double>({2, 1, 3, 5, 4});
  CHECK(wrapped(fields).shape() == fields.shape());
  fields = xt::ones<double>({2, 1, 3, 4, 5});
  CHECK_ERROR(wrapped(fields), "expected samples of shape 1 x 3 x 5 x 4, found 1 x 3 x 4 x 5");
}

TEST_CASE("a mirrored kernel is a Fourier kernel on the field beside its mirror image") {
  const Model<IntegralOp<Field<2>, MirroredFourier<4>>, double> mirrored(Grid::uniform(6), Seed{1});
  Model<IntegralOp<Field<2>, Fourier<4>>, double> doubled(Grid::uniform(12, 0, 2));
  doubled.set_block("0.real", mirrored.block("0.real"));
  doubled.set_block("0.imaginary", Batch<double>::Zero(3, 4));
  const Batch<double> u = normal(1, 12);
  Batch<double> both(1, 24);
  both << u.leftCols(6), u.leftCols(6).rowwise().reverse(), u.rightCols(6),
      u.rightCols(6).rowwise().reverse();
  CHECK(difference(mirrored(u).leftCols(6), doubled(both).leftCols(6)) < 1e-13);
  CHECK(difference(mirrored(u).rightCols(6), doubled(both).middleCols(12, 6)) < 1e-13);
}

TEST_CASE("certificates test each mirrored mode, and claim nothing for zero padding") {
  Model<IntegralOp<Field<1>, MirroredFourier<2>>, double> mirrored(Grid::uniform(6), Seed{1});
  CHECK(certify(mirrored).proved());
  mirrored.set_block("0.real", Batch<double>{{0.5}, {-1}});
  CHECK(!certify(mirrored).proved());

  // Each 1 + R_k is -1, yet constants are sent to zero: half of the period holds the field.
  Model<IntegralOp<Field<1>, PaddedFourier<1, 1>>, double> padded(Grid::uniform(6));
  padded.set_block("0.real", Batch<double>{{-2}});
  CHECK(padded(constant_field(padded.grid(), 1)).norm() < 1e-14);
  CHECK(!certify(padded).proved());
}

// The extreme eigenvalues of J J', by squaring it and its inverse.
template <class F>
Stretch measured_stretch(const Model<F, double>& model) {
  const int n = input_space<F>.channels * model.grid().size();
  const auto norm_of = [&](const auto& map) {
    const Batch<double> J = map(Batch<double>::Identity(n, n)) - map(Batch<double>::Zero(n, n));
    Batch<double> power = J * J.transpose();
    double log_norm = 0;
    for (int root = 2; root < 1 << 24; root *= 2) {
      log_norm += std::log(power.norm()) / root;
      power /= power.norm();
      power = power * power;
    }
    return std::exp(log_norm);
  };
  return {1 / norm_of([&](const Batch<double>& z) -> Batch<double> { return model.inverse(z); }),
          norm_of([&](const Batch<double>& u) -> Batch<double> { return model(u); })};
}

template <class Kernel, class W = UnitW>
void check_bounds(const Grid& grid, bool are_attained = true) {
  using F = Conditioned<100, IntegralOp<Field<3, 2>, Kernel, W>>;
  static_assert(stretch_of<F>.ratio() <= 100 && stretch_of<F>.ratio() > 99.9 && BijectiveMap<F>);
  INFO(description_of<F>());
  Model<F, double> model(grid, Seed{1});
  CHECK(measured_stretch(model).ratio() == doctest::Approx(1));
  perturb(model, 30);
  const Stretch found = measured_stretch(model);
  CHECK(found.lower > 0.09999);
  CHECK(found.upper < 10.001);
  CHECK(found.ratio() > (are_attained ? 99 : 10));
}

TEST_CASE("Conditioned bounds Fourier and low-rank layers, whatever their parameters") {
  const Grid even = Grid::periodic(3) * Grid::uniform(4, 0, 50);
  check_bounds<Fourier<2>>(even);
  check_bounds<Fourier<2>, LearnedW<1>>(even, false);
  check_bounds<UnitaryFourier<2>, LearnedW<>>(even);
  check_bounds<MirroredFourier<2>>(Grid::trapezoid(3) * Grid::periodic(4));
  check_bounds<LowRank<6, 2>>(Grid::trapezoid(3) * Grid::periodic(4));
  check_bounds<LowRank<6, 2>>(l_shape(2));
  CHECK_ERROR((check_bounds<LowRank<6, 2>>(disc(2))), "expected nodes of equal weight");
}

}  // namespace
