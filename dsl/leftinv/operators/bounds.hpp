// Upper bounds on a dense kernel, from intervals that hold its coefficients on runs of nodes.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <map>
#include <vector>

#include "leftinv/formula/interval.hpp"
#include "leftinv/operators/dense.hpp"

namespace leftinv::detail {

// Covers the rounding of the sums here, and of weights and constants to float.
inline constexpr double rounding_margin = 1 + 1e-6;

constexpr double largest_size(const Interval& a) { return std::max(-a.low, a.high); }

// A product in which 0 times infinity is 0.
constexpr double scaled_by(double factor, double bound) { return factor == 0 ? 0 : factor * bound; }

// Bounds that hold for all u with max |u| up to a given radius.
struct KernelBound {
  double slope = 0;  // the Lipschitz constant in the maximum norm
  double size = 0;

  void add(double weight, const KernelBound& pair) {
    slope += scaled_by(rounding_margin * weight, pair.slope);
    size += scaled_by(rounding_margin * weight, pair.size);
  }
};

// The part of K(u)(x_i) that comes from one row (a, b, l), source by source.
template <class Function, class Coefficient>
class RowBounds {
 public:
  RowBounds(const PairWeights& pairs, const Coefficient& coefficient, int row, double radius)
      : pairs_(pairs), coefficient_(coefficient), row_(row), radius_(radius) {}

  // Where bounds are costly, listed sources whose x - y lie in one cell share theirs. A reach spans
  // so many `cells`; with 0, each source has its own bound.
  KernelBound at(const auto& grid, int i, int cells) {
    Table<Interval, count> given;
    for (int k = 0; k < Function::targets; ++k) given[k] = coefficient_(k, row_, i);
    KernelBound total;
    pairs_.for_each_source(grid, i, [&](int j, double weight) {
      for (int k = Function::targets; k < count; ++k) given[k] = coefficient_(k, row_, j);
      KernelBound found{Interval::infinity};
      if constexpr (Function::bound_cost > 1) {
        if (cells > 0) found = in_cell(given, cells);
      }
      total.add(weight, found.slope < Interval::infinity ? found : Function::bound(given, radius_));
    });
    return total;
  }

 private:
  static constexpr int count = Function::inputs - 2;

  // The coefficients of an integrand start with the coordinates of x, and end with those of y.
  KernelBound in_cell(const Interval* given, int cells) {
    const double width = pairs_.sources.reach / cells;
    std::array<double, 4> key{0, 0, 0, width};
    for (int axis = 0; axis < 3; ++axis)
      key[axis] = std::round((given[axis].low - given[Function::targets + axis].low) / width);
    if (const auto known = shared_.find(key); known != shared_.end()) return known->second;
    for (int k = static_cast<int>(hulls_.size()); k < count; ++k) {
      Interval& hull = hulls_.emplace_back(given[k]);
      for (const int node : pairs_.tree.order())
        hull = intervals::hull(hull, coefficient_(k, row_, node));
    }
    Table<Interval, 3> gaps;
    for (int axis = 0; axis < 3; ++axis)
      gaps[axis] = Interval::closed((key[axis] - 0.501) * width, (key[axis] + 0.501) * width);
    return shared_[key] = Function::bound(hulls_.data(), radius_, gaps);
  }

  const PairWeights& pairs_;
  const Coefficient& coefficient_;
  int row_;
  double radius_;
  std::vector<Interval> hulls_;  // of each coefficient, over all nodes
  std::map<std::array<double, 4>, KernelBound> shared_;
};

template <class Function, class Coefficient>
std::vector<KernelBound> bounds_of_lists(const auto& grid, const PairWeights& pairs, int channels,
                                         int terms, const Coefficient& coefficient, double radius,
                                         double budget) {
  const int rows = channels * channels * terms;
  const bool can_afford_each = Function::bound_cost * rows * pairs.starts.back() <= budget;
  const int cells = can_afford_each ? 0 : (grid.dim() < 3 ? 32 : 8);
  std::vector<KernelBound> result(static_cast<std::size_t>(channels) * grid.size());
  for (int row = 0; row < rows; ++row) {
    RowBounds<Function, Coefficient> bounds(pairs, coefficient, row, radius);
    for (int i = 0; i < grid.size(); ++i)
      result[row / (channels * terms) * grid.size() + i].add(1, bounds.at(grid, i, cells));
  }
  return result;
}

// Bounds on K(u)_a(x_i), as result[a * nodes + i]. coefficient(k, row, node) is an Interval, and
// Function::bound is called about `budget / Function::bound_cost` times at most.
template <class Function>
std::vector<KernelBound> bounds_at_nodes(const auto& grid, const PairWeights& pairs, int channels,
                                         int terms, const auto& coefficient, double radius,
                                         double budget) {
  constexpr int count = Function::inputs - 2;
  const bool causal = pairs.sources.causal;
  const int nodes = grid.size();
  const int rows = channels * channels * terms;
  const int runs =
      std::clamp(static_cast<int>(std::sqrt(budget / Function::bound_cost / rows)), 1, nodes);
  if (pairs.sources.are_listed())
    return bounds_of_lists<Function>(grid, pairs, channels, terms, coefficient, radius, budget);
  const auto start = [&](int run) {
    return static_cast<int>(static_cast<long>(run) * nodes / runs);
  };
  const auto node = [&](int at) { return grid.is_scattered() ? pairs.tree.order()[at] : at; };

  std::vector<double> weights(runs);
  double last_panel = 0;
  for (int run = 0; run < runs; ++run) {
    for (int j = start(run); j < start(run + 1); ++j) {
      weights[run] += causal ? triangular_weight(grid, j) : grid.weight(node(j));
      if (causal) last_panel = std::max(last_panel, last_panel_weight(grid, j));
    }
  }

  std::vector<KernelBound> result(static_cast<std::size_t>(channels) * nodes);
  std::vector<Interval> hulls(static_cast<std::size_t>(runs) * count);
  for (int row = 0; row < rows; ++row) {
    for (int at = 0; at < runs * count; ++at) {
      hulls[at] = coefficient(at % count, row, node(start(at / count)));
      for (int i = start(at / count) + 1; i < start(at / count + 1); ++i)
        hulls[at] = intervals::hull(hulls[at], coefficient(at % count, row, node(i)));
    }
    for (int target = 0; target < runs; ++target) {
      KernelBound total;
      for (int source = 0; source < (causal ? target + 1 : runs); ++source) {
        Table<Interval, count> given;
        for (int k = 0; k < count; ++k)
          given[k] = hulls[(k < Function::targets ? target : source) * count + k];
        total.add(weights[source] + (source + 1 >= target ? last_panel : 0),
                  Function::bound(given, radius));
      }
      KernelBound* const channel =
          &result[static_cast<std::size_t>(row / (channels * terms)) * nodes];
      for (int i = start(target); i < start(target + 1); ++i) {
        channel[node(i)].slope += total.slope;
        channel[node(i)].size += total.size;
      }
    }
  }
  return result;
}

}  // namespace leftinv::detail
