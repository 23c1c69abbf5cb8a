// The cheapest one-to-one assignment of rows to columns, by shortest augmenting paths (Jonker and
// Volgenant 1987). It takes n^3 steps at worst.
#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "leftinv/model/arrays.hpp"

namespace leftinv::detail {

// Invariant: each matched row has its least cost(row, j) - price(j) at its own column.
class Assignment {
 public:
  // The costs are finite, and the matrix is square.
  explicit Assignment(const Batch<double>& costs)
      : n_(costs.rows()),
        costs_(costs.data()),
        prices_(n_, std::numeric_limits<double>::max()),
        owners_(n_, none),
        columns_(n_, none),
        distances_(n_),
        came_from_(n_),
        order_(n_) {
    for (Index row = 0; row < n_; ++row) {
      for (Index j = 0; j < n_; ++j) prices_[j] = std::min(prices_[j], costs_[row * n_ + j]);
    }
    for (Index row = 0; row < n_; ++row) match(row);
  }

  // The column of each row.
  [[nodiscard]] const std::vector<Index>& columns() const { return columns_; }

 private:
  static constexpr Index none = -1;

  // Dijkstra's search from a new row to a free column. The first `open` of `order_` are not
  // settled.
  void match(Index start) {
    std::fill(distances_.begin(), distances_.end(), std::numeric_limits<double>::max());
    std::iota(order_.begin(), order_.end(), 0);
    Index open = n_;
    Index column = none;
    double offset = 0;
    for (Index row = start; row != none; row = owners_[column]) {
      if (row != start) offset = distances_[column] - (costs_[row * n_ + column] - prices_[column]);
      const Index nearest = relax(row, offset, open);
      std::swap(order_[nearest], order_[--open]);
      column = order_[open];
    }
    for (Index k = open; k < n_; ++k)
      prices_[order_[k]] += distances_[order_[k]] - distances_[column];
    while (column != none) {
      owners_[column] = came_from_[column];
      std::swap(columns_[came_from_[column]], column);
    }
  }

  // Returns the place of the nearest open column. A free one wins a tie, which ends the search.
  Index relax(Index row, double offset, Index open) {
    const double* const costs = costs_ + row * n_;
    const double* const prices = prices_.data();
    const Index* const order = order_.data();
    double* const distances = distances_.data();
    double least = std::numeric_limits<double>::max();
    Index nearest = 0;
    for (Index k = 0; k < open; ++k) {
      const Index j = order[k];
      const double through = offset + costs[j] - prices[j];
      if (through < distances[j]) {
        distances[j] = through;
        came_from_[j] = row;
      }
      if (distances[j] > least || (distances[j] == least && owners_[j] != none)) continue;
      least = distances[j];
      nearest = k;
    }
    return nearest;
  }

  Index n_;
  const double* costs_;
  std::vector<double> prices_;
  std::vector<Index> owners_;  // the row of each column
  std::vector<Index> columns_;
  std::vector<double> distances_;
  std::vector<Index> came_from_;
  std::vector<Index> order_;
};

}  // namespace leftinv::detail
