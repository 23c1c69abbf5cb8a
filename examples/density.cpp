// Learns the density of a table. A flow's width is part of its type, so this program only reads and
// checks the table; density.sh then builds density/fit.cpp for its shape, and runs that.
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <leftinv/base/random.hpp>
#include <leftinv/io/table.hpp>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/example.hpp"

using namespace leftinv;
using Names = std::vector<std::string>;

namespace {

constexpr int fewest_rows = 20;
constexpr int most_columns = 128;

Names split_at_commas(const std::string& list) {
  Names names;
  std::istringstream text(list);
  for (std::string name; std::getline(text, name, ',');) names.push_back(name);
  return names;
}

// Three measurements that depend on the hour, for a run without a file.
void write_weather(const std::filesystem::path& file) {
  Random random(Seed{1});
  Table weather{{"hour", "temperature", "wind", "humidity"}, {}};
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

Table read_all(const std::filesystem::path& file, const TableOptions& options) {
  Table all = read_table(file, options);
  for (const std::string& name : all.left_out)
    std::cout << "Left out: the column \"" << name << "\", which holds labels or no numbers.\n";
  return all;
}

// The context columns, then the chosen ones, which by default are all the others.
Table read_columns(const std::filesystem::path& file, TableOptions options, const Names& context,
                   const Names& chosen) {
  if (context.empty() && chosen.empty()) return read_all(file, options);
  const Table all = chosen.empty() ? read_all(file, options) : Table{};
  options.columns = context;
  options.columns.insert(options.columns.end(), chosen.begin(), chosen.end());
  Table table = read_table(file, options);
  std::vector<long> others;
  for (long j = 0; j < all.values.cols(); ++j) {
    bool is_context = false;
    for (long k = 0; k < table.values.cols(); ++k)
      is_context |= table.names[k] == all.names[j] && table.values.col(k) == all.values.col(j);
    if (!is_context) others.push_back(j);
  }
  table.values.conservativeResize(Eigen::NoChange, table.values.cols() + std::ssize(others));
  for (const long j : others) {
    table.values.col(std::ssize(table.names)) = all.values.col(j);
    table.names.push_back(all.names[j]);
  }
  return table;
}

void check(const Table& table, long given, const std::string& file) {
  const auto refuse = [&](const std::string& why) { throw std::runtime_error(file + ": " + why); };
  const long rows = table.values.rows();
  const long columns = table.values.cols();
  if (columns == given || columns > most_columns) {
    refuse("expected a column besides the context, and at most " + std::to_string(most_columns) +
           " in all, found " + std::to_string(columns) + ". Choose with --columns");
  }
  if (const long needed = fewest_rows + 2 * columns; rows < needed) {
    refuse("expected at least " + std::to_string(needed) + " rows, found " + std::to_string(rows));
  }
  for (const std::string& name : constant_columns(table)) {
    refuse("the column \"" + name + "\" is constant, so it has no density and tells nothing. " +
           "Choose the others with --columns");
  }
  for (long j = given; j < columns; ++j) {
    const std::set<double> values(table.values.col(j).begin(), table.values.col(j).end());
    if (std::ssize(values) > std::min(20L, rows / 5)) continue;
    std::cout << "Note: the column \"" << table.names[j] << "\" has only " << values.size()
              << " values. A density piles up on those, which flatters the NLL; it may serve "
                 "better as --context.\n";
  }
}

}  // namespace

int main(int argc, char** argv) {
  examples::Example example("density", "Learns the density of a table, and draws new rows.");
  std::filesystem::path file;
  std::string columns;
  std::string context;
  std::string header;
  std::string delimiter;
  std::string decimal_mark;
  int title_lines = -1;
  int steps = 3000;
  int samples = 0;
  example.option("file", file, "A .csv, .tsv or .npy file; without one, made-up weather");
  example.option("--columns", columns, "Names or numbers from 1, between commas; by default all");
  example.option("--context", context, "Columns to condition on, in the same form");
  example.option("--steps", steps, "The most training steps");
  example.option("--samples", samples, "Rows to draw; by default as many as the table has");
  example.option("--header", header, "yes or no, if the guess is wrong");
  example.option("--delimiter", delimiter, "One character or tab, if the guess is wrong");
  example.option("--decimal-mark", decimal_mark, ". or , if the guess is wrong");
  example.option("--title-lines", title_lines, "Lines to skip; by default a guess");

  return example.run(argc, argv, [&] {
    if (delimiter == "tab") delimiter = "\t";
    if (!header.empty() && header != "yes" && header != "no")
      throw std::runtime_error("--header: expected yes or no, found " + header);
    if (delimiter.size() > 1 || decimal_mark.size() > 1)
      throw std::runtime_error(
          "--delimiter and --decimal-mark: expected one character, found more");
    if (steps < 0 || samples < 0)
      throw std::runtime_error(
          "--steps and --samples: expected numbers from 0, found a negative one");
    TableOptions options;
    if (!header.empty()) options.header = header == "yes";
    if (!delimiter.empty()) options.delimiter = delimiter[0];
    if (!decimal_mark.empty()) options.decimal_mark = decimal_mark[0];
    if (title_lines >= 0) options.title_lines = title_lines;

    if (file.empty()) {
      write_weather(file = example.output("weather.csv"));
      if (columns.empty() && context.empty()) context = "hour";
    }
    const Names given = split_at_commas(context);
    const Table table = read_columns(file, options, given, split_at_commas(columns));
    check(table, std::ssize(given), file.string());
    write_table(example.output("chosen-columns.csv"), table);

    example.metric("rows", static_cast<double>(table.values.rows()));
    example.expect("rows", {4000, 4000});

    // For density.sh, a line each: the folder of the programs, the shape, and the arguments.
    std::ofstream plan(example.output("plan.txt"));
    plan << std::filesystem::absolute(argv[0]).parent_path().string() << '\n'
         << table.names.size() - given.size() << '.' << given.size() << '\n';
    if (example.quick()) plan << "--quick\n";
    if (example.is_checked()) return;
    plan << "--steps=" << steps << '\n'
         << "--samples=" << (samples > 0 ? samples : table.values.rows()) << '\n';
  });
}
