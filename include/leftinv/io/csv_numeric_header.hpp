// A first row of numbers that may name the columns, as wavelengths, depths or years do.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "leftinv/io/csv_numbers.hpp"
#include "leftinv/io/csv_rows.hpp"

namespace leftinv::detail::csv {

// pandas names columns 0, 1, 2, ... and people name them after successive years.
inline bool looks_like_numbered_names(const std::vector<std::string_view>& numbers) {
  if (numbers.size() < 2 || (numbers[0] != "0" && numbers[0].size() != 4)) return false;
  if (leading_digits(numbers[0]) != numbers[0].size()) return false;
  std::size_t next = std::stoul(std::string(numbers[0]));
  return std::ranges::all_of(numbers, [&](auto text) { return text == std::to_string(next++); });
}

// With either decimal mark, since the file's is not known yet. NaN if the cell holds no number.
inline double value_at(const CsvRow& row, std::size_t column) {
  constexpr double none = std::numeric_limits<double>::quiet_NaN();
  if (column >= row.cells.size()) return none;
  const std::string_view text = row.cells[column].text;
  return parse_number(text, '.').value_or(parse_number(text, ',').value_or(none));
}

// The change from each of these columns to the next.
inline std::vector<double> steps_along(const CsvRow& row, std::span<const std::size_t> columns) {
  std::vector<double> steps;
  for (std::size_t i = 1; i < columns.size(); ++i)
    steps.push_back(value_at(row, columns[i]) - value_at(row, columns[i - 1]));
  return steps;
}

// At least four numbers whose steps agree to 1%, which leaves room for printed rounding.
inline bool is_evenly_spaced(const CsvRow& row, std::span<const std::size_t> columns) {
  const std::vector<double> steps = steps_along(row, columns);
  return steps.size() >= 3 && std::ranges::all_of(steps, [&](double step) {
           return std::abs(step - steps[0]) < 0.01 * std::abs(steps[0]);
         });
}

// Whether the top cell is a whole number above fractions, or further from the column's other
// numbers than they are from each other. A 0 above fractions is how a trajectory starts.
inline bool is_unlike_its_column(std::span<const CsvRow> rows, std::size_t column) {
  double least = std::numeric_limits<double>::infinity();
  double most = -least;
  bool only_fractions = true;
  for (const CsvRow& row : rows.subspan(1)) {
    const double value = value_at(row, column);
    if (std::isnan(value)) continue;
    least = std::min(least, value);
    most = std::max(most, value);
    only_fractions = only_fractions && !is_whole_number(row.cells[column].text);
  }
  const double top = value_at(rows[0], column);
  if (only_fractions && top != 0 && is_whole_number(rows[0].cells[column].text)) return true;
  return std::max(least - top, top - most) > most - least;
}

// The first row rises or falls throughout, as an axis does, and differs from the rows below: it
// alone is evenly spaced, or each of its numbers is unlike its column. A tiny table shows neither.
inline bool looks_like_an_axis(std::span<const CsvRow> rows, std::span<const std::size_t> columns) {
  constexpr std::size_t fewest_rows = 3;
  constexpr std::size_t fewest_cells = 12;
  const std::span<const CsvRow> body = rows.subspan(1);
  if (columns.size() < 2 || body.size() < fewest_rows ||
      body.size() * columns.size() < fewest_cells) {
    return false;
  }
  const std::vector<double> steps = steps_along(rows[0], columns);
  if (!std::ranges::all_of(steps, [&](double step) { return step * steps[0] > 0; })) return false;
  const auto is_even = [&](const CsvRow& row) { return is_evenly_spaced(row, columns); };
  const auto is_unlike = [&](std::size_t column) { return is_unlike_its_column(rows, column); };
  return (is_even(rows[0]) && std::ranges::none_of(body, is_even)) ||
         std::ranges::all_of(columns, is_unlike);
}

}  // namespace leftinv::detail::csv
