// Terms over atoms: the symbols of a formula, and the calls that arithmetic cannot take apart.
// Nothing here has default values, so that a compiler zeroes a large table of them in one step.
#pragma once

#include <cstdint>

#include "leftinv/formula/literal.hpp"
#include "leftinv/formula/tape.hpp"

namespace leftinv::detail::algebra {

inline constexpr int most_atoms = 16;
// Exponents count sixtieths.
inline constexpr int whole = 60;

// A bit for each atom.
using AtomSet = unsigned;
constexpr AtomSet only(int atom) { return 1U << static_cast<unsigned>(atom); }
constexpr int first_of(AtomSet atoms) { return __builtin_ctz(atoms); }

__extension__ using Packed = unsigned __int128;

// Eight signed exponents of 16 bits lie in each word, so a product is two additions. With `bias`
// added, each is a number of 14 bits.
struct Monomial {
  static constexpr Packed ones = ~Packed{0} / 0xffffU;
  static constexpr Packed bias = ones * 0x2000U;
  static constexpr int greatest = 0x1fff;

  Packed low;
  Packed high;

  static constexpr Monomial of(int atom, int exponent) {
    const Packed word = static_cast<Packed>(exponent) << (16U * (static_cast<unsigned>(atom) % 8));
    return atom < 8 ? Monomial{word, 0} : Monomial{0, word};
  }
  constexpr int operator[](int atom) const {
    return static_cast<int>(
               (((atom < 8 ? low : high) + bias) >> (16U * (static_cast<unsigned>(atom) % 8))) &
               0xffffU) -
           0x2000;
  }

  [[nodiscard]] constexpr bool is_one() const { return low == 0 && high == 0; }
  [[nodiscard]] constexpr bool fits() const {
    return (((low + bias) | (high + bias)) & (ones * 0xc000U)) == 0;
  }
  [[nodiscard]] constexpr AtomSet atoms() const {
    return (low == 0 ? 0 : present(low)) | (high == 0 ? 0 : present(high) << 8U);
  }
  [[nodiscard]] constexpr Monomial part(AtomSet kept) const {
    Monomial result{};
    for (AtomSet rest = kept & atoms(); rest != 0; rest &= rest - 1)
      result = result * of(first_of(rest), (*this)[first_of(rest)]);
    return result;
  }

  friend constexpr bool operator==(const Monomial&, const Monomial&) = default;
  friend constexpr Monomial operator*(const Monomial& a, const Monomial& b) {
    return {a.low + b.low, a.high + b.high};
  }
  friend constexpr Monomial operator/(const Monomial& a, const Monomial& b) {
    return {a.low - b.low, a.high - b.high};
  }
  // An order that multiplication keeps.
  friend constexpr bool operator<(const Monomial& a, const Monomial& b) {
    return a.high == b.high ? a.low + bias < b.low + bias : a.high + bias < b.high + bias;
  }
  // The lesser exponent of each atom.
  friend constexpr Monomial common(const Monomial& a, const Monomial& b) {
    return {lesser(a.low + bias, b.low + bias) - bias, lesser(a.high + bias, b.high + bias) - bias};
  }

 private:
  static constexpr Packed lesser(Packed a, Packed b) {
    const Packed takes_b = ((((a | (ones << 15U)) - b) >> 15U) & ones) * 0xffffU;
    return (b & takes_b) | (a & ~takes_b);
  }
  // The product moves the flag of field i to bit 112 + i.
  static constexpr AtomSet present(Packed word) {
    constexpr Packed gather = ((Packed{1} << 120U) - 1) / 0x7fffU << 7U;
    const Packed flags = ((((word + bias) ^ bias) + ones * 0x7fffU) >> 15U) & ones;
    return static_cast<AtomSet>(flags * gather >> 112U) & 0xffU;
  }
};

struct Term {
  Rational coefficient;
  Monomial monomial;
};

// Terms that lie side by side in a ring's pool.
struct Sum {
  int first;
  int end;
};

class Ring;

// A term times whole powers of sums. Denominators stay in factors, and equal factors cancel.
struct Fraction {
  static constexpr int most_factors = 8;
  struct Factor {
    int sum;  // its number in the ring
    int exponent;
  };

  Ring* ring;
  Term term;
  int count;
  Table<Factor, most_factors> factors;

  [[nodiscard]] constexpr bool is_zero() const { return term.coefficient.p == 0; }
  [[nodiscard]] constexpr bool is_number() const { return count == 0 && term.monomial.is_one(); }

  [[nodiscard]] constexpr int exponent_of(int sum) const {
    for (int i = 0; i < count; ++i) {
      if (factors[i].sum == sum) return factors[i].exponent;
    }
    return 0;
  }

  // Whether the two differ only in their coefficients.
  [[nodiscard]] constexpr bool is_like(const Fraction& other) const {
    if (count != other.count || term.monomial != other.term.monomial) return false;
    for (int i = 0; i < count; ++i) {
      if (other.exponent_of(factors[i].sum) != factors[i].exponent) return false;
    }
    return true;
  }
};

// The work that one formula may take, so that its check stays within the compilers' limits on
// constant evaluation. A unit is about one operation on a term.
class Budget {
 public:
  static constexpr int whole_amount = 4000;

  constexpr explicit Budget(int units = whole_amount) : left_(units) {}

  constexpr bool spend(int units) { return (left_ -= units) > 0; }
  [[nodiscard]] constexpr int left() const { return left_; }

 private:
  int left_;
};

}  // namespace leftinv::detail::algebra
