// Learns the density of a table, or of some of its columns given the others, and draws new rows.
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <iostream>
#include <leftinv/io/table.hpp>
#include <leftinv/leftinv.hpp>
#include <leftinv/runtime/training/signed_weights.hpp>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "flows/density/bounds.hpp"
#include "flows/density/observations.hpp"
#include "flows/density/pairs.hpp"
#include "flows/density/table.hpp"
#include "flows/density/training.hpp"
#include "flows/density/units.hpp"
#include "support/example.hpp"

using namespace leftinv;
using namespace examples;
using detail::fail;
using Eigen::Index;

namespace {

// Three measurements that depend on the hour, for a run without a file.
void write_weather(const std::filesystem::path& file) {
  Random random(Seed{1});
  leftinv::Table weather{{"hour", "temperature", "wind", "humidity"}, {}};
  weather.values.resize(4000, 4);
  for (auto row : weather.values.rowwise()) {
    const double hour = 24 * random.uniform();
    const double front = random.uniform() < 0.35 ? 1 : 0;
    const double temperature = 15 - 5 * std::cos(0.26 * hour) - 9 * front + random.normal();
    row << hour, temperature, std::exp(1 + front + 0.3 * random.normal()),
        50 + 0.2 * std::pow(temperature - 13, 2) + 2 * random.normal();
  }
  write_table(file, weather);
}

// The rows in a random order. Those of `test` have no part in any choice.
struct Split {
  WeightedRows test, validation, training;

  explicit Split(const WeightedRows& rows) {
    Indices order(rows.size());
    std::iota(order.begin(), order.end(), 0);
    Random(Seed{1}).shuffle(std::span(order));
    const Index held =
        std::min(rows.size() * 15 / 100, std::clamp<Index>(rows.size() / 20, 500, 20000));
    test = rows.pick(std::span(order).first(held));
    validation = rows.pick(std::span(order).subspan(held, held));
    training = rows.pick(std::span(order).subspan(2 * held));
    for (const WeightedRows* part : {&test, &validation, &training}) {
      if (part->weights.sum() > 0) continue;
      fail("--weights: expected a positive sum in each part of the table, found none in ",
           part->size(), " random rows. Weights that cancel so nearly need more rows");
    }
  }
};

// The negative log-likelihood, in nats a row. An integer counts by its probability. Negative
// weights are treated as `fit` treats them on validation rows.
double nll(const auto& density, const WeightedRows& rows) {
  const MassOptions options{.points = rows.integers.empty() ? 1 : 64};
  const Eigen::VectorXd losses = -log_mass(density, rows.data(), rows.integers, options);
  const Eigen::VectorXd shares = rows.weights / rows.weights.sum();
  return detail::capped_mean(
      rows.size(), [&](Index i) { return losses[i]; }, [&](Index i) { return shares[i]; });
}

double gaussian_nll(const Split& split) {
  struct AtContext {
    BestGaussian gaussian;
    Rows context;

    [[nodiscard]] Eigen::VectorXd log_prob(const Rows& data) const {
      return gaussian.log_prob(side_by_side(context, data), context.cols());
    }
  };
  const Rows rows = split.training.with_noise(Seed{4});
  BestGaussian gaussian(rows, split.training.weights);
  if (!gaussian.left.allFinite()) gaussian = {rows, split.training.weights.cwiseAbs()};
  return nll(AtContext{gaussian, split.test.context()}, split.test);
}

// The intervals that the flow fills: those of the columns after the context, or of their cells.
std::vector<Interval> settle_bounds(WeightedRows& rows, const Names& names,
                                    std::vector<Interval> bounds) {
  for (Index j = rows.given; j < rows.values.cols(); ++j) {
    if (std::ranges::count(rows.integers, j - rows.given) > 0) {
      bounds[j] = cells_within(with_evident_ends(rows.values.col(j), bounds[j], names[j]));
    } else {
      move_off_bounds(rows.values.col(j), bounds[j], names[j]);
    }
  }
  return {bounds.begin() + rows.given, bounds.end()};
}

// Guesses the file's format first, and falls back on the format of the training table.
leftinv::Table read_given(const std::filesystem::path& file, const Names& names,
                          const TableOptions& format) {
  try {
    return read_observations(file, names);
  } catch (const Error&) {
    return read_observations(file, names, format);
  }
}

// Each row of the result is a context followed by one sample at that context.
Rows draw(const AnyModel<double>& flow, const Rows& contexts, const Indices& integers) {
  const Rows drawn = at(flow, contexts).with(Threads{0}).sample(contexts.rows(), Seed{2});
  if (!drawn.allFinite())
    fail("expected finite samples, found others. A context may be too far from the table's rows");
  return side_by_side(contexts, rounded(drawn, integers));
}

struct Format {
  std::string header;
  std::string delimiter;
  std::string decimal_mark;
  int title_lines = -1;

