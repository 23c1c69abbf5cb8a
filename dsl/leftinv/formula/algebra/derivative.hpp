// Derivatives of fractions by one symbol. They are taken here and not on the tape, whose exponents
// p - 1 and whose slope of erf are rounded.
#pragma once

#include "leftinv/formula/algebra/calls.hpp"

namespace leftinv::detail::algebra {

class Derivative {
 public:
  constexpr Derivative(Calls& calls, int symbol)
      : calls_(calls), ring_(calls.ring()), symbol_(symbol) {}

  constexpr Fraction operator()(const Fraction& f) {
    Fraction all = ring_.number(0);
    for (AtomSet rest = f.term.monomial.atoms(); rest != 0; rest &= rest - 1) {
      const int index = first_of(rest);
      if (!varies(index)) continue;
      const Fraction exponent = ring_.number(ratio_of(f.term.monomial[index], whole));
      all = all + exponent * relative_slope(index);
    }
    for (int i = 0; i < f.count; ++i) {
      const auto [sum, exponent] = f.factors[i];
      const Fraction slope = of_sum(sum);
      if (!slope.is_zero()) all = all + exponent * slope / ring_.factor(sum);
    }
    return all * f;
  }

 private:
  [[nodiscard]] constexpr bool varies(int index) const {
    return (ring_[index].inside & only(symbol_)) != 0;
  }

  // A' / A for the atom A.
  constexpr Fraction relative_slope(int index) {
    if ((known_ & only(index)) == 0) {
      const Atom& atom = ring_[index];
      Fraction slope = index == symbol_ ? ring_.number(1) : (*this)(atom.argument);
      if (atom.op != Op::exp)
        slope = slope * calls_.slope(atom.op, atom.argument) / ring_.atom(index);
      relative_slopes_[index] = slope;
      known_ |= only(index);
    }
    return relative_slopes_[index];
  }

  constexpr Fraction of_sum(int sum) {
    Fraction all = ring_.number(0);
    for (AtomSet rest = ring_.atoms_of(sum); rest != 0; rest &= rest - 1) {
      const int index = first_of(rest);
      if (!varies(index)) continue;
      const Fraction weighted = ring_.mapped(ring_.terms_of(sum), [&](const Term& each) {
        return Term{each.coefficient * ratio_of(each.monomial[index], whole), each.monomial};
      });
      all = all + weighted * relative_slope(index);
    }
    return all;
  }

  Calls& calls_;
  Algebra& ring_;
  int symbol_;
  AtomSet known_ = 0;
  Table<Fraction, most_atoms> relative_slopes_{};
};

}  // namespace leftinv::detail::algebra
