// Finds the instructions that some outputs need, and answers questions about which of them make and
// read each value.
#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "leftinv/graph/builder.hpp"

namespace leftinv::detail {

class Readers {
 public:
  LEFTINV_SETUP Readers(const Graph& graph, std::span<View* const> outputs)
      : graph_(graph), counts_(graph.value_count()) {
    for (const View* output : outputs) note_read(*output);
    for (int index = graph.instruction_count(); index-- > 0;) {
      const Instruction& next = graph.instruction(index);
      const auto results = std::span(counts_).subspan(next.first_output, next.outputs);
      if (!depends_on_samples(next.phase) || std::ranges::max(results) == 0) continue;
      needed_.push_back(index);
      for (const View& input : next.inputs) note_read(input);
    }
    std::ranges::reverse(needed_);
    for (const int index : needed_) note_rectifier(index);
  }

  // The needed instructions in their order, without those of the preparation.
  [[nodiscard]] const std::vector<int>& needed() const { return needed_; }

  // A copy, since recording may reallocate the graph's own. A gate is given its ReLU's output to
  // read; see note_rectifier.
  [[nodiscard]] Instruction instruction(int index) const {
    Instruction copy = graph_.instruction(index);
    if (const auto gate = gates_.find(index); gate != gates_.end())
      copy.inputs[0].value = gate->second;
    return copy;
  }

  [[nodiscard]] const Instruction& producer(int value) const {
    return graph_.instruction(graph_.value(value).producer);
  }

  [[nodiscard]] int count(int value) const { return counts_[value]; }

  [[nodiscard]] bool is_made_by(int value, const char* name) const {
    return value != nothing && graph_.value(value).producer != nothing &&
           producer(value).primitive->name == name;
  }

  [[nodiscard]] bool is_whole(const View& view) const {
    return view.value != nothing &&
           view == View{view.value, 0, 1, graph_.value(view.value).shape.rows};
  }

  // Whether a part of it is the result of a function that is 0 on one side of some threshold.
  [[nodiscard]] LEFTINV_SETUP bool has_zeros(int value) const {
    if (!is_made_by(value, "gather")) return is_thresholded(value);
    return std::ranges::any_of(producer(value).inputs,
                               [&](const View& part) { return is_thresholded(part.value); });
  }

  // If a rectifier is the value's only reader, its output and its function. Otherwise the value
  // itself and null.
  [[nodiscard]] std::pair<int, SharedFunction> with_rectifier(int value) const {
    const auto found = rectified_.find(value);
    if (found == rectified_.end() || counts_[value] > 1) return {value, nullptr};
    return {found->second, producer(found->second).attributes.function};
  }

  // The matrix of an affine map from before any transposing, and whether its rows are the inputs.
  [[nodiscard]] LEFTINV_SETUP std::pair<View, bool> matrix_of(const Instruction& affine) const {
    View w = affine.inputs[0];
    bool is_transposed = affine.attributes.options[0] == matrix_transposed;
    for (; is_made_by(w.value, "transpose") && is_whole(w); is_transposed = !is_transposed)
      w = producer(w.value).inputs[0];
    return {w, is_transposed};
  }

  // (x, g) -> 0 < x ? g : 0, the adjoint of a ReLU.
  static bool is_gate(const TapeFunction& function) {
    const std::vector<Node>& nodes = function.routine();
    const Node& last = nodes[function.routine_results()[0]];
    const auto is_input = [&](int operand, int input) {
      const Node& node = nodes[last.operand[operand]];
      return node.op == Op::input && node.value == input;
    };
    return function.outputs() == 1 && last.op == Op::select && is_zero(nodes[last.operand[0]]) &&
           is_input(1, 0) && is_input(2, 1) && is_zero(nodes[last.operand[3]]);
  }

 private:
  void note_read(const View& view) {
    if (view.value != nothing) ++counts_[view.value];
  }

  static bool is_zero(const Node& node) { return node.op == Op::constant && node.value == 0; }

  [[nodiscard]] bool is_thresholded(int value) const {
    if (!is_made_by(value, "map")) return false;
    const TapeFunction& function = *producer(value).attributes.function;
    const std::vector<Node>& nodes = function.routine();
    const Node& last = nodes[function.routine_results()[value - producer(value).first_output]];
    return last.op == Op::select &&
           (is_zero(nodes[last.operand[2]]) || is_zero(nodes[last.operand[3]]));
  }

  // A gate tests 0 < x, and 0 < max(x, 0) says the same. If it reads the ReLU's output, x need not
  // be kept.
  void note_rectifier(int index) {
    const Instruction& map = graph_.instruction(index);
    if (map.primitive->name != "map" || !is_whole(map.inputs[0])) return;
    const int x = map.inputs[0].value;
    if (map.attributes.function->rectifier_slope()) rectified_.try_emplace(x, map.first_output);
    const auto found = rectified_.find(x);
    if (found == rectified_.end() || !is_gate(*map.attributes.function) ||
        producer(found->second).attributes.function->rectifier_slope() != 0)
      return;
    gates_[index] = found->second;
    --counts_[x];
    ++counts_[found->second];
  }

  const Graph& graph_;
  std::vector<int> counts_;
  std::vector<int> needed_;
  std::map<int, int> rectified_;  // a value, and its rectifier's result
  std::map<int, int> gates_;      // an instruction, and the value that it is to read
};

}  // namespace leftinv::detail
