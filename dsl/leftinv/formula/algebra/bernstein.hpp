// The sign of a polynomial while each atom runs over its range, independently of the others.
// y = (p0 + p1 t) / (q0 + q1 t) takes t > 0 to the range (p0 / q0, p1 / q1) of an atom, so the
// polynomial has the sign that its coefficients in t share. These are Bernstein's, up to factors.
#pragma once

#include "leftinv/formula/algebra/atoms.hpp"
#include "leftinv/formula/algebra/sign.hpp"

namespace leftinv::detail::algebra {

// Within `error` of a real number. Without an error it is a whole number, so zeros are exact.
struct Rounded {
  double value;
  double error;

  static constexpr double huge = 1e140;

  static constexpr Rounded after(double value, double error) {
    const double size = value < 0 ? -value : value;
    if (size > huge || error > huge) return {0, huge};
    if (error == 0 && size < 0x1p53) return {value, 0};
    return {value, error * (1 + 0x1p-48) + size * 0x1p-51 + 1 / huge};
  }
  [[nodiscard]] constexpr bool is_zero() const { return value == 0 && error == 0; }
  [[nodiscard]] constexpr Sign sign() const {
    return error > 0 && value <= error && value >= -error ? Sign{} : Sign::of(value);
  }

  // An error of `huge` stands for any error.
  friend constexpr Rounded operator+(const Rounded& a, const Rounded& b) {
    if (a.error == huge || b.error == huge) return {0, huge};
    return after(a.value + b.value, a.error + b.error);
  }
  friend constexpr Rounded operator*(const Rounded& a, const Rounded& b) {
    if (a.error == huge || b.error == huge) return {0, huge};
    return after(a.value * b.value, (a.value < 0 ? -a.value : a.value) * b.error +
                                        (b.error + (b.value < 0 ? -b.value : b.value)) * a.error);
  }
};

class Bernstein {
 public:
  constexpr explicit Bernstein(Atoms& atoms) : atoms_(atoms) {}

  constexpr Sign sign_of(int sum) {
    const Sum& terms = atoms_.terms_of(sum);
    const int count = terms.end - terms.first;
    if (count > most_terms) return {};
    Rational scale{1, 1};
    for (int i = terms.first; i < terms.end; ++i) {
      if (atoms_.term(i).coefficient.q != 1)
        scale = scale * Rational{(scale * atoms_.term(i).coefficient).q, 1};
    }
    for (int i = 0; i < count; ++i) {
      const Term& term = atoms_.term(terms.first + i);
      const Rational scaled = term.coefficient * scale;
      if (!scaled.exists() || scale.p == 0) return {};
      pool_[i] = {Rounded::after(static_cast<double>(scaled.p), 0), term.monomial,
                  term.monomial.atoms()};
    }
    for (AtomSet rest = atoms_.atoms_of(sum); rest != 0; rest &= rest - 1) {
      const Interval range = atoms_.range(first_of(rest));
      const Sign sign = Sign::of(range);
      if (is_narrow(range)) constant_ |= only(first_of(rest));
      if (sign.zero || sign.below) not_positive_ |= only(first_of(rest));
      signs_[first_of(rest)] = sign;
    }
    const Sign sign = sign_of(0, count);
    return atoms_.failed() ? Sign{} : sign;
  }

 private:
  static constexpr int most_terms = 48;
  static constexpr int most_degree = 16;
  static constexpr int most_halvings = 6;
  static constexpr int capacity = 512;

  using Weights = Table<Rounded, most_degree + 1>;
  struct Entry {
    Rounded coefficient;
    Monomial monomial;
    AtomSet atoms;
  };
  struct End {
    Rounded p;
    Rounded q;
    bool open;
  };
  // The entries [first, end) as a polynomial in one power of one atom. Entry i has the degree
  // `degree_of[i]`, and `rest_of[i]` is the first entry with the same other atoms.
  struct Polynomial {
    int first;
    int end;
    int atom;
    int degree;
    bool is_univariate;
    Table<int, most_terms> degree_of;
    Table<int, most_terms> rest_of;
  };

  static constexpr bool is_narrow(const Interval& range) {
    return range.low > 1e-12 && range.high < 1e12 && range.high - range.low < 1e-9 * range.low;
  }

  // Extreme ends are moved outwards.
  static constexpr End end_at(double x, bool open, double outwards) {
    const double size = real::abs(x);
    const bool is_outer = x * outwards > 0;
    if (size > 1e12)
      return is_outer ? End{{outwards, 0}, {}, true} : end_at(-outwards * 1e12, true, outwards);
    if (size > 0 && size < 1e-12) return end_at(is_outer ? outwards * 1e-12 : 0, true, outwards);
    const Reading exact = reading_of(x);
    if (!exact.exists() || exact.pis != 0) return {{x, size * 0x1p-52}, {1, 0}, open};
    return {
        {static_cast<double>(exact.factor.p), 0}, {static_cast<double>(exact.factor.q), 0}, open};
  }

  [[nodiscard]] constexpr Sign sign_of(const Entry& entry) const {
    Sign sign = entry.coefficient.sign();
    for (AtomSet rest = entry.atoms & not_positive_; rest != 0; rest &= rest - 1) {
      const Sign& base = signs_[first_of(rest)];
      sign = sign * (entry.monomial[first_of(rest)] % (2 * whole) == 0 ? base.squared() : base);
    }
    return sign;
  }

