#include <doctest/doctest.h>

#include <cmath>
#include <filesystem>
#include <fstream>
#include <leftinv/io/mapped.hpp>
#include <limits>

#include "support/scratch.hpp"
#include "unit/core/problems.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::testing;
using Matrix = Batch<double>;

Matrix below(const Matrix& top, Eigen::Index rows, double filler) {
  Matrix all = Matrix::Constant(top.rows() + rows, top.cols(), filler);
  all.bottomRows(top.rows()) = top;
  return all;
}

TEST_CASE("rows of weight 0 change nothing, whatever they hold") {
  const Followers d(100);
  const Matrix ones = Matrix::Ones(100, 1);
  const FitOptions options = silently({.steps = 6, .batch = 16, .validation = 0.2});
  Model<GivenFlow, double> expected;
  const FitReport report = fit(expected, Dataset(d.y).given(d.t), Likelihood{}, options);
  const auto slope = gradient(expected, Dataset(d.y).given(d.t), Likelihood{});

  for (const double filler : {-999.0, 1e300, std::nan("")}) {
    const auto data =
        Dataset(below(d.y, 30, filler)).given(below(d.t, 30, filler)).weighted(below(ones, 30, 0));
    Model<GivenFlow, double> flow;
    CHECK(fit(flow, data, Likelihood{}, options).validation_losses == report.validation_losses);
    CHECK(same_numbers(flow, expected));

    const auto padded = gradient(flow, data, Likelihood{});
    CHECK(padded.loss == slope.loss);
    CHECK(difference(padded.parameters, slope.parameters) == 0);
    CHECK(difference(padded.inputs, below(slope.inputs, 30, 0)) == 0);
    CHECK(difference(padded.losses.tail(100), slope.losses) == 0);
    CHECK(!(padded.losses[0] < 1000));

    flow = {};
    const FitReport first =
        fit(flow, data.validated_on(data), Likelihood{}, silently({.steps = 1}));
    CHECK(first.best_validation_loss == doctest::Approx(gradient(flow, data, Likelihood{}).loss));
  }
}

TEST_CASE("ActNorm and Context are set from weighted rows, also where few rows carry the weight") {
  for (const int light : {10, 20000}) {
    const Matrix y = below(Matrix{{1, 1, 1, 1}, {5, 5, 5, 5}}, light, -999);
    const Matrix weights = below(Matrix{{3e-60}, {1e-60}}, light, 1e-80);
    Model<GivenFlow> flow;
    fit(flow, Dataset<float>(y).given(y.col(0)).weighted(weights), Likelihood{},
        silently({.steps = 1, .learning_rate = 0}));
    for (const std::string layer : {"0", "4"}) {
      CHECK(flow.block(layer + ".centre")(0, 0) == doctest::Approx(2).epsilon(1e-3));
      CHECK(flow.block(layer + ".spread")(0, 0) == doctest::Approx(std::sqrt(3)).epsilon(1e-3));
    }
  }
}

TEST_CASE("a context in any units gives the same fit, and a saved model keeps them") {
  const Scratch scratch;
  const Followers d(200);
  const auto fitted = [&](const Matrix& context) -> Matrix {
    Model<GivenFlow, double> flow{Seed{1}};
    fit(flow, Dataset(d.y).given(context), Likelihood{},
        silently({.steps = 100, .batch = 32, .learning_rate = 0.02}));
    save(flow, scratch.path("flow"));
    return load<GivenFlow, double>(scratch.path("flow")).given(context).log_prob(d.y);
  };
  const Matrix expected = fitted(d.t);
  const Matrix blind = fitted(Matrix::Zero(200, 1));
  CHECK(expected.mean() > blind.mean() + 0.3);
  CHECK(difference(fitted(1000 + 10 * d.t.array()), expected) < 1e-6);
  CHECK(difference(fitted(1e-200 * d.t), expected) < 1e-6);
  CHECK(difference(fitted(Matrix::Constant(200, 1, 273.15)), blind) == 0);
}

TEST_CASE("an ActNorm that standardises its input learns the same in any units") {
  const Scratch scratch;
  const Matrix x = normal(50, 2);
  const auto fitted = [&](const Matrix& inputs) -> Matrix {
    Model<Chain<ActNorm, Line, ActNorm>, double> line;
    fit(line, inputs, x.col(0), SquaredError{}, silently({.steps = 5, .learning_rate = 0.1}));
    save(line, scratch.path("line"));
    return load<Chain<ActNorm, Line, ActNorm>, double>(scratch.path("line"))(inputs);
  };
  CHECK(difference(fitted(0.1 + 1e-3 * x.array()), fitted(x)) < 1e-6);
  CHECK(detail::read_safetensors(scratch.path("line")).metadata["format_version"] == "2");
}

