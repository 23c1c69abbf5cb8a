// Exact arithmetic on fractions of polynomials in atoms. An overflow, a full table or a spent
// budget marks the ring as failed; results then mean nothing, and the caller answers "unknown".
#pragma once

#include "leftinv/formula/algebra/terms.hpp"
#include "leftinv/formula/literal.hpp"
#include "leftinv/formula/tape.hpp"

namespace leftinv::detail::algebra {

class Ring {
 public:
  constexpr explicit Ring(Budget& budget) : budget_(budget) {}

  [[nodiscard]] constexpr bool failed() const { return failed_; }
  constexpr Fraction fail() {
    failed_ = true;
    return number(0);
  }
  constexpr bool spend(int units) { return !(failed_ |= !budget_.spend(units)); }

  constexpr Fraction of(const Term& term) {
    if (term.coefficient.q == 0 || !term.monomial.fits()) return fail();
    return {this, term, 0, {}};
  }
  constexpr Fraction number(int value) { return {this, {{value, 1}, {}}, 0, {}}; }
  constexpr Fraction number(const Rational& value) { return of({value, {}}); }
  constexpr Fraction atom(int index, int exponent = whole) {
    if (exponent > Monomial::greatest || exponent < -Monomial::greatest) return fail();
    return settled(of({{1, 1}, Monomial::of(index, exponent)}));
  }
  constexpr Fraction factor(int sum) { return {this, {{1, 1}, {}}, 1, {{sum, 1}}}; }

  [[nodiscard]] constexpr const Term& term(int index) const { return pool_[index]; }
  [[nodiscard]] constexpr const Sum& terms_of(int sum) const { return sums_[sum].terms; }
  [[nodiscard]] constexpr AtomSet atoms_of(int sum) const { return sums_[sum].atoms; }
  [[nodiscard]] constexpr AtomSet atoms_of(const Fraction& f) const {
    AtomSet atoms = f.term.monomial.atoms();
    for (int i = 0; i < f.count; ++i) atoms |= sums_[f.factors[i].sum].atoms;
    return atoms;
  }

  constexpr Fraction product(Fraction a, const Fraction& b) {
    if (a.is_zero() || b.is_zero() || !spend(1)) return number(0);
    a.term = {a.term.coefficient * b.term.coefficient, a.term.monomial * b.term.monomial};
    if (a.term.coefficient.q == 0 || !a.term.monomial.fits()) return fail();
    for (int i = 0; i < b.count; ++i) raise(a, b.factors[i].sum, b.factors[i].exponent);
    return radicands_ == 0 ? a : settled(a);
  }

  constexpr Fraction power(Fraction a, int exponent) {
    if (exponent == 0) return number(1);
    if (exponent > 64 || exponent < -64 || (exponent < 0 && a.is_zero())) return fail();
    if (exponent < 0) {
      a.term = {a.term.coefficient.reciprocal(), Monomial{} / a.term.monomial};
      for (int i = 0; i < a.count; ++i) a.factors[i].exponent *= -1;
      return power(a.term.monomial.fits() ? settled(a) : fail(), -exponent);
    }
    if (exponent == 1) return a;
    const Fraction half = power(product(a, a), exponent / 2);
    return exponent % 2 == 0 ? half : product(half, a);
  }

  constexpr Fraction sum(const Fraction& a, const Fraction& b) {
    if (a.is_zero() || b.is_zero()) return a.is_zero() ? b : a;
    if (!spend(4)) return number(0);
    Fraction shared{this, {{1, 1}, common(a.term.monomial, b.term.monomial)}, 0, {}};
    for (int i = 0; i < a.count; ++i) {
      const auto [index, exponent] = a.factors[i];
      const int other = b.exponent_of(index);
      raise(shared, index, other < exponent ? other : exponent);
    }
    for (int i = 0; i < b.count; ++i) {
      const auto [index, exponent] = b.factors[i];
      if (exponent < 0 && a.exponent_of(index) == 0) raise(shared, index, exponent);
    }
    const int first = top_;
    const Sum left = expanded(a, shared);
    const Sum right = expanded(b, shared);
    top_ = left.end;
    for (int i = right.first; i < right.end; ++i) put(first, pool_[i]);
    return product(shared, collected(first));
  }

