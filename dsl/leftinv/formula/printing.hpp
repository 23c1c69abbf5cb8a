// A node of a tape as the text of a formula.
#pragma once

#include <charconv>
#include <string>
#include <type_traits>

#include "leftinv/formula/operations.hpp"
#include "leftinv/formula/tape.hpp"
#include "leftinv/formula/text.hpp"

namespace leftinv::detail {

// The shortest text that reads back as the same number.
inline void append_number(std::string& text, double number) {
  Table<char, 32> digits{};
  text.append(digits, std::to_chars(digits, digits + sizeof digits, number).ptr);
}

inline std::string number_text(double number) {
  std::string text;
  append_number(text, number);
  return text;
}

constexpr int precedence(const Scalar& node) {
  switch (node.op()) {
    case Op::add:
    case Op::subtract: return 1;
    case Op::multiply:
    case Op::divide: return 2;
    case Op::negate: return 3;
    default: return 4;
  }
}

// `Output` is std::string or Note; names[i] is the name of input i.
template <class Output>
constexpr void print(Output& out, const Scalar& node, const char* const* names, int context = 0) {
  // A Note is cut anyway, and shared nodes could make the whole text very long.
  if constexpr (std::is_same_v<Output, Note>) {
    if (out.length == Note::capacity) return;
  }
  const Op op = node.op();
  // Each piece of a formula sees its variable clamped to its own side. That and amends are left
  // out.
  if (op == Op::amend || is_clamp((*node.tape)[node.index]))
    return print(out, node.operand(0), names, context);
  const int level = precedence(node);
  if (level < context) out += "(";
  if (op == Op::input) {
    out += names[static_cast<int>(node.value())];
  } else if (op == Op::constant) {
    append_number(out, node.value());
  } else if (op == Op::negate) {
    print(out += "-", node.operand(0), names, level + 1);
  } else if (level < 3) {
    print(out, node.operand(0), names, level);
    print(out += name_of(op), node.operand(1), names, level + 1);
  } else {
    out += op == Op::select ? "if_less" : name_of(op);
    for (int slot = 0; slot < arity(op); ++slot) {
      print(out += slot == 0 ? "(" : ", ", node.operand(slot), names);
    }
    out += ")";
  }
  if (level < context) out += ")";
}

}  // namespace leftinv::detail
