// The nodes at which a field is sampled, with their quadrature weights.
#pragma once

#include <cmath>
#include <cstddef>
#include <numbers>
#include <utility>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/formula/arithmetic.hpp"

namespace leftinv {

class Grid;
namespace detail {
inline Grid from_file(Grid grid);
}

// One axis, or the product of two. Nodes are numbered with the last axis running fastest.
class Grid {
 public:
  // No grid, as for a network on vectors.
  Grid() = default;

  // Nodes rise strictly within [low, high], and weights are positive.
  Grid(std::vector<double> nodes, std::vector<double> weights, double low = 0, double high = 1) {
    if (!std::isfinite(high - low) || !(low < high)) {
      detail::fail("grid: expected a finite interval with low < high, found ", low, " and ", high);
    }
    check_size(static_cast<long>(nodes.size()), 1);
    if (weights.size() != nodes.size()) {
      detail::fail("grid: expected ", nodes.size(), " weights, found ", weights.size());
    }
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      const bool rises = i == 0 ? nodes[i] >= low : nodes[i] > nodes[i - 1];
      if (!rises || !(nodes[i] <= high)) {
        detail::fail("grid node ", i, ": expected nodes that rise within [", low, ", ", high,
                     "], found ", nodes[i]);
      }
      if (!std::isfinite(weights[i]) || weights[i] <= 0) {
        detail::fail("grid node ", i, ": expected a positive weight, found ", weights[i]);
      }
    }
    axes_.push_back({std::move(nodes), std::move(weights), low, high});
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
      double t = std::cos(std::numbers::pi * (i + 0.75) / (size + 0.5));
      for (int turn = 0; turn < 5; ++turn) t -= legendre(size, t).newton_step();
      const double slope = legendre(size, t).slope;
      nodes[i] = std::lerp(low, high, (1 - t) / 2);
      nodes[size - 1 - i] = std::lerp(low, high, (1 + t) / 2);
      weights[i] = weights[size - 1 - i] = (high - low) / ((1 - t) * (1 + t) * slope * slope);
    }
    return {nodes, weights, low, high};
  }

  // The rectangle with a node for each pair.
  friend Grid operator*(Grid first, const Grid& second) {
    if (first.dim() != 1 || second.dim() != 1) {
      detail::fail("grid: expected two factors of dimension 1, found dimensions ", first.dim(),
                   " and ", second.dim());
    }
    check_size(static_cast<long>(first.size()) * second.size(), 1);
    first.axes_.push_back(second.axes_[0]);
    first.is_from_file_ = false;
    return first;
  }

  [[nodiscard]] int dim() const { return static_cast<int>(axes_.size()); }
  [[nodiscard]] int size() const { return dim() == 0 ? 0 : extent(0) * extent(1); }
  // The nodes along an axis; 1 for an axis that it lacks.
  [[nodiscard]] int extent(int axis) const {
    return axis < dim() ? static_cast<int>(along(axis).nodes.size()) : 1;
  }
  [[nodiscard]] Grid axis(int which) const {
    const Axis& line = along(which);
    return {line.nodes, line.weights, line.low, line.high};
  }
  [[nodiscard]] double low(int axis = 0) const { return along(axis).low; }
  [[nodiscard]] double high(int axis = 0) const { return along(axis).high; }

  // A coordinate of node i.
  [[nodiscard]] double node(int i, int axis = 0) const { return along(axis).nodes[index(i, axis)]; }
  // The same, from 0 at `low` to 1 at `high`.
  [[nodiscard]] double fraction(int i, int axis = 0) const {
    return (node(i, axis) - low(axis)) / (high(axis) - low(axis));
  }
  [[nodiscard]] double weight(int i) const {
    double product = 1;
    for (int axis = 0; axis < dim(); ++axis) product *= along(axis).weights[index(i, axis)];
    return product;
  }
  [[nodiscard]] double total_weight() const {
    double total = 0;
    for (int i = 0; i < size(); ++i) total += weight(i);
    return total;
  }

  // Whether the nodes stay equally spaced when the axis is closed into a circle.
  [[nodiscard]] bool wraps_evenly(int axis = 0) const {
    const Axis& line = along(axis);
    const double length = line.high - line.low;
    for (int i = 0; i < extent(axis); ++i) {
      const double share = (line.nodes[i] - line.nodes[0]) / length;
      if (std::abs(share - static_cast<double>(i) / extent(axis)) > 1e-6) return false;
    }
    return true;
  }

  // A file opens even if its grid would cost a new model too many digits.
  [[nodiscard]] bool is_from_file() const { return is_from_file_; }

  friend bool operator==(const Grid& a, const Grid& b) { return a.axes_ == b.axes_; }

 private:
  friend Grid detail::from_file(Grid grid);

  struct Axis {
    std::vector<double> nodes;
    std::vector<double> weights;
    double low;
    double high;
    friend bool operator==(const Axis&, const Axis&) = default;
  };

  struct Tangent {
    double value;
    double slope;
    [[nodiscard]] double newton_step() const { return value / slope; }
  };

  // k P_k = (2k - 1) t P_(k-1) - (k - 1) P_(k-2)
  static Tangent legendre(int degree, double t) {
    double before = 1;
    double value = t;
    for (int k = 2; k <= degree; ++k) {
      before = std::exchange(value, ((2 * k - 1) * t * value - (k - 1) * before) / k);
    }
    return {value, degree * (before - t * value) / ((1 - t) * (1 + t))};
  }

  static Grid in_equal_cells(int size, double place, double low, double high) {
    check_size(size, 1);
    std::vector<double> nodes(size);
    for (int i = 0; i < size; ++i) nodes[i] = std::lerp(low, high, (i + place) / size);
    return {nodes, std::vector<double>(size, (high - low) / size), low, high};
  }

  static void check_size(long size, int least, long most = 1L << 22) {
    if (size < least || size > most) {
      detail::fail("grid: expected ", least, " to ", most, " nodes, found ", size);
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
    return axis == 0 ? i / extent(1) : i % extent(1);
  }

  std::vector<Axis> axes_;
  bool is_from_file_ = false;
};

inline Grid detail::from_file(Grid grid) {
  grid.is_from_file_ = true;
  return grid;
}

}  // namespace leftinv
