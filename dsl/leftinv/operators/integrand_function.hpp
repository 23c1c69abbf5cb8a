// A user's integrand as the scalar function of a dense kernel, with enclosures of its slopes.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "leftinv/formula/calculus.hpp"
#include "leftinv/formula/enclosure.hpp"
#include "leftinv/formula/expression.hpp"
#include "leftinv/formula/functions.hpp"
#include "leftinv/formula/trace.hpp"
#include "leftinv/operators/bounds.hpp"

namespace leftinv::detail {

// The inputs are u(x), u(y), x, x2, x3, the trained symbols, y, y2 and y3.
template <auto Formula>
struct IntegrandValue {
  static constexpr int trained = symbols_in<Formula>.count_of(Source::trained);
  static constexpr int inputs = 8 + trained;
  static constexpr int outputs = 1;
  static constexpr int targets = 3 + trained;
  static constexpr int first_x = 2;
  static constexpr int first_trained = 5;
  static constexpr int first_y = first_trained + trained;

  static constexpr int input_of(int symbol) {
    const Symbols& all = symbols_in<Formula>;
    int position = 0;
    if (all.symbol[symbol].source == Source::trained) {
      for (int i = 0; i < symbol; ++i) position += all.symbol[i].source == Source::trained ? 1 : 0;
      return first_trained + position;
    }
    for (const char* name : {"u_x", "u_y", "x", "x2", "x3", "y", "y2"}) {
      if (same_text(name, all.symbol[symbol].name)) break;
      ++position;
    }
    return position < first_trained ? position : position + trained;
  }

  static constexpr bool reads(int input) {
    for (int i = 0; i < symbols_in<Formula>.count; ++i) {
      if (input_of(i) == input) return true;
    }
    return false;
  }

  static constexpr void trace(const Scalar* in, Scalar* out) {
    Table<Scalar, symbols_in<Formula>.count> values;
    for (int i = 0; i < symbols_in<Formula>.count; ++i) values[i] = in[input_of(i)];
    out[0] = Formula.trace(symbols_in<Formula>, values);
  }
};

// g, dg/du(x) and dg/du(y). They are not lowered, since the derived functions enclose better.
template <class Function, int Capacity>
constexpr Routine<3, Capacity> with_slopes() {
  Tape tape;
  Table<Scalar, Function::inputs> in;
  for (int i = 0; i < Function::inputs; ++i) in[i] = Scalar(tape, tape.input(i));
  Scalar g;
  Function::trace(in, &g);
  Routine<3, Capacity> routine{
      {}, {g.index, derivative(g, in[0]).index, derivative(g, in[1]).index}, tape.size()};
  for (int i = 0; i < std::min(Capacity, routine.size); ++i) routine.nodes[i] = tape[i];
  return routine;
}

template <class Function>
inline constexpr auto slopes_of = with_slopes<Function, with_slopes<Function, 1>().size>();

struct IntegrandRange {
  bool defined = true;
  bool defined_for_every_u = true;  // if at all, at given x and y
  KernelBound bound;
};

template <auto Formula>
struct IntegrandTerm : IntegrandValue<Formula> {
  using Value = IntegrandValue<Formula>;
  using Value::first_trained;
  using Value::inputs;
  using Value::trained;
  using Box = std::array<Interval, inputs>;

  // Every value of u in `domain` and of the trained symbols, at these coordinates.
  static constexpr Box box(const Interval& domain, const Interval& x, const Interval& y) {
    Box all{domain, domain, x, x, x};
    std::fill(all.begin() + Value::first_y, all.end(), y);
    for (int i = 0; i < symbols_in<Formula>.count; ++i) {
      const Symbol& symbol = symbols_in<Formula>.symbol[i];
      if (symbol.source == Source::trained) all[Value::input_of(i)] = symbol.range;
    }
    return all;
  }

