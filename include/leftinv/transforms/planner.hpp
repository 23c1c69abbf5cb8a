// Turns a graph into programs: drops what no output needs, joins an affine map with the rectifier
// after it, and gives every value an address. Memory is reused after a value's last reader: in
// scratch, and for the shared values that only lead to others.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "leftinv/graph/graph.hpp"
#include "leftinv/graph/program.hpp"
#include "leftinv/graph/tape_function.hpp"
#include "leftinv/transforms/joins.hpp"
#include "leftinv/transforms/schedule.hpp"
#include "leftinv/transforms/scratch_space.hpp"

namespace leftinv::detail {

// The work that all samples share, with a program for each Phase. `derived` and `totals` are the
// sizes of those arenas.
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

// A loop may write up to a vector past a row, unless the rows are whole vectors.
inline std::size_t room_for(const Shape& shape) {
  const std::size_t spill = static_cast<std::size_t>(shape.width()) % padding == 0 ? 0 : padding;
  return rounded_to_padding(shape.size()) + spill;
}

class Planner {
 public:
  // The graph must be complete.
  explicit Planner(const Graph& graph)
      : graph_(graph),
        offsets_(graph.value_count()),
        placed_(graph.value_count()),
        is_needed_(graph.instruction_count()) {}

  // The per-sample program for these outputs. The shared values that it reads join `preparation`.
  LEFTINV_SETUP Program plan(const std::vector<View>& inputs, const std::vector<View>& outputs) {
    std::vector<int> readers(graph_.value_count());
    const std::vector<Instruction> body = fused(needed(outputs, readers), readers);
    const Joins joins(graph_, body);
    const auto host = [&](int value) { return joins.home(value).host; };
    for (int value = 0; value < graph_.value_count(); ++value) {
      if (host(value) != value) readers[host(value)] += readers[value];
    }

    Program program;
    ScratchSpace space;
    std::vector<bool> has_room(graph_.value_count());
    const auto take = [&](int value) {
      if (!has_room[host(value)]) offsets_[host(value)] = space.take(room(host(value)));
      has_room[host(value)] = true;
      offsets_[value] = offsets_[host(value)] + joins.home(value).offset;
    };
    const auto release = [&](int value) {
      if (graph_.value(value).arena == Arena::scratch) space.release(offsets_[value], room(value));
    };
    for (const View& input : inputs) {
      take(input.value);
      program.inputs.push_back(operand(input));
    }
    for (std::size_t turn = 0; turn < body.size(); ++turn) {
      const Instruction& instruction = body[turn];
      const int first = instruction.first_output;
      const int end = graph_.value(first).arena == Arena::scratch ? first + instruction.outputs : 0;
      for (int value = first; value < end; ++value) take(value);
      const std::size_t in_place = joins.parts_in_place(turn);
      if (in_place == 0 || in_place < instruction.inputs.size())
        program.steps.push_back(step(instruction, in_place));
      for (const View& input : instruction.inputs) {
        if (input.value != nothing && --readers[host(input.value)] == 0) release(host(input.value));
      }
      for (int value = first; value < end; ++value) {
        if (readers[host(value)] == 0) release(value);
      }
    }
    program.steps.shrink_to_fit();
    for (const View& output : outputs) program.outputs.push_back(operand(output));
    program.scratch = space.peak() + padding;
    return program;
  }

  // Call it after the last `plan`.
  LEFTINV_SETUP Preparation preparation() {
    std::vector<int> body;
    std::vector<int> readers(graph_.value_count());
    for (int index = 0; index < graph_.instruction_count(); ++index) {
      const Instruction& instruction = graph_.instruction(index);
      if (instruction.phase == Phase::sample || !is_needed_[index]) continue;
      body.push_back(index);
      for (const View& input : instruction.inputs) {
        if (input.value != nothing) ++readers[input.value];
      }
    }

    // A value that is not placed yet is a temporary of its own phase. Such values share the end of
    // the arena, and are computed just before their first reader.
    ScratchSpace space;
    const auto release = [&](int value) {
      if (!placed_[value]) space.release(offsets_[value] - shared_.derived, room(value));
    };
    const auto waits = [&](const Instruction& each) {
      const auto outputs = placed_.begin() + each.first_output;
      return std::count(outputs, outputs + each.outputs, true) == 0;
    };
    for (const int index : scheduled(graph_, body, waits)) {
      const Instruction& instruction = graph_.instruction(index);
      const int first = instruction.first_output;
      const int end = first + instruction.outputs;
      for (int value = first; value < end; ++value) {
        if (!placed_[value]) offsets_[value] = shared_.derived + space.take(room(value));
      }
      Program* program = instruction.phase == Phase::fixed ? &shared_.fixed : &shared_.prepared;
      if (instruction.phase == Phase::finish) program = &shared_.finish;
      program->steps.push_back(step(instruction));
      for (const View& input : instruction.inputs) {
        if (input.value != nothing && --readers[input.value] == 0) release(input.value);
      }
      for (int value = first; value < end; ++value) {
        if (readers[value] == 0) release(value);
      }
    }
    shared_.derived += space.peak() + padding;
    shared_.totals += padding;
    return std::move(shared_);
  }