  // The sum of change(term) over some terms.
  constexpr Fraction mapped(const Sum& terms, const auto& change) {
    const int first = top_;
    for (int i = terms.first; i < terms.end; ++i) put(first, change(pool_[i]));
    return collected(first);
  }

  // The factors with a negative exponent.
  constexpr Fraction denominators_of(const Fraction& f) {
    Fraction below = number(1);
    for (int i = 0; i < f.count; ++i) {
      if (f.factors[i].exponent < 0) raise(below, f.factors[i].sum, f.factors[i].exponent);
    }
    return below;
  }

  // The terms of f / divisor, which must have no sum in a denominator.
  constexpr Sum expanded(Fraction f, const Fraction& divisor) {
    for (int i = 0; i < divisor.count; ++i)
      raise(f, divisor.factors[i].sum, -divisor.factors[i].exponent);
    const int first = top_;
    put(first, {f.term.coefficient, f.term.monomial / divisor.term.monomial});
    for (int i = 0; i < f.count; ++i) {
      const Sum& terms = sums_[f.factors[i].sum].terms;
      for (int left = f.factors[i].exponent; left > 0 && !failed_; --left) {
        const int next = top_;
        for (int j = first; j < next; ++j) put_product(next, pool_[j], terms);
        const int end = top_;
        top_ = first;
        for (int j = next; j < end; ++j) pool_[top_++] = pool_[j];
      }
    }
    return {first, top_};
  }

 protected:
  static constexpr int most_sums = 128;

  struct Mark {
    int top;
    int sums;
  };
  [[nodiscard]] constexpr Mark mark() const { return {top_, sum_count_}; }

  // Forgets all since the mark, a failure too, and the atoms that are not `kept`.
  constexpr void rewind(const Mark& to, AtomSet kept) {
    top_ = to.top;
    sum_count_ = to.sums;
    related_ &= kept;
    radicands_ &= kept;
    failed_ = false;
  }

  // From now on atom^(period / 60) is replaced by `value`, which has no denominator.
  constexpr void relate(int index, int period, const Fraction& value) {
    relations_[index] = {period, value, expanded(value, number(1))};
    related_ |= only(index);
    if (period == whole) radicands_ |= only(index);
  }

 private:
  static constexpr int capacity = 1024;

  // Its terms have no common monomial, and the greatest has the coefficient 1.
  struct NormalSum {
    Sum terms;
    Monomial total;
    AtomSet atoms;
  };
  struct Relation {
    int period;
    Fraction value;
    Sum terms;
  };

  constexpr void raise(Fraction& f, int sum, int exponent) {
    int i = 0;
    while (i < f.count && f.factors[i].sum != sum) ++i;
    if (i < f.count) {
      failed_ |= (f.factors[i].exponent += exponent) > 256 || f.factors[i].exponent < -256;
      if (f.factors[i].exponent == 0 || failed_) f.factors[i] = f.factors[--f.count];
    } else if (exponent != 0 && !(failed_ |= i == Fraction::most_factors)) {
      f.factors[f.count++] = {sum, exponent};
    }
  }

  // Leaves each radicand with an exponent in [0, 1).
  constexpr Fraction settled(Fraction f) {
    for (AtomSet rest = radicands_ & f.term.monomial.atoms(); rest != 0; rest &= rest - 1) {
      const int index = first_of(rest);
      const int exponent = f.term.monomial[index];
      const int wholes = (exponent < 0 ? exponent - whole + 1 : exponent) / whole;
      if (wholes == 0) continue;
      f.term.monomial = f.term.monomial / Monomial::of(index, wholes * whole);
      return product(f, power(relations_[index].value, wholes));
    }
    return f;
  }

  constexpr void put_product(int first, const Term& a, const Sum& b) {
    for (int k = b.first; k < b.end && a.coefficient.p != 0 && !failed_; ++k)
      put(first, {a.coefficient * pool_[k].coefficient, a.monomial * pool_[k].monomial});
  }