TEST_CASE(
    "an embedding that is frozen, or starts with a fixed function, gets the context as it is") {
  using Bent = Bijective<Context<1, Tanh>, Step>;
  CHECK(Model<Bent>().block_names().front() == "1.0.weight");

  Model<Bijective<Context<1, Linear<1, 1>>, Step>, double> flow;
  const Followers d(20);
  for (const auto& frozen : {std::vector<std::string>{"0.0"}, {}}) {
    fit(flow, Dataset(d.y).given(d.t), Likelihood{}, silently({.steps = 1, .frozen = frozen}));
    CHECK(flow.block("0.spread")(0, 0) == 1);
  }
}

TEST_CASE("a regression between two ActNorms is the same in any units") {
  const Matrix x = normal(50, 2);
  const Matrix y = x.col(0) - 2 * x.col(1);
  for (const double unit : {1.0, 1e3, 1e-9, 1e12}) {
    const Batch<float> inputs = (unit * (x.array() + 100)).cast<float>();
    const Batch<float> targets = (unit * (y.array() + 100)).cast<float>();
    Model<Chain<ActNorm, Line, ActNorm>> line;
    fit(line, inputs, targets, SquaredError{}, silently({.steps = 300, .learning_rate = 0.05}));
    CHECK(widened(line(inputs) - targets).norm() < 1e-3 * unit * y.norm());
  }
}

TEST_CASE("a gradient whose square leaves the range of float is clipped, or followed") {
  const Batch<float> x = normal<float>(20, 2);
  const Batch<float> y = x.col(0) - 2 * x.col(1);
  const auto fitted = [&](double factor, double clip) {
    const auto loss = [=](auto& net, const auto& in, const auto& out) {
      return factor * sum(square(net(in) - out));
    };
    Model<Line> line;
    fit(line, x, y, loss, silently({.steps = 300, .learning_rate = 0.05, .clip = clip}));
    return difference(line(x), y);
  };
  CHECK(fitted(1e21, 1) < 1e-2);
  CHECK(fitted(1e21, 0) < 1e-3);
  CHECK(fitted(1e-25, 0) < 1e-3);
}

TEST_CASE("doubles that float cannot tell apart are refused, in data and in a model") {
  const Scratch scratch;
  const Followers d(50);
  const Matrix far = 1.7e9 + 10 * d.y.array();
  const FitOptions options = silently({.steps = 1});
  Model<GivenFlow> narrow;
  const auto with = [&](const auto& y, const auto& t) {
    fit(narrow, Dataset<float>(y).given(t), Likelihood{}, options);
  };
  CHECK_ERROR(with(far, d.t), "data, column 0: expected values that float tells apart");
  CHECK_ERROR(with(d.y, far.col(0).cast<long>()), "context, column 0: expected values");
  CHECK_ERROR(with((1.7e9 + 100 * d.y.array()).cast<float>(), d.t), "use double");
  CHECK_ERROR(with(1e-50 * d.y, d.t), "double");
  CHECK_ERROR(with(1e50 * d.y, d.t), "too large for float");
  CHECK(same_numbers(narrow, Model<GivenFlow>()));
  CHECK_NOTHROW(with(1e5 + 10 * d.y.array(), Matrix::Constant(50, 1, 1.7e9 + 0.1)));

  Model<Bijective<ActNorm, Linear<2, 2>>, double> shifted;
  shifted.set_block("1.bias", Matrix::Constant(2, 1, 1.7e9 + 0.1));
  CHECK_ERROR((Model<Bijective<ActNorm, Linear<2, 2>>>(shifted)),
              "layer 1 (Linear<2, 2> (full rank)), channel 0");
  shifted.set_block("0.spread", Matrix::Constant(2, 1, 1e6));
  CHECK_NOTHROW((Model<Bijective<ActNorm, Linear<2, 2>>>(shifted)));

  const auto converted = [&](const Matrix& y, const Matrix& t) {
    Model<GivenFlow, double> wide;
    fit(wide, Dataset(y).given(t), Likelihood{}, options);
    save(wide, scratch.path("wide"));
    const std::string loading = error_of([&] { load<GivenFlow>(scratch.path("wide")); });
    CHECK(loading.ends_with(error_of([&] { Model<GivenFlow>{wide}; })));
    return loading;
  };
  CHECK(converted(far, d.t).find("double") != std::string::npos);
  CHECK(converted(48.1 + 1e-6 * d.y.array(), d.t).find("double") != std::string::npos);
  CHECK(converted(d.y, far.col(0)).find("double") != std::string::npos);
  CHECK(converted(1e50 * d.y, d.t).find("double") != std::string::npos);
  CHECK(converted(1.7e9 + 1e6 * d.y.array(), 1000 + d.t.array()) == "no error");
}

