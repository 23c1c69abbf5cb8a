// Lets some instructions wait for their first reader, so that their results take memory briefly.
#pragma once

#include <cstddef>
#include <vector>

#include "leftinv/base/linkage.hpp"
#include "leftinv/graph/graph.hpp"

namespace leftinv::detail {

// The instructions of `order`. Each for which waits(instruction) holds moves to just before its
// first reader, or to the end if it has none.
LEFTINV_SETUP std::vector<int> scheduled(const Graph& graph, const std::vector<int>& order,
                                         const auto& waits) {
  std::vector<int> result;
  std::vector<bool> is_waiting(graph.instruction_count());
  struct Pending {
    int index;
    std::size_t inputs_seen = 0;
  };
  std::vector<Pending> path;  // not recursion, since a file may hold a very long chain
  const auto add = [&](int index) {
    is_waiting[index] = false;
    for (path.push_back({index}); !path.empty();) {
      const std::vector<View>& inputs = graph.instruction(path.back().index).inputs;
      if (path.back().inputs_seen == inputs.size()) {
        result.push_back(path.back().index);
        path.pop_back();
        continue;
      }
      const int value = inputs[path.back().inputs_seen++].value;
      const int producer = value == nothing ? nothing : graph.value(value).producer;
      if (producer == nothing || !is_waiting[producer]) continue;
      is_waiting[producer] = false;
      path.push_back({producer});
    }
  };
  for (const int index : order) {
    is_waiting[index] = waits(graph.instruction(index));
    if (!is_waiting[index]) add(index);
  }
  for (const int index : order) {
    if (is_waiting[index]) add(index);
  }
  return result;
}

}  // namespace leftinv::detail
