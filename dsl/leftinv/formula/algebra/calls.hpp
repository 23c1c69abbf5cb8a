// The functions to which all others reduce, on fractions and exactly: exp, log, powers, sin, cos,
// atan, erf and asinh.
#pragma once

#include <cstdint>

#include "leftinv/formula/algebra/algebra.hpp"

namespace leftinv::detail::algebra {

class Calls {
 public:
  constexpr explicit Calls(Algebra& algebra) : ring_(algebra) {}

  // The first fraction whose sign was needed and not found.
  bool met_a_kink = false;
  Fraction kink{};
  // No root was taken of something that may touch 0.
  bool is_analytic = true;

  [[nodiscard]] constexpr Algebra& ring() const { return ring_; }

  // 1 if f >= 0 throughout, -1 if f <= 0, and otherwise 0.
  constexpr int side(const Fraction& f) {
    const Sign sign = ring_.sign(f);
    return sign.is_mixed() ? 0 : sign.side();
  }

  constexpr Fraction stop_at(const Fraction& f) {
    if (!ring_.failed()) {
      met_a_kink = true;
      kink = f;
    }
    return ring_.fail();
  }

  constexpr Fraction call(Op op, const Fraction& f) {
    if (op == Op::exp) return exp(f);
    if (op == Op::log) return log(f);
    if (op == Op::sin || op == Op::cos) {
      const Reading angle = ring_.reading(f);
      if (f.is_zero() || (angle.pis == 1 && angle.factor.q <= 2)) {
        const std::int64_t turn = angle.factor.p % 4 * (f.is_zero() ? 0 : 2 / angle.factor.q);
        const auto quarter = static_cast<int>((turn + (op == Op::cos ? 9 : 8)) % 4);
        return ring_.number(quarter % 2 == 0 ? 0 : 2 - quarter);
      }
    }
    if (f.is_zero()) return f;
    if (f.term.coefficient.p < 0) return op == Op::cos ? call(op, -f) : -call(op, -f);
    if (op == Op::atan && f.is_number() && f.term.coefficient == Rational{1, 1})
      return ring_.literal(real::pi / 4);
    return ring_.atom(ring_.call(op, f));
  }

  // f^p for f >= 0 and a constant p that is not whole, factor by factor.
  constexpr Fraction power(const Fraction& f, const Fraction& p) {
    if (f.is_zero()) return ring_.sign(p).above ? f : ring_.fail();
    if (!has_exponents_for(f, p)) return ring_.sign(f).is_strict() ? exp(p * log(f)) : stop_at(f);
    const Rational& exponent = p.term.coefficient;
    const Rational& c = f.term.coefficient;
    Fraction all = power(c.p < 0 ? -c.p : c.p, exponent) / power(c.q, exponent);
    for (AtomSet rest = f.term.monomial.atoms(); rest != 0; rest &= rest - 1) {
      const int index = first_of(rest);
      const auto sixtieths = static_cast<int>(f.term.monomial[index] * exponent.p / exponent.q);
      all = all * (ring_.range(index).low >= 0 ? of_nonnegative(index, sixtieths)
                                               : of_size(ring_.atom(index), sixtieths));
    }
    for (int i = 0; i < f.count; ++i) {
      const std::int64_t sixtieths = exponent.p * whole * f.factors[i].exponent / exponent.q;
      all = all * of_size(ring_.factor(f.factors[i].sum), static_cast<int>(sixtieths));
    }
    return all;
  }

  // exp(c m) is a power of an earlier exp(c' m) if c / c' allows it.
  constexpr Fraction exp_of_term(const Fraction& f) {
    const Rational& c = f.term.coefficient;
    for (int index = 0; index < ring_.size(); ++index) {
      const Atom& old = ring_[index];
      if (old.op == Op::log && c.q == 1 && c.p < 16 && c.p > -16 && f.count == 0 &&
          f.term.monomial == Monomial::of(index, whole)) {
        return ring_.power(old.argument, static_cast<int>(c.p));
      }
      if (old.op != Op::exp || !old.argument.is_like(f)) continue;
      const Rational ratio = c * old.argument.term.coefficient.reciprocal() * Rational{whole, 1};
      if (ratio.q == 1 && ratio.p <= most_ratio && ratio.p >= -most_ratio)
        return ring_.atom(index, static_cast<int>(ratio.p));
    }
    return f.is_zero() ? ring_.number(1) : ring_.atom(ring_.add(Op::exp, f));
  }

