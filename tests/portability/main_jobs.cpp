// The main jobs, which .ci/portability runs with another standard library and another long double.
#include <doctest/doctest.h>

#include <Eigen/Core>
#include <fstream>
#include <leftinv/certify.hpp>
#include <leftinv/io/table.hpp>
#include <leftinv/laws/scratch.hpp>
#include <leftinv/leftinv.hpp>
#include <limits>

namespace {

using namespace leftinv;
using detail::laws::Scratch;

TEST_CASE("a model with a proved formula is fitted, inverted, saved and loaded") {
  using symbols::x;
  struct Flow : Bijective<Coupling<2>, Elementwise<x + 0.5 * tanh(x)>, ActNorm> {};
  const Batch<float, 2> data = Batch<float, 2>::Random(64, 2);
  Model<Flow> flow{Seed{1}};
  const float before = flow.log_prob(data).mean();
  fit(flow, data, Likelihood{}, {.steps = 20});
  CHECK(flow.log_prob(data).mean() > before);
  CHECK(flow(flow.inverse(data)).isApprox(data, 1e-4F));

  const Scratch scratch;
  save(flow, scratch.path("flow.safetensors"));
  CHECK((load<Flow>(scratch.path("flow.safetensors"))(data) == flow(data)));
}

TEST_CASE("a layer is certified, and another refuted") {
  const Eigen::MatrixXd pentagon{{1, 0}, {.31, .95}, {-.81, .59}, {-.81, -.59}, {.31, -.95}};
  CHECK(certify(pentagon, Eigen::VectorXd::Zero(5)).verdict() == Verdict::proved);
  CHECK(certify(pentagon, Eigen::VectorXd::Constant(5, -1)).collision().has_value());
}

TEST_CASE("a table is read to the last bit") {
  using Limits = std::numeric_limits<double>;
  const Scratch scratch;
  std::ofstream(scratch.path("t.csv")) << "a;b\n0,1;1,7976931348623157e308\n-1.234,5;5e-324\n";
  const Eigen::Matrix2d expected{{0.1, Limits::max()}, {-1234.5, Limits::denorm_min()}};
  CHECK((read_table(scratch.path("t.csv")).values == expected));

  std::ofstream(scratch.path("t.csv")) << "a,b\n1,2\n3,1e999\n";
  CHECK_THROWS_AS(read_table(scratch.path("t.csv")), Error);
}

}  // namespace