  [[nodiscard]] TableOptions options() const {
    const std::string between = delimiter == "tab" ? "\t" : delimiter;
    if (!header.empty() && header != "yes" && header != "no")
      fail("--header: expected yes or no, found ", header);
    if (between.size() > 1 || decimal_mark.size() > 1)
      fail("--delimiter and --decimal-mark: expected one character, found more");
    TableOptions all;
    if (!header.empty()) all.header = header == "yes";
    if (!between.empty()) all.delimiter = between[0];
    if (!decimal_mark.empty()) all.decimal_mark = decimal_mark[0];
    if (title_lines >= 0) all.title_lines = title_lines;
    return all;
  }
};

}  // namespace

int main(int argc, char** argv) {
  Example example("density", "Learns the density of a table, and draws new rows.");
  std::filesystem::path file;
  Names columns;
  Names context;
  Names bounds_texts;
  std::string weights;
  std::filesystem::path given_file;
  int steps = 8000;
  int samples = 0;
  Format format;
  example.option("file", file, "A .csv, .tsv or .npy file; without one, made-up weather");
  example.option("--columns", columns, "Names or numbers from 1, between commas; by default all");
  example.option("--context", context, "Columns to condition on, in the same form");
  example.option("--bounds", bounds_texts, "Intervals that hold columns, as in t0=-1:1,t1=0:inf");
  example.option("--weights", weights, "A column with a weight for each row, of either sign");
  example.option("--given", given_file, "A table of contexts at which to draw");
  example.option("--steps", steps, "The most training steps");
  example.option("--samples", samples,
                 "Rows to draw, by default as many as the table has; with --given, for each of its "
                 "rows, by default 1000");
  example.option("--header", format.header, "yes or no, if the guess is wrong");
  example.option("--delimiter", format.delimiter, "One character or tab, if the guess is wrong");
  example.option("--decimal-mark", format.decimal_mark, ". or , if the guess is wrong");
  example.option("--title-lines", format.title_lines, "Lines to skip; by default a guess");

  return example.run(argc, argv, [&] {
    if (steps < 0 || samples < 0)
      fail("--steps and --samples: expected numbers from 0, found a negative one");
    for (Names* list : {&columns, &context, &bounds_texts}) std::erase(*list, "");
    if (file.empty()) {
      write_weather(file = example.output("weather.csv"));
      if (columns.empty() && context.empty()) context = {"hour"};
    }
    const Index given = std::ssize(context);
    if (!weights.empty()) context.insert(context.begin(), weights);
    leftinv::Table table = read_columns(file, format.options(), context, columns);
    const std::vector<Interval> bounds = bounds_of(
        {table.names.begin() + (weights.empty() ? 0 : 1), table.names.end()}, bounds_texts);
    WeightedRows rows{.given = given};
    rows.weights = weights.empty() ? Eigen::VectorXd::Ones(table.values.rows())
                                   : take_weights(table, file.string());
    check_shape(table, given, file.string());
    require_within(table, bounds, file.string());
    rows.values = table.values;
    rows.integers = integer_columns(table, given);
    const std::vector<Interval> filled = settle_bounds(rows, table.names, bounds);

    std::optional<leftinv::Table> observed;
    if (!given_file.empty()) {
      if (given == 0) fail("--given: expected --context to name its columns, found no context");
      observed = read_given(given_file, {table.names.begin(), table.names.begin() + given},
                            format.options());
      require_within(*observed, bounds, given_file.string());
      note_novelties(*observed, rows.context());
    }
    if (samples == 0) samples = observed ? 1000 : static_cast<int>(rows.size());
    require_room(observed ? observed->values.rows() : 1, samples, table.values.cols());

    const Split split(rows);
    check_training_rows(split.training, table.names);
    const Trained trained = train(Units(split.training, filled), split.training, split.validation,
                                  example.quick() ? std::min(steps, 50) : steps);
    const AnyModel<double>& flow = trained.flow;
    if (trained.best_step == 0)
      std::cout << "No step beat the start on the validation rows, so the flow stays there.\n";

    example.metric("rows", static_cast<double>(rows.size()));
    example.metric("train_rows", static_cast<double>(split.training.size()));
    example.metric("test_rows", static_cast<double>(split.test.size()));
    example.metric("weight_decay", trained.weight_decay);
    example.metric("best_step", trained.best_step);
    example.metric("nll", nll(at(flow, split.test.context()), split.test));
    example.metric("gaussian_nll", gaussian_nll(split));
    example.expect("gaussian_nll", {8.6, 8.75});
    example.expect("nll", {6, 7.5});  // 6.66, and the Gaussian's untrained

    const Rows contexts = observed ? repeated(observed->values, samples)
                                   : rows_at(rows.context(), in_proportion(rows.weights, samples));
    write_table(example.output("samples.csv"), {table.names, draw(flow, contexts, rows.integers)});
    write_table(example.output("chosen-columns.csv"), table);
    save(flow, example.output("model.safetensors"));
    emit_c(flow, "density", example.output("density.h"));
    const Rows shown =
        rows_at(table.values, in_proportion(rows.weights, std::min<Index>(rows.size(), 20000)));
    draw_pairs({table.names, shown},
               {table.names, draw(flow, shown.leftCols(given), rows.integers)}, given,
               example.output("pairs.png"));
    std::cout << "Wrote samples.csv, pairs.png, density.h and model.safetensors, whose type is "
              << "TableFlow<" << rows.columns() << ", " << given
              << "> in examples/flows/density/flow.hpp.\n";
  });
}
