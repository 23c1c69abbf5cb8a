// A scalar function as C.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "leftinv/emit/c_text.hpp"
#include "leftinv/graph/tape_function.hpp"

namespace leftinv::detail {

LEFTINV_SETUP inline std::string c_operation(const CText& c, const Node& node,
                                             const std::vector<std::string>& texts) {
  const auto operand = [&](int slot) { return texts[node.operand[slot]]; };
  const std::string name = (node.op == Op::abs ? "f" : "") + std::string(name_of(node.op));
  if (node.op == Op::negate) return "(-" + operand(0) + ")";
  if (node.op == Op::select)
    return "(" + operand(0) + " < " + operand(1) + " ? " + operand(2) + " : " + operand(3) + ")";
  if (is_arithmetic(node.op)) return "(" + operand(0) + name + operand(1) + ")";
  return name + c.suffix() + "(" + operand(0) + (node.op == Op::pow ? ", " + operand(1) : "") + ")";
}

// The same for the vectors of c_vectors.hpp, which have only the operators of arithmetic.
LEFTINV_SETUP inline std::string c_vector_operation(const CText& c, const Node& node,
                                                    const std::vector<std::string>& texts) {
  if (node.op == Op::negate || is_arithmetic(node.op)) return c_operation(c, node, texts);
  std::string text = c.filled("$") + (node.op == Op::select ? "if_less" : name_of(node.op));
  for (int slot = 0; slot < arity(node.op); ++slot)
    text += (slot == 0 ? "(" : ", ") + texts[node.operand[slot]];
  return text + ")";
}

// Writes a variable for each node that is used twice or is long, and returns the results' texts.
// Several results all get variables, so that they may be assigned to their own inputs.
LEFTINV_SETUP inline std::vector<std::string> c_routine(CText& c, const TapeFunction& function,
                                                        const std::vector<std::string>& in,
                                                        bool on_vectors = false) {
  const auto operation = on_vectors ? &c_vector_operation : &c_operation;
  const std::vector<Node>& nodes = function.routine();
  const std::vector<int>& results = function.routine_results();
  std::vector<int> uses(nodes.size());
  for (const int result : results) uses[result] += results.size() > 1 ? 2 : 1;
  for (std::size_t i = nodes.size(); i-- > 0;) {
    for (int slot = 0; uses[i] > 0 && slot < arity(nodes[i].op); ++slot)
      ++uses[nodes[i].operand[slot]];
  }
  std::vector<std::string> texts(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const Node& node = nodes[i];
    if (uses[i] == 0) continue;
    if (node.op == Op::constant) {
      texts[i] = node.value < 0 ? "(" + c.number(node.value) + ")" : c.number(node.value);
      if (on_vectors) texts[i] = c.filled("$all(%0)", {c.number(node.value)});
      continue;
    }
    texts[i] =
        node.op == Op::input ? in[static_cast<std::size_t>(node.value)] : operation(c, node, texts);
    if (uses[i] == 1 && texts[i].size() < 56) continue;
    const std::string name = c.new_name();
    c.line("const ", on_vectors ? c.filled("$vector") : c.real(), " ", name, " = ", texts[i], ";");
    texts[i] = name;
  }
  std::vector<std::string> out;
  for (const int result : results) out.push_back(texts[result]);
  return out;
}

// The loops of an entry-by-entry instruction. `body` turns input texts into output texts.
void c_elementwise(CText& c, const Call& call, const auto& body) {
  const std::string row = c.loop("i", call.out[0].rows);
  const std::string site = c.loop("j", call.out[0].sites);
  std::vector<std::string> in;
  for (const Operand& operand : call.in) in.push_back(c.entry(operand, row, site));
  const std::vector<std::string> results = body(in);
  for (std::size_t i = 0; i < results.size(); ++i)
    c.line(c.entry(call.out[i], row, site), " = ", results[i], ";");
  c.close(2);
}

}  // namespace leftinv::detail
