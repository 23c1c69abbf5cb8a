#include <doctest/doctest.h>

#include <cmath>
#include <filesystem>
#include <leftinv/io/npy.hpp>
#include <locale>
#include <stdexcept>
#include <string>

#include "support/scratch.hpp"
#include "unit/core/problems.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::testing;
using Matrix = Batch<double>;
using Flow = Model<GivenFlow, double>;

const std::filesystem::path released = LEFTINV_SOURCE_DIR "/tests/released/v1-training";

auto stop_at(int step) {
  return [step](const FitReport& report) { return report.steps() < step; };
}

Matrix nudged(Matrix rows) {
  rows(rows.rows() - 1, 0) += 1e-9;
  return rows;
}

TEST_CASE("a checkpoint resumes its own problem and no other") {
  const Scratch scratch;
  const Followers d(50);
  const Matrix w = Matrix::Ones(50, 1);
  const auto data = [](const Matrix& y, const Matrix& t, const Matrix& weights,
                       const Matrix& held) {
    return Dataset(y).given(t).weighted(weights).validated_on(Dataset(held).given(t));
  };
  const auto own = data(d.y, d.t, w, d.y);
  const auto tempered = [](double power) {
    return [power](auto& net, const auto& y) { return -power * net.log_prob(y); };
  };
  FitOptions options = silently({.steps = 6, .frozen = {"1"}, .on_step = stop_at(3)});
  options.checkpoint = checkpoint(scratch.path("run"));
  Flow first;
  fit(first, own, tempered(1), options);

  options.on_step = {};
  Flow flow;
  const auto with = [&](const Dataset<double>& rows) { fit(flow, rows, Likelihood{}, options); };
  CHECK_ERROR(with(data(d.y.array() + 50, d.t, w, d.y)), "another run: expected 'data ");
  CHECK_ERROR(with(data(nudged(d.y), d.t, w, d.y)), "expected 'data ");
  CHECK_ERROR(with(data(d.y.colwise().reverse(), d.t, w, d.y)), "expected 'data ");
  CHECK_ERROR(with(data(d.y, nudged(d.t), w, d.y)), "expected 'context ");
  CHECK_ERROR(with(data(d.y, d.t, nudged(w), d.y)), "expected 'weights ");
  CHECK_ERROR(with(data(d.y, d.t, w, nudged(d.y))), "expected 'validation data ");
  CHECK_ERROR(with(Dataset(d.y).given(d.t)), "without validation");
  CHECK_ERROR(fit(flow, own, tempered(1.001), options), "the loss that it was trained with");
  Flow other{Seed{5}};
  CHECK_ERROR(fit(other, own, Likelihood{}, options), "expected 'frozen parameters ");
  CHECK(same_numbers(flow, Flow()));

  // The same loss in other words, and the model as the first part left it.
  CHECK(fit(first, own, Likelihood{}, options).steps() == 6);
  options.checkpoint = {};
  fit(flow, own, Likelihood{}, options);
  CHECK(same_numbers(first, flow));
}

TEST_CASE("a checkpoint knows its targets, its stream and the target of its reverse KL") {
  const Scratch scratch;
  const auto options = [&](const char* name) {
    return silently({.steps = 3, .batch = 8, .checkpoint = checkpoint(scratch.path(name))});
  };
  Model<Line, double> line;
  const Matrix x = normal(8, 2);
  fit(line, x, normal(8, 1, 1), SquaredError{}, options("pairs"));
  CHECK_ERROR(fit(line, x, normal(8, 1, 2), SquaredError{}, options("pairs")), "'targets ");
  Model<Line> narrow;
  CHECK_ERROR(fit(narrow, x, normal(8, 1, 1), SquaredError{}, options("pairs")), "'numbers float'");

  int seed = 0;
  int advance = 0;
  const auto stream = [&](const BatchRequest& request) {
    return Dataset<double>(normal(8, 2, request.step), normal(8, 1, seed += advance));
  };
  fit(line, stream, SquaredError{}, options("stream"));
  CHECK(fit(line, stream, SquaredError{}, options("stream")).steps() == 3);
  seed = 1;
  CHECK_ERROR(fit(line, stream, SquaredError{}, options("stream")), "'targets ");
  advance = 1;  // its answers are now new each time, so they tell nothing
  CHECK(fit(line, stream, SquaredError{}, options("stream")).steps() == 3);

  const auto around = [](double centre) {
    return ReverseKl{[centre](const auto& y) { return -sum(square(y - centre)); }};
  };
  Model<SmallFlow, double> flow;
  fit(flow, around(1), options("kl"));
  CHECK(fit(flow, around(1), options("kl")).steps() == 3);
  CHECK_ERROR(fit(flow, around(1.01), options("kl")), "the loss that it was trained with");
}

TEST_CASE("a checkpoint loads as the model that fit leaves, and goes on from its latest") {
  // On its way from 0 to 10 the bias passes 3, which the held-out row wants.
  const Scratch scratch;
  const Matrix x = Matrix::Zero(1, 2);
  const Dataset data = Dataset(x, Matrix{{10}}).validated_on(Dataset(x, Matrix{{3}}));
  FitOptions options = silently({.steps = 200, .learning_rate = 0.1, .validate_every = 2});
  Model<Line, double> straight;
  const FitReport expected = fit(straight, data, SquaredError{}, options);
  REQUIRE(expected.best_step < 100);

  options.checkpoint = checkpoint(scratch.path("run"));
  for (const int last : {100, 200}) {
    options.on_step = stop_at(last);
    Model<Line, double> line;
    CHECK(fit(line, data, SquaredError{}, options).losses.back() == expected.losses[last - 1]);
    CHECK(same_numbers(line, straight));
    CHECK(same_numbers(load<Line, double>(scratch.path("run")), straight));
  }
}

