// The option --bounds, and the rows that it must hold.
#pragma once

#include <algorithm>
#include <cmath>
#include <iostream>
#include <leftinv/base/random.hpp>
#include <leftinv/formula/interval.hpp>
#include <leftinv/io/table.hpp>
#include <string>
#include <vector>

namespace examples {

struct NamedBounds {
  std::string name;
  leftinv::Interval interval;
};

// From name=low:high.
inline NamedBounds parse_bounds(const std::string& text) {
  using leftinv::detail::fail;
  const std::size_t equals = text.rfind('=');
  const std::size_t colon = text.find(':', equals);
  if (colon == std::string::npos)
    fail("--bounds: expected name=low:high, found ", leftinv::detail::excerpt(text));
  const auto end = [&](const std::string& part) {
    char* last = nullptr;
    const double number = std::strtod(part.c_str(), &last);
    if (part.empty() || *last != '\0' || std::isnan(number)) {
      fail("--bounds ", text, ": expected a number, inf or -inf, found ",
           leftinv::detail::excerpt(part));
    }
    return number;
  };
  const double low = end(text.substr(equals + 1, colon - equals - 1));
  const double high = end(text.substr(colon + 1));
  if (low >= high) fail("--bounds ", text, ": expected low < high, found them reversed or equal");
  if (std::isfinite(low) && std::isfinite(high) && !std::isfinite(high - low))
    fail("--bounds ", text,
         ": expected a width that a double holds, found a larger one; write inf");
  const std::size_t first = std::min(text.find_first_not_of(' '), equals);
  return {text.substr(first, equals - first), leftinv::Interval::open(low, high)};
}

// An interval for each of the names: the whole line, unless one of the texts gives another.
inline std::vector<leftinv::Interval> bounds_of(const std::vector<std::string>& names,
                                                const std::vector<std::string>& texts) {
  std::vector<leftinv::Interval> chosen;
  std::vector<std::string> wanted;
  for (const std::string& text : texts) {
    const auto [name, interval] = parse_bounds(text);
    // Only names are allowed. A number would be ambiguous, since it would count among the chosen
    // columns here, but among all the file's columns in the other options.
    const auto is_it = [key = leftinv::detail::lowercase(name)](const std::string& other) {
      return leftinv::detail::lowercase(other) == key;
    };
    if (std::ranges::none_of(names, is_it)) {
      leftinv::detail::fail("--bounds: expected one of the names ",
                            leftinv::detail::column_list(names), ", found ",
                            leftinv::detail::excerpt(name));
    }
    wanted.push_back(name);
    chosen.push_back(interval);
  }
  std::vector<leftinv::Interval> bounds(names.size());
  auto interval = chosen.begin();
  for (const std::size_t column : leftinv::detail::find_columns(names, wanted, "--bounds"))
    bounds[column] = *interval++;
  return bounds;
}

// A value may lie on a bound. `bounds` may go on beyond the table's columns.
inline void require_within(const leftinv::Table& table,
                           const std::vector<leftinv::Interval>& bounds, const std::string& file) {
  for (Eigen::Index row = 0; row < table.values.rows(); ++row) {
    for (Eigen::Index j = 0; j < table.values.cols(); ++j) {
      const double value = table.values(row, j);
      if (value >= bounds[j].low && value <= bounds[j].high) continue;
      leftinv::detail::fail(file, ", data row ", row + 1, ", column \"", table.names[j],
                            "\": expected a number within --bounds ", bounds[j].low, ":",
                            bounds[j].high, ", found ", value, ", which is ",
                            std::max(bounds[j].low - value, value - bounds[j].high), " outside");
    }
  }
}

// Integers that are often 0 and never below are counts, and those that are 0 or 1 are flags.
inline leftinv::Interval with_evident_ends(const auto& integers, leftinv::Interval bounds,
                                           const std::string& name) {
  constexpr int often = 10;
  if (bounds != leftinv::Interval{} || integers.minCoeff() != 0 ||
      (integers.array() == 0).count() < often)
    return bounds;
  bounds.low = 0;
  if (integers.maxCoeff() == 1 && integers.sum() >= often) bounds.high = 1;
  std::cout << "The values suggest --bounds " << name << "=0:" << bounds.high
            << ", which is used.\n";
  return bounds;
}

// The union of the cells (k - 1/2, k + 1/2) of the integers k within the bounds.
inline leftinv::Interval cells_within(const leftinv::Interval& bounds) {
  return leftinv::Interval::open(std::ceil(bounds.low) - 0.5, std::floor(bounds.high) + 0.5);
}

// A flow has no density on a bound. Rounding puts values there, so they are spread over half the
// way to the next value.
inline void move_off_bounds(auto column, const leftinv::Interval& bounds, const std::string& name) {
  leftinv::Random random(leftinv::Seed{3});
  for (const double bound : {bounds.low, bounds.high}) {
    const auto count = (column.array() == bound).count();
    if (count == 0) continue;
    double next = bound == bounds.low ? column.maxCoeff() : column.minCoeff();
    for (const double value : column) {
      if (value != bound && std::abs(value - bound) < std::abs(next - bound)) next = value;
    }
    for (double& value : column) {
      if (value != bound) continue;
      value += (next - bound) * random.uniform() / 2;
      if (value == bound) value = std::nextafter(bound, next);
    }
    std::cout << "Note: " << count << " values of \"" << name << "\" lie on the bound " << bound
              << ". They were moved inside, by at most " << std::abs(next - bound) / 2 << ".\n";
  }
}

}  // namespace examples
