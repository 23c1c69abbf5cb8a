// Each row of a result as a sum of a few rows of a tensor, with constant factors.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace leftinv::detail {

struct Summand {
  int row;
  double factor;
};
using RowSums = std::vector<std::vector<Summand>>;

auto summed_rows(auto& op, const RowSums& sums, const auto& x) {
  const auto rows = static_cast<int>(sums.size());
  int slots = 1;
  for (const std::vector<Summand>& sum : sums) slots = std::max<int>(slots, sum.size());
  const auto summand = [&](int i, std::size_t slot) {
    return slot < sums[i].size() ? sums[i][slot] : Summand{-1, 0};
  };
  const auto factors = op.constant(rows, slots, [&](int i, int k) { return summand(i, k).factor; });
  const auto sources = op.constant(rows, slots, [&](int i, int k) { return summand(i, k).row; });
  return op.call("sparse_affine", {x, factors, sources, factors.slice(0, 0)});
}

}  // namespace leftinv::detail
