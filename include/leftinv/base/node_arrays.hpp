// Scattered nodes and their weights, from Eigen objects or standard containers.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <vector>

#include "leftinv/base/error.hpp"

namespace leftinv::detail {

using CoordinateColumns = std::vector<std::vector<double>>;

inline void check_coordinates(long count) {
  if (count < 1 || count > 3)
    fail("grid: expected a row of 1 to 3 coordinates for each node, found ", count);
}

template <class Points>
CoordinateColumns coordinate_columns(const Points& points) {
  CoordinateColumns columns;
  if constexpr (requires { points.cols(); }) {
    check_coordinates(points.cols());
    columns.resize(points.cols());
    for (int at = 0; at < points.size(); ++at)
      columns[at % columns.size()].push_back(points(at / points.cols(), at % points.cols()));
  } else {
    for (const auto& point : points) {
      check_coordinates(std::ssize(point));
      columns.resize(std::max(columns.size(), std::size(point)));
      for (std::size_t k = 0; k < std::size(point); ++k) columns[k].push_back(point[k]);
    }
  }
  return columns;
}

std::vector<double> weights_in(const auto& weights) {
  std::vector<double> each(std::size(weights));
  for (int i = 0; i < std::ssize(each); ++i) {
    if constexpr (requires { weights(i); }) {
      each[i] = weights(i);
    } else {
      each[i] = weights[i];
    }
  }
  return each;
}

}  // namespace leftinv::detail