  // Adds a term to those from `first` on.
  constexpr void put(int first, Term term) {
    failed_ |= term.coefficient.q == 0 || !term.monomial.fits() || top_ == capacity;
    if (term.coefficient.p == 0 || !spend(1 + (top_ - first) / 8)) return;
    for (AtomSet rest = related_; rest != 0; rest &= rest - 1) {
      const int index = first_of(rest);
      const Relation& relation = relations_[index];
      if (term.monomial[index] < relation.period) continue;
      term.monomial = term.monomial / Monomial::of(index, relation.period);
      return put_product(first, term, relation.terms);
    }
    const auto [low, high] = term.monomial;
    int i = first;
    while (i < top_ && (pool_[i].monomial.low != low || pool_[i].monomial.high != high)) ++i;
    if (i == top_) {
      pool_[top_++] = term;
    } else {
      pool_[i].coefficient = pool_[i].coefficient + term.coefficient;
      failed_ |= pool_[i].coefficient.q == 0;
    }
  }

  // Takes the terms from `first` on.
  constexpr Fraction collected(int first) {
    int end = first;
    for (int i = first; i < top_; ++i) {
      if (pool_[i].coefficient.p != 0) pool_[end++] = pool_[i];
    }
    top_ = first;
    if (end == first || !spend(end - first)) return number(0);
    if (end == first + 1) return settled(of(pool_[first]));
    Term content = pool_[first];
    int greatest = first;
    for (int i = first + 1; i < end; ++i) {
      content.monomial = common(content.monomial, pool_[i].monomial);
      if (pool_[greatest].monomial < pool_[i].monomial) greatest = i;
    }
    content.coefficient = pool_[greatest].coefficient;
    const Rational scale = content.coefficient.reciprocal();
    NormalSum normal{{first, end}, {}, 0};
    for (int i = first; i < end; ++i) {
      Term& each = pool_[i];
      each = {each.coefficient * scale, each.monomial / content.monomial};
      if (each.coefficient.q == 0 || !each.monomial.fits()) return fail();
      normal.total = normal.total * each.monomial;
      normal.atoms |= each.monomial.atoms();
    }
    int index = 0;
    while (index < sum_count_ &&
           (sums_[index].atoms != normal.atoms || !is_same(sums_[index], normal)))
      ++index;
    if (index == most_sums) return fail();
    if (index == sum_count_) {
      sums_[sum_count_++] = normal;
      top_ = end;
    }
    return settled({this, content, 1, {{index, 1}}});
  }

  [[nodiscard]] constexpr bool is_same(const NormalSum& a, const NormalSum& b) const {
    if (a.terms.end - a.terms.first != b.terms.end - b.terms.first || a.total != b.total)
      return false;
    for (int i = a.terms.first; i < a.terms.end; ++i) {
      int j = b.terms.first;
      while (j < b.terms.end && pool_[j].monomial != pool_[i].monomial) ++j;
      if (j == b.terms.end || pool_[j].coefficient != pool_[i].coefficient) return false;
    }
    return true;
  }

  Budget& budget_;
  Table<Term, capacity> pool_{};
  Table<NormalSum, most_sums> sums_{};
  Table<Relation, most_atoms> relations_{};
  int top_ = 0;
  int sum_count_ = 0;
  AtomSet related_ = 0;
  AtomSet radicands_ = 0;
  bool failed_ = false;
};

constexpr Fraction operator-(Fraction a) {
  a.term.coefficient.p *= -1;
  return a;
}
constexpr Fraction operator+(const Fraction& a, const Fraction& b) { return a.ring->sum(a, b); }
constexpr Fraction operator-(const Fraction& a, const Fraction& b) { return a.ring->sum(a, -b); }
constexpr Fraction operator*(const Fraction& a, const Fraction& b) { return a.ring->product(a, b); }
constexpr Fraction operator/(const Fraction& a, const Fraction& b) {
  return a.ring->product(a, a.ring->power(b, -1));
}
constexpr Fraction operator+(const Fraction& a, int b) { return a + a.ring->number(b); }
constexpr Fraction operator-(const Fraction& a, int b) { return a + a.ring->number(-b); }
constexpr Fraction operator-(int a, const Fraction& b) { return -b + a; }
constexpr Fraction operator*(int a, const Fraction& b) { return b * b.ring->number(a); }
constexpr Fraction operator/(const Fraction& a, int b) { return a / a.ring->number(b); }
constexpr Fraction operator/(int a, const Fraction& b) { return b.ring->number(a) / b; }

}  // namespace leftinv::detail::algebra
