// A row that is called ok is within the tolerance of the x that made it.
#include <doctest/doctest.h>

#include <cmath>
#include <leftinv/leftinv.hpp>
#include <vector>

#include "support/numbers.hpp"

namespace {

using namespace leftinv;

constexpr double tolerance = 3.46e-4;  // the root of float's epsilon

// Returns the number of rows that are ok.
int check_against_truth(const auto& model, const Batch<float>& x) {
  const auto checked = model.checked_inverse(model(x));
  int false_passes = 0;
  for (int row = 0; row < x.rows(); ++row) {
    const double error = (checked.values.row(row) - x.row(row)).cwiseAbs().maxCoeff();
    const double allowed = 1.5 * tolerance * (1 + x.row(row).cwiseAbs().maxCoeff());
    false_passes += checked.status[row] == InverseStatus::ok && error > allowed ? 1 : 0;
  }
  CHECK(false_passes == 0);
  return static_cast<int>(x.rows() - std::ssize(checked.failed_rows));
}

Batch<float> ramp(float low, float high) { return Batch<float, 1>::LinSpaced(1000, low, high); }

TEST_CASE("an inverse that saturation has rounded is inaccurate") {
  const Model<Injective<On<Vec<1>>, Tanh>> squash;
  CHECK(squash.checked_inverse(squash(Point<float, 1>{8.7F})).status[0] ==
        InverseStatus::inaccurate);
  CHECK(check_against_truth(squash, ramp(7, 9)) == 0);
  CHECK(check_against_truth(squash, ramp(-4, 4)) == 1000);
  check_against_truth(squash, ramp(-10, 10));
}

TEST_CASE("so is one that lost its digits between two layers") {
  // tanh(x) - 1 is near 0, where y itself is finely spaced.
  Model<Injective<On<Vec<1>>, Tanh, ActNorm>> shifted;
  shifted.set_block("2.centre", Point<float, 1>{-1});
  CHECK(check_against_truth(shifted, ramp(7, 9)) == 0);
  CHECK(check_against_truth(shifted, ramp(-4, 4)) == 1000);
}

TEST_CASE("a preimage outside the domain is none") {
  const Model<Injective<On<Vec<1, unit_interval>>, Elementwise<2 * symbols::x>, ActNorm>> twice;
  CHECK(twice.checked_inverse(Batch<float>{{5}, {-1}, {0}, {2}}).status ==
        std::vector{InverseStatus::outside_range, InverseStatus::outside_range, InverseStatus::ok,
                    InverseStatus::ok});
}

TEST_CASE("the checks hold in any direction and in small units") {
  Model<Injective<Linear<3, 6>, Tanh, ActNorm>> net{Seed{1}};
  net.set_block("2.spread", Point<float, 6>::Constant(1e-7F));
  CHECK(check_against_truth(net, testing::normal<float>(500, 3)) == 500);
  CHECK(check_against_truth(net, 8 * testing::normal<float>(2000, 3)) < 2000);

  Batch<float> off = net(testing::normal<float>(20, 3));
  off.col(0) *= 0.5F;
  off.col(1).array() = 5e-8F;
  CHECK(net.checked_inverse(off).failed_rows.size() == 20);
}

}  // namespace
