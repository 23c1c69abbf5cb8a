#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <leftinv/io/mapped.hpp>
#include <limits>
#include <numbers>

#include "support/scratch.hpp"
#include "unit/core/networks.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::testing;
using Matrix = Batch<double>;

FitOptions quietly(FitOptions options) {
  options.progress = false;
  options.threads = std::max(options.threads, 1);
  return options;
}

Matrix numbers_of(const Model<Line, double>& line) {
  return Eigen::Map<const Matrix>(line.parameters().data(), 1, 3);
}

Model<Line, double> line_at(double value) {
  Model<Line, double> line;
  line.set_parameters(std::vector(3, value));
  return line;
}

TEST_CASE("steps follow AdamW with clipping and each schedule") {
  const Matrix x{{1, 2}};
  const Matrix y{{-4}};
  const Eigen::Array3d features{1, 2, 1};
  for (const Schedule schedule : {Schedule::cosine, Schedule::linear, Schedule::constant}) {
    Eigen::Array3d theta = Eigen::Array3d::Ones();
    Eigen::Array3d mean = Eigen::Array3d::Zero();
    Eigen::Array3d square = mean;
    for (int t = 1; t <= 6; ++t) {
      Eigen::Array3d g = 2 * ((theta * features).sum() + 4) * features;
      g *= std::min(1.0, 30 / g.matrix().norm());
      mean = 0.9 * mean + 0.1 * g;
      square = 0.999 * square + 0.001 * g.square();
      const double done = (t - 1) / 6.0;
      const std::array shapes{(1 + std::cos(std::numbers::pi * done)) / 2, 1 - done, 1.0};
      const double rate = 0.3 * shapes[static_cast<int>(schedule)] * std::min(t / 2.0, 1.0);
      theta -= rate * (0.1 * theta + mean / (1 - std::pow(0.9, t)) /
                                         ((square / (1 - std::pow(0.999, t))).sqrt() + 1e-8));
    }
    auto line = line_at(1);
    fit(line, x, y, SquaredError{},
        quietly({.steps = 6,
                 .learning_rate = 0.3,
                 .schedule = schedule,
                 .warmup = 2,
                 .weight_decay = 0.1,
                 .clip = 30}));
    CHECK(difference(numbers_of(line), theta.transpose()) < 1e-12);
  }
}

TEST_CASE("a user's loss finds the median, and frozen blocks stay") {
  auto line = line_at(0);
  const Matrix y{{1}, {2}, {3}, {4}, {100}};
  fit(
      line, normal(5, 2), y,
      [](auto& net, const auto& in, const auto& out) { return sum(abs(net(in) - out)); },
      quietly({.steps = 400, .learning_rate = 0.1, .frozen = {"0.weight"}}));
  CHECK(difference(numbers_of(line), Matrix{{0, 0, 3}}) < 1e-3);
}

TEST_CASE("a stream is asked for each batch") {
  auto line = line_at(0);
  const auto stream = [](const BatchRequest& request) {
    Matrix x = normal(request.rows, 2, request.step);
    Matrix y = (2 * x.col(0) - x.col(1)).array() + 0.5;
    return Dataset<double>(std::move(x), std::move(y));
  };
  fit(line, stream, SquaredError{}, quietly({.steps = 500, .batch = 16, .learning_rate = 0.1}));
  CHECK(difference(numbers_of(line), Matrix{{2, -1, 0.5}}) < 1e-4);
}

TEST_CASE("a mapped file trains as its numbers in memory do") {
  const Scratch scratch;
  const auto path = scratch.path("rows.npy");
  const Matrix data = normal(300, 4);
  write_npy(path, data);
  Model<SmallFlow, double> from_memory;
  Model<SmallFlow, double> from_disk;
  fit(from_memory, data, Likelihood{}, quietly({.steps = 3}));
  fit(from_disk, MappedMatrix<double>(path), Likelihood{}, quietly({.steps = 3}));
  CHECK(same_parameters(from_disk, from_memory));

  CHECK_ERROR(MappedMatrix<float>(path), "expected float32 in C order");
  std::filesystem::resize_file(path, 1000);
  CHECK_ERROR(MappedMatrix<double>(path), "truncated");
}

TEST_CASE("training stops early and keeps the best validated parameters") {
  // On its way from 0 to 10 the bias passes 3, which the held-out row wants.
  auto line = line_at(0);
  const Matrix x = Matrix::Zero(1, 2);
  const Dataset data = Dataset(x, Matrix{{10}}).validated_on(Dataset(x, Matrix{{3}}));
  const FitReport report =
      fit(line, data, SquaredError{},
          quietly({.steps = 900, .learning_rate = 0.05, .validate_every = 2, .patience = 3}));
  CHECK(report.stopped_early);
  CHECK(report.steps() == report.best_step + 6);
  CHECK(line.parameters()[2] == doctest::Approx(3).epsilon(0.02));
}

TEST_CASE("a loss that stops being finite leaves the last good parameters") {
  auto line = line_at(1);
  const auto loss = [](auto& net, const auto& in, const auto& out) {
    return sum(log(net(in) + out));
  };
  CHECK_ERROR(fit(line, Matrix::Zero(1, 2), Matrix{{0}}, loss, quietly({.learning_rate = 0.3})),
              "expected a finite loss");
  CHECK(line.parameters()[2] > 0);
  CHECK(line.parameters()[2] < 0.4);
}

