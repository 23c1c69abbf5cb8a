// The sign of a fraction, wherever the formula that gave it is defined.
#pragma once

#include <cstdint>

#include "leftinv/formula/algebra/atoms.hpp"
#include "leftinv/formula/algebra/bernstein.hpp"
#include "leftinv/formula/algebra/sign.hpp"

namespace leftinv::detail::algebra {

class Algebra : public Atoms {
 public:
  using Atoms::Atoms;

  constexpr Sign sign(const Fraction& f) { return sign(f, 2); }

 private:
  // `relations` bounds how often a relation between atoms may be used.
  constexpr Sign sign(const Fraction& f, int relations) {
    Sign all = Sign::of(static_cast<double>(f.term.coefficient.p));
    for (AtomSet rest = f.term.monomial.atoms(); rest != 0 && !all.is_mixed(); rest &= rest - 1) {
      const int exponent = f.term.monomial[first_of(rest)];
      all = all * raised(sign_of_atom(first_of(rest), relations), exponent % (2 * whole) == 0,
                         exponent < 0);
    }
    for (int i = 0; i < f.count && !all.is_mixed(); ++i) {
      const auto [sum, exponent] = f.factors[i];
      const bool is_even = exponent % 2 == 0;
      if (!is_even || exponent > 0)
        all = all * raised(sign_of_sum(sum, relations), is_even, exponent < 0);
    }
    return failed() || all.is_mixed() ? Sign{} : all;
  }

  // A square in a denominator is a divisor of the formula, and so not zero.
  static constexpr Sign raised(const Sign& base, bool is_even, bool divides) {
    if (is_even) return divides ? Sign::of(1) : base.squared();
    return divides && base.zero ? Sign{} : base;
  }

  constexpr Sign sign_of_atom(int index, int relations) {
    const Op op = (*this)[index].op;
    if (op == Op::exp) return Sign::of(1);
    const Sign plainly = Sign::of(range(index));
    if (plainly.is_strict() || arity(op) == 0 || op == Op::sin || op == Op::cos) return plainly;
    const Fraction& argument = (*this)[index].argument;
    const Sign inner = sign(op == Op::log ? argument - 1 : argument, relations);
    return inner.is_mixed() ? plainly : inner;
  }

  constexpr Sign sign_of_sum(int sum, int relations) {
    Known& known = known_[sum];
    if (known.generation == generation()) return {known.below, known.zero, known.above};
    Sign found = Bernstein(*this).sign_of(sum);
    for (AtomSet rest = atoms_of(sum); rest != 0 && relations > 0 && found.is_mixed() && !failed();
         rest &= rest - 1) {
      const int index = first_of(rest);
      if ((*this)[index].op == Op::sqrt) found = without_root(sum, index, relations - 1);
      if ((*this)[index].op == Op::exp) found = above_taylor(sum, index, relations - 1);
    }
    if (!failed()) known = {generation(), found.below, found.zero, found.above};
    return found;
  }

  constexpr Fraction coefficient_of(int sum, int index, int exponent) {
    return mapped(terms_of(sum), [&](const Term& each) {
      if (each.monomial[index] != exponent) return Term{{0, 1}, {}};
      return Term{each.coefficient, each.monomial / Monomial::of(index, exponent)};
    });
  }

  // The greatest common divisor of an atom's exponents, and the degree in that power.
  struct Powers {
    int unit = 0;
    int degree = 0;
  };
  [[nodiscard]] constexpr Powers powers_of(int sum, int index) const {
    Powers powers;
    for (int i = terms_of(sum).first; i < terms_of(sum).end; ++i) {
      const int exponent = term(i).monomial[index];
      powers.unit = static_cast<int>(common_divisor(powers.unit, exponent));
      if (exponent > powers.degree) powers.degree = exponent;
    }
    powers.degree /= powers.unit;
    return powers;
  }

  // A + B sqrt(u) has the sign of A where A^2 - B^2 u is positive, and that of B where it is
  // negative.
  constexpr Sign without_root(int sum, int index, int relations) {
    const Powers powers = powers_of(sum, index);
    if (powers.unit != whole / 2 || powers.degree != 1) return {};
    const Fraction a = coefficient_of(sum, index, 0);
    const Fraction b = coefficient_of(sum, index, whole / 2);
    const Sign gap = sign(a * a - b * b * (*this)[index].argument, relations);
    if (gap.is_mixed()) return {};
    Sign found = sign(gap.below ? b : a, relations);
    found.zero |= gap.zero;
    return found;
  }

  // A Taylor polynomial, for u >= 0. It is short, with short coefficients, if it will be raised.
  static constexpr Fraction below_exp(Fraction u, int power) {
    Rational& c = u.term.coefficient;
    if (c.q > 100 && real::abs(c.rounded()) > 0.25 && real::abs(c.rounded()) < 1e6)
      c = ratio_of(static_cast<std::int64_t>(c.rounded() * 7.999), 8);
    const AtomSet atoms = u.term.monomial.atoms();
    const bool is_linear = atoms != 0 && u.term.monomial == Monomial::of(first_of(atoms), whole);
    return power > 1 || !is_linear ? (u * (u + 2) + 2) / 2 : (u * (u * (u + 3) + 6) + 6) / 6;
  }

  // e^u = T + s with s >= 0 for a Taylor polynomial T, and so is e^-u with T = 1 - u.
  // It helps only where u has an atom that also stands outside the exponential, and next to 0 or
  // far from it: in between, halving the interval is cheaper.
  constexpr Sign above_taylor(int sum, int index, int relations) {
    const Fraction& argument = (*this)[index].argument;
    if (argument.count > 0 || (atoms_of(argument) & atoms_of(sum)) == 0) return {};
    const Interval values = range(index);
    if (values.low > 1e-6 && values.high < 1e6 && values.low != 1 && values.high != 1) return {};
    const auto [unit, degree] = powers_of(sum, index);
    const Sign side = sign(argument, 0);
    if (side.is_mixed() || degree > 4) return {};
    const Fraction u = argument * number(ratio_of(std::int64_t{side.side()} * unit, whole));
    Sign total;
    for (int way = 1; way >= -1 && total.is_mixed(); way -= 2) {
      const Fraction taylor = way > 0 ? below_exp(u, degree) : 1 - u;
      Table<Fraction, 5> by_power{};
      for (int j = 0; j <= degree; ++j)
        by_power[way == side.side() ? j : degree - j] = coefficient_of(sum, index, j * unit);
      total = sign(by_power[degree], relations) * side.squared();
      for (int k = 0; k < degree && !total.is_mixed(); ++k) {
        for (int j = degree - 1; j >= k; --j) by_power[j] = by_power[j] + taylor * by_power[j + 1];
        total = total + sign(by_power[k], relations) * (k == 0 ? Sign::of(1) : side.squared());
      }
    }
    return total;
  }

  struct Known {
    int generation;
    bool below;
    bool zero;
    bool above;
  };
  Table<Known, most_sums> known_{};
};

}  // namespace leftinv::detail::algebra
