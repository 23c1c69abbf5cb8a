// Rows with their weights. Whatever averages over rows takes them from here, so a row of weight 0
// is never read.
#pragma once

#include <cmath>
#include <cstddef>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/base/finite.hpp"
#include "leftinv/runtime/training/data.hpp"
#include "leftinv/runtime/training/dequantisation.hpp"

namespace leftinv::detail {

template <class T>
double weight_of(const Columns<T>& columns, Index row) {
  return columns[weight_column].columns > 0 ? columns[weight_column].unrounded(row, 0) : 1;
}

inline std::vector<Index> all_rows(Index count) {
  std::vector<Index> rows(count);
  std::iota(rows.begin(), rows.end(), Index{0});
  return rows;
}

// Checks every weight, and every number of the rows that count. `which` opens each message.
template <class T>
void check_columns(const Columns<T>& columns, const std::string& which) {
  const Index rows = columns[x_column].rows;
  if (rows == 0 || columns[x_column].columns == 0)
    fail(which, "data: expected at least one row of numbers, found none");
  for (std::size_t k = 0; k < columns.size(); ++k) {
    if (columns[k].columns == 0 || columns[k].rows == rows) continue;
    fail(which, column_names[k], ": expected ", rows, " rows, as the data has, found ",
         columns[k].rows);
  }
  check_integer_columns(columns.integers, columns[x_column].columns, which);
  bool any_counts = false;
  for (Index row = 0; row < rows; ++row) {
    const double weight = weight_of(columns, row);
    if (!is_finite(weight))
      fail(which, "weights, row ", row, ": expected a finite number, found ", weight);
    if (weight < 0 && !columns.takes_negative_weights) {
      fail(which, "weights, row ", row, ": expected a finite number from 0, found ", weight,
           "; with_signed_weights takes negative ones");
    }
    if (weight == 0) continue;
    any_counts = true;
    for (const Column k : {x_column, y_column, context_column}) {
      for (Index i = 0; i < columns[k].columns; ++i) {
        if (is_finite(columns[k](row, i))) continue;
        const double found = columns[k].unrounded(row, i);
        fail(which, column_names[k], ", row ", row, ", column ", i,
             ": expected a finite number, found ", found,
             is_finite(found) ? ", which is too large for float; use a model in double" : "");
      }
    }
    for (const Index i : columns.integers)
      check_integer<T>(columns[x_column].unrounded(row, i), row, i, which);
  }
  if (!any_counts) fail(which, "weights: expected a positive one, found only zeros");
}

// Those whose weight is not 0.
template <class T>
std::vector<Index> counted_rows(const Columns<T>& columns) {
  std::vector<Index> rows = all_rows(columns[x_column].rows);
  std::erase_if(rows, [&](Index row) { return weight_of(columns, row) == 0; });
  return rows;
}

template <class T>
double mean_absolute_weight(const Columns<T>& columns, std::span<const Index> rows) {
  double total = 0;
  for (const Index row : rows) total += std::abs(weight_of(columns, row));
  return total / static_cast<double>(rows.size());
}

// It is positive, and more than what rounding leaves of weights that cancel.
template <class T>
double mean_weight(const Columns<T>& columns, std::span<const Index> rows, const char* which = "") {
  double total = 0;
  double size = 0;
  for (const Index row : rows) {
    total += weight_of(columns, row);
    size += std::abs(weight_of(columns, row));
  }
  if (total < 1e-6 * size) {
    fail(which, "weights: expected a positive sum, found ", total, " for ", rows.size(),
         " rows whose absolute weights sum to ", size);
  }
  return total / static_cast<double>(rows.size());
}

template <class T>
struct Selection {
  const Columns<T>& columns;
  std::span<const Index> rows;
  double scale = 1;
  bool is_weighted = true;  // not so if the rows were drawn in proportion to their weights
  Seed noise = {};          // of the integer columns

  [[nodiscard]] Index size() const { return std::ssize(rows); }

  // How much rows[i] counts.
  [[nodiscard]] double weight(Index i) const {
    return is_weighted ? scale * weight_of(columns, rows[i]) : scale;
  }

  [[nodiscard]] Selection part(Index first, Index count) const {
    return {columns, rows.subspan(first, count), scale, is_weighted, noise};
  }

  // The data of these rows in `numbers`, each integer moved to a point of its cell. The point
  // depends on `noise` and the row's number alone, so not on how rows are shared out.
  Samples<const T> dequantised(std::vector<T>& numbers) const {
    const Held<T>& data = columns[x_column];
    numbers.resize(size() * data.columns);
    for (Index i = 0; i < size(); ++i) {
      T* const row = &numbers[i * data.columns];
      for (Index k = 0; k < data.columns; ++k) row[k] = data(rows[i], k);
      Random random(noise, rows[i]);
      for (const Index k : columns.integers) row[k] = in_cell(row[k], random.uniform());
    }
    return {numbers.data(), size(), data.columns, data.columns};
  }
};

// The selected rows in memory of their own, without weights.
template <class T>
Columns<T> gathered(const Selection<T>& selection) {
  Columns<T> copies;
  for (const Column column : {x_column, y_column, context_column}) {
    const Held<T>& from = selection.columns[column];
    const Index width = from.columns;
    const auto rows = std::make_shared<std::vector<T>>(selection.size() * width);
    for (Index i = 0; i < std::ssize(*rows); ++i)
      (*rows)[i] = from(selection.rows[i / width], i % width);
    copies[column] = {{rows->data(), selection.size(), width, width}, rows};
  }
  return copies;
}

}  // namespace leftinv::detail
