// A scalar function at run time. Its trace is the list of operations as they were written, and its
// routine is that list lowered to the operations that the loops and C have.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/base/linkage.hpp"
#include "leftinv/formula/derivations.hpp"
#include "leftinv/formula/lowering.hpp"
#include "leftinv/graph/function_text.hpp"
#include "leftinv/graph/slot_code.hpp"

namespace leftinv::detail {

class TapeFunction {
 public:
  // `loops` were compiled for this trace, or are null.
  LEFTINV_SETUP explicit TapeFunction(const Trace& trace, const CompiledLoops* loops = nullptr)
      : nodes_(trace.nodes, trace.nodes + trace.size),
        results_(trace.results, trace.results + trace.outputs),
        trace_{trace.inputs,  trace.outputs,   trace.size,
               nodes_.data(), results_.data(), trace.course},
        loops_(loops),
        routine_results_(results_.size()) {
    routine_ = on_new_tape(/*verbatim=*/true, [&](Tape& tape, Node* nodes) {
      return lower(trace, tape, nodes, routine_results_.data());
    });
    slot_code_ = {routine_, routine_results_};
    rectifier_slope_ = slope_as_rectifier();
  }

  [[nodiscard]] int inputs() const { return trace_.inputs; }
  [[nodiscard]] int outputs() const { return trace_.outputs; }
  [[nodiscard]] const Trace& trace() const { return trace_; }
  [[nodiscard]] const CompiledLoops* loops() const { return loops_; }

  [[nodiscard]] const std::vector<Node>& routine() const { return routine_; }
  [[nodiscard]] const std::vector<int>& routine_results() const { return routine_results_; }

  [[nodiscard]] const SlotCode& slot_code() const { return slot_code_; }

  [[nodiscard]] bool reads(int input) const {
    return std::ranges::any_of(
        routine_, [&](const Node& node) { return node.op == Op::input && node.value == input; });
  }

  // The s of x < 0 ? s x : x, if that is the function.
  [[nodiscard]] const std::optional<double>& rectifier_slope() const { return rectifier_slope_; }

  // An adjoint or a stage of a solver. It is made at the first call, which any thread may do.
  [[nodiscard]] const std::shared_ptr<const TapeFunction>& derived(Derivation way) const {
    const auto index = static_cast<std::size_t>(way);
    if (!is_derived_[index]) make_derived(way);
    return derived_[index];
  }

  // The same, once `derived` has been called. The vector loops use this, so that they need not
  // compile the code that derives.
  [[nodiscard]] const TapeFunction& made(Derivation way) const {
    return *derived_[static_cast<std::size_t>(way)];
  }

  // For traces that are known only at run time. function(in, out) is generic scalar code.
  template <class Function>
  LEFTINV_SETUP static std::shared_ptr<const TapeFunction> of(
      int inputs, int outputs, const Function& function, const Course& course = {},
      const CompiledLoops* loops = nullptr) {
    if (inputs > most_operands)
      fail("scalar function: expected at most ", most_operands, " inputs, found ", inputs);
    std::vector<int> results(outputs);
    const std::vector<Node> nodes = on_new_tape(/*verbatim=*/false, [&](Tape& tape, Node* room) {
      return record_trace(tape, inputs, outputs, function, room, results.data());
    });
    const auto size = static_cast<int>(nodes.size());
    return std::make_shared<const TapeFunction>(
        Trace{inputs, outputs, size, nodes.data(), results.data(), course}, loops);
  }

 private:
  // write(tape, room) returns the count of the nodes that it has put there.
  static std::vector<Node> on_new_tape(bool verbatim, const auto& write) {
    const auto tape = std::make_unique<Tape>(verbatim);
    std::vector<Node> room(Tape::capacity);
    try {
      return {room.begin(), room.begin() + write(*tape, room.data())};
    } catch (const std::length_error&) {
      fail("scalar function: expected at most ", Tape::capacity, " operations, found more");
    }
  }

  LEFTINV_SETUP void make_derived(Derivation way) const {
    const auto index = static_cast<std::size_t>(way);
    const std::scoped_lock lock(mutex_);
    if (is_derived_[index]) return;
    derived_[index] = of(
        inputs_after(way, inputs(), outputs()), outputs_after(way, inputs(), outputs()),
        [&](const Scalar* in, Scalar* out) { derive(way, trace_, in, out); }, {},
        loops_ != nullptr ? loops_->derived[index] : nullptr);
    is_derived_[index] = true;
  }

  [[nodiscard]] std::optional<double> slope_as_rectifier() const {
    const Node& last = nodes_[results_[0]];
    if (inputs() != 1 || outputs() != 1 || nodes_[last.operand[0]].op != Op::input) return {};
    if (last.op == Op::leaky_rectify) return nodes_[last.operand[1]].value;
    return last.op == Op::rectify ? std::optional(0.0) : std::nullopt;
  }

  std::vector<Node> nodes_;
  std::vector<int> results_;
  Trace trace_;
  const CompiledLoops* loops_;
  std::vector<Node> routine_;
  std::vector<int> routine_results_;
  SlotCode slot_code_;
  std::optional<double> rectifier_slope_;
  mutable std::mutex mutex_;
  mutable std::array<std::atomic<bool>, derivation_count> is_derived_{};
  mutable std::array<std::shared_ptr<const TapeFunction>, derivation_count> derived_;
};

using SharedFunction = std::shared_ptr<const TapeFunction>;

// The one TapeFunction of a function that the library itself adds to graphs.
template <class Function>
const SharedFunction& tape_function() {
  static const SharedFunction function = std::make_shared<const TapeFunction>(trace_of<Function>);
  return function;
}

}  // namespace leftinv::detail
