// What a user's integrand must satisfy on a grid, shown by interval arithmetic on runs of nodes.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "leftinv/formula/printing.hpp"
#include "leftinv/operators/bounds.hpp"
#include "leftinv/operators/grid_precision.hpp"
#include "leftinv/operators/pair_weights.hpp"

namespace leftinv::detail {

// For all u and all values of the trained symbols. Smaller runs or cells give tighter bounds, and
// cost more.
template <class Function>
void require_contraction(auto& op, const PairWeights& pairs, int channels) {
  const auto ranges = Function::box({}, {}, {});
  const auto coefficient = [&](int k, int /*row*/, int i) {
    if (k >= 3 && k < Function::targets) return ranges[k + 2];
    return Interval::point(as_held(op, pairs.tree.place(i)[k < 3 ? k : k - Function::targets]));
  };
  const auto& grid = op.grid();
  RowBounds<Function, decltype(coefficient)> by_source(pairs, coefficient, 0, Interval::infinity);
  const auto require_below_1 = [&](double rho) {
    op.require(rho < 1,
               "expected a contraction on this grid, with a Lipschitz bound below 1, found ", rho);
  };
  if (pairs.sources.are_listed()) {
    for (int i = 0; i < grid.size(); ++i) {
      const auto holds = [&](int cells) {
        return channels * by_source.at(grid, i, cells).slope < 1;
      };
      if (!holds(4) && !holds(16)) require_below_1(channels * by_source.at(grid, i, 0).slope);
    }
    return;
  }
  for (int runs = 1;; runs *= 4) {
    const std::vector<KernelBound> bounds = bounds_at_nodes<Function>(
        grid, pairs, 1, 1, coefficient, Interval::infinity, runs * runs * Function::bound_cost);
    const auto worst = std::ranges::max_element(bounds, {}, &KernelBound::slope);
    if (channels * worst->slope < 1) return;
    if (runs == 1024 || runs >= grid.size()) return require_below_1(channels * worst->slope);
    // If a node fails even with a separate bound for each source, finer runs cannot help.
    if (runs >= 64)
      require_below_1(channels *
                      by_source.at(grid, static_cast<int>(worst - bounds.begin()), 0).slope);
  }
}

inline std::string place_text(const Place& place, int dim) {
  std::string text;
  for (int axis = 0; axis < dim; ++axis) append_number(text += axis > 0 ? ", " : "", place[axis]);
  return dim > 1 ? "(" + text + ")" : text;
}

// At all the pairs of two runs that are summed, by halving the longer run.
template <class Function>
void require_defined(auto& op, const PairWeights& pairs, NodeRun targets, NodeRun sources) {
  const Sources& which = pairs.sources;
  if (which.causal && sources.first + 1 >= targets.end) return;
  const std::array<Place, 2> x = pairs.tree.corners(targets);
  const std::array<Place, 2> y = pairs.tree.corners(sources);
  auto box = Function::box(op.input_space().domain, {}, {});
  Place gap{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto side = [&](const std::array<Place, 2>& corners) {
      return Interval::closed(as_held(op, corners[0][axis]), as_held(op, corners[1][axis]));
    };
    box[Function::first_x + axis] = side(x);
    box[Function::first_y + axis] = side(y);
    gap[axis] = std::max({x[0][axis] - y[1][axis], y[0][axis] - x[1][axis], 0.0});
  }
  if (square_distance(gap, {}, which.radius()) > 1 || Function::range_on(box).defined) return;
  NodeRun& longer = targets.size() > sources.size() ? targets : sources;
  if (longer.size() == 1) {
    const int dim = op.grid().dim();
    op.require(false, "expected a formula that is defined ",
               which.causal ? "wherever y < x" : "at every pair of nodes",
               which.are_listed() ? " within reach" : "",
               ", found that it may not be at x = ", place_text(x[0], dim),
               ", y = ", place_text(y[0], dim));
  }
  for (const NodeRun& half : longer.halves()) {
    longer = half;
    require_defined<Function>(op, pairs, targets, sources);
  }
}

}  // namespace leftinv::detail