TEST_CASE("a formula with a factor that float cannot hold needs a model in double") {
  using symbols::x;
  using Tiny =
      Bijective<On<Vec<1>>, Elementwise<x * symbols::parameter<"s", symbols::positive> / 1e50>>;
  Model<Tiny, double> wide;
  wide.set_parameters(std::vector{0.1});
  CHECK(wide.inverse(wide(Matrix{{2.0}}))(0, 0) == doctest::Approx(2));
  const Scratch scratch;
  save(wide, scratch.path("wide"));
  const char* const advice = "expected constants that float can hold, found 1e+50";
  CHECK_ERROR(Model<Tiny>(), advice);
  CHECK_ERROR(Model<Tiny>(Model<Tiny, double>()), advice);
  CHECK_ERROR(load<Tiny>(scratch.path("wide")), advice);

  using Shrinking = Law<1e-50 * x + symbols::conditioned<"t">>;
  CHECK_ERROR((Model<Coupling<4, Inverted<Shrinking>, Mlp<8>>>()), "found 1e-50");
  CHECK_NOTHROW(Model<Chain<On<Vec<1>>, Elementwise<x * 1e-30 + 1e-50>>>());
}

TEST_CASE("a bad row is blamed, and not the optimiser") {
  Model<Bijective<Base<Uniform<>>, On<Vec<1, unit_interval>>>, double> uniform;
  const Matrix rows{{0.2}, {0.7}, {1.5}};
  const Matrix inside = rows.topRows(2);
  const FitOptions options = silently({.steps = 5, .batch = 1});
  const char* const blame =
      "data, row 2, column 0: expected a number in the support [0, 1], found 1.5";
  CHECK_ERROR(fit(uniform, rows, Likelihood{}, options), blame);
  CHECK_ERROR(fit(uniform, Dataset(inside).validated_on(Dataset(rows)), Likelihood{}, options),
              std::string("validation ") + blame);
  const auto stream = [&](const BatchRequest& request) {
    return Dataset(request.step < 3 ? inside : rows);
  };
  CHECK_ERROR(fit(uniform, stream, Likelihood{}, options), std::string("step 3, ") + blame);
  CHECK_NOTHROW(fit(uniform, Dataset(rows).weighted(Matrix{{1}, {1}, {0}}), Likelihood{}, options));

  Model<Line, double> line;
  Matrix y = Matrix::Ones(40, 1);
  y(17, 0) = -1;
  const auto loss = [](auto& net, const auto& in, const auto& out) {
    return sum(square(net(in) - log(out)));
  };
  CHECK_ERROR(fit(line, normal(40, 2), y, loss, silently({.batch = 8})), "data, row 17: expected");

  // A row that spoils the start of an ActNorm is found before the first step.
  Model<SmallFlow, double> flow;
  Matrix x = normal(40, 4).cwiseAbs();
  x(17, 0) = -1;
  const auto of_logs = [](auto& net, const auto& v) { return -net.log_prob(log(v)); };
  CHECK_ERROR(fit(flow, x, of_logs, silently({.batch = 1})), "data, row 17: expected");
  CHECK(same_numbers(flow, Model<SmallFlow, double>()));
}

// What stays on disk follows the file when that changes, and a copy does not.
TEST_CASE("a mapped file of another type of number stays on disk, however it is passed") {
  const Scratch scratch;
  const auto path = scratch.path("rows.npy");
  const Matrix rows = normal(40, 6).cwiseAbs();
  write_npy(path, rows);
  const auto overwrite = [&](const Matrix& numbers) {
    std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
    const std::streamsize bytes = numbers.size() * std::streamsize{sizeof(double)};
    file.seekp(-bytes, std::ios::end).write(reinterpret_cast<const char*>(numbers.data()), bytes);
  };
  const auto dataset_of = [](const auto& all) {
    return Dataset<float>(all.leftCols(4)).given(all.col(4)).weighted(all.col(5));
  };
  const auto flow = perturbed<GivenFlow, float>();
  const Dataset<float> data = dataset_of(MappedMatrix<double>(path));
  const auto given = flow.given(MappedMatrix<double>(path).col(4));
  const Matrix changed = rows.array() + 1;
  overwrite(changed);
  CHECK(gradient(flow, data, Likelihood{}).loss ==
        gradient(flow, dataset_of(changed), Likelihood{}).loss);
  const Batch<float> y = changed.leftCols(4).cast<float>();
  const Batch<float> t = changed.col(4).cast<float>();
  const MappedMatrix<double> mapped(path);
  CHECK(difference(given.log_prob(mapped.leftCols(4)), flow.given(t).log_prob(y)) == 0);
  CHECK(detail::hold<float>(mapped, false, {}, "input").other == mapped.data());

  Model<Line> line;
  FitOptions options = silently({.steps = 2, .learning_rate = 0});
  options.on_step = [&](const FitReport& /*report*/) { return overwrite(100 * rows), true; };
  const FitReport report = fit(line, mapped.leftCols(2), mapped.col(2), SquaredError{}, options);
  CHECK(report.losses[1] > 100 * report.losses[0]);
}

}  // namespace
