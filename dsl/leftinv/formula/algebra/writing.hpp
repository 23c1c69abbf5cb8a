// A fraction as a node of a tape, so that it can be printed.
#pragma once

#include "leftinv/formula/algebra/atoms.hpp"
#include "leftinv/formula/tape.hpp"

namespace leftinv::detail::algebra {

class Writer {
 public:
  Writer(const Atoms& ring, Tape& tape) : ring_(ring), tape_(tape) {}

  Scalar operator()(const Fraction& f) const {
    Scalar above = side_of(f.term, 1);
    Scalar below = side_of(f.term, -1);
    for (int i = 0; i < f.count; ++i) {
      const auto [sum, exponent] = f.factors[i];
      Scalar total = number(0);
      for (int k = ring_.terms_of(sum).first; k < ring_.terms_of(sum).end; ++k) {
        const Term& term = ring_.term(k);
        const Scalar size = over(side_of(term, 1), side_of(term, -1));
        total = term.coefficient.p < 0 ? total - size : total + size;
      }
      Scalar& side = exponent > 0 ? above : below;
      side = side * pow(total, real::abs(exponent));
    }
    return over(f.term.coefficient.p < 0 ? -above : above, below);
  }

 private:
  [[nodiscard]] Scalar number(double value) const { return {tape_, tape_.constant(value)}; }
  [[nodiscard]] Scalar over(const Scalar& a, const Scalar& b) const {
    return tape_.equals(b.index, 1) ? a : Scalar(tape_, tape_.append(Op::divide, a.index, b.index));
  }

  // The size of its numerator for 1, and its denominator for -1.
  [[nodiscard]] Scalar side_of(const Term& term, int side) const {
    Scalar all =
        number(real::abs(static_cast<double>(side > 0 ? term.coefficient.p : term.coefficient.q)));
    for (AtomSet rest = term.monomial.atoms(); rest != 0; rest &= rest - 1) {
      const double exponent = side * term.monomial[first_of(rest)] / double{whole};
      if (exponent <= 0) continue;
      const Scalar base = atom(ring_[first_of(rest)]);
      all = all * (exponent == 0.5 ? sqrt(base) : pow(base, exponent));
    }
    return all;
  }

  [[nodiscard]] Scalar atom(const Atom& each) const {
    if (each.op == Op::input) return {tape_, each.node};
    if (each.op == Op::constant) return number(each.range.low);
    const Scalar argument = (*this)(each.argument);
    return each.op == Op::sqrt ? argument : Scalar(tape_, tape_.apply(each.op, argument.index));
  }

  const Atoms& ring_;
  Tape& tape_;
};

}  // namespace leftinv::detail::algebra
