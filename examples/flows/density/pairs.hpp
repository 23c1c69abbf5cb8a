// A pair plot of a table beside the rows that were drawn from its flow.
#pragma once

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <leftinv/io/columns.hpp>

#include "support/plot.hpp"

namespace examples {

// Up to six columns from `first` on, or the last six, within the range of the data.
inline void draw_pairs(const leftinv::Table& data, const leftinv::Table& drawn, Eigen::Index first,
                       const std::filesystem::path& path) {
  const Eigen::Index shown = std::min<Eigen::Index>(data.values.cols(), 6);
  first = std::min(first, data.values.cols() - shown);
  const auto points = [](const leftinv::Table& table, Eigen::Index column) {
    return table.values.col(column).head(std::min<Eigen::Index>(table.values.rows(), 1500));
  };
  const auto range_of = [&](Eigen::Index column) {
    Range range{data.values.col(column).minCoeff(), data.values.col(column).maxCoeff()};
    // Rows that were picked by their weights may all have the same value.
    if (range.low == range.high) range.high += 1 + std::abs(range.low);
    return range;
  };
  const auto axis = [&](Eigen::Index column) {
    return Axis{.label = data.names[column], .limits = range_of(column)};
  };
  const int size = shown > 2 ? 280 : 420;
  Figure figure({static_cast<int>(shown), size, size});
  for (Eigen::Index i = first; i < first + shown; ++i) {
    for (Eigen::Index j = first; j < first + shown; ++j) {
      if (i == j) {
        figure.panel("", axis(j))
            .histogram(data.values.col(j), 30, {.label = "data", .opacity = 0.6}, range_of(j))
            .histogram(drawn.values.col(j), 30, {.label = "flow", .opacity = 0.6}, range_of(j));
      } else {
        const leftinv::Table& table = j < i ? data : drawn;
        const Style style{.color = colors::series(j < i ? 0 : 1), .size = 1.2};
        figure.panel("", axis(j), axis(i)).scatter(points(table, j), points(table, i), style);
      }
    }
  }
  figure.save(path);
}

}  // namespace examples