TEST_CASE("bad data and options are refused, naming the place") {
  Model<SmallFlow, double> flow;
  Matrix data = normal(10, 4);
  const auto with = [&](const auto& rows, const FitOptions& options = {}) {
    fit(flow, rows, Likelihood{}, quietly(options));
  };
  CHECK_ERROR(with(normal(10, 3)), "found 3");
  CHECK_ERROR(with(Matrix(0, 4)), "at least one row");
  CHECK_ERROR(with(data, {.batch = 0}), "batch");
  CHECK_ERROR(with(data, {.frozen = {"9"}}), "9");
  CHECK_ERROR(with(Dataset(data).weighted(-Matrix::Ones(10, 1))), "weights, row 0");
  data(7, 2) = std::numeric_limits<double>::infinity();
  CHECK_ERROR(with(data), "row 7, column 2");
  CHECK(same_parameters(flow, Model<SmallFlow, double>()));
}

TEST_CASE("the seed and the thread count decide the result") {
  const Matrix data = normal(600, 4);
  const auto trained = [&](int threads, int seed) {
    auto flow = perturbed<SmallFlow>();
    fit(flow, data, Likelihood{}, quietly({.steps = 5, .threads = threads, .seed = Seed{seed}}));
    return flow;
  };
  CHECK(same_parameters(trained(2, 1), trained(2, 1)));
  CHECK(!same_parameters(trained(2, 1), trained(2, 2)));
  CHECK(difference(trained(2, 1)(data), trained(1, 1)(data)) < 1e-9);
}

TEST_CASE("a row of weight 3 counts as three rows") {
  const auto flow = perturbed<SmallFlow>();
  const Matrix data = normal(3, 4);
  const Matrix repeated = Matrix{{1, 0, 0}, {1, 0, 0}, {1, 0, 0}, {0, 1, 0}} * data;
  const auto weighted = gradient(flow, Dataset(data).weighted(Matrix{{3}, {1}, {0}}), Likelihood{});
  CHECK(difference(weighted.parameters, gradient(flow, repeated, Likelihood{}).parameters) < 1e-12);

  auto a = flow;
  auto b = flow;
  for (auto* model : {&a, &b}) model->set_block("0.ready", Matrix{{1}});
  fit(a, Dataset(data).weighted(Matrix{{3}, {1}, {0}}), Likelihood{}, quietly({.steps = 5}));
  fit(b, repeated, Likelihood{}, quietly({.steps = 5}));
  CHECK(difference(a(data), b(data)) < 1e-8);
}

TEST_CASE("reverse KL falls to minus the log of the normaliser") {
  Model<SmallFlow, double> flow;
  const ReverseKl loss{[](const auto& y) { return -2 * sum(square(y - 1)); }};
  const FitReport report = fit(flow, loss, quietly({.steps = 300, .learning_rate = 1e-2}));
  CHECK(report.losses.back() == doctest::Approx(-2 * std::log(std::numbers::pi / 2)).epsilon(0.02));
  CHECK(flow.sample(4000, Seed{1}).mean() == doctest::Approx(1).epsilon(0.02));
}

TEST_CASE("reverse KL finds the weights of a mixture, whatever the target's constant") {
  // 0.9 N(3, 1) + 0.1 N(-3, 1), times e^1000.
  const ReverseKl loss{[](const auto& y) {
    return 1000 + sum(-0.5 * square(y - 3) + softplus(-6 * y - std::log(9.0)));
  }};
  Model<Bijective<Base<GaussianMixture<2>>, On<Vec<1>>>> flow;
  flow.set_block("0.means", Eigen::Vector2f{2, -2});
  fit(flow, loss, quietly({.steps = 1000, .learning_rate = 2e-2}));
  const auto logits = flow.block("0.logits");
  CHECK(1 / (1 + std::exp(logits(1) - logits(0))) == doctest::Approx(0.9).epsilon(0.005));
}

TEST_CASE("with recomputation, 64 couplings keep no more activations than 4") {
  const Matrix data = normal(64, 4);
  const auto kept = [&]<int Depth>(std::integral_constant<int, Depth> /*depth*/, bool recompute) {
    Model<Bijective<Repeat<Depth, Step, Reverse>>, double> flow;
    perturb(flow, 0.03);
    Objective<double> objective(flow, Likelihood{}, {.recompute = recompute});
    CHECK(difference(objective(data).parameters, gradient(flow, data, Likelihood{}).parameters) <
          1e-9);
    return static_cast<double>(objective.activation_size());
  };
  constexpr std::integral_constant<int, 4> shallow;
  constexpr std::integral_constant<int, 64> deep;
  CHECK(kept(deep, true) <= 1.1 * kept(shallow, true));
  CHECK(kept(deep, false) > 8 * kept(shallow, false));
}

TEST_CASE("a run that is killed and resumed ends with the same bits") {
  const Scratch scratch;
  const Batch<float> data = normal<float>(200, 4);
  FitOptions options = quietly({.steps = 30, .batch = 32, .validation = 0.2, .validate_every = 4});
  Model<SmallFlow> straight{Seed{1}};
  const FitReport expected = fit(straight, data, Likelihood{}, options);

  options.checkpoint = checkpoint(scratch.path("run"), 7);
  Model<SmallFlow> resumed{Seed{1}};
  if (fork() == 0) {
    options.on_step = [](const FitReport& report) {
      return report.steps() < 17 || std::raise(SIGKILL) != 0;
    };
    fit(resumed, data, Likelihood{}, options);
    _exit(0);
  }
  int status = 0;
  wait(&status);
  REQUIRE(WIFSIGNALED(status));

  int steps = 0;
  options.on_step = [&](const FitReport& /*report*/) { return ++steps > 0; };
  CHECK(fit(resumed, data, Likelihood{}, options).losses == expected.losses);
  CHECK(steps == 16);
  CHECK(same_parameters(resumed, straight));

  options.learning_rate = 0.5;
  CHECK_ERROR(fit(resumed, data, Likelihood{}, options), "a checkpoint of another run");
}

}  // namespace
