// The interpreter that reads a network's text as C.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "leftinv/emit/c_text.hpp"
#include "leftinv/engine/interpreters.hpp"
#include "leftinv/formula/lowering.hpp"

namespace leftinv::detail {

inline std::string c_operation(const CText& c, const Node& node,
                               const std::vector<std::string>& texts) {
  const auto operand = [&](int slot) { return texts[node.operand[slot]]; };
  const std::string name = (node.op == Op::abs ? "f" : "") + std::string(name_of(node.op));
  if (node.op == Op::negate) return "(-" + operand(0) + ")";
  if (node.op == Op::select)
    return "(" + operand(0) + " < " + operand(1) + " ? " + operand(2) + " : " + operand(3) + ")";
  if (node.op >= Op::add) return "(" + operand(0) + name + operand(1) + ")";
  return name + c.suffix() + "(" + operand(0) + (node.op == Op::pow ? ", " + operand(1) : "") + ")";
}

// Writes a variable for each node that is used twice or is long, and returns the results' texts.
// Several results all get variables, so that they may be assigned to their own inputs.
inline std::vector<std::string> c_routine(CText& c, std::span<const Node> nodes,
                                          std::span<const int> results,
                                          const std::vector<std::string>& in) {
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
      continue;
    }
    texts[i] = node.op == Op::input ? in[static_cast<std::size_t>(node.value)]
                                    : c_operation(c, node, texts);
    if (uses[i] == 1 && texts[i].size() < 56) continue;
    const std::string name = c.new_name();
    c.line("const ", c.real(), " ", name, " = ", texts[i], ";");
    texts[i] = name;
  }
  std::vector<std::string> out;
  for (const int result : results) out.push_back(texts[result]);
  return out;
}

template <class T>
class CWriter : public CText {
 public:
  using Real = T;

  CWriter() : CText(std::is_same_v<T, float>) {}

  // The loops of an entry-by-entry instruction. `body` turns input texts into output texts.
  void elementwise(const Call& call, const auto& body) {
    const std::string row = loop("i", call.out[0].rows);
    const std::string site = loop("j", call.out[0].sites);
    std::vector<std::string> in;
    for (const Operand& operand : call.in) in.push_back(entry(operand, row, site));
    const std::vector<std::string> results = body(in);
    for (std::size_t i = 0; i < results.size(); ++i)
      line(entry(call.out[i], row, site), " = ", results[i], ";");
    close(2);
  }

  LEFTINV_SETUP void map(const Call& call, std::span<const Node> nodes,
                         std::span<const int> results) {
    elementwise(call, [&](const std::vector<std::string>& in) {
      return c_routine(*this, nodes, results, in);
    });
  }

  template <class Function>
  std::vector<std::string> routine(const std::vector<std::string>& in) {
    return c_routine(*this, routine_of<Function>.nodes, routine_of<Function>.results, in);
  }
};

// It runs the shared instructions, and writes the others as C.
template <class T>
struct Emission {
  template <class P>
  static constexpr Primitive primitive = [] {
    Primitive table{.run = &P::template run<T>};
    if constexpr (requires(const Call& call, CWriter<T>& c) { P::emit(call, c); }) {
      table.emit = [](const Call& call, CText& c) { P::emit(call, static_cast<CWriter<T>&>(c)); };
    }
    return fusible<Emission, P>(table);
  }();
};

}  // namespace leftinv::detail
