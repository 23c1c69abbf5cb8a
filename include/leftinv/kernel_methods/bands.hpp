// Sums over rows that are read a band at a time, so that memory does not grow with their number.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <utility>
#include <vector>

#include "leftinv/base/team.hpp"

namespace leftinv::detail {

// Each thread calls add(sums, top, rows) on the bands of its share of the rows from `first` to
// `end`, with its own copy of `total`, which is empty. Then `total` has the sum of them all.
template <class Sums>
void sum_over_bands(Sums& total, Eigen::Index first, Eigen::Index end, Eigen::Index band,
                    int threads, const auto& add) {
  Team team(threads);
  std::vector<Sums> others;
  for (int member = 1; member < team.size(); ++member) others.push_back(total);
  team.run([&](int member) {
    const auto [from, to] = share_of(end - first, member, team.size());
    for (Eigen::Index top = from; top < to; top += band)
      add(member == 0 ? total : others[member - 1], first + top, std::min(band, to - top));
  });
  for (; !others.empty(); others.pop_back()) total += others.back();
}

}  // namespace leftinv::detail
