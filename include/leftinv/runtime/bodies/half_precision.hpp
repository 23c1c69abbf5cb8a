// The bodies of runtime/half_precision.hpp. Only parameters are rounded. They are unconstrained,
// so every fact of a type holds for the rounded ones as it does after a step of training.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "leftinv/base/half.hpp"
#include "leftinv/runtime/direct_weights.hpp"
#include "leftinv/runtime/half_precision.hpp"
#include "leftinv/runtime/route.hpp"
#include "leftinv/runtime/training/selection.hpp"

namespace leftinv::detail {

// Rounding a smaller matrix would save neither time nor room.
inline constexpr int least_halved_entries = 256;

// Why half precision cannot hold a matrix well, or an empty text if it can. Each input and output
// may have its own unit, so the usual size of entry (i, j) is r_i c_j / m, where those are the
// greatest sizes in its row, its column and the matrix. Rounding may move an entry by 2^-10 of its
// usual size or of its own.
template <class T>
std::string obstacle_to_half(std::span<const T> entries, std::size_t columns) {
  std::vector<double> of_row(entries.size() / columns);
  std::vector<double> of_column(columns);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const double size = std::abs(entries[i]);
    of_row[i / columns] = std::max(of_row[i / columns], size);
    of_column[i % columns] = std::max(of_column[i % columns], size);
  }
  const double greatest = std::ranges::max(of_row);
  if (greatest > 65504) return "it has entries beyond 65504";
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const double entry = entries[i];
    if (entry == 0) continue;
    const double usual = of_row[i / columns] / greatest * of_column[i % columns];
    if (std::abs(nearest_half(entry) - entry) > 0x1p-10 * std::max(usual, std::abs(entry))) {
      return "the entries in row " + std::to_string(i / columns) + " or column " +
             std::to_string(i % columns) + " are too small";
    }
  }
  return {};
}

// The log_prob of each row, or else its outputs.
template <class T>
std::vector<T> answers_to(const Network<T>& network, const Columns<T>& rows) {
  const bool has_density = network.definition().claims.has_density();
  const std::array<Stage<T>, 1> stages{{{&network}}};
  const Manner<T> manner{rows[context_column]};
  const Route<T> route(stages, manner);
  const auto require_width = [&](Column column, Index width) {
    if (rows[column].columns == width) return;
    fail("in_half_precision, ", column_names[column], ": expected ", width,
         " numbers in each row, found ", rows[column].columns);
  };
  require_width(x_column, (has_density ? route.output() : route.input()).numbers());
  require_width(context_column, network.outline().context_size);
  const Index count = rows[x_column].rows;
  const Index width = has_density ? 1 : route.output().numbers();
  std::vector<T> answers(count * width);
  route.run(has_density ? Task::log_prob : Task::forward, rows[x_column],
            {answers.data(), count, width, width});
  return answers;
}

// A row outside the support has no density before or after, and so no error.
inline double change_between(double before, double after) {
  if (before == after || (std::isnan(before) && std::isnan(after))) return 0;
  const double change = std::abs(after - before);
  return std::isnan(change) ? std::numeric_limits<double>::infinity() : change;
}

template <class T>
void note_errors(HalfReport& report, const Columns<T>& rows, const std::vector<T>& before,
                 const std::vector<T>& after) {
  const Index width = std::ssize(before) / rows[x_column].rows;
  double total = 0;
  double weights = 0;
  report.largest_error = 0;
  for (const Index row : counted_rows(rows)) {
    double error = 0;
    for (Index i = row * width; i < (row + 1) * width; ++i)
      error = std::max(error, change_between(before[i], after[i]));
    const double weight = std::abs(weight_of(rows, row));
    total += weight * error;
    weights += weight;
    report.largest_error = std::max(report.largest_error, error);
  }
  report.mean_error = total / weights;
}

template <class T>
LEFTINV_SETUP HalfReport round_to_half(Network<T>& network, const Columns<T>* rows) {
  std::vector<T> before;
  if (rows != nullptr) {
    check_columns(*rows, "in_half_precision, ");
    before = answers_to(network, *rows);
  }
  HalfReport report;
  report.is_in_nats = network.definition().claims.has_density();
  const Outline& outline = network.outline();
  const std::vector<bool> direct = direct_weights(network);
  std::vector<T> parameters(network.stored().begin(),
                            network.stored().begin() + outline.parameters);
  for (std::size_t i = 0; i < direct.size(); ++i) {
    const NamedBlock& block = outline.blocks[i];
    if (!direct[i] || block.size() < least_halved_entries) continue;
    const std::span<T> entries(parameters.data() + block.offset, block.size());
    if (const std::string reason = obstacle_to_half<T>(entries, block.columns); !reason.empty()) {
      report.kept.push_back({block.name, reason});
      continue;
    }
    for (T& entry : entries) entry = nearest_half(entry);
    report.rounded.push_back(block.name);
  }
  network.store(parameters, "in_half_precision");
  network.set_halved(report.rounded);
  if (rows != nullptr) note_errors(report, *rows, before, answers_to(network, *rows));
  return report;
}

}  // namespace leftinv::detail
