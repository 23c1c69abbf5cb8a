// The nodes at which a field is sampled, with their quadrature weights.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/base/legendre.hpp"
#include "leftinv/base/node_arrays.hpp"
#include "leftinv/formula/arithmetic.hpp"

namespace leftinv {
namespace detail {
struct GridAccess;
}

// A product of one to three axes, whose nodes are numbered with the last axis running fastest, or
// nodes that are scattered over any region.
class Grid {
 public:
  static constexpr int most_axes = 3;

  struct Side {
    double low;
    double high;
    friend bool operator==(const Side&, const Side&) = default;
  };
  using Box = std::vector<Side>;

  // No grid, as for a network on vectors.
  Grid() = default;

  // Nodes rise strictly within [low, high], and weights are positive.
  Grid(std::vector<double> nodes, std::vector<double> weights, double low = 0, double high = 1) {
    check_side({low, high});
    check_weights(weights, nodes.size());
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      const bool rises = i == 0 ? nodes[i] >= low : nodes[i] > nodes[i - 1];
      if (!rises || !(nodes[i] <= high)) {
        detail::fail("grid node ", i, ": expected nodes that rise within [", low, ", ", high,
                     "], found ", nodes[i]);
      }
    }
    axes_.push_back({std::move(nodes), std::move(weights), {low, high}});
  }

  // The midpoints of `size` equal cells.
  static Grid uniform(int size, double low = 0, double high = 1) {
    return in_equal_cells(size, 0.5, low, high);
  }

  // The left ends of `size` equal cells: `high` is `low` again.
  static Grid periodic(int size, double low = 0, double high = 1) {
    return in_equal_cells(size, 0, low, high);
  }

  // Equally spaced nodes that include both ends.
  static Grid trapezoid(int size, double low = 0, double high = 1) {
    check_size(size, 2);
    std::vector<double> nodes(size);
    std::vector<double> weights(size, (high - low) / (size - 1));
    for (int i = 0; i < size; ++i) nodes[i] = std::lerp(low, high, i / (size - 1.0));
    weights.front() = weights.back() = weights.front() / 2;
    return {nodes, weights, low, high};
  }

  // The roots of the Legendre polynomial P_size. Exact for polynomials of degree below 2 size.
  static Grid gauss_legendre(int size, double low = 0, double high = 1) {
    check_size(size, 1, 1L << 13);
    std::vector<double> nodes(size);
    std::vector<double> weights(size);
    for (int i = 0; 2 * i < size; ++i) {
      const auto [t, divisor] = detail::legendre_root(size, i);
      nodes[i] = std::lerp(low, high, (1 - t) / 2);
      nodes[size - 1 - i] = std::lerp(low, high, (1 + t) / 2);
      weights[i] = weights[size - 1 - i] = (high - low) / divisor;
    }
    return {nodes, weights, low, high};
  }

  // `points` has a row of one to three coordinates for each node: an Eigen matrix, or a vector of
  // arrays. Without a box, the grid takes the smallest one that holds the nodes.
  template <class Points, class Weights = std::vector<double>>
  static Grid scattered(const Points& points, const Weights& weights, const Box& box = {}) {
    return of_columns(detail::coordinate_columns(points), detail::weights_in(weights), box);
  }

  // The rectangle or the box with a node for each pair.
  friend Grid operator*(Grid first, const Grid& second) {
    if (first.is_scattered_ || second.is_scattered_)
      detail::fail("grid: expected factors made of axes, found one of scattered nodes");
    if (first.dim() == 0 || second.dim() == 0 || first.dim() + second.dim() > most_axes) {
      detail::fail("grid: expected factors with 2 or 3 axes in all, found ", first.dim(), " and ",
                   second.dim());
    }
    check_size(static_cast<long>(first.size()) * second.size(), 1);
    first.axes_.insert(first.axes_.end(), second.axes_.begin(), second.axes_.end());
    first.is_from_file_ = false;
    return first;
  }

