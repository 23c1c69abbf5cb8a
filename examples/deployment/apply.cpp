// Runs any saved model on a table. This program knows no network type.
#include <filesystem>
#include <iostream>
#include <leftinv/any_model.hpp>
#include <leftinv/io/table.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "support/example.hpp"

using namespace leftinv;

namespace {

// The numbers that the task reads from each row, beside the context.
Eigen::Index width_for(const std::string& task, const AnyModel<double>& model) {
  if (task == "forward" || task == "log_det") return model.inputs();
  if (task == "inverse" || task == "log_prob" || task == "score") return model.outputs();
  if (task == "sample") return 0;
  throw Error(
      "task: expected forward, inverse, log_det, log_prob, score, sample or describe, found '" +
      task + "'");
}

Table named(const std::string& stem, const Batch<double>& values) {
  Table table{{}, values};
  for (Eigen::Index i = 1; i <= values.cols(); ++i)
    table.names.push_back(values.cols() == 1 ? stem : stem + std::to_string(i));
  return table;
}

Table inverse_of(const AnyModel<double>& model, const Batch<double>& y) {
  const auto x = model.checked_inverse(y);
  if (!x.ok()) {
    std::cout << x.failed_rows.size() << " rows have no accurate inverse. The first is row "
              << x.failed_rows[0] + 1 << ": " << to_string(x.status[x.failed_rows[0]]) << ".\n";
  }
  return named("x", x.values);
}

Table answer(const std::string& task, const AnyModel<double>& model, const Batch<double>& rows) {
  if (task == "forward") return named("y", model(rows));
  if (task == "inverse") return inverse_of(model, rows);
  if (task == "log_det") return named(task, model.log_det(rows));
  if (task == "log_prob") return named(task, model.log_prob(rows));
  return named(task, score(model)(rows).inputs);
}

// `count` samples for each row of the context, in its order.
Table samples_of(const AnyModel<double>& model, const Batch<double>& context, int count, int seed) {
  if (count < 1) throw Error("--samples: expected at least 1, found " + std::to_string(count));
  if (model.context_size() == 0) return named("y", model.sample(count, Seed{seed}));
  Batch<double> repeated(context.rows() * count, context.cols());
  for (Eigen::Index row = 0; row < repeated.rows(); ++row)
    repeated.row(row) = context.row(row / count);
  return named("y", model.given(repeated).sample(repeated.rows(), Seed{seed}));
}

Batch<double> read_rows(const std::filesystem::path& file, const std::string& columns,
                        Eigen::Index context, Eigen::Index width) {
  if (file.empty()) throw Error("file: expected a table for this task, found none");
  TableOptions options;
  std::istringstream list(columns);
  for (std::string name; std::getline(list, name, ',');) options.columns.push_back(name);
  const Table table = read_table(file, options);
  for (const std::string& name : table.left_out)
    std::cout << "Left out: the column \"" << name << "\", which holds labels or no numbers.\n";
  if (table.values.cols() == context + width) return table.values;
  throw Error(file.string() + ": expected " + std::to_string(context + width) +
              " columns, of which the first " + std::to_string(context) +
              " are the context, found " + std::to_string(table.values.cols()) +
              "; choose them with --columns");
}

}  // namespace

int main(int argc, char** argv) {
  examples::Example example("apply", "Runs a saved model on a table, and writes TASK.csv.");
  std::filesystem::path saved;
  std::string task = "describe";
  std::filesystem::path file;
  std::string columns;
  int samples = 1000;
  int seed = 1;
  example.option("model", saved, "A file from save()");
  example.option("task", task, "forward, inverse, log_det, log_prob, score, sample or describe");
  example.option("file", file,
                 "A .csv, .tsv or .npy table: the context, if any, and then a sample");
  example.option("--columns", columns, "The columns to read, in that order, with commas between");
  example.option("--samples", samples, "How many to draw, for each row of the context");
  example.option("--seed", seed, "Of the samples");

  return example.run(argc, argv, [&] {
    if (saved.empty()) {
      const auto folder =
          std::filesystem::path(__FILE__).parent_path().parent_path().parent_path() /
          "tests/released/v2";
      saved = folder / "ring.safetensors";
      file = folder / "ring.csv";
      task = "log_prob";
    }
    const AnyModel<double> model = load_any<double>(saved);
    if (task == "describe") {
      std::cout << model.description();
      return;
    }
    const Eigen::Index width = width_for(task, model);
    const Eigen::Index given = model.context_size();
    const Batch<double> rows =
        given + width > 0 ? read_rows(file, columns, given, width) : Batch<double>();
    const Batch<double> context = rows.leftCols(given);
    const Table result = task == "sample" ? samples_of(model, context, samples, seed)
                                          : answer(task, given > 0 ? model.given(context) : model,
                                                   rows.rightCols(width));
    write_table(example.output(task + ".csv"), result);
    std::cout << "Wrote " << example.output(task + ".csv").string() << ".\n";
    example.metric("rows", static_cast<double>(result.values.rows()));
    if (!example.is_checked()) return;
    example.metric("mean_log_prob", result.values.mean());
    example.expect("mean_log_prob", {-1.84857, -1.84856});  // as the model's own type gives
  });
}
