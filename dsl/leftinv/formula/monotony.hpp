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

// The nodes that depend on one node.
class NodeSet {
 public:
  constexpr NodeSet() = default;
  constexpr NodeSet(const Scalar& variable, const Scalar& last) {
    has_[variable.index] = true;
    for (int index = variable.index + 1; index <= last.index; ++index) {
      const Node& node = (*last.tape)[index];
      for (int slot = arity(node.op); slot-- > 0;) has_[index] |= has_[node.operand[slot]];
    }
  }

  [[nodiscard]] constexpr bool has(int index) const { return has_[index]; }

 private:
  Table<bool, formula_capacity> has_{};
};

// Enclosures of all nodes of a tape whose input i is symbol i.
class Ranges {
 public:
  constexpr Ranges(const Tape& tape, const Symbols& symbols, const Interval& x) : tape_(&tape) {
    for (; size_ < tape.size() && size_ < formula_capacity; ++size_) {
      const Node& node = tape[size_];
      const auto input = node.op == Op::input ? static_cast<int>(node.value) : -1;
      ends_[size_] =
          plain(input < 0 ? enclosure_of(node) : (input == 0 ? x : symbols.symbol[input].range));
    }
  }

  [[nodiscard]] constexpr Interval at(int index) const {
    return index < size_ ? ends_[index].interval() : Interval{};
  }
  constexpr Interval operator[](const Scalar& node) const { return at(node.index); }

  // Takes in the operations that the tape has gained.
  constexpr void extend() {
    for (; size_ < tape_->size() && size_ < formula_capacity; ++size_)
      ends_[size_] = plain(enclosure_of((*tape_)[size_]));
  }

  // Adds what was proved of one node by other means. Returns how many nodes it enclosed anew.
  constexpr int narrow(const Scalar& node, const Interval& range) {
    Table<bool, formula_capacity> changed{};
    int count = 0;
    for (int index = node.index; index < size_; ++index) {
      const Node& each = (*tape_)[index];
      bool is_due = index == node.index;
      for (int slot = arity(each.op); slot-- > 0;) is_due |= changed[each.operand[slot]];
      if (!is_due) continue;
      const Interval narrower =
          intervals::intersect(at(index), index == node.index ? range : enclosure_of(each));
      changed[index] = narrower != at(index) && narrower.is_proper();
      if (changed[index]) ends_[index] = plain(narrower);
      ++count;
    }
    return count;
  }

 private:
  [[nodiscard]] constexpr Interval enclosure_of(const Node& node) const {
    const auto& [op, operand, value] = node;
    // In a derivative that constant stands for an irrational number.
    if (op == Op::constant)
      return value == erf_slope ? intervals::around(value) : Interval::point(value);
    const Interval a = at(operand[0]);
    if (op == Op::divide && (*tape_)[operand[0]].op == Op::multiply && at(operand[1]).is_point())
      return enclosure_of_scaled((*tape_)[operand[0]], a, at(operand[1]));
    if (op != Op::select) return intervals::enclose(op, a, arity(op) == 1 ? a : at(operand[1]));
    const Interval b = at(operand[1]);
    const Interval either = intervals::enclose(op, a, b, at(operand[2]), at(operand[3]));
    if (!is_clamp(node)) return either;
    const Interval both = intervals::intersect(a, b);
    return intervals::intersect(either,
                                operand[2] == operand[0]
                                    ? Interval{-Interval::infinity, both.high, true, both.high_open}
                                    : Interval{both.low, Interval::infinity, both.low_open, true});
  }

  // u v / d. In x * pi / 180 the ends stay exact only if x is divided first.
  [[nodiscard]] constexpr Interval enclosure_of_scaled(const Node& product, const Interval& values,
                                                       const Interval& d) const {
    const Interval in_order = intervals::enclose(Op::divide, values, d);
    const int first = at(product.operand[0]).is_point() ? 1 : 0;
    const Interval factor = at(product.operand[1 - first]);
    if (!factor.is_point() || !d.nonzero()) return in_order;
    return intervals::intersect(
        in_order, intervals::multiply(intervals::divide(at(product.operand[first]), d), factor));
  }

  const Tape* tape_;
  Table<PlainInterval, formula_capacity> ends_{};
  int size_ = 0;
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
    for (int index = 0; index <= y.index; ++index) update(Scalar(*y.tape, index), slopes, ranges);
  }

  constexpr void update(const Scalar& node, const NodeSums& slopes, const Ranges& ranges) {
    Trend& trend = trends_[node.index];
    if (!slopes.has(node.index)) trend = {true, true, false};
    if (!slopes.has(node.index) || trend.strict) return;
    const Trend direct = node.op() == Op::input ? Trend{} : from_operands(node, ranges);
    const Trend by_slope = Trend{true, false, true}.scaled(ranges[slopes.of(node)]);
    trend = direct.strict || !by_slope.monotone() ? direct : by_slope;
  }
  constexpr void set_strict(const Scalar& node, bool rises) {
    trends_[node.index] = {rises, !rises, true};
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
      case Op::select: {
        const Trend either = trends_[node.operand(2).index] + trends_[node.operand(3).index];
        return {either.rises, either.falls, false};
      }
      default: return first.scaled(slope_sign(node.op(), ranges[a], b.value()));
    }
  }

  Table<Trend, formula_capacity> trends_{};
};

}  // namespace leftinv::detail
