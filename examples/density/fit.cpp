// Fits the flow to the table that density.cpp has read. TABLE_SHAPE is "columns, context columns".
#include <algorithm>
#include <filesystem>
#include <iostream>
#include <leftinv/io/table.hpp>
#include <leftinv/leftinv.hpp>
#include <numeric>
#include <span>
#include <stdexcept>
#include <vector>

#include "density/flow.hpp"
#include "density/gaussian.hpp"
#include "support/example.hpp"
#include "support/plot.hpp"

#ifndef TABLE_SHAPE
#define TABLE_SHAPE 3, 1
#endif

using namespace leftinv;
using examples::Rows;

namespace {

using Flow = examples::TableFlow<TABLE_SHAPE>;
constexpr int columns = input_space<Flow>.channels;
constexpr int given = context_size<Flow>;

// A model or a dataset, with the context of these rows if there is any.
auto in_context(const auto& subject, const Rows& rows) {
  if constexpr (given > 0) {
    return subject.given(Rows(rows.leftCols(given)));
  } else {
    return subject;
  }
}

Dataset<double> dataset_of(const Rows& rows) {
  return in_context(Dataset<double>(Rows(rows.rightCols(columns))), rows);
}

// Cycles through `order`.
Rows take(const Rows& all, const std::vector<long>& order, long first, long count) {
  Rows part(count, all.cols());
  for (long i = 0; i < count; ++i) part.row(i) = all.row(order[(first + i) % order.size()]);
  return part;
}

// Each pair of the last columns, within the range of the data.
void draw_pairs(const Table& data, const Table& drawn, const std::filesystem::path& path) {
  const long shown = std::min(columns + given, 6);
  const long first = std::min<long>(given, columns + given - shown);
  const auto points = [](const Table& table, long column) {
    return table.values.col(column).head(std::min<long>(table.values.rows(), 1500));
  };
  const auto axis = [&](long column) {
    const examples::Range range{data.values.col(column).minCoeff(),
                                data.values.col(column).maxCoeff()};
    return examples::Axis{.label = data.names[column], .limits = range};
  };
  const int size = shown > 2 ? 280 : 420;
  examples::Figure figure({static_cast<int>(shown), size, size});
  for (long i = first; i < first + shown; ++i) {
    for (long j = first; j < first + shown; ++j) {
      if (i == j) {
        figure.panel("", axis(j))
            .histogram(data.values.col(j), 30, {.label = "data", .opacity = 0.6}, axis(j).limits)
            .histogram(drawn.values.col(j), 30, {.label = "flow", .opacity = 0.6}, axis(j).limits);
      } else {
        const Table& table = j < i ? data : drawn;
        const examples::Style style{.color = examples::colors::series(j < i ? 0 : 1), .size = 1.2};
        figure.panel("", axis(j), axis(i)).scatter(points(table, j), points(table, i), style);
      }
    }
  }
  figure.save(path);
}

}  // namespace

int main(int argc, char** argv) {
  examples::Example example("density", "Fits a flow to the table in the output folder.");
  int steps = 3000;
  int samples = 1000;
  example.option("--steps", steps, "The most training steps");
  example.option("--samples", samples, "Rows to draw");

  return example.run(argc, argv, [&] {
    Table table =
        read_table(example.output("chosen-columns.csv"),
                   {.header = true, .delimiter = ',', .decimal_mark = '.', .title_lines = 0});
    const long rows = table.values.rows();
    std::vector<long> order(rows);
    std::iota(order.begin(), order.end(), 0);
    Random(Seed{1}).shuffle(std::span(order));

    // The validation rows choose the step to keep. The test rows have no part in any choice.
    const long held = std::min(rows * 15 / 100, 20000L);
    const Rows test = take(table.values, order, 0, held);
    const Rows validation = take(table.values, order, held, held);
    const Rows train = take(table.values, order, 2 * held, rows - 2 * held);

    const examples::Gaussian gaussian(train, table.names, given);
    Model<Flow, double> flow{Seed{1}};
    gaussian.start(flow, given);
    const Model<Flow, double> start = flow;
    FitReport report =
        fit(flow, dataset_of(train).validated_on(dataset_of(validation)), Likelihood{},
            {.steps = example.quick() ? std::min(steps, 50) : steps,
             .warmup = 50,
             .clip = 10,
             .validate_every = static_cast<int>(std::clamp(held / 50, 5L, 200L)),
             .patience = 30,
             .frozen = {"3", "4", "5"}});
    if (report.best_validation_loss >= gaussian.nll(validation, given)) {
      std::cout
          << "No step beat the Gaussian on the validation rows, so the flow stays equal to it.\n";
      flow = start;
      report.best_step = 0;
    }

    const Rows held_out = test.rightCols(columns);
    example.metric("train_rows", static_cast<double>(train.rows()));
    example.metric("test_rows", static_cast<double>(held));
    example.metric("best_step", report.best_step);
    example.metric("nll", -in_context(flow, test).log_prob(held_out).mean());
    example.metric("gaussian_nll", gaussian.nll(test, given));
    example.expect("gaussian_nll", {8.6, 8.75});
    example.expect("nll", {7, 8.45});  // 8.18, and the Gaussian's untrained

    // Samples keep the contexts of the table's rows.
    Table drawn{table.names, take(table.values, order, 0, samples)};
    drawn.values.rightCols(columns) = in_context(flow, drawn.values).sample(samples, Seed{2});
    write_table(example.output("samples.csv"), drawn);
    table.values = take(table.values, order, 0, rows);
    draw_pairs(table, drawn, example.output("pairs.png"));
    save(flow, example.output("model.safetensors"));
    emit_c(flow, "density", example.output("density.h"));
    std::cout << "Wrote samples.csv, pairs.png, density.h and model.safetensors, whose type is "
              << "TableFlow<" << columns << ", " << given << "> in examples/density/flow.hpp.\n";
  });
}
