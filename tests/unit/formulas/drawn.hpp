// Formulas, symbols and domains that are drawn at run time, and the library's code to run them.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <leftinv/emit/c_routine.hpp>
#include <leftinv/formula/functions.hpp>
#include <leftinv/cpu/compiled_loop.hpp>
#include <random>
#include <string>
#include <vector>

namespace leftinv::testing {

using detail::Op;

// The parts are in order of evaluation. Input 0 is x, and the others are symbols.
struct DrawnFormula : symbolic::Expression<DrawnFormula> {
  static constexpr int inputs = 4;
  struct Part {
    Op op;
    int a = 0;
    int b = 0;
    double value = 0;
  };
  std::vector<Part> parts;
  std::array<Interval, inputs> ranges;

  void collect(detail::Symbols& symbols) const {
    const std::array names{"x", "a", "b", "c"};
    for (int i = 1; i < inputs; ++i) symbols.add({names[i], detail::Source::trained, ranges[i]});
    for (const Part& part : parts) symbols.add_constant(part.value);
  }

  detail::Scalar trace(const detail::Symbols& /*symbols*/, const detail::Scalar* values) const {
    detail::Tape& tape = *values[0].tape;
    std::vector<int> nodes;
    for (const auto& [op, a, b, value] : parts) {
      if (op == Op::input) {
        nodes.push_back(values[static_cast<int>(value)].index);
      } else if (op == Op::constant) {
        nodes.push_back(tape.constant(value));
      } else {
        nodes.push_back(tape.apply(op, nodes[a], detail::arity(op) == 2 ? nodes[b] : 0));
      }
    }
    return {tape, nodes.back()};
  }
};

// It uses the engine's bits alone, so a seed gives the same formulas with every standard library.
class Drawer {
 public:
  explicit Drawer(std::uint64_t seed) : engine_(seed) {}

  int below(int count) { return static_cast<int>(engine_() % static_cast<unsigned>(count)); }
  double unit() { return (static_cast<double>(engine_() >> 12U) + 0.5) * 0x1p-52; }
  double sign() { return below(2) == 0 ? 1 : -1; }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(static_cast<int>(choices.size()))];
  }

  double size() {
    const int kind = below(20);
    if (kind < 11) return one_of({1.0, 1.0, 1.0, 2.0, 2.0, 3.0, 0.5, 0.25, 4.0});
    if (kind < 15) return one_of({0.1, 0.3, 0.9, 1.0 / 3, 1.5707963267948966, 10.0, 100.0});
    return std::exp((2 * unit() - 1) * (kind < 19 ? 3 : 16));
  }
  double number() {
    const double side = below(3) == 0 ? -1 : 1;
    return below(25) == 0 ? 0 : side * size();
  }

  Interval interval() {
    if (below(5) == 0) return {};
    const double first = below(2) == 0 ? 0 : number();
    const double second = below(3) == 0 ? Interval::infinity : first + size();
    Interval range = Interval::closed(first, second);
    range.low_open |= below(2) == 0;
    range.high_open |= below(2) == 0;
    return below(5) == 0 ? detail::intervals::negate(range) : range;
  }

  DrawnFormula formula() {
    DrawnFormula drawn;
    for (int i = 1; i < DrawnFormula::inputs; ++i) drawn.ranges[i] = interval();
    add_part(drawn, 1 + below(4));
    return drawn;
  }

 private:
  static int add(DrawnFormula& drawn, const DrawnFormula::Part& part) {
    drawn.parts.push_back(part);
    return static_cast<int>(drawn.parts.size()) - 1;
  }

  int add_coefficient(DrawnFormula& drawn) {
    if (below(4) == 0) return add(drawn, {.op = Op::input, .value = 1.0 + below(3)});
    return add(drawn, {.op = Op::constant, .value = number()});
  }

  int add_part(DrawnFormula& drawn, int depth) {
    if (depth == 0 || below(8) == 0) {
      return below(12) == 0 ? add_coefficient(drawn) : add(drawn, {Op::input});
    }
    const int a = add_part(drawn, depth - 1);
    const int kind = below(10);
    if (kind < 3) {
      const int first = static_cast<int>(Op::negate);
      return add(drawn, {static_cast<Op>(first + below(static_cast<int>(Op::erfc) - first)), a});
    }
    if (kind == 3) {
      const Op op = one_of({Op::pow, Op::pow, Op::root, Op::leaky_rectify, Op::soft_clip});
      const double value = below(2) == 0 ? one_of({2.0, 3.0, 1.5, -1.0, -2.0, -0.5, 5.0})
                                         : std::clamp(number(), -40.0, 40.0);
      return add(drawn, {op, a, add(drawn, {.op = Op::constant, .value = value})});
    }
    const Op op = one_of({Op::add, Op::add, Op::subtract, Op::multiply, Op::divide});
    const int b = kind < 7 ? add_coefficient(drawn) : add_part(drawn, depth - 1);
    return below(2) == 0 ? add(drawn, {op, a, b}) : add(drawn, {op, b, a});
  }

  std::mt19937_64 engine_;
};

