// A grid as tensors of a model file: "grid.*", "grid.second.*" and "grid.third.*" for its axes, or
// "grid.points" with weights and a box for scattered nodes.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "leftinv/base/grid.hpp"
#include "leftinv/base/grid_access.hpp"
#include "leftinv/io/stored_tensor.hpp"

namespace leftinv::detail {

inline std::string axis_prefix(int axis) {
  return std::array{"grid.", "grid.second.", "grid.third."}[axis];
}

// Of one axis, or of all the scattered nodes.
inline void write_nodes(const Grid& grid, const std::string& prefix, TensorFile& file) {
  std::vector<double> nodes;
  std::vector<double> weights;
  std::vector<double> box;
  for (int i = 0; i < grid.size(); ++i) {
    for (int axis = 0; axis < grid.dim(); ++axis) nodes.push_back(grid.node(i, axis));
    weights.push_back(grid.weight(i));
  }
  for (int axis = 0; axis < grid.dim(); ++axis)
    box.insert(box.end(), {grid.low(axis), grid.high(axis)});
  const auto add = [&](const char* name, const std::vector<double>& numbers, std::size_t width) {
    file.tensors[prefix + name] =
        width == 0 ? StoredTensor::of<double>(numbers, {numbers.size()})
                   : StoredTensor::of<double>(numbers, {numbers.size() / width, width});
  };
  add("weights", weights, 0);
  if (grid.is_scattered()) {
    add("points", nodes, grid.dim());
    add(GridAccess::states_box(grid) ? "stated_box" : "box", box, 2);
  } else {
    add("nodes", nodes, 0);
    add("interval", box, 0);
  }
}

inline void write_grid(const Grid& grid, TensorFile& file) {
  if (grid.unit_weight() != 1) {
    file.tensors["grid.unit_weight"] =
        StoredTensor::of<double>(std::vector{grid.unit_weight()}, {1});
  }
  if (grid.is_scattered()) return write_nodes(grid, axis_prefix(0), file);
  for (int axis = 0; axis < grid.dim(); ++axis)
    write_nodes(grid.axis(axis), axis_prefix(axis), file);
}

inline std::vector<double> take_doubles(TensorFile& file, const std::string& name) {
  const auto node = file.tensors.extract(name);
  if (node.empty()) fail("expected the tensor ", name, ", found none");
  return node.mapped().values<double>();
}

inline Grid take_axis(TensorFile& file, const std::string& prefix) {
  const std::vector<double> interval = take_doubles(file, prefix + "interval");
  if (interval.size() != 2) fail(prefix, "interval: expected 2 numbers, found ", interval.size());
  return {take_doubles(file, prefix + "nodes"), take_doubles(file, prefix + "weights"), interval[0],
          interval[1]};
}

inline Grid take_scattered(TensorFile& file) {
  const bool is_stated = file.tensors.contains("grid.stated_box");
  const std::vector<double> ends = take_doubles(file, is_stated ? "grid.stated_box" : "grid.box");
  const std::vector<double> numbers = take_doubles(file, "grid.points");
  const std::size_t dim = ends.size() / 2;
  if (dim == 0 || ends.size() % 2 != 0 || numbers.size() % dim != 0) {
    fail("grid.points: expected a coordinate for each side of the box, found ", numbers.size(),
         " numbers for ", ends.size(), " ends");
  }
  Grid::Box box;
  for (std::size_t axis = 0; axis < dim; ++axis)
    box.push_back({ends[2 * axis], ends[2 * axis + 1]});
  std::vector<std::span<const double>> points;
  for (std::size_t at = 0; at < numbers.size(); at += dim) points.emplace_back(&numbers[at], dim);
  const std::vector<double> weights = take_doubles(file, "grid.weights");
  return is_stated ? Grid::scattered(points, weights, box)
                   : GridAccess::in_box(Grid::scattered(points, weights), box);
}

// Removes what it reads.
inline Grid take_grid(TensorFile& file) {
  Grid grid =
      file.tensors.contains("grid.points") ? take_scattered(file) : take_axis(file, axis_prefix(0));
  while (grid.dim() < Grid::most_axes && file.tensors.contains(axis_prefix(grid.dim()) + "nodes"))
    grid = grid * take_axis(file, axis_prefix(grid.dim()));
  const std::vector<double> unit = file.tensors.contains("grid.unit_weight")
                                       ? take_doubles(file, "grid.unit_weight")
                                       : std::vector{1.0};
  if (unit.size() != 1) fail("grid.unit_weight: expected 1 number, found ", unit.size());
  return GridAccess::from_file(GridAccess::in_unit(grid, unit[0]));
}

}  // namespace leftinv::detail