  // `gaps`, if given, hold x - y along each axis, which they tell far better than x and y do.
  static constexpr IntegrandRange range_on(const Box& all, const Interval* gaps = nullptr) {
    constexpr const auto& code = slopes_of<Value>;
    Table<Interval, code.size> values;
    Table<bool, code.size> varies{};  // with u or a trained symbol
    IntegrandRange range;
    for (int i = 0; i < code.size; ++i) {
      const Node& node = code.nodes[i];
      const auto& at = node.operand;
      if (node.op == Op::input) {
        values[i] = all[i];
        varies[i] = i < 2 || (i >= first_trained && i < first_trained + trained);
      } else if (node.op == Op::constant) {
        values[i] = Interval::point(node.value);
      } else if (const int axis = gaps != nullptr ? axis_of_gap(node) : -1; axis >= 0) {
        const bool starts_at_x = at[0] == Value::first_x + axis;
        values[i] = starts_at_x ? gaps[axis] : intervals::negate(gaps[axis]);
      } else {
        for (int slot = 0; slot < arity(node.op); ++slot) varies[i] |= varies[at[slot]];
        // A formula with branches may jump between them, and its derivative would not show that.
        const bool regular =
            node.op != Op::select && intervals::is_defined(node.op, values[at[0]], values[at[1]]);
        if (i <= code.results[0] && !regular) {
          range.defined = false;
          range.defined_for_every_u &= !varies[at[node.op == Op::divide ? 1 : 0]];
        }
        values[i] =
            intervals::enclose(node.op, values[at[0]], values[at[1]], values[at[2]], values[at[3]]);
      }
    }
    const auto size = [&](int result) {
      return range.defined ? largest_size(values[code.results[result]]) : Interval::infinity;
    };
    range.bound = {size(1) + size(2), size(0)};
    return range;
  }

  // Whether its slopes do not change with u.
  static constexpr bool is_affine = [] {
    constexpr const auto& code = slopes_of<Value>;
    Table<bool, code.size> varies{};
    for (int i = 0; i < code.size; ++i) {
      const Node& node = code.nodes[i];
      varies[i] = node.op == Op::input && i < 2;
      for (int slot = 0; slot < arity(node.op); ++slot) varies[i] |= varies[node.operand[slot]];
    }
    return !varies[code.results[1]] && !varies[code.results[2]];
  }();

  // Enclosures are tighter on short intervals, so the values of u are taken piece by piece.
  static constexpr int pieces = is_affine ? 1 : 8;
  static constexpr int target_pieces = Value::reads(0) ? pieces : 1;
  static constexpr double bound_cost = 16.0 * pieces * target_pieces;

  static KernelBound bound(const Interval* given, double radius, const Interval* gaps = nullptr) {
    Box all;
    std::copy_n(given, inputs - 2, all.begin() + 2);
    KernelBound worst;
    for (int k = 0; k < pieces * target_pieces; ++k) {
      all[0] = piece(k / pieces, radius);
      all[1] = piece(k % pieces, radius);
      const KernelBound part = range_on(all, gaps).bound;
      worst = {std::max(worst.slope, part.slope), std::max(worst.size, part.size)};
    }
    return worst;
  }

 private:
  // The axis along which the node is x - y or y - x, or -1. The inputs are the first nodes.
  static constexpr int axis_of_gap(const Node& node) {
    const int axis = std::min(node.operand[0], node.operand[1]) - Value::first_x;
    const bool is_gap = node.op == Op::subtract && axis >= 0 && axis < 3 &&
                        std::max(node.operand[0], node.operand[1]) == Value::first_y + axis;
    return is_gap ? axis : -1;
  }

  static Interval piece(int k, double radius) {
    const auto end = [&](int index) {
      const double share = 2.0 * index / pieces - 1;
      if (intervals::is_finite(radius) || std::abs(share) == 1) return share * radius;
      return 4 * share * std::abs(share);
    };
    return Interval::closed(end(k), end(k + 1));
  }
};

}  // namespace leftinv::detail
