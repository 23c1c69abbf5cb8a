// What model files and `model.on` do to a grid, beyond its public interface.
#pragma once

#include <cmath>

#include "leftinv/base/error.hpp"
#include "leftinv/base/grid.hpp"

namespace leftinv::detail {

struct GridAccess {
  static Grid from_file(Grid grid) {
    grid.is_from_file_ = true;
    return grid;
  }

  static bool states_box(const Grid& grid) { return grid.states_box_; }

  // Gives scattered nodes a box that the user did not state. It need not hold them.
  static Grid in_box(Grid grid, const Grid::Box& box) {
    for (int axis = 0; axis < grid.dim(); ++axis) {
      Grid::check_side(box.at(axis));
      grid.axes_[axis].side = box[axis];
    }
    return grid;
  }

  static Grid in_unit(Grid grid, double weight) {
    if (!std::isfinite(weight) || weight <= 0)
      fail("grid: expected a positive unit of weight, found ", weight);
    grid.unit_weight_ = weight;
    return grid;
  }

  // `grid`, for a model that moves to it from `before`. The smallest box and the total weight
  // differ from mesh to mesh, so the model keeps its own, and stays the same operator. Only a box
  // that the user has stated replaces the model's.
  static Grid following(const Grid& before, const Grid& grid) {
    Grid::Box box;
    for (const Grid::Axis& line : before.axes_) box.push_back(line.side);
    const bool keeps_box = !grid.states_box_ && grid.dim() == before.dim();
    return in_unit(keeps_box ? in_box(grid, box) : grid, before.unit_weight_);
  }

  static bool have_same_nodes(const Grid& a, const Grid& b) {
    return a == following(a, b) || following(b, a) == b;
  }
};

}  // namespace leftinv::detail
