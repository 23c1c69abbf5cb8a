// What interval reasoning shows about each node of a formula as x runs over an interval, for all
// values of the other symbols at once: its range, and whether it rises or falls.
#pragma once

#include "leftinv/formula/calculus.hpp"
#include "leftinv/formula/enclosure.hpp"
#include "leftinv/formula/expression.hpp"
#include "leftinv/formula/interval.hpp"
#include "leftinv/formula/tape.hpp"

namespace leftinv::detail {

// Formulas, with their derivatives, are limited to this many nodes.
inline constexpr int formula_capacity = 512;

struct Trend {
  bool rises;  // never falls
  bool falls;  // never rises; both hold for a constant
  bool strict;

  [[nodiscard]] constexpr bool monotone() const { return rises || falls; }
  [[nodiscard]] constexpr Trend reversed() const { return {falls, rises, strict}; }
  // Of the product with a factor that lies in `factor`.
  [[nodiscard]] constexpr Trend scaled(const Interval& factor) const {
    if (rises && falls) return *this;
    const Trend kept{rises, falls, strict && factor.nonzero()};
    if (factor.low >= 0) return kept;
    return factor.high <= 0 ? kept.reversed() : Trend{};
  }
  friend constexpr Trend operator+(const Trend& a, const Trend& b) {
    Trend sum{a.rises && b.rises, a.falls && b.falls, false};
    sum.strict = sum.monotone() && (a.strict || b.strict);
    return sum;
  }
};

// Enclosures of all nodes of a tape whose input i is symbol i.
class Ranges {
 public:
  constexpr Ranges(const Tape& tape, const Symbols& symbols, const Interval& x) {
    for (int index = 0; index < tape.size() && index < formula_capacity; ++index) {
      const Node& node = tape[index];
      Interval range = Interval::point(node.value);
      if (node.op == Op::input) {
        range = node.value == 0 ? x : symbols.symbol[static_cast<int>(node.value)].range;
      } else if (node.op != Op::constant) {
        range = intervals::enclose(node.op, at(node.operand[0]), at(node.operand[1]),
                                   at(node.operand[2]), at(node.operand[3]));
      } else if (node.value == erf_slope) {
        range = intervals::around(erf_slope);  // in a derivative it stands for an irrational number
      }
      ends_[index] = {range.low, range.high, range.low_open, range.high_open};
    }
  }

  [[nodiscard]] constexpr Interval at(int index) const {
    if (index >= formula_capacity) return {};
    const Ends& ends = ends_[index];
    return {ends.low, ends.high, ends.low_open, ends.high_open};
  }
  constexpr Interval operator[](const Scalar& node) const { return at(node.index); }

 private:
  // Interval without its default values, which would be written 512 times.
  struct Ends {
    double low, high;
    bool low_open, high_open;
  };
  Table<Ends, formula_capacity> ends_{};
};

// The sign of the slope of a function of one variable over `a`, as a factor for Trend::scaled.
// It excludes zero where the function is strictly monotone.
constexpr Interval slope_sign(Op op, const Interval& a, double constant) {
  const Interval up = Interval::point(1);
  const Interval down = Interval::point(-1);
  const Interval even = a.low >= 0 ? up : (a.high <= 0 ? down : Interval{});
  if (is_increasing(op)) return up;
  switch (op) {
    case Op::negate: return down;
    case Op::abs:
    case Op::cosh: return even;
    case Op::sech2: return intervals::negate(even);
    case Op::sin: return intervals::enclose(Op::cos, a, a);
    case Op::cos: return intervals::negate(intervals::enclose(Op::sin, a, a));
    case Op::rectify: return a.low >= 0 ? up : Interval::closed(0, 1);
    case Op::leaky_rectify:
      if (a.low >= 0) return up;
      return a.high <= 0 ? Interval::point(constant)
                         : intervals::hull(up, Interval::point(constant));
    case Op::pow:
      return intervals::multiply(Interval::point(constant), is_odd(constant) ? up : even);
    default: return up;
  }
}

// Each node is continuous in x, so its trend follows from those of its operands, or else from the
// sign of its derivative, which exists almost everywhere.
class Trends {
 public:
  constexpr Trends(const Scalar& y, const NodeSums& slopes, const Ranges& ranges) {
    for (int index = 0; index <= y.index; ++index) {
      const Scalar node(*y.tape, index);
      if (!slopes.has(index)) {
        trends_[index] = {true, true, false};
        continue;
      }
      const Trend direct = node.op() == Op::input ? Trend{} : from_operands(node, ranges);
      const Trend by_slope = Trend{true, false, true}.scaled(ranges[slopes.of(node)]);
      trends_[index] = direct.strict || !by_slope.monotone() ? direct : by_slope;
    }
  }

  constexpr const Trend& operator[](const Scalar& node) const { return trends_[node.index]; }

 private:
  [[nodiscard]] constexpr Trend from_operands(const Scalar& node, const Ranges& ranges) const {
    const Scalar a = node.operand(0);
    const Scalar b = node.operand(1);
    const Trend& first = trends_[a.index];
    const Trend& second = trends_[b.index];
    switch (node.op()) {
      case Op::add: return first + second;
      case Op::subtract: return first + second.reversed();
      // a'b' - ab = (a' - a) b' + a (b' - b)
      case Op::multiply: return first.scaled(ranges[b]) + second.scaled(ranges[a]);
      case Op::divide: return first.scaled(ranges[b]) + second.reversed().scaled(ranges[a]);
      default: return first.scaled(slope_sign(node.op(), ranges[a], b.value()));
    }
  }

  Table<Trend, formula_capacity> trends_{};
};

}  // namespace leftinv::detail
