// A formula on a tape with its derivative, and parts of it as formulas of their own.
#pragma once

#include <type_traits>

#include "leftinv/formula/calculus.hpp"
#include "leftinv/formula/enclosure.hpp"
#include "leftinv/formula/expression.hpp"
#include "leftinv/formula/monotony.hpp"
#include "leftinv/formula/peeling.hpp"
#include "leftinv/formula/printing.hpp"
#include "leftinv/formula/text.hpp"

namespace leftinv::detail {

// A formula on a tape whose input i is symbol i, with the derivative of every node.
struct Study {
  Symbols symbols;
  Table<const char*, Symbols::capacity + 1> names{};
  Table<Scalar, Symbols::capacity> values;
  Scalar y;
  NodeSums slopes;

  template <class Formula>
  constexpr Study(Tape& tape, const Formula& formula) : symbols(symbols_of(formula)) {
    for (int i = 0; i < symbols.count; ++i) {
      names[i] = symbols.symbol[i].name;
      values[i] = Scalar(tape, tape.input(i));
    }
    names[symbols.count] = "y";
    // Arithmetic on NaN would end a constant evaluation with a long error.
    const bool skips = is_flawed() && (std::is_constant_evaluated() || symbols.flaw == Flaw::size);
    y = skips ? values[0].constant(not_a_number) : formula.trace(symbols, values);
    slopes.add(values[0], y.constant(1));
    if (y.index < formula_capacity) push_forward(tape, y.index + 1, slopes);
    if (tape.size() >= formula_capacity) symbols.report(Flaw::size, "too many operations");
  }

  [[nodiscard]] constexpr bool is_flawed() const { return symbols.flaw != Flaw::none; }

  [[nodiscard]] constexpr Ranges ranges_on(const Interval& x) const {
    return {*y.tape, symbols, x};
  }
  [[nodiscard]] constexpr Peeled inverse(const Ranges& ranges) const {
    return peel(y, Scalar(*y.tape, y.tape->input(symbols.count)), slopes, ranges);
  }
  [[nodiscard]] constexpr Note text_of(const Scalar& part) const {
    Note note;
    const bool square = part.op() == Op::pow && part.operand(1).value() == 2;
    const int base = part.operand(0).index;
    print(note, square ? Scalar(*y.tape, y.tape->append(Op::multiply, base, base)) : part, names);
    return note;
  }
};

// The first node up to y that may be undefined, or one past y.
constexpr int first_undefined(const Scalar& y, const Ranges& ranges) {
  int index = 0;
  for (; index <= y.index; ++index) {
    const Scalar node(*y.tape, index);
    if (arity(node.op()) == 0) continue;
    if (!intervals::is_defined(node.op(), ranges[node.operand(0)], ranges[node.operand(1)])) break;
  }
  return index;
}

// Whether the node divides by an operand, and then which.
constexpr bool divides(const Scalar& node) {
  return node.op() == Op::divide || (node.op() == Op::pow && node.operand(1).value() < 0);
}
constexpr Scalar divisor_of(const Scalar& node) {
  return node.operand(node.op() == Op::divide ? 1 : 0);
}

// Whether the formula has a value at this end, and no rounding of the end crosses a pole.
constexpr bool can_be_tried(const Study& study, double end) {
  if (!intervals::is_finite(end)) return false;
  const Interval point = Interval::point(end);
  if (first_undefined(study.y, study.ranges_on(point)) <= study.y.index) return false;
  const Ranges near =
      study.ranges_on(intervals::multiply(point, Interval::closed(1 - 0x1p-20, 1 + 0x1p-20)));
  for (int index = 0; index <= study.y.index; ++index) {
    const Scalar node(*study.y.tape, index);
    if (divides(node) && !near[divisor_of(node)].nonzero()) return false;
  }
  return true;
}

// Copies the nodes of one tape to the tape of `values`, which replace its inputs.
class Substitution {
 public:
  constexpr explicit Substitution(const Scalar* values) : values_(values) {}

  constexpr void replace(const Scalar& node, const Scalar& value) {
    copies_[node.index] = value.index + 1;
  }

  constexpr Scalar operator()(const Scalar& node) {
    Tape& tape = *values_[0].tape;
    if (copies_[node.index] == 0) {
      if (node.op() == Op::input) return values_[static_cast<int>(node.value())];
      if (node.op() == Op::constant) return values_[0].constant(node.value());
      Table<int, 4> at{};
      for (int slot = 0; slot < arity(node.op()); ++slot)
        at[slot] = (*this)(node.operand(slot)).index;
      copies_[node.index] = tape.apply(node.op(), at[0], at[1], at[2], at[3]) + 1;
    }
    return {tape, copies_[node.index] - 1};
  }

 private:
  const Scalar* values_;
  Table<int, Tape::capacity> copies_{};  // index + 1
};

// What lies between `root` and the nodes that stand for its symbols.
struct Excerpt : symbolic::Expression<Excerpt> {
  Scalar root;
  Symbols symbols;
  Table<int, Symbols::capacity> nodes{};

  constexpr void collect(Symbols& all) const { all = symbols; }
  constexpr Scalar trace(const Symbols& /*all*/, const Scalar* values) const {
    Substitution copy(values);
    for (int i = 0; i < symbols.count; ++i) copy.replace({*root.tape, nodes[i]}, values[i]);
    return copy(root);
  }
};

// Whether the formula is two pieces that meet at a constant inside the domain.
constexpr bool has_two_pieces(const Study& study, const Interval& domain) {
  const Scalar joint = study.y.operand(1);
  return study.y.op() == Op::select && study.y.operand(0).index == study.values[0].index &&
         joint.op() == Op::constant && domain.low < joint.value() && joint.value() < domain.high;
}

// The piece below that joint for a side of -1, and the one above it for 1.
constexpr Excerpt piece_of(const Study& study, int side) {
  Excerpt piece{{}, study.y.operand(side < 0 ? 2 : 3), study.symbols};
  for (int i = 1; i < study.symbols.count; ++i) piece.nodes[i] = study.values[i].index;
  const Scalar x = study.values[0];
  const Scalar joint = study.y.operand(1);
  piece.nodes[0] = (side < 0 ? if_less(x, joint, x, joint) : if_less(x, joint, joint, x)).index;
  return piece;
}
constexpr Interval domain_of_piece(const Study& study, const Interval& domain, int side) {
  const double joint = study.y.operand(1).value();
  return intervals::intersect(domain, side < 0 ? Interval::closed(-Interval::infinity, joint)
                                               : Interval::closed(joint, Interval::infinity));
}

}  // namespace leftinv::detail
