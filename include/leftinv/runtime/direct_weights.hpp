// Finds the parameters that products read as they are stored.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "leftinv/base/half.hpp"
#include "leftinv/base/random.hpp"
#include "leftinv/runtime/compiled.hpp"
#include "leftinv/runtime/network.hpp"
#include "leftinv/runtime/primitives.hpp"

namespace leftinv::detail {

// The matrices by which samples are multiplied.
inline std::vector<View> multiplied_matrices(const Graph& graph) {
  std::vector<View> matrices;
  for (int index = 0; index < graph.instruction_count(); ++index) {
    const Instruction& instruction = graph.instruction(index);
    if (instruction.phase == Phase::sample && instruction.primitive->name == "affine")
      matrices.push_back(instruction.inputs[0]);
  }
  return matrices;
}

// Marks every value from which a marked one is computed.
inline void mark_sources(const Graph& graph, std::vector<bool>& marked) {
  for (int index = graph.instruction_count(); index-- > 0;) {
    const Instruction& instruction = graph.instruction(index);
    const auto outputs = marked.begin() + instruction.first_output;
    if (std::count(outputs, outputs + instruction.outputs, true) == 0) continue;
    for (const View& input : instruction.inputs) {
      if (input.value != nothing) marked[input.value] = true;
    }
  }
}

template <class T>
bool has_nonzero_halves(const Operand& matrix, const Memory& memory) {
  bool has_entries = false;
  for (int row = 0; row < matrix.rows; ++row) {
    const std::span<const T> entries(memory.at<T>(matrix) + row * matrix.stride, matrix.width());
    if (!are_halves(entries)) return false;
    has_entries = has_entries || std::ranges::any_of(entries, [](T each) { return each != 0; });
  }
  return has_entries;
}

// For each block, whether products read its numbers unchanged. It is found by trial, so that no
// layer has to say: the parameters are set to random halves, and a matrix that only moves or masks
// them still holds halves, while a computed one does not. The trial numbers are large, so that a
// layer which bounds a norm does scale them.
template <class T>
LEFTINV_SETUP std::vector<bool> direct_weights(const Network<T>& network) {
  const Outline& outline = network.outline();
  Recording recording(all_primitives<T>(), network.definition(), 1);
  record_tasks(recording);
  std::vector<int> blocks;
  for (std::size_t i = 0; i < outline.blocks.size(); ++i) blocks.push_back(recording.block(i));
  const Graph& graph = recording.graph();
  const std::vector<View> matrices = multiplied_matrices(graph);
  Planner planner(graph);
  const std::vector<Operand> places = planner.plan({}, matrices).outputs;

  Numbers<T> stored = network.padded();
  Random random(Seed{});
  for (T& number : std::span(stored.data(), outline.parameters))
    number = nearest_half(static_cast<T>(8 * random.uniform() - 4));
  Numbers<T> derived;
  reset_derived(planner.preparation(), stored.data(), derived);
  const Memory memory(stored.data(), derived.data());

  std::vector<bool> marked(graph.value_count());
  for (std::size_t i = 0; i < matrices.size(); ++i) {
    if (has_nonzero_halves<T>(places[i], memory)) marked[matrices[i].value] = true;
  }
  mark_sources(graph, marked);
  std::vector<bool> direct;
  for (std::size_t i = 0; i < blocks.size(); ++i)
    direct.push_back(outline.blocks[i].trainable && marked[blocks[i]]);
  return direct;
}

}  // namespace leftinv::detail
