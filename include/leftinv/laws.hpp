// The identities that every layer obeys, tested against finite differences and a C compiler. Which
// apply follows from the network's facts.
#pragma once

#include <algorithm>
#include <cmath>
#include <locale>
#include <sstream>
#include <string>
#include <vector>

#include "leftinv/laws/c_program.hpp"
#include "leftinv/laws/densities.hpp"
#include "leftinv/laws/numbers.hpp"
#include "leftinv/laws/tangents.hpp"
#include "leftinv/laws/training.hpp"
#include "leftinv/laws/without_type.hpp"
#include "leftinv/leftinv.hpp"

namespace leftinv {

struct LawOptions {
  Grid grid = {};
  double perturbation = 0.1;                      // the deviation added to each initial parameter
  double spread = 1;                              // of the inputs
  double tolerance = 1e-9;                        // of a round trip
  double emitted = 1e-12;                         // of C against C++
  std::vector<std::string> c_compilers = {"cc"};  // shell commands that take gcc's options
};

// The error is |found - expected| / (1 + |expected|) at its largest.
struct LawResult {
  std::string name;
  double error = 0;
  double tolerance = 0;

  [[nodiscard]] bool holds() const { return error <= tolerance; }
};

struct LawReport {
  std::vector<LawResult> laws;

  [[nodiscard]] bool ok() const { return std::ranges::all_of(laws, &LawResult::holds); }
};

inline std::string to_string(const LawReport& report) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text.precision(2);
  for (const LawResult& law : report.laws) {
    text << (law.holds() ? "holds   " : "BROKEN  ") << law.name << ": error " << law.error
         << ", allowed " << law.tolerance << "\n";
  }
  return text.str();
}

namespace detail::laws {

template <class F, class T>
auto at_context(const Model<F, T>& model, const Batch<T>& context) {
  if constexpr (context_size<F> > 0) {
    return model.given(context);
  } else {
    return model.with(Threads{1});
  }
}

// A weighted sum of all that the network computes, in both directions.
template <class F>
struct Everything {
  static constexpr Side data = Side::input;

  auto operator()(auto& net, const auto& x) const {
    const auto weighted = [&](const auto& v) {
      return sum(v * net.constant(v.rows(), v.sites(),
                                  [](int i, int j) { return std::sin(1 + i + 7 * j); }));
    };
    // At shrunk values the two directions do not cancel.
    constexpr bool roomy = output_space<F>.is_whole() && (BijectiveMap<F> || !HasLogDet<F>);
    if constexpr (HasLogDet<F>) {
      const auto there = net.forward_with_log_det(x);
      const auto back = net.inverse_with_log_det(roomy ? 0.9 * there.values : there.values);
      return weighted(there.values) + weighted(back.values) + there.log_det + 0.5 * back.log_det;
    } else if constexpr (InjectiveMap<F>) {
      const auto y = net(x);
      return weighted(y) + weighted(net.inverse(roomy ? 0.9 * y : y));
    } else {
      return weighted(net(x));
    }
  }
};

template <class F>
void test_gradients(Model<F, double> model, const Matrix& x, const Matrix& context,
                    LawReport& report) {
  const auto data = [&](const Matrix& rows) {
    return context.cols() > 0 ? Dataset<double>(rows).given(context) : Dataset<double>(rows);
  };
  Objective<double> objective(model, Everything<F>{}, {.inputs = true});
  const Gradient<double> found = objective(data(x));
  const auto at_inputs = [&](const Matrix& rows) { return objective(data(rows)).losses.sum(); };
  report.laws.push_back({"gradient for inputs", gradient_error(at_inputs, x, found.inputs), 2e-5});
  if constexpr (context_size<F> > 0) {
    const auto at_contexts = [&](const Matrix& rows) {
      return objective(Dataset<double>(x).given(rows)).losses.sum();
    };
    report.laws.push_back(
        {"gradient for the context", gradient_error(at_contexts, context, found.context), 2e-5});
  }
  if constexpr (BijectiveMap<F>) {
    const auto again =
        gradient(model, data(x), Everything<F>{}, {.inputs = true, .recompute = true});
    const double error = std::max({difference(again.parameters, found.parameters),
                                   difference(again.inputs, found.inputs),
                                   difference(again.context, found.context)});
    report.laws.push_back({"gradient by recomputation", error, 1e-7});
  }
  const Matrix theta =
      Eigen::Map<const Matrix>(model.parameters().data(), found.parameters.size(), 1);
  const auto at_parameters = [&](const Matrix& numbers) {
    model.set_parameters({numbers.data(), static_cast<std::size_t>(numbers.size())});
    return objective(data(x)).loss;
  };
  report.laws.push_back(
      {"gradient for parameters", gradient_error(at_parameters, theta, found.parameters), 2e-5});
}

// Compares all that the model's C offers at x.
template <class F, class T>
void test_emitted(const Model<F, T>& model, const Batch<T>& x, const Batch<T>& context,
                  const LawOptions& options, LawReport& report) {
  const auto net = at_context(model, context);
  const Batch<T> y = net(x);
  const std::string header = emit_c(model, "net");
  std::vector<EmittedCall> calls{{"forward", widened(x), {widened(y)}}};
  if constexpr (InjectiveMap<F>)
    calls.push_back({"inverse", widened(y), {widened(net.inverse(y))}});
  if constexpr (HasLogDet<F>) {
    const Matrix log_det = widened(net.log_det(x));
    const auto back = net.inverse_with_log_det(y);
    calls.push_back({"log_det", widened(x), {log_det}});
    calls.push_back({"forward_with_log_det", widened(x), {widened(y), log_det}});
    calls.push_back(
        {"inverse_with_log_det", widened(y), {widened(back.values), widened(back.log_det)}});
  }
  if constexpr (requires { net.log_prob(y); }) {
    calls.push_back({"log_prob", widened(y), {widened(net.log_prob(y))}});
    calls.push_back({"log_prob",
                     off_support(widened(y), output_space<F>),
                     {Matrix::Constant(y.rows(), 1, -never)}});
    // Only the adjoints of sums over pairs of nodes have no C.
    if (header.find("There is no net_score: pair_") == std::string::npos) {
      const Gradient<T> slopes =
          score(model)(context.cols() > 0 ? Dataset<T>(y).given(context) : Dataset<T>(y));
      calls.push_back({"score", widened(y), {widened(slopes.inputs)}});
      if (context.cols() > 0) calls.back().expected.push_back(widened(slopes.context));
      calls.back().expected.push_back(widened(slopes.losses));
    }
  }
  for (const std::string& compiler : options.c_compilers) {
    const double error =
        c_error(compiler, header, sizeof(T) == 4 ? "float" : "double", calls, widened(context));
    report.laws.push_back({"emitted C under " + compiler, error, options.emitted});
  }
}

}  // namespace detail::laws

