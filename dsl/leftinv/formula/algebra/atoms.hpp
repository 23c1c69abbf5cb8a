// What each atom of a ring stands for, and intervals that hold its values.
#pragma once

#include "leftinv/formula/algebra/ring.hpp"
#include "leftinv/formula/enclosure.hpp"
#include "leftinv/formula/interval.hpp"
#include "leftinv/formula/literal.hpp"

namespace leftinv::detail::algebra {

// Op::input is a free symbol, Op::constant a number with no reading, and Op::sqrt a radicand: its
// argument itself, which is not negative and may be raised to a fraction. The rest are calls.
struct Atom {
  Op op;
  Fraction argument;
  AtomSet inside;  // itself, and all that its argument depends on
  PlainInterval range;
  int node;  // of a symbol that stands for a node of the tape
};

class Atoms : public Ring {
 public:
  using Ring::Ring;

  constexpr const Atom& operator[](int index) const { return atoms_[index]; }
  [[nodiscard]] constexpr int size() const { return count_; }

  // These two return the new atom's number.
  constexpr int add_symbol(const Interval& range, int node = -1) {
    return add(Op::input, number(0), range, node);
  }
  constexpr int add(Op op, const Fraction& argument, const Interval& range = {}, int node = -1) {
    if (count_ == most_atoms) fail();
    if (failed()) return 0;
    atoms_[count_] = {op, argument, only(count_) | inside(argument), plain(range), node};
    if (arity(op) > 0) stale_ |= only(count_);
    return count_++;
  }

  // The atom for op(argument).
  constexpr int call(Op op, const Fraction& argument) {
    for (int index = 0; index < count_; ++index) {
      const Atom& old = atoms_[index];
      if (old.op == op && old.argument.is_like(argument) &&
          old.argument.term.coefficient == argument.term.coefficient) {
        return index;
      }
    }
    const int sine = op == Op::cos ? call(Op::sin, argument) : 0;
    const int index = add(op, argument);
    if (op == Op::cos && !failed()) relate(index, 2 * whole, 1 - atom(sine, 2 * whole));
    if (op == Op::sqrt && !failed()) relate(index, whole, argument);
    return index;
  }

  constexpr Fraction literal(double value) {
    const Reading reading = value == real::pi ? Reading{} : reading_of(value);
    if (reading.exists()) {
      const Fraction factor = number(reading.factor);
      return reading.pis == 0 ? factor : factor * literal(real::pi);
    }
    if (value < 0) return -literal(-value);
    int index = 0;
    while (index < count_ && (atoms_[index].op != Op::constant || atoms_[index].range.low != value))
      ++index;
    return atom(index < count_ ? index : add(Op::constant, number(0), Interval::point(value)));
  }

  // It does not exist unless f is a rational number, or pi times one.
  [[nodiscard]] constexpr Reading reading(const Fraction& f) const {
    if (f.count > 0 || failed()) return {};
    if (f.term.monomial.is_one()) return {f.term.coefficient, 0};
    const int index = first_of(f.term.monomial.atoms());
    const bool is_pi = atoms_[index].op == Op::constant && atoms_[index].range.low == real::pi;
    return is_pi && f.term.monomial == Monomial::of(index, whole) ? Reading{f.term.coefficient, 1}
                                                                  : Reading{};
  }

  // All atoms that f depends on.
  [[nodiscard]] constexpr AtomSet inside(const Fraction& f) const { return inside(atoms_of(f)); }
  [[nodiscard]] constexpr AtomSet inside(AtomSet atoms) const {
    AtomSet all = 0;
    for (; atoms != 0; atoms &= atoms - 1) all |= atoms_[first_of(atoms)].inside;
    return all;
  }

  // Gives a symbol another range.
  constexpr void confine(int symbol, const Interval& range) {
    for (int index = symbol + 1; index < count_; ++index) {
      if ((atoms_[index].inside & only(symbol)) != 0) stale_ |= only(index);
    }
    atoms_[symbol].range = plain(range);
    ++generation_;
  }

  constexpr Interval range(int index) {
    Atom& each = atoms_[index];
    if ((stale_ & only(index)) != 0 && spend(12)) {
      stale_ &= ~only(index);
      Interval argument = enclosure(each.argument);
      if (each.op == Op::log || each.op == Op::sqrt) {
        argument = intervals::intersect(argument, increasing(each.op).domain);
        if (!argument.is_proper()) fail();
      }
      if (failed()) argument = {};
      each.range =
          plain(each.op == Op::sqrt ? argument : intervals::enclose(each.op, argument, {}));
      if (failed()) stale_ |= only(index);
    }
    return failed() ? Interval{} : each.range.interval();
  }

  constexpr Interval range(int index, int exponent) {
    const Interval base = range(index);
    if (exponent == whole || !spend(6)) return base;
    return intervals::power(base, static_cast<double>(exponent) / whole);
  }

  constexpr Interval enclosure(const Fraction& f) {
    Interval all = enclosure(f.term);
    for (int i = 0; i < f.count; ++i) {
      const Sum& terms = terms_of(f.factors[i].sum);
      Interval total = Interval::point(0);
      for (int k = terms.first; k < terms.end && spend(2); ++k)
        total = intervals::add(total, enclosure(term(k)));
      const int exponent = f.factors[i].exponent;
      all = intervals::multiply(all, exponent == 1 ? total : intervals::power(total, exponent));
    }
    return failed() ? Interval{} : all;
  }

  struct Checkpoint {
    Mark ring;
    int atoms;
  };
  [[nodiscard]] constexpr Checkpoint checkpoint() const { return {mark(), count_}; }
  constexpr void go_back(const Checkpoint& to) {
    count_ = to.atoms;
    stale_ &= only(count_) - 1;
    rewind(to.ring, only(count_) - 1);
    ++generation_;
  }

 protected:
  // It changes whenever what is known of an earlier sum may no longer hold.
  [[nodiscard]] constexpr int generation() const { return generation_; }

 private:
  constexpr Interval enclosure(const Term& each) {
    const double exact = literal_for({each.coefficient, 0});
    Interval all = intervals::is_finite(exact) ? Interval::point(exact)
                                               : intervals::around(each.coefficient.rounded());
    for (AtomSet rest = each.monomial.atoms(); rest != 0 && spend(4); rest &= rest - 1) {
      const Interval part = range(first_of(rest), each.monomial[first_of(rest)]);
      all = all == Interval::point(1) ? part : intervals::multiply(all, part);
    }
    return all;
  }

  Table<Atom, most_atoms> atoms_{};
  int count_ = 0;
  AtomSet stale_ = 0;
  int generation_ = 1;
};

}  // namespace leftinv::detail::algebra
