#include <doctest/doctest.h>

#include <cmath>
#include <set>

#include "support/scratch.hpp"
#include "unit/core/problems.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::testing;
using Matrix = Batch<double>;

TEST_CASE_TEMPLATE("noise on integers adds a twelfth to their variance", T, float, double) {
  // With noise that stayed the same, the fit would follow these four points.
  const Matrix k{{3}, {3}, {4}, {4}};
  AnyModel<T> flow = Model<OneNormal, T>{};
  fit(flow, Dataset<T>(k).dequantised({0}), Likelihood{},
      silently({.steps = 5000, .learning_rate = 0.01}));
  const Batch<T> ends = flow(Batch<T>{{0}, {1}});
  CHECK(std::abs(ends(0) - 3.5) < 0.01);
  CHECK(std::abs(ends(1) - ends(0) - std::sqrt(1.0 / 4 + 1.0 / 12)) < 0.01);
}

TEST_CASE("noise is new at each step, stays in its columns, and follows the seed") {
  const Matrix row{{1, 2, 3, 4}};
  const auto seen = [&](int column, int seed) {
    Model<SmallFlow, double> flow;
    const auto entry = [=](auto& /*net*/, const auto& x) { return x.slice(column, 1); };
    return fit(flow, Dataset(row).dequantised({3, 1}), entry,
               silently({.steps = 50, .seed = Seed{seed}}))
        .losses;
  };
  const std::vector<double> noisy = seen(1, 1);
  const std::set<double> values(noisy.begin(), noisy.end());
  CHECK(values.size() == 50);
  CHECK((*values.begin() > 1.5 && *values.begin() < 1.6));
  CHECK((*values.rbegin() > 2.4 && *values.rbegin() < 2.5));
  CHECK(seen(1, 2) != noisy);
  CHECK(std::abs(seen(3, 1)[0] - noisy[0] - 2) > 1e-3);
  CHECK(seen(2, 1) == std::vector<double>(50, 3));
}

TEST_CASE("a fit to integers resumes bit for bit, and only with the same columns") {
  const Scratch scratch;
  const Followers d(50);
  const Matrix y = rounded(5 * d.y, {0, 2});
  const auto data = Dataset(y).given(d.t).dequantised({0, 2});
  FitOptions options = silently({.steps = 9, .batch = 16, .validation = 0.2, .validate_every = 2});
  Model<GivenFlow, double> whole;
  const FitReport expected = fit(whole, data, Likelihood{}, options);

  options.checkpoint = checkpoint(scratch.path("run"));
  options.on_step = [](const FitReport& report) { return report.steps() != 5; };
  Model<GivenFlow, double> flow;
  CHECK(fit(flow, data, Likelihood{}, options).steps() == 5);
  CHECK_ERROR(fit(flow, data.dequantised({0}), Likelihood{}, options),
              "expected 'integer columns {0}', found 'integer columns {0, 2}'");
  CHECK(fit(flow, data, Likelihood{}, options).losses == expected.losses);
  CHECK(same_numbers(flow, whole));
}

TEST_CASE("the mass of an integer is the density's integral over its cell") {
  const auto cell = [](double k) {
    return std::log((std::erf((k + 0.5) / std::sqrt(2)) - std::erf((k - 0.5) / std::sqrt(2))) / 2);
  };
  const Model<OneNormal, double> flow;
  CHECK(largest_gap(log_mass(flow, Matrix{{0}, {-3}}, {0}), Matrix{{cell(0)}, {cell(-3)}}) < 1e-5);
  CHECK(log_mass(flow, Matrix{{1e9}}, {0})[0] == doctest::Approx(-5e17));

  // A new flow is the standard normal at any context.
  const AnyModel<double> four = Model<Conditional, double>{};
  const double density = flow.log_prob(Matrix{{0.25}, {-1}}).sum();
  const auto mixed = log_mass(four.given(Matrix{{7}}), Matrix{{1, 0.25, -1, -1}}, {0, 3});
  CHECK(std::abs(mixed[0] - 2 * cell(1) - density) < 0.02);

  const Matrix whole = rounded(Matrix{{-0.2, 0.2}, {2.6, 2.6}}, {0});
  CHECK(difference(whole, Matrix{{0, 0.2}, {3, 2.6}}) == 0);
  CHECK(!std::signbit(whole(0, 0)));
}

TEST_CASE("integer columns must exist, and hold integers that leave room for noise") {
  Model<OneNormal> flow;
  const auto with = [&](const Dataset<float>& rows) {
    fit(flow, rows, Likelihood{}, silently({.steps = 1}));
  };
  const auto data = Dataset<float>(Matrix{{1}, {2}});
  CHECK_ERROR(with(data.dequantised({1})), "from 0 to 0, found {1}");
  CHECK_ERROR(with(data.dequantised({0, 0})), "expected different numbers");
  CHECK_ERROR(with(Dataset<float>(Matrix{{1}, {2.5}}).dequantised({0})),
              "data, row 1, column 0: expected an integer, found 2.5");
  CHECK_ERROR(with(Dataset<float>(Matrix{{1}, {1e6}}).dequantised({0})), "noise; use double");
  CHECK_ERROR(with(data.dequantised({0}).validated_on(data)),
              "validation data: expected the dequantised columns {0}, found {}");
  CHECK_ERROR(log_mass(flow, Batch<float>{{0.5F}}, {0}), "expected an integer, found 0.5");
  CHECK(detail::in_cell(500000.F, 1 - 1e-9) < 500000.5F);
}

}  // namespace