  [[nodiscard]] int dim() const { return static_cast<int>(axes_.size()); }
  [[nodiscard]] bool is_scattered() const { return is_scattered_; }
  [[nodiscard]] int size() const { return dim() == 0 ? 0 : extent(0) * stride(0); }
  // The nodes along an axis; 1 for an axis that it lacks. Scattered nodes all count along axis 0.
  [[nodiscard]] int extent(int axis) const {
    const bool counts = axis < dim() && !(is_scattered_ && axis > 0);
    return counts ? static_cast<int>(along(axis).nodes.size()) : 1;
  }
  // The step in a node's number from one node of an axis to the next.
  [[nodiscard]] int stride(int axis) const { return extent(axis + 1) * extent(axis + 2); }
  [[nodiscard]] Grid axis(int which) const {
    if (is_scattered_) detail::fail("grid: expected one made of axes, found scattered nodes");
    const Axis& line = along(which);
    return {line.nodes, line.weights, line.side.low, line.side.high};
  }
  [[nodiscard]] double low(int axis = 0) const { return along(axis).side.low; }
  [[nodiscard]] double high(int axis = 0) const { return along(axis).side.high; }

  // A coordinate of node i.
  [[nodiscard]] double node(int i, int axis = 0) const { return along(axis).nodes[index(i, axis)]; }
  // That coordinate, scaled from 0 at `low` to 1 at `high`. A node outside the box counts as one on
  // its edge.
  [[nodiscard]] double fraction(int i, int axis = 0) const {
    return std::clamp((node(i, axis) - low(axis)) / (high(axis) - low(axis)), 0.0, 1.0);
  }
  [[nodiscard]] double weight(int i) const {
    double product = 1;
    for (int axis = 0; axis < (is_scattered_ ? 1 : dim()); ++axis)
      product *= along(axis).weights[index(i, axis)];
    return product;
  }
  [[nodiscard]] double total_weight() const {
    double total = 0;
    for (int i = 0; i < size(); ++i) total += weight(i);
    return total;
  }

  // What a learned dense kernel divides its integral by, so that its size does not depend on the
  // unit of a mesh: the total weight of the scattered nodes on which the model was made, and
  // otherwise 1.
  [[nodiscard]] double unit_weight() const { return unit_weight_; }

  // Whether the nodes stay equally spaced when the axis is closed into a circle.
  [[nodiscard]] bool wraps_evenly(int axis = 0) const {
    const Axis& line = along(axis);
    for (int i = 0; i < extent(axis); ++i) {
      const double share = (line.nodes[i] - line.nodes[0]) / (high(axis) - low(axis));
      if (std::abs(share - static_cast<double>(i) / extent(axis)) > 1e-6) return false;
    }
    return !is_scattered_;
  }

  // A grid from a file skips the checks of precision that a new model's grid must pass, so that a
  // stored model always opens.
  [[nodiscard]] bool is_from_file() const { return is_from_file_; }

  friend bool operator==(const Grid& a, const Grid& b) {
    return a.is_scattered_ == b.is_scattered_ && a.unit_weight_ == b.unit_weight_ &&
           a.axes_ == b.axes_;
  }

 private:
  friend detail::GridAccess;

  // Scattered nodes have each coordinate in an Axis, and their weights in the first.
  struct Axis {
    std::vector<double> nodes;
    std::vector<double> weights;
    Side side;
    friend bool operator==(const Axis&, const Axis&) = default;
  };

  static Grid in_equal_cells(int size, double place, double low, double high) {
    check_size(size, 1);
    std::vector<double> nodes(size);
    for (int i = 0; i < size; ++i) nodes[i] = std::lerp(low, high, (i + place) / size);
    return {nodes, std::vector<double>(size, (high - low) / size), low, high};
  }

