// Formulas, symbols and domains that are drawn at run time, and the library's code to run them.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <leftinv/cpu/choose_loop.hpp>
#include <leftinv/cpu/loops.hpp>
#include <leftinv/emit/c_routine.hpp>
#include <leftinv/formula/functions.hpp>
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
    int c = 0;  // of a select
    int d = 0;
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
    for (const auto& [op, a, b, value, c, d] : parts) {
      if (op == Op::input) {
        nodes.push_back(values[static_cast<int>(value)].index);
      } else if (op == Op::constant) {
        nodes.push_back(tape.constant(value));
      } else {
        const auto at = [&](int slot, int part) {
          return slot < detail::arity(op) ? nodes[part] : 0;
        };
        nodes.push_back(tape.apply(op, nodes[a], at(1, b), at(2, c), at(3, d)));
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
    if (kind < 15)
      return one_of(
          {0.1, 0.3, 0.9, 1.0 / 3, 1.5707963267948966, 10.0, 100.0, 180.0, detail::real::pi / 180});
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

  // x occurs several times among few simple numbers, so that terms cancel and slopes touch zero.
  DrawnFormula delicate_formula() {
    DrawnFormula drawn;
    for (int i = 1; i < DrawnFormula::inputs; ++i) {
      drawn.ranges[i] =
          one_of({Interval{}, symbols::positive, symbols::positive, Interval::open(0, 1),
                  Interval::closed(0, 1), Interval::open(-1, 1)});
    }
    add_delicate(drawn, add(drawn, {Op::input}), 2 + below(2));
    return drawn;
  }

  Interval simple_interval() {
    constexpr double pi = detail::real::pi;
    Interval range =
        one_of({Interval{}, Interval{}, Interval{}, symbols::positive, symbols::positive,
                Interval::open(0, 1), Interval::open(-1, 1), Interval::open(0, pi),
                Interval::open(-pi / 2, pi / 2), Interval::open(1, Interval::infinity)});
    if (below(4) == 0) range = Interval::closed(range.low, range.high);
    return below(6) == 0 ? detail::intervals::negate(range) : range;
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

  int add_simple(DrawnFormula& drawn) {
    if (below(4) == 0) return add(drawn, {.op = Op::input, .value = 1.0 + below(3)});
    return add(drawn, {.op = Op::constant,
                       .value = one_of({1.0, 1.0, 1.0, 1.0, 2.0, 0.5, -1.0, 3.0, 0.1})});
  }

  // The upper piece is moved to meet the lower one, except now and then.
  int add_pieces(DrawnFormula& drawn, int x) {
    const int joint = below(2) == 0 ? add(drawn, {Op::constant}) : add_simple(drawn);
    const auto piece = [&](std::uint64_t seed, int at) {
      return Drawer(seed).add_delicate(drawn, at, 1);
    };
    const std::uint64_t lower = engine_();
    const std::uint64_t upper = engine_();
    const int left = piece(lower, add(drawn, {Op::select, x, joint, 0, x, joint}));
    int right = piece(upper, add(drawn, {Op::select, x, joint, 0, joint, x}));
    if (below(4) > 0) {
      right = add(drawn, {Op::subtract, right, piece(upper, joint)});
      right = add(drawn, {Op::add, right, piece(lower, joint)});
    }
    return add(drawn, {Op::select, x, joint, 0, left, right});
  }

  int add_delicate(DrawnFormula& drawn, int x, int depth) {
    if (depth == 0 || (depth < 3 && below(6) == 0)) return x;
    const int kind = below(13);
    if (kind == 12 && depth > 1 && drawn.parts.size() < 20) return add_pieces(drawn, x);
    const int a = add_delicate(drawn, x, depth - 1);
    if (kind < 3) {
      return add(drawn, {one_of({Op::exp,      Op::exp,  Op::log,     Op::log1p,  Op::sqrt,
                                 Op::abs,      Op::abs,  Op::rectify, Op::tanh,   Op::sigmoid,
                                 Op::softplus, Op::sin,  Op::cos,     Op::atan,   Op::erf,
                                 Op::asinh,    Op::sinh, Op::cosh,    Op::negate, Op::tan}),
                         a});
    }
    if (kind == 3) {
      const double value = one_of({2.0, 2.0, 3.0, 1.5, 0.7, -1.0, 1.0 / 3, 0.123});
      return add(drawn, {value > 0 && below(5) == 0 ? one_of({Op::root, Op::soft_clip}) : Op::pow,
                         a, add(drawn, {.op = Op::constant, .value = value})});
    }
    const Op op = one_of({Op::add, Op::add, Op::subtract, Op::subtract, Op::multiply, Op::divide});
    const int b = kind < 7 ? add_simple(drawn) : add_delicate(drawn, x, depth - 1);
    return below(2) == 0 ? add(drawn, {op, a, b}) : add(drawn, {op, b, a});
  }

  std::mt19937_64 engine_;
};

// A number from the environment.
inline long setting(const char* name, long otherwise) {
  const char* const text = std::getenv(name);
  return text == nullptr ? otherwise : std::stol(text);
}

// A scalar function whose trace is known only at run time.
template <class Function>
detail::SharedFunction at_run_time(const detail::Course& course = {}) {
  return detail::TapeFunction::of(Function::inputs, Function::outputs, &Function::trace, course);
}

// The library's instruction "map" or "root", for each of `arguments` as input 0 and with the other
// inputs alike in all lanes.
struct Instruction {
  detail::SharedFunction function;
  bool solves = false;

  template <class T>
  std::vector<T> operator()(std::vector<T> arguments,
                            const std::array<double, DrawnFormula::inputs>& others = {}) const {
    const auto count = static_cast<int>(arguments.size());
    arguments.resize(count + detail::padding);
    std::vector<T> results(arguments.size());
    const std::vector<T> shared(others.begin(), others.end());
    detail::Call call{{.function = function}, {}, {{{1, count}, detail::Arena::scratch}}};
    call.in.push_back({{1, count}, detail::Arena::stored});
    for (int i = 1; i < function->inputs(); ++i)
      call.in.push_back({{1}, detail::Arena::derived, false, i});
    run<T>(call, {arguments.data(), shared.data(), results.data()});
    results.resize(count);
    return results;
  }

  // All outputs at one point.
  template <class T>
  [[nodiscard]] std::vector<T> at(std::vector<T> point) const {
    constexpr std::size_t room = detail::padding;
    point.resize(point.size() + room);
    std::vector<T> results(room * function->outputs());
    detail::Call call{{.function = function}, {}, {}};
    for (int i = 0; i < function->inputs(); ++i)
      call.in.push_back({{1}, detail::Arena::stored, false, i});
    for (int i = 0; i < function->outputs(); ++i)
      call.out.push_back({{1}, detail::Arena::scratch, false, i * static_cast<int>(room)});
    run<T>(call, {point.data(), point.data(), results.data()});
    for (int i = 0; i < function->outputs(); ++i) results[i] = results[i * room];
    results.resize(function->outputs());
    return results;
  }

  template <class T>
  void run(detail::Call& call, const detail::Memory& memory) const {
    using enum detail::Derivation;
    for (const auto stage : {search_start, search_step, search_finish}) {
      if (solves) static_cast<void>(function->derived(stage));
    }
    (solves ? detail::cpu<T>().root : detail::choose_loop<T>(call).map_for(call))(call, memory);
  }
};

}  // namespace leftinv::testing
