// An integer k stands for its cell (k - 1/2, k + 1/2). The mean of ln p over a cell is a lower
// bound on the logarithm of its mass (Theis, van den Oord and Bethge 2016).
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <string>

#include "leftinv/base/error.hpp"
#include "leftinv/base/samples.hpp"

namespace leftinv::detail {

// The point at `share` of the cell's width. Rounding never takes it to an end.
template <class T>
T in_cell(T integer, double share) {
  const auto point = static_cast<T>(integer + (share - 0.5));
  return std::abs(point - integer) < T{0.5} ? point : std::nextafter(point, integer);
}

inline std::string columns_text(std::span<const Index> columns) {
  std::string text;
  for (const Index column : columns) text += (text.empty() ? "" : ", ") + std::to_string(column);
  return "{" + text + "}";
}

inline void check_integer_columns(std::span<const Index> columns, Index width,
                                  const std::string& which) {
  for (auto column = columns.begin(); column != columns.end(); ++column) {
    if (*column >= 0 && *column < width && std::find(columns.begin(), column, *column) == column)
      continue;
    fail(which, "integer columns: expected different numbers from 0 to ", width - 1, ", found ",
         columns_text(columns));
  }
}

// Below this size a cell has at least 32 steps of T.
template <class T>
inline constexpr double integer_limit = 1 / (16.0 * std::numeric_limits<T>::epsilon());

template <class T>
void check_integer(double number, Index row, Index column, const std::string& which) {
  const auto refuse = [&](const auto&... why) {
    fail(which, "data, row ", row, ", column ", column, ": expected an integer", why...);
  };
  if (number != std::round(number)) refuse(", found ", number);
  if (std::abs(number) < integer_limit<T>) return;
  refuse(" of a size below ", static_cast<long long>(integer_limit<T>), ", found ", number,
         ", which leaves no digits for noise", sizeof(T) < sizeof(double) ? "; use double" : "");
}

}  // namespace leftinv::detail
