#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <leftinv/manifold/model_spaces.hpp>
#include <leftinv/manifold/wasserstein.hpp>
#include <numbers>
#include <numeric>
#include <vector>

#include "support/numbers.hpp"

namespace {

using namespace leftinv;
using doctest::Approx;
using testing::difference;
using testing::normal;
using Matrix = Batch<double>;

// The mean of a function of the points.
template <class Shape>
double mean_on(const auto& function) {
  const auto points = Shape::template sample<double>(10000, Seed{1});
  double total = 0;
  for (Eigen::Index i = 0; i < points.rows(); ++i) total += function(&points(i, 0));
  return total / static_cast<double>(points.rows());
}

double square(double x) { return x * x; }

TEST_CASE("model spaces hold their points, and spread them evenly") {
  const auto near = [](double value) { return Approx(value).epsilon(0.01); };
  const auto radius = [](const double* x) { return std::hypot(x[0], x[1], x[2]); };
  CHECK(mean_on<latent::Box<2>>([](auto x) { return std::abs(x[0]) < 1; }) == 1);
  CHECK(mean_on<latent::Box<2>>([](auto x) { return x[0] > 0.5 && x[1] < 0; }) == near(0.125));
  CHECK(mean_on<latent::Ball<3>>([&](auto x) { return radius(x) <= 1; }) == 1);
  CHECK(mean_on<latent::Ball<3>>([&](auto x) { return radius(x) < 0.5; }) == near(0.125));
  CHECK(mean_on<latent::Sphere<2>>([&](auto x) { return std::abs(radius(x) - 1); }) < 1e-15);
  // Archimedes: the height on a sphere is uniform.
  CHECK(mean_on<latent::Sphere<2>>([](auto x) { return x[2] > 0.6; }) == near(0.2));
  CHECK(mean_on<latent::Circle>([](auto x) { return x[1] < -0.5; }) == near(1.0 / 3));
  CHECK(mean_on<latent::Torus<2>>([](auto x) { return std::abs(std::hypot(x[2], x[3]) - 1); }) <
        1e-15);
  CHECK(mean_on<latent::Torus<2>>([](auto x) { return x[0] > 0.5 && x[2] < 0; }) == near(1.0 / 6));
  CHECK(mean_on<latent::KleinBottle>([](auto x) {
          return std::abs(square(std::hypot(x[0], x[1]) - 2) + square(x[2]) + square(x[3]) - 1);
        }) < 1e-14);
  CHECK(difference(latent::KleinBottle::at(1 + 2 * std::numbers::pi, 0.4),
                   latent::KleinBottle::at(1, -0.4)) < 1e-14);
  CHECK_ERROR(latent::Circle::sample(-1, Seed{}), "found -1");
}

TEST_CASE("the assignment is the best of all permutations, with ties too") {
  for (int trial = 0; trial < 30; ++trial) {
    const int n = 1 + trial % 6;
    Matrix a = normal(n, 2, trial);
    Matrix b = normal(n, 2, 100 + trial);
    if (trial >= 18) a = a.array().round(), b = b.array().round();
    Matrix costs(n, n);
    for (int i = 0; i < n * n; ++i)
      costs(i / n, i % n) = (a.row(i / n) - b.row(i % n)).squaredNorm();
    const auto cost = [&](const std::vector<Eigen::Index>& partners) {
      double total = 0;
      for (int i = 0; i < n; ++i) total += costs(i, partners[i]);
      return total;
    };
    std::vector<Eigen::Index> order(n);
    std::iota(order.begin(), order.end(), 0);
    double best = INFINITY;
    do best = std::min(best, cost(order));
    while (std::next_permutation(order.begin(), order.end()));
    const std::vector<Eigen::Index> found = optimal_assignment(a, b);
    CHECK(std::is_permutation(found.begin(), found.end(), order.begin()));
    CHECK(cost(found) == Approx(best).epsilon(1e-12));
    CHECK(wasserstein(a, b).value == Approx(std::sqrt(best / n)).epsilon(1e-12));
  }
}

TEST_CASE("on a line, assignment and sorting give the same distance for unequal counts") {
  const Matrix a = normal(90, 1);
  const Matrix b = 2 * normal(60, 1, 1);
  const WassersteinDistance exact = wasserstein(a, b);
  const WassersteinDistance sliced = wasserstein(a, b, {.most_exact = 179, .directions = 1});
  CHECK(exact.exact);
  CHECK_FALSE(sliced.exact);
  CHECK(sliced.value == Approx(exact.value).epsilon(1e-12));
}

TEST_CASE("the sliced distance is a lower bound, and is attained by a shift") {
  const Matrix a = normal(100, 3);
  const Matrix b = normal(100, 3, 1);
  const WassersteinOptions sliced{.most_exact = 0, .directions = 10};
  CHECK(wasserstein(a, b, sliced).value < wasserstein(a, b).value);
  const Matrix shifted = a.rowwise() + Eigen::RowVector3d(1, 2, -2);
  CHECK(wasserstein(a, shifted, sliced).value == Approx(3).epsilon(1e-12));
  CHECK(wasserstein(a, shifted).value == Approx(3).epsilon(1e-12));

  CHECK_ERROR(wasserstein(a, normal(5, 2)), "expected 3 numbers in each row, found 2");
  CHECK_ERROR(wasserstein(a, Matrix(0, 3)), "expected at least one in each set");
  CHECK_ERROR(wasserstein(a, Matrix(b * NAN)), "second samples, row 0, column 0");
  CHECK_ERROR(wasserstein(a, Matrix(b * 1e200)), "squares can be added");
  CHECK_ERROR(optimal_assignment(a, normal(5, 3)), "expected 100 rows to assign, found 5");
}

TEST_CASE("the Wasserstein loss moves a circle onto an ellipse") {
  const auto ellipse = [](Eigen::Index count, Seed seed) {
    Matrix points = latent::Circle::sample<double>(count, seed);
    for (Eigen::Index i = 0; i < count; ++i) points(i, 0) = 2 * points(i, 0) + 3;
    return points;
  };
  Model<Linear<2, 2>, double> map{Seed{1}};
  const FitReport report =
      fit(map, Wasserstein{latent::Circle{}, ellipse(4000, Seed{1})},
          {.steps = 200, .batch = 64, .learning_rate = 0.1, .threads = 1, .progress = false});
  CHECK(report.losses.front() > 5);
  const Matrix y = map(latent::Circle::sample<double>(100, Seed{2}));
  for (int i = 0; i < y.rows(); ++i)
    CHECK(std::abs(std::hypot((y(i, 0) - 3) / 2, y(i, 1)) - 1) < 0.15);
}

TEST_CASE("the Wasserstein loss copies the rows of a view") {
  Matrix data = normal(40, 2);
  const Wasserstein of_copy{latent::Circle{}, Matrix(data.topRows(30))};
  const Wasserstein of_view{latent::Circle{}, data.topRows(30)};
  data.setZero();
  const auto losses = [](const auto& loss) {
    Model<Linear<2, 2>, double> map{Seed{1}};
    return fit(map, loss, {.steps = 3, .batch = 8, .threads = 1, .progress = false}).losses;
  };
  CHECK(losses(of_view) == losses(of_copy));
}

TEST_CASE("the Wasserstein loss refuses doubles that a model in float cannot tell apart") {
  const auto around = [](double centre) {
    return [centre](Eigen::Index count, Seed seed) {
      return Matrix(latent::Circle::sample<double>(count, seed).array() + centre);
    };
  };
  const auto fit_to = [](const auto& target) {
    Model<Linear<2, 2>> map;
    fit(map, Wasserstein{latent::Circle{}, target},
        {.steps = 1, .batch = 16, .threads = 1, .progress = false});
  };
  CHECK_ERROR(fit_to(around(1.7e9)), "float tells apart");
  CHECK_ERROR(fit_to(around(1.7e9)(50, Seed{1})), "float tells apart");
  CHECK_NOTHROW(fit_to(around(1000)(50, Seed{1})));
}

}  // namespace