  constexpr Sign sign_of(int first, int end) {
    if (!atoms_.spend(1 + end - first)) return {};
    Sign termwise = Sign::of(0);
    AtomSet present = 0;
    for (int i = first; i < end; ++i) {
      termwise = termwise + sign_of(pool_[i]);
      present |= pool_[i].atoms;
    }
    if (!termwise.is_mixed() || present == 0 || end == first + 1) return termwise;
    if (end + most_terms > capacity || !atoms_.spend(8 + (end - first) * (end - first) / 8))
      return {};

    // Constants go first, as each leaves one polynomial with fewer terms.
    const AtomSet next = (present & constant_) != 0 ? present & constant_ : present;
    Polynomial in{first, end, first_of(next), 0, (present & (present - 1)) == 0, {}, {}};
    int unit = 0;
    for (int i = first; i < end; ++i)
      unit = static_cast<int>(common_divisor(unit, pool_[i].monomial[in.atom]));
    for (int i = 0; i < end - first; ++i) {
      in.degree_of[i] = pool_[first + i].monomial[in.atom] / unit;
      if (in.degree_of[i] > in.degree) in.degree = in.degree_of[i];
      while (in.rest_of[i] < i &&
             pool_[first + i].monomial / pool_[first + in.rest_of[i]].monomial !=
                 Monomial::of(in.atom, (in.degree_of[i] - in.degree_of[in.rest_of[i]]) * unit)) {
        ++in.rest_of[i];
      }
    }
    if (in.degree > most_degree) return {};
    const Interval range = atoms_.range(in.atom, unit);
    if (is_narrow(range)) return at_number(in, range);
    const End low = end_at(range.low, range.low_open, -1);
    const End high = end_at(range.high, range.high_open, 1);
    const int halvings = in.is_univariate && in.degree > 1 ? most_halvings : 0;
    if (range.low < 0 && range.high > 0 && (in.degree > 1 || low.q.value + high.q.value == 0))
      return on_both(in, low, {{}, {1, 0}, false}, high, halvings);
    return on_range(in, low, high, halvings);
  }

  // The atom is a constant, to nine digits.
  constexpr Sign at_number(const Polynomial& in, const Interval& range) {
    const bool is_exact = range.is_point() && range.low < 1e9 && is_whole(range.low);
    const Rounded value{range.low, is_exact ? 0 : range.high - range.low + 0x1p-51 * range.high};
    Table<Weights, most_degree + 1> powers{};
    for (int j = 0; j <= in.degree; ++j)
      powers[j][0] = j == 0 ? Rounded{1, 0} : powers[j - 1][0] * value;
    return sign_of(in.end, coefficient(in, powers, 0));
  }

  constexpr Sign on_both(const Polynomial& in, const End& low, const End& middle, const End& high,
                         int halvings) {
    const Sign left = on_range(in, low, middle, halvings);
    return left.is_mixed() ? Sign{} : left | on_range(in, middle, high, halvings);
  }

  // A range that fails is cut at the mediant of its ends, which soon meets any simple fraction.
  constexpr Sign on_range(const Polynomial& in, const End& low, const End& high, int halvings) {
    const int n = in.degree;
    if (!atoms_.spend((n + 1) * (n + 1) * (n + 2) / 3)) return {};
    // weights[j] holds the coefficients of (p0 + p1 t)^j (q0 + q1 t)^(n - j).
    Table<Weights, most_degree + 1> weights{};
    for (int i = 0; i < in.end - in.first; ++i) {
      const int j = in.degree_of[i];
      if (!weights[j][0].is_zero()) continue;
      for (int k = 0; k <= n; ++k) weights[j][k] = {k == 0 ? 1.0 : 0.0, 0};
      for (int done = 0; done < n; ++done)
        multiply(weights[j], done, done < j ? low.p : low.q, done < j ? high.p : high.q);
    }
    Sign total = Sign::of(0);
    Sign at_low = total;
    Sign at_high = total;
    for (int k = 0; k <= n && !total.is_mixed(); ++k) {
      at_high = sign_of(in.end, coefficient(in, weights, k));
      if (k == 0) at_low = at_high;
      total = total + at_high;
    }
    if (total.is_mixed() && halvings > 0 && !at_low.is_mixed())
      return on_both(in, low, {low.p + high.p, low.q + high.q, false}, high, halvings - 1);
    if (!low.open) total = total | at_low;
    return high.open ? total : total | at_high;
  }

  // Multiplies a polynomial of that degree by a + b t.
  static constexpr void multiply(Rounded* row, int degree, const Rounded& a, const Rounded& b) {
    for (int k = degree; k >= 0; --k) {
      if (row[k].value == 0 && row[k].error == 0) continue;
      if (!b.is_zero()) row[k + 1] = row[k + 1] + row[k] * b;
      row[k] = row[k] * a;
    }
  }

  // Writes the coefficient of t^k after the polynomial, and returns its end.
  constexpr int coefficient(const Polynomial& in, const Weights* weights, int k) {
    atoms_.spend(in.end - in.first);
    Table<Rounded, most_terms> sums{};
    for (int i = 0; i < in.end - in.first; ++i) {
      const Rounded& weight = weights[in.degree_of[i]][k];
      Rounded& sum = sums[in.rest_of[i]];
      if (!weight.is_zero()) sum = sum + weight * pool_[in.first + i].coefficient;
    }
    int end = in.end;
    for (int i = 0; i < in.end - in.first; ++i) {
      if (sums[i].is_zero()) continue;
      const Entry& entry = pool_[in.first + i];
      pool_[end++] = {sums[i], entry.monomial / Monomial::of(in.atom, entry.monomial[in.atom]),
                      entry.atoms & ~only(in.atom)};
    }
    return end;
  }

  Atoms& atoms_;
  Table<Entry, capacity> pool_{};
  Table<Sign, most_atoms> signs_;
  AtomSet not_positive_ = 0;
  AtomSet constant_ = 0;
};

}  // namespace leftinv::detail::algebra
