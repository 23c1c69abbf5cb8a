// A routine as code for the interpreter. Most of an interpreter's time goes into stores. So each
// result stays in registers for the next line, and gets a slot of memory only if a later line needs
// it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "leftinv/base/linkage.hpp"
#include "leftinv/formula/tape.hpp"

namespace leftinv::detail {

struct Line {
  // Writes its operand to an output. It borrows the number of an Op that lowering always removes.
  static constexpr Op output = Op::amend;
  // For `held`: no operand is the result of the line before.
  static constexpr int no_operand = 4;
  // The entry of `operand` that says which input or output a line reads or writes.
  static constexpr int port = 3;

  // One number for the interpreter's switch. `held` is the operand that is still in registers.
  static constexpr int code_of(Op op, int held) {
    return static_cast<int>(op) * (no_operand + 1) + held;
  }

  int code;
  int to;                 // a slot, or -1
  Table<int, 4> operand;  // slots
  double value;           // of a constant
};

class SlotCode {
 public:
  std::vector<Line> lines;
  int slots = 0;

  SlotCode() = default;
  LEFTINV_SETUP SlotCode(std::vector<Node> nodes, std::span<const int> outputs) {
    const auto first_output = static_cast<int>(nodes.size());
    for (int i = 0; i < std::ssize(outputs); ++i)
      nodes.push_back({Line::output, {outputs[i]}, static_cast<double>(i)});
    std::vector<int> readers(nodes.size());
    for (const Node& node : nodes) {
      for (const int operand : operands_of(node)) ++readers[operand];
    }
    std::vector<int> order;
    std::vector<bool> placed(nodes.size());
    for (int index = first_output; index < std::ssize(nodes); ++index)
      place(nodes, readers, index, placed, order);

    std::vector<int> slot_of(nodes.size(), -1);
    std::vector<int> free;
    for (std::size_t turn = 0; turn < order.size(); ++turn) {
      const int index = order[turn];
      const Node& node = nodes[index];
      Line line{Line::code_of(node.op, position_of(turn > 0 ? order[turn - 1] : -1, node)),
                -1,
                {},
                node.value};
      if (node.op == Op::input || node.op == Line::output)
        line.operand[Line::port] = static_cast<int>(node.value);
      int position = 0;
      for (const int operand : operands_of(node)) {
        line.operand[position++] = std::max(slot_of[operand], 0);
        if (--readers[operand] == 0 && slot_of[operand] >= 0) free.push_back(slot_of[operand]);
      }
      const bool passes_on =
          turn + 1 < order.size() && position_of(index, nodes[order[turn + 1]]) != Line::no_operand;
      if (readers[index] > (passes_on ? 1 : 0)) {
        if (free.empty()) free.push_back(slots++);
        line.to = slot_of[index] = free.back();
        free.pop_back();
      }
      lines.push_back(line);
    }
  }

 private:
  static std::span<const int> operands_of(const Node& node) {
    return std::span(node.operand).first(node.op == Line::output ? 1 : arity(node.op));
  }

  static int position_of(int operand, const Node& node) {
    const std::span<const int> all = operands_of(node);
    const auto found = std::ranges::find(all, operand);
    return found == all.end() ? Line::no_operand : static_cast<int>(found - all.begin());
  }

  // Orders a node after its operands. Operands that only this node reads come last, so that one of
  // them can stay in registers.
  static void place(std::span<const Node> nodes, const std::vector<int>& readers, int index,
                    std::vector<bool>& placed, std::vector<int>& order) {
    if (placed[index]) return;
    placed[index] = true;
    for (const bool only_here : {false, true}) {
      for (const int operand : operands_of(nodes[index])) {
        if ((readers[operand] == 1) == only_here) place(nodes, readers, operand, placed, order);
      }
    }
    order.push_back(index);
  }
};

}  // namespace leftinv::detail
