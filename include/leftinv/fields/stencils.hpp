// A derivative at each node as a sum over the nodes near it: that of the polynomial which fits
// them.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/base/grid.hpp"
#include "leftinv/cpu/least_squares.hpp"
#include "leftinv/operators/node_tree.hpp"
#include "leftinv/operators/row_sums.hpp"

namespace leftinv::detail {

class StencilFit {
 public:
  StencilFit(const Grid& grid, int axis, int order, int degree)
      : tree_(grid), dim_(grid.dim()), axis_(axis), order_(order) {
    for (int k = 0; k < (degree + 1) * (degree + 1) * (degree + 1); ++k) {
      const std::array power{k % (degree + 1), k / (degree + 1) % (degree + 1),
                             k / (degree + 1) / (degree + 1)};
      const int total = power[0] + power[1] + power[2];
      if (total <= degree && total == std::accumulate(power.begin(), power.begin() + dim_, 0))
        powers_.push_back(power);
    }
  }

  [[nodiscard]] int terms() const { return static_cast<int>(powers_.size()); }
  [[nodiscard]] const NodeTree& tree() const { return tree_; }

  struct Stencil {
    std::vector<Summand> summands;
    double growth = 0;  // of an error in the values, with the stencil's own width as the unit
  };

  // By least squares, in which far nodes count less. Coordinates are scaled to [-1, 1] first.
  [[nodiscard]] Stencil at(int centre, const std::vector<int>& nodes) const {
    const Place& here = tree_.place(centre);
    const auto [middle, half] = box_of(nodes);
    const auto scaled = [&](const Place& x, int axis) {
      return (x[axis] - middle[axis]) / half[axis];
    };
    const int n = terms();
    std::vector<double> closeness;
    std::vector<double> basis;
    for (const int node : nodes) {
      const Place& x = tree_.place(node);
      closeness.push_back(1 / (1 + 4 * square_distance(x, here, std::ranges::max(half))));
      for (const std::array<int, 3>& power : powers_) {
        basis.push_back(closeness.back());
        for (int axis = 0; axis < dim_; ++axis)
          basis.back() *= raised(scaled(x, axis), power[axis]);
      }
    }
    std::vector<double> fit(basis.size());
    by_qr<double>({basis.data(), n}, static_cast<int>(nodes.size()), n, {fit.data(), n});

    std::vector<double> slopes;  // of each monomial at the centre
    for (std::array<int, 3> power : powers_) {
      slopes.push_back(1);
      for (int turn = 0; turn < order_; ++turn) slopes.back() *= power[axis_]--;
      for (int axis = 0; axis < dim_; ++axis)
        slopes.back() *= raised(scaled(here, axis), power[axis]);
    }
    Stencil stencil;
    std::vector<double> missed = slopes;
    for (std::size_t k = 0; k < nodes.size(); ++k) {
      const double share = std::inner_product(slopes.begin(), slopes.end(), &fit[k * n], 0.0);
      for (int term = 0; term < n; ++term) missed[term] -= share * basis[k * n + term];
      const double factor = closeness[k] * share;
      stencil.summands.push_back({nodes[k], factor / raised(half[axis_], order_)});
      stencil.growth += std::abs(factor);
    }
    // A fit that the nodes do not fix can give factors of any size, but not the right slopes.
    if (!std::ranges::all_of(missed,
                             [&](double gap) { return std::abs(gap) < 1e-11 * stencil.growth; }))
      stencil.growth = std::numeric_limits<double>::infinity();
    return stencil;
  }

 private:
  static double raised(double x, int power) {
    double result = 1;
    for (; power > 0; --power) result *= x;
    return result;
  }

  // Its middle, and half of each side.
  [[nodiscard]] std::array<Place, 2> box_of(const std::vector<int>& nodes) const {
    std::array<Place, 2> box{};
    for (int axis = 0; axis < dim_; ++axis) {
      const auto along = [&](int node) { return tree_.place(node)[axis]; };
      const auto [lowest, highest] = std::ranges::minmax(nodes, {}, along);
      box[0][axis] = (along(lowest) + along(highest)) / 2;
      box[1][axis] = (along(highest) - along(lowest)) / 2;
    }
    return box;
  }

  NodeTree tree_;
  int dim_;
  int axis_;
  int order_;
  std::vector<std::array<int, 3>> powers_;
};

// Through degree + 1 consecutive nodes of the axis, which near an end lie to one side.
inline RowSums stencils_along_axis(const Grid& grid, int axis, int order, int degree) {
  const int extent = grid.extent(axis);
  if (extent <= degree) {
    fail("derivative: expected more than ", degree, " nodes along axis ", axis,
         " for that degree, found ", extent);
  }
  const StencilFit fit(grid.axis(axis), 0, order, degree);
  RowSums line;
  std::vector<int> nodes(degree + 1);
  for (int j = 0; j < extent; ++j) {
    std::iota(nodes.begin(), nodes.end(), std::clamp(j - degree / 2, 0, extent - 1 - degree));
    line.push_back(fit.at(j, nodes).summands);
  }
  RowSums all;
  const int stride = grid.stride(axis);
  for (int i = 0; i < grid.size(); ++i) {
    const int j = i / stride % extent;
    for (Summand& summand : all.emplace_back(line[j])) summand.row = i + (summand.row - j) * stride;
  }
  return all;
}

// `radius` is a guess of the furthest one's distance, and is left at a guess for the next search.
inline std::vector<int> nearest_nodes(const NodeTree& tree, int centre, int count, double& radius) {
  std::vector<int> nodes;
  for (; std::ssize(nodes) < count; radius *= 1.5) {
    nodes.clear();
    tree.add_near(centre, radius, nodes);
  }
  const auto distance = [&](int node) {
    return std::pair(square_distance(tree.place(node), tree.place(centre), radius), node);
  };
  std::ranges::partial_sort(nodes, nodes.begin() + count, {}, distance);
  nodes.resize(count);
  radius *= std::max(1.1 * std::sqrt(distance(nodes.back()).first), 0.1);
  radius = std::max(radius, std::numeric_limits<double>::min());
  return nodes;
}

// From twice as many nodes as the polynomial has terms. Where those lie too near a curve or a
// surface to fix it, more are taken.
inline RowSums scattered_stencils(const Grid& grid, int axis, int order, int degree) {
  const StencilFit fit(grid, axis, order, degree);
  if (grid.size() < fit.terms()) {
    fail("derivative: expected at least ", fit.terms(), " scattered nodes for the degree ", degree,
         ", found ", grid.size());
  }
  const double most_growth = 8 * std::pow(degree * degree, order);
  const int most_nodes = std::min(32 * fit.terms(), grid.size());
  RowSums all(grid.size());
  double radius = (grid.high(axis) - grid.low(axis)) / grid.size();
  for (const int centre : fit.tree().order()) {
    for (int count = std::min(2 * fit.terms(), most_nodes);;
         count = std::min(3 * count / 2, most_nodes)) {
      StencilFit::Stencil stencil =
          fit.at(centre, nearest_nodes(fit.tree(), centre, count, radius));
      all[centre] = std::move(stencil.summands);
      if (stencil.growth <= most_growth) break;
      if (count < most_nodes) continue;
      fail("derivative, node ", centre, ": expected neighbours that fix a polynomial of degree ",
           degree, ", found that the nearest ", count, " lie close to a curve or a surface. Use a ",
           "lower degree, or units in which the nodes are about as far apart along each axis");
    }
  }
  return all;
}

}  // namespace leftinv::detail
