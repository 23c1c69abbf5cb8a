// Functions as rows of their values at the nodes, and regions to sample them on.
#pragma once

#include <array>
#include <cmath>
#include <leftinv/leftinv.hpp>
#include <numbers>
#include <span>
#include <vector>

#include "support/numbers.hpp"

namespace leftinv::testing {

Batch<double> sampled(const Grid& grid, const auto& function) {
  Batch<double> values(1, grid.size());
  for (int i = 0; i < grid.size(); ++i) {
    if constexpr (requires { function(0.0); }) {
      values(0, i) = function(grid.node(i));
    } else if constexpr (requires { function(0.0, 0.0); }) {
      values(0, i) = function(grid.node(i, 0), grid.node(i, 1));
    } else {
      values(0, i) = function(grid.node(i, 0), grid.node(i, 1), grid.node(i, 2));
    }
  }
  return values;
}

inline Batch<double> constant_field(const Grid& grid, double value) {
  return Batch<double>::Constant(1, grid.size(), value);
}

// Equal cells with a Gauss rule of that many points in each, whose order is twice that number.
inline Grid composite(int cells, int points, double low, double high) {
  const Grid rule = Grid::gauss_legendre(points);
  const double width = (high - low) / cells;
  std::vector<double> nodes;
  std::vector<double> weights;
  for (int at = 0; at < cells * points; ++at) {
    const int cell = at / points;
    nodes.push_back(low + width * (cell + rule.node(at % points)));
    weights.push_back(width * rule.weight(at % points));
  }
  return {nodes, weights, low, high};
}

// From rows of two coordinates and a weight, in a random order.
inline Grid shuffled(std::vector<std::array<double, 3>> rows) {
  Random(Seed{1}).shuffle(std::span(rows));
  const Eigen::Map<const Batch<double>> table(rows[0].data(), std::ssize(rows), 3);
  return Grid::scattered(table.leftCols(2), table.col(2));
}

inline Grid disc(int cells, int points = 1) {
  const Grid polar =
      composite(cells, points, 0, 1) * Grid::periodic(4 * cells, 0, 2 * std::numbers::pi);
  std::vector<std::array<double, 3>> rows;
  for (int i = 0; i < polar.size(); ++i) {
    const double r = polar.node(i, 0);
    rows.push_back(
        {r * std::cos(polar.node(i, 1)), r * std::sin(polar.node(i, 1)), r * polar.weight(i)});
  }
  return shuffled(rows);
}

// The square [-1, 1]^2 without its upper right quarter.
inline Grid l_shape(int cells, int points = 1) {
  const Grid square = composite(2 * cells, points, -1, 1) * composite(2 * cells, points, -1, 1);
  std::vector<std::array<double, 3>> rows;
  for (int i = 0; i < square.size(); ++i) {
    if (square.node(i, 0) < 0 || square.node(i, 1) < 0)
      rows.push_back({square.node(i, 0), square.node(i, 1), square.weight(i)});
  }
  return shuffled(rows);
}

}  // namespace leftinv::testing
