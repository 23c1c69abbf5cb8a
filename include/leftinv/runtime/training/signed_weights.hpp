// With negative weights a mean loss has no lower bound: a model gains without limit by making those
// rows ever less likely. The validation loss here does not reward that.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "leftinv/runtime/training/selection.hpp"

namespace leftinv::detail {

template <class T>
bool has_negative_weight(const Columns<T>& columns) {
  for (Index row = 0; columns.takes_negative_weights && row < columns[x_column].rows; ++row) {
    if (weight_of(columns, row) < 0) return true;
  }
  return false;
}

// The largest, over all caps t, of sum w_i min(loss_i, t), for weights that sum to 1. Its slope in
// t is the weight of the rows above t, which no distribution makes negative. So it tends to the
// mean loss as rows are added, and it is never below the least loss of a row.
double capped_mean(Index rows, const auto& loss, const auto& weight) {
  std::vector<Index> order = all_rows(rows);
  // Not stable_sort, at which clang 19 warns with the library of g++ 12.
  std::ranges::sort(order, {}, [&](Index i) { return std::pair{loss(i), i}; });
  double cap = loss(order[0]);
  double mean = cap;
  double largest = mean;
  double weight_above = 1;
  for (const Index i : order) {
    mean += weight_above * (loss(i) - cap);
    largest = std::max(largest, mean);
    cap = loss(i);
    weight_above -= weight(i);
  }
  return largest;
}

}  // namespace leftinv::detail