  static Grid of_columns(detail::CoordinateColumns columns, std::vector<double> weights,
                         const Box& box) {
    check_weights(weights, columns.empty() ? 0 : columns[0].size());
    if (!box.empty() && box.size() != columns.size())
      detail::fail("grid: expected a box with ", columns.size(), " sides, found ", box.size());
    Grid grid;
    double widest = 0;
    for (std::size_t axis = 0; axis < columns.size(); ++axis) {
      if (!box.empty()) check_side(box[axis]);
      if (columns[axis].size() != weights.size())
        detail::fail("grid: expected ", columns.size(), " coordinates at each node, found fewer");
      const Side held = side_of(columns[axis], box.empty() ? nullptr : &box[axis]);
      widest = std::max(widest, held.high - held.low);
      grid.axes_.push_back({std::move(columns[axis]), {}, held});
    }
    for (Axis& line : grid.axes_) {
      const double half = (widest > 0 ? widest : 1) / 2;  // for nodes that share a coordinate
      if (line.side.low == line.side.high) line.side = {line.side.low - half, line.side.low + half};
      check_side(line.side);
    }
    grid.axes_[0].weights = std::move(weights);
    grid.states_box_ = !box.empty();
    const std::vector<double>& first = grid.axes_[0].nodes;
    const auto falls = [](double a, double b) { return a >= b; };
    grid.is_scattered_ =
        box.size() != 1 || std::adjacent_find(first.begin(), first.end(), falls) != first.end();
    if (grid.is_scattered_) grid.unit_weight_ = grid.total_weight();
    return grid;
  }

  // The stated side, which must hold the coordinates, or the smallest that does.
  static Side side_of(const std::vector<double>& coordinates, const Side* stated) {
    Side side = stated != nullptr ? *stated : Side{coordinates[0], coordinates[0]};
    for (std::size_t i = 0; i < coordinates.size(); ++i) {
      const double x = coordinates[i];
      if (!std::isfinite(x)) detail::fail("grid node ", i, ": expected finite numbers, found ", x);
      if (stated != nullptr && (x < side.low || x > side.high)) {
        detail::fail("grid node ", i, ": expected a coordinate within [", side.low, ", ", side.high,
                     "], found ", x);
      }
      side = {std::min(side.low, x), std::max(side.high, x)};
    }
    return side;
  }

  static void check_size(long size, int least, long most = 1L << 22) {
    if (size < least || size > most) {
      detail::fail("grid: expected ", least, " to ", most, " nodes, found ", size);
    }
  }
  static void check_side(const Side& side) {
    if (!std::isfinite(side.high - side.low) || !(side.low < side.high)) {
      detail::fail("grid: expected a finite interval with low < high, found ", side.low, " and ",
                   side.high);
    }
  }
  static void check_weights(const std::vector<double>& weights, std::size_t nodes) {
    check_size(static_cast<long>(nodes), 1);
    if (weights.size() != nodes)
      detail::fail("grid: expected ", nodes, " weights, found ", weights.size());
    for (std::size_t i = 0; i < nodes; ++i) {
      if (!std::isfinite(weights[i]) || weights[i] <= 0)
        detail::fail("grid node ", i, ": expected a positive weight, found ", weights[i]);
    }
  }

  [[nodiscard]] const Axis& along(int axis) const {
    if (axis < 0 || axis >= dim()) {
      detail::fail("grid: expected an axis below ", dim(), ", found ", axis);
    }
    return axes_[axis];
  }

  [[nodiscard]] int index(int i, int axis) const {
    if (i < 0 || i >= size()) detail::fail("grid: expected a node below ", size(), ", found ", i);
    return is_scattered_ ? i : i / stride(axis) % extent(axis);
  }

  std::vector<Axis> axes_;
  double unit_weight_ = 1;
  bool is_scattered_ = false;
  bool states_box_ = true;
  bool is_from_file_ = false;
};

}  // namespace leftinv
