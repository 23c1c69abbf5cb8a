// A grid as tensors of a model file: "grid.*" for its first axis, "grid.second.*" for the other.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "leftinv/base/grid.hpp"
#include "leftinv/io/stored_tensor.hpp"

namespace leftinv::detail {

inline std::string axis_prefix(int axis) { return axis == 0 ? "grid." : "grid.second."; }

inline void write_grid(const Grid& grid, TensorFile& file) {
  for (int axis = 0; axis < grid.dim(); ++axis) {
    const Grid line = grid.axis(axis);
    std::vector<double> nodes;
    std::vector<double> weights;
    for (int i = 0; i < line.size(); ++i) {
      nodes.push_back(line.node(i));
      weights.push_back(line.weight(i));
    }
    const auto add = [&](const char* name, const std::vector<double>& numbers) {
      file.tensors[axis_prefix(axis) + name] = StoredTensor::of<double>(numbers, {numbers.size()});
    };
    add("nodes", nodes);
    add("weights", weights);
    add("interval", {line.low(), line.high()});
  }
}

inline Grid take_axis(TensorFile& file, const std::string& prefix) {
  const auto take = [&](const char* name) {
    const auto node = file.tensors.extract(prefix + name);
    if (node.empty()) fail("expected the tensor ", prefix, name, ", found none");
    return node.mapped().values<double>();
  };
  const std::vector<double> interval = take("interval");
  if (interval.size() != 2) fail(prefix, "interval: expected 2 numbers, found ", interval.size());
  return {take("nodes"), take("weights"), interval[0], interval[1]};
}

// Removes what it reads.
inline Grid take_grid(TensorFile& file) {
  const Grid first = take_axis(file, axis_prefix(0));
  const bool has_second = file.tensors.contains(axis_prefix(1) + "nodes");
  return from_file(has_second ? first * take_axis(file, axis_prefix(1)) : first);
}

}  // namespace leftinv::detail