// The routine of a scalar function, run node by node through the library's vector operations.
class Interpreted {
 public:
  template <class Function>
  static Interpreted of() {
    const auto routine = detail::lower<Function>();
    Interpreted code;
    code.nodes_.assign(routine.nodes, routine.nodes + routine.size);
    code.results_.assign(routine.results, routine.results + Function::outputs);
    return code;
  }

  template <class V>
  void evaluate(const V* in, V* out) const {
    static std::array<V, detail::Tape::capacity> values;
    for (std::size_t i = 0; i < nodes_.size(); ++i)
      values[i] = value_of(nodes_[i], in, values.data());
    for (const int result : results_) *out++ = values[result];
  }

  // Writes the routine as C, and returns the text of its first result.
  std::string emit(detail::CText& c, const std::vector<std::string>& in) const {
    return detail::c_routine(c, nodes_, results_, in)[0];
  }

 private:
  template <class V>
  static V value_of(const detail::Node& node, const V* in, V* values) {
    const auto& at = node.operand;
    switch (node.op) {
      case Op::input: return in[static_cast<int>(node.value)];
      case Op::constant: return V(static_cast<typename V::value_type>(node.value));
#define LEFTINV_CASE(name) \
  case Op::name:           \
    return detail::operate<Op::name>(values[at[0]], values[at[1]], values[at[2]], values[at[3]]);
        LEFTINV_MACHINE_FUNCTIONS(LEFTINV_CASE)
        LEFTINV_CASE(negate)
        LEFTINV_CASE(abs)
        LEFTINV_CASE(erfc)
        LEFTINV_CASE(pow)
        LEFTINV_CASE(add)
        LEFTINV_CASE(subtract)
        LEFTINV_CASE(multiply)
        LEFTINV_CASE(divide)
        LEFTINV_CASE(select)
#undef LEFTINV_CASE
      default: std::abort();
    }
  }

  std::vector<detail::Node> nodes_;
  std::vector<int> results_;
};

// function(in) for each of `arguments` as input 0, with the other inputs alike in all lanes.
template <class T>
std::vector<T> in_lanes(std::vector<T> arguments,
                        const std::array<double, DrawnFormula::inputs>& others,
                        const auto& function) {
  using V = detail::Vector<T>;
  const std::size_t count = arguments.size();
  arguments.resize(count + V::size, arguments.back());
  std::array<V, DrawnFormula::inputs> in;
  for (std::size_t i = 1; i < in.size(); ++i) in[i] = V(static_cast<T>(others[i]));
  for (std::size_t i = 0; i < count; i += V::size) {
    in[0] = V::load_unaligned(&arguments[i]);
    function(in.data()).store_unaligned(&arguments[i]);
  }
  arguments.resize(count);
  return arguments;
}

}  // namespace leftinv::testing
