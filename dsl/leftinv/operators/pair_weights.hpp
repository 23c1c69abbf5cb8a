// Which pairs of nodes a dense kernel sums over, and with which weights h_ij.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <numbers>
#include <vector>

#include "leftinv/formula/interval.hpp"
#include "leftinv/operators/node_tree.hpp"

namespace leftinv::detail {

// Which points y the integral at x runs over.
struct Sources {
  bool causal = false;                // only y < x
  double reach = Interval::infinity;  // only |x - y| <= reach
  bool tapered = false;               // under a smooth window on that ball, whose integral is 1

  [[nodiscard]] constexpr bool are_listed() const { return reach < Interval::infinity; }
  // Nodes at exactly the reach count, however their coordinates were rounded.
  [[nodiscard]] constexpr double radius() const { return reach * (1 + 1e-9); }
};

inline constexpr std::size_t most_listed_pairs = 1 << 26;

// Volterra's rule takes trapezoids, and a left rectangle on the last panel. So h_ij is
// `triangular_weight` for every j < i, and `last_panel_weight` more for j = i - 1.
double last_panel_weight(const auto& grid, int j) {
  return j + 1 < grid.size() ? (grid.node(j + 1) - grid.node(j)) / 2 : 0;
}
double triangular_weight(const auto& grid, int j) {
  return (j == 0 ? grid.node(0) - grid.low() : last_panel_weight(grid, j - 1)) +
         last_panel_weight(grid, j);
}

// For listed sources, h_ij is the weight of node j times the `window` of its link to i. A link has
// a twin the other way, with the same window.
class PairWeights {
 public:
  PairWeights(const auto& grid, const Sources& which) : sources(which), tree(grid) {
    if (!sources.are_listed()) {
      largest_total = grid.total_weight();
      return;
    }
    // The integral of (1 - r^2)^2 over the unit ball.
    constexpr std::array volumes{16 / 15.0, std::numbers::pi / 3, 32 * std::numbers::pi / 105};
    double volume = volumes[grid.dim() - 1];
    for (int axis = 0; axis < grid.dim(); ++axis) volume *= sources.reach;
    has_too_many = estimated_links() > 2 * most_listed_pairs;
    for (int i = 0; i < grid.size() && !has_too_many; ++i) {
      tree.add_near(i, sources.radius(), neighbours);
      double total = 0;
      for (std::size_t link = starts.back(); link < neighbours.size(); ++link) {
        const double rest =
            1 - square_distance(tree.place(i), tree.place(neighbours[link]), sources.radius());
        window.push_back(sources.tapered ? rest * rest / volume : 1);
        total += window.back() * grid.weight(neighbours[link]);
      }
      starts.push_back(static_cast<int>(neighbours.size()));
      largest_total = std::max(largest_total, total);
      has_too_many = neighbours.size() > most_listed_pairs;
    }
  }

  // Calls visit(j, h_ij), unless the sources are causal.
  void for_each_source(const auto& grid, int i, const auto& visit) const {
    if (sources.are_listed()) {
      for (int link = starts[i]; link < starts[i + 1]; ++link)
        visit(neighbours[link], grid.weight(neighbours[link]) * window[link]);
    } else {
      for (int j = 0; j < grid.size(); ++j) visit(j, grid.weight(j));
    }
  }

  Sources sources;
  NodeTree tree;
  double largest_total = 0;    // of sum_j h_ij, over the i
  std::vector<int> starts{0};  // the links of node i lie from starts[i] to before starts[i + 1]
  std::vector<int> neighbours;
  std::vector<double> window;
  bool has_too_many = false;  // pairs within reach; the lists are then incomplete

 private:
  // From a few hundred nodes that are spread over the region.
  [[nodiscard]] std::size_t estimated_links() const {
    const int step = tree.all().size() / 256 + 1;
    std::size_t count = 0;
    for (int at = 0; at < tree.all().size() && count <= 2 * most_listed_pairs; at += step) {
      std::vector<int> found;
      tree.add_near(tree.order()[at], sources.radius(), found);
      count += step * found.size();
    }
    return count;
  }
};

auto source_weights(auto& op, const Sources& sources) {
  const auto& grid = op.grid();
  return op.constant(sources.causal ? 2 : 1, grid.size(), [&](int row, int j) {
    if (!sources.causal) return grid.weight(j);
    return row == 0 ? triangular_weight(grid, j) : last_panel_weight(grid, j);
  });
}

// Each start is split into two numbers that are exact in float.
auto list_operands(auto& op, const PairWeights& pairs) {
  const auto start = [&](int row, int i) {
    return row == 0 ? pairs.starts[i] / 4096 * 4096 : pairs.starts[i] % 4096;
  };
  const auto link = [&](int row, int k) {
    return row == 0 ? pairs.neighbours[k] : pairs.window[k];
  };
  return std::array{op.constant(2, op.grid().size() + 1, start),
                    op.constant(2, pairs.starts.back(), link)};
}

PairWeights checked_pair_weights(const auto& op, const Sources& sources) {
  const auto& grid = op.grid();
  op.require(!sources.causal || !grid.is_scattered(),
             "expected rising nodes on an interval, since Volterra integrates from its low end, "
             "found scattered nodes. Use Grid(nodes, weights, low, high)");
  PairWeights pairs(grid, sources);
  op.require(!pairs.has_too_many, "expected at most ", most_listed_pairs,
             " pairs of nodes within the reach ", sources.reach,
             ", found more. Use a shorter reach or fewer nodes");
  op.require(grid.size() == 1 || pairs.starts.back() != grid.size(),
             "expected a reach that joins some nodes, found none within ", sources.reach,
             " of each other. The reach has the unit of the grid");
  return pairs;
}

}  // namespace leftinv::detail