// In double, at seeded inputs and perturbed parameters. It is evidence, and proves nothing.
template <class F>
[[nodiscard]] LawReport test_laws(const LawOptions& options = {}) {
  using namespace detail::laws;
  Model<F, double> model(options.grid, Seed{1});
  const int rows = std::max(detail::Access::network(model).lanes(), 16) + 5;  // over a tile
  perturb(model, options.perturbation, 2);
  const Matrix x = inputs_for(input_space<F>, options.grid, rows, options.spread);
  const Matrix context = normal(x.rows(), context_size<F>, 4);
  const auto net = at_context(model, context);
  const Matrix y = net(x);
  const bool in_range = y.allFinite() && lies_in(output_space<F>, y);
  LawReport report{{{"values in the stated range", in_range ? 0 : never, 0}}};
  if (!y.allFinite()) return report;
  const auto law = [&](const char* name, const Matrix& found, const Matrix& expected, double most) {
    report.laws.push_back({name, difference(found, expected), most});
  };

  const Matrix first_context = context.topRows(1);
  const auto first = at_context(model, first_context);
  const Matrix x0 = x.topRows(1);
  const Matrix y0 = y.topRows(1);
  law("one sample as in a batch", first(x0), y0, 1e-11);
  if constexpr (InjectiveMap<F>) {
    law("round trip", net.inverse(y), x, options.tolerance);
    law("round trip of one sample", first.inverse(y0), x0, options.tolerance);
  }
  if constexpr (stretch_of<F> != Stretch{}) {
    const auto forward = [&](const Matrix& v) -> Matrix { return net(v); };
    report.laws.push_back(
        {"distances within the bounds", stretch_error(forward, x, stretch_of<F>), 1e-9});
  }
  if constexpr (detail::HasLogDet<F>) {
    const Matrix log_det = net.log_det(x);
    const double numerical =
        numerical_log_det([&](const Matrix& z) -> Matrix { return first(z); }, x0);
    report.laws.push_back({"log-det of the Jacobian", gap(log_det(0, 0), numerical), 1e-5});
    law("log-det of the inverse", net.inverse_with_log_det(y).log_det, -log_det,
        10 * options.tolerance);
  }
  [[maybe_unused]] const auto density_laws = [&](const std::string& name,
                                                 const LogProb& log_density, const Matrix& inside,
                                                 const Space& support) {
    report.laws.push_back({name + " is never NaN", nans_in_tails(log_density, inside), 0});
    report.laws.push_back({name + " is minus infinity off the support",
                           mass_off_support(log_density, inside, support), 0});
  };
  if constexpr (requires { net.log_prob(y); }) {
    density_laws(
        "log_prob", [&](const Matrix& v) -> Matrix { return net.log_prob(v); }, y, output_space<F>);
  }
  if constexpr (requires { net.base_log_prob(x); }) {
    density_laws(
        "base_log_prob", [&](const Matrix& z) -> Matrix { return net.base_log_prob(z); }, x,
        input_space<F>);
  }
  test_gradients(model, x, context, report);
  const Matrix few = x.topRows(5);
  const auto& network = detail::Access::network(model);
  const auto& manner = detail::Access::manner(first);
  report.laws.push_back({"forward mode", tangent_error({&network, false}, manner, few), 2e-5});
  if constexpr (BijectiveMap<F>) {
    report.laws.push_back(
        {"forward mode of the inverse", tangent_error({&network, true}, manner, first(few)), 2e-5});
  }
  report.laws.push_back({"a row of weight 0 changes nothing",
                         effect_of_weightless_rows(model, Everything<F>{}, x, context), 0});
  if constexpr (HasUnits<F>) {
    report.laws.push_back({"a fit in other units gives the same density",
                           effect_of_units<F>(options.grid, options.perturbation, y, context),
                           1e-6});
  }

  const Scratch scratch;
  save(model, scratch.path("model.safetensors"));
  const auto loaded = load<F, double>(scratch.path("model.safetensors"));
  law("save and load", at_context(loaded, context)(x), y, 0);
  report.laws.push_back(
      {"load without the type",
       effect_of_losing_the_type(model, scratch.path("model.safetensors"), x, context),
       10 * options.tolerance});

  test_emitted<F, double>(model, x, context, options, report);
  return report;
}

}  // namespace leftinv