TEST_CASE("an exception leaves the last good parameters") {
  const Scratch scratch;
  const Matrix data = 3 * normal(40, 4);
  const auto after = [&](const auto& rows, const FitOptions& options) {
    Model<SmallFlow, double> flow;
    CHECK_THROWS(fit(flow, rows, Likelihood{}, silently(options)));
    return flow;
  };
  Model<SmallFlow, double> expected;
  fit(expected, data, Likelihood{}, silently({.on_step = stop_at(9)}));

  CHECK(same_numbers(expected, after(data, {.on_step = [](const FitReport& report) {
                                       return report.steps() < 9 ? true : throw 1;
                                     }})));

  std::filesystem::create_directory(scratch.path("folder"));
  const auto lose_folder = [&](const FitReport& report) {
    return report.steps() < 5 || (std::filesystem::remove(scratch.path("folder")), true);
  };
  const auto file = checkpoint(scratch.path("folder/run"), 9);
  CHECK(same_numbers(expected, after(data, {.checkpoint = file, .on_step = lose_folder})));

  int last = 9;
  const auto stream = [&](const BatchRequest& request) {
    if (request.step == last) throw std::runtime_error("the connection is lost");
    return Dataset(data);
  };
  const auto interrupted = after(stream, {});
  last = -1;
  expected = {};
  fit(expected, stream, Likelihood{}, silently({.on_step = stop_at(9)}));
  CHECK(same_numbers(expected, interrupted));

  int steps = 0;
  const auto count = [&](const FitReport& /*report*/) { return ++steps > 0; };
  CHECK(same_numbers(after(data, {.checkpoint = file, .on_step = count}),
                     Model<SmallFlow, double>()));
  CHECK(steps == 0);
}

// As in German: 1.000,5.
struct Grouped : std::numpunct<char> {
  [[nodiscard]] char do_decimal_point() const override { return ','; }
  [[nodiscard]] char do_thousands_sep() const override { return '.'; }
  [[nodiscard]] std::string do_grouping() const override { return "\3"; }
};

TEST_CASE("a checkpoint resumes in another locale") {
  const Scratch scratch;
  Model<Line, double> line;
  const auto steps_until = [&](int last) {
    const FitOptions options{.checkpoint = checkpoint(scratch.path("run")),
                             .on_step = stop_at(last)};
    return fit(line, normal(8, 2), normal(8, 1), SquaredError{}, silently(options)).steps();
  };
  steps_until(2);
  const std::locale before = std::locale::global({std::locale::classic(), new Grouped});
  CHECK(error_of([&] { steps_until(4); }) == "no error");
  std::locale::global(before);
  CHECK(steps_until(0) == 5);
}

// The columns of context.npy are what the release computed: the log_prob of context.safetensors and
// of checkpoint.safetensors, the last losses of the run, and the log_prob after five more steps.
TEST_CASE("a model with a Context and a checkpoint of format version 1 give what they gave") {
  const Scratch scratch;
  const Matrix expected = read_matrix<double>(released / "context.npy");
  const Followers d(60);
  const Matrix context = 2 + 3 * d.t.array();
  const auto gap = [&](const Flow& flow, int column) {
    return difference(flow.given(context).log_prob(d.y), expected.col(column));
  };
  Flow flow = load<GivenFlow, double>(released / "context.safetensors");
  CHECK(gap(flow, 0) < 1e-9);
  CHECK(gap(load<GivenFlow, double>(released / "checkpoint.safetensors"), 1) < 1e-9);
  fit(flow, Dataset(d.y).given(context), Likelihood{}, silently({.steps = 5}));
  CHECK(gap(flow, 3) < 1e-7);

  // It was written at step 975, and then in a locale that groups digits.
  Matrix weights = Matrix::Ones(60, 1);
  weights.topRows(7).setZero();
  FitOptions options = silently({.steps = 1000,
                                 .batch = 16,
                                 .learning_rate = 0.005,
                                 .validation = 0.3,
                                 .validate_every = 10});
  options.checkpoint = checkpoint(scratch.path("run"));
  const auto resumed = [&](const Matrix& y, int last) {
    flow = Flow();
    options.on_step = stop_at(last);
    return fit(flow, Dataset(y).given(context).weighted(weights), Likelihood{}, options);
  };
  for (const char* steps : {"steps 1000", "steps 1,000"}) {
    detail::TensorFile file = detail::read_safetensors(released / "checkpoint.safetensors");
    std::string& recipe = file.metadata["training"];
    recipe.replace(recipe.find("steps 1000"), 10, steps);
    detail::write_safetensors(scratch.path("run"), file);
    CHECK_ERROR(resumed(d.y.array() + 50, 1000), "a checkpoint of another run");
    CHECK(resumed(d.y, 985).steps() == 985);
    const FitReport report = resumed(d.y, 1000);
    CHECK(difference(Eigen::Map<const Matrix>(&report.losses[940], 60, 1), expected.col(2)) < 1e-7);
    CHECK(gap(flow, 0) < 1e-7);
  }
}

}  // namespace
