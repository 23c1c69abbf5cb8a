// Turns a graph into programs: drops what no output needs, joins an affine map with the rectifier
// after it, and gives every value an address. Scratch is reused after a value's last reader.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "leftinv/graph/graph.hpp"
#include "leftinv/graph/program.hpp"
#include "leftinv/graph/tape_function.hpp"
#include "leftinv/transforms/scratch_space.hpp"

namespace leftinv::detail {

// The work that all samples share.
struct Preparation {
  struct Constant {
    std::size_t offset;
    SharedTable entries;
  };
  std::vector<Constant> constants;
  Program fixed;
  Program prepared;
  Program finish;
  std::size_t derived = 0;
  std::size_t totals = 0;
};

inline std::size_t room_for(const Shape& shape) {
  const std::size_t spill = static_cast<std::size_t>(shape.width()) % padding == 0 ? 0 : padding;
  return (shape.size() + padding - 1) / padding * padding + spill;
}

class Planner {
 public:
  // The graph must be complete.
  explicit Planner(const Graph& graph)
      : graph_(graph), offsets_(graph.value_count()), placed_(graph.value_count()) {}

  // The per-sample program for these outputs. The shared values that it reads join `preparation`.
  LEFTINV_SETUP Program plan(const std::vector<View>& inputs, const std::vector<View>& outputs) {
    std::vector<int> readers(graph_.value_count());
    const std::vector<Instruction> body = fused(needed(outputs, readers), readers);
    Program program;
    ScratchSpace space;
    const auto take = [&](int value) {
      offsets_[value] = space.take(room_for(graph_.value(value).shape));
    };
    const auto release = [&](int value) {
      if (graph_.value(value).arena == Arena::scratch)
        space.release(offsets_[value], room_for(graph_.value(value).shape));
    };
    for (const View& input : inputs) {
      take(input.value);
      program.inputs.push_back(operand(input));
    }
    for (const Instruction& instruction : body) {
      const int first = instruction.first_output;
      const int end = graph_.value(first).arena == Arena::scratch ? first + instruction.outputs : 0;
      for (int value = first; value < end; ++value) take(value);
      program.steps.push_back(step(instruction));
      for (const View& input : instruction.inputs) {
        if (input.value != nothing && --readers[input.value] == 0) release(input.value);
      }
      for (int value = first; value < end; ++value) {
        if (readers[value] == 0) release(value);
      }
    }
    for (const View& output : outputs) program.outputs.push_back(operand(output));
    program.scratch = space.peak() + padding;
    return program;
  }

  // Call it after the last `plan`.
  LEFTINV_SETUP Preparation preparation() {
    for (int index = 0; index < graph_.instruction_count(); ++index) {
      const Instruction& instruction = graph_.instruction(index);
      if (instruction.phase == Phase::sample || placed_[instruction.first_output] == 0) continue;
      Program* program = instruction.phase == Phase::fixed ? &shared_.fixed : &shared_.prepared;
      if (instruction.phase == Phase::finish) program = &shared_.finish;
      program->steps.push_back(step(instruction));
    }
    shared_.derived += padding;
    shared_.totals += padding;
    return std::move(shared_);
  }

 private:
  // The per-sample instructions behind `outputs`, last first, and how often each value is read.
  std::vector<int> needed(const std::vector<View>& outputs, std::vector<int>& readers) {
    const auto read = [&](const std::vector<View>& views) {
      for (const View& view : views) {
        if (view.value == nothing) continue;
        ++readers[view.value];
        place(view.value);
      }
    };
    read(outputs);
    std::vector<int> body;
    for (int index = graph_.instruction_count(); index-- > 0;) {
      const Instruction& instruction = graph_.instruction(index);
      int uses = 0;
      for (int i = 0; i < instruction.outputs; ++i) uses += readers[instruction.first_output + i];
      if (uses == 0) continue;
      for (int i = 0; i < instruction.outputs; ++i) place(instruction.first_output + i);
      read(instruction.inputs);
      if (instruction.phase == Phase::sample) body.push_back(index);
    }
    return body;
  }

  [[nodiscard]] std::vector<Instruction> fused(const std::vector<int>& last_first,
                                               const std::vector<int>& readers) const {
    std::vector<Instruction> body;
    for (std::size_t left = last_first.size(); left > 0; --left) {
      const Instruction& next = graph_.instruction(last_first[left - 1]);
      if (next.primitive->name == "map" && next.attributes.function->rectifier_slope() &&
          !body.empty() && body.back().primitive->name == "affine" &&
          body.back().attributes.function == nullptr) {
        const int middle = body.back().first_output;
        const View whole{middle, 0, 1, graph_.value(middle).shape.rows};
        if (next.inputs[0] == whole && readers[middle] == 1) {
          body.back().attributes.function = next.attributes.function;
          body.back().first_output = next.first_output;
          continue;
        }
      }
      body.push_back(next);
    }
    return body;
  }

  void place(int index) {
    const Value& value = graph_.value(index);
    if (value.arena == Arena::scratch || placed_[index] != 0) return;
    placed_[index] = 1;
    if (value.arena == Arena::stored) {
      offsets_[index] = value.offset;
      return;
    }
    std::size_t& used = value.arena == Arena::totals ? shared_.totals : shared_.derived;
    offsets_[index] = used;
    if (value.producer == nothing) shared_.constants.push_back({used, value.constant});
    used += room_for(value.shape);
  }

  [[nodiscard]] Operand operand(const View& view) const {
    if (view.value == nothing) return {{view.rows}, Arena::derived, true};
    const Value& value = graph_.value(view.value);
    const std::ptrdiff_t width = value.shape.width();
    return {{view.rows, value.shape.sites, value.shape.lanes},
            value.arena,
            false,
            static_cast<std::ptrdiff_t>(offsets_[view.value]) + view.first * width,
            view.step * width};
  }

  [[nodiscard]] LEFTINV_SETUP Step step(const Instruction& instruction) const {
    Step result{
        nullptr, {instruction.attributes, {}, {}}, instruction.primitive, instruction.layer};
    if (result.call.function)
      result.call.slope = result.call.function->rectifier_slope().value_or(0);
    for (const View& input : instruction.inputs) result.call.in.push_back(operand(input));
    for (int i = 0; i < instruction.outputs; ++i) {
      const int value = instruction.first_output + i;
      result.call.out.push_back(operand({value, 0, 1, graph_.value(value).shape.rows}));
    }
    result.run = instruction.primitive->runner(result.call);
    return result;
  }

  const Graph& graph_;
  std::vector<std::size_t> offsets_;
  std::vector<int> placed_;
  Preparation shared_;
};

}  // namespace leftinv::detail