 private:
  [[nodiscard]] std::size_t room(int value) const { return room_for(graph_.value(value).shape); }

  // The per-sample instructions behind `outputs`, and how often each value is read.
  std::vector<int> needed(const std::vector<View>& outputs, std::vector<int>& readers) {
    const auto read = [&](const std::vector<View>& views, Phase phase) {
      for (const View& view : views) {
        if (view.value == nothing) continue;
        ++readers[view.value];
        const Value& value = graph_.value(view.value);
        if (value.phase != phase || value.producer == nothing || value.arena == Arena::totals)
          place(view.value);
      }
    };
    read(outputs, Phase::sample);
    std::vector<int> body;
    for (int index = graph_.instruction_count(); index-- > 0;) {
      const Instruction& instruction = graph_.instruction(index);
      int uses = 0;
      for (int i = 0; i < instruction.outputs; ++i) uses += readers[instruction.first_output + i];
      if (uses == 0) continue;
      is_needed_[index] = true;
      read(instruction.inputs, instruction.phase);
      if (instruction.phase != Phase::sample) continue;
      for (int i = 0; i < instruction.outputs; ++i) place(instruction.first_output + i);
      body.push_back(index);
    }
    std::ranges::reverse(body);
    return body;
  }

  // Merges each affine map with a rectifier that comes next and is its only reader.
  [[nodiscard]] std::vector<Instruction> fused(const std::vector<int>& order,
                                               const std::vector<int>& readers) const {
    std::vector<Instruction> body;
    for (const int index : order) {
      const Instruction& next = graph_.instruction(index);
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

  // Gives a shared value an address that is never reused.
  void place(int index) {
    const Value& value = graph_.value(index);
    if (value.arena == Arena::scratch || placed_[index]) return;
    placed_[index] = true;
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
    if (view.value == nothing) return {{view.rows}, Arena::derived, /*absent=*/true};
    const Value& value = graph_.value(view.value);
    const std::ptrdiff_t width = value.shape.width();
    return {{view.rows, value.shape.sites, value.shape.lanes},
            value.arena,
            /*absent=*/false,
            static_cast<std::ptrdiff_t>(offsets_[view.value]) + view.first * width,
            view.step * width};
  }

  // A gather leaves out the parts that are in place, and their rows of its output.
  [[nodiscard]] LEFTINV_SETUP Step step(const Instruction& instruction,
                                        std::size_t in_place = 0) const {
    Step result{
        nullptr, {instruction.attributes, {}, {}}, instruction.primitive, instruction.layer};
    if (result.call.function)
      result.call.slope = result.call.function->rectifier_slope().value_or(0);
    int done = 0;
    result.call.in.reserve(instruction.inputs.size() - in_place);
    for (std::size_t i = 0; i < instruction.inputs.size(); ++i) {
      if (i < in_place) {
        done += instruction.inputs[i].rows;
      } else {
        result.call.in.push_back(operand(instruction.inputs[i]));
      }
    }
    for (int i = 0; i < instruction.outputs; ++i) {
      const int value = instruction.first_output + i;
      result.call.out.push_back(operand({value, done, 1, graph_.value(value).shape.rows - done}));
    }
    result.run = instruction.primitive->runner(result.call);
    return result;
  }

  const Graph& graph_;
  std::vector<std::size_t> offsets_;
  std::vector<bool> placed_;
  std::vector<bool> is_needed_;  // of each instruction
  Preparation shared_;
};

}  // namespace leftinv::detail