  // The slope of a call at its argument.
  constexpr Fraction slope(Op op, const Fraction& f) {
    const Fraction minus_half = ring_.number(Rational{-1, 2});
    switch (op) {
      case Op::exp: return exp(f);
      case Op::log: return 1 / f;
      case Op::sin: return call(Op::cos, f);
      case Op::cos: return -call(Op::sin, f);
      case Op::atan: return 1 / (f * f + 1);
      case Op::asinh: return power(f * f + 1, minus_half);
      case Op::erf: {
        const Fraction height = power(ring_.literal(real::pi), minus_half);
        return 2 * height * exp(-(f * f));
      }
      default: return ring_.number(1);  // of a radicand
    }
  }

 private:
  static constexpr int most_ratio = 16 * whole;

  constexpr Fraction exp(const Fraction& f) {
    if (f.count != 1 || f.factors[0].exponent != 1) return exp_of_term(f);
    const Sum terms = ring_.expanded(f, ring_.number(1));
    if (terms.end - terms.first > 4) return exp_of_term(f);
    Fraction all = ring_.number(1);
    for (int i = terms.first; i < terms.end; ++i) all = all * exp_of_term(ring_.of(ring_.term(i)));
    return all;
  }

  // Exponentials come out, and so does the power of a lone positive factor.
  constexpr Fraction log(Fraction f) {
    if (f.is_zero()) return ring_.fail();
    Fraction all = ring_.number(0);
    for (AtomSet rest = f.term.monomial.atoms(); rest != 0; rest &= rest - 1) {
      const int index = first_of(rest);
      const int exponent = f.term.monomial[index];
      if (ring_[index].op != Op::exp) continue;
      all = all + ring_[index].argument * ring_.number(ratio_of(exponent, whole));
      f.term.monomial = f.term.monomial / Monomial::of(index, exponent);
    }
    const AtomSet atoms = f.term.monomial.atoms();
    if (f.count == 0 && f.term.coefficient == Rational{1, 1} && (atoms & (atoms - 1)) == 0) {
      if (atoms == 0) return all;
      const int index = first_of(atoms);
      if (ring_.range(index).positive()) {
        const Fraction base = ring_.atom(ring_.call(Op::log, ring_.atom(index)));
        return all + base * ring_.number(ratio_of(f.term.monomial[index], whole));
      }
    }
    return all + ring_.atom(ring_.call(Op::log, f));
  }

  static constexpr bool has_exponents_for(const Fraction& f, const Fraction& p) {
    const auto [above, below] = p.term.coefficient;
    if (!p.is_number() || whole % below != 0 || above > 1000 || above < -1000) return false;
    for (AtomSet rest = f.term.monomial.atoms(); rest != 0; rest &= rest - 1) {
      if (f.term.monomial[first_of(rest)] % below != 0) return false;
    }
    return true;
  }

  constexpr Fraction of_nonnegative(int index, int sixtieths) {
    if (sixtieths % whole != 0) is_analytic &= ring_.range(index).positive();
    return ring_.atom(index, sixtieths);
  }

  // |f|^(sixtieths / 60)
  constexpr Fraction of_size(const Fraction& f, int sixtieths) {
    if (sixtieths % (2 * whole) == 0) return ring_.power(f, sixtieths / whole);
    const Sign sign = ring_.sign(f);
    if (sign.is_mixed()) return stop_at(f);
    const Fraction size = sign.below ? -f : f;
    if (sixtieths % whole == 0) return ring_.power(size, sixtieths / whole);
    is_analytic &= !sign.zero;
    return ring_.atom(ring_.call(Op::sqrt, size), sixtieths);
  }

  constexpr Fraction power(std::int64_t base, const Rational& p) {
    if (base == 1) return ring_.number(1);
    const double root = real::exp(real::log(static_cast<double>(base)) / static_cast<double>(p.q));
    const Rational guess{root < 1e9 ? real::nearest(root) : 1, 1};
    Rational back{1, 1};
    for (int i = 0; i < p.q && back.exists(); ++i) back = back * guess;
    ring_.spend(10);
    if (back == Rational{base, 1}) return ring_.power(ring_.number(guess), static_cast<int>(p.p));
    return of_size(ring_.number(Rational{base, 1}), static_cast<int>(p.p * whole / p.q));
  }

  Algebra& ring_;
};

}  // namespace leftinv::detail::algebra
