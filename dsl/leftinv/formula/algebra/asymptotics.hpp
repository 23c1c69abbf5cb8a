// Limits of fractions as a symbol t tends to infinity, for each value of the other symbols.
//
// An atom that depends on t is large, as t, ln t and e^(a t) are, or it settles to a known limit,
// or it oscillates in [-1, 1]. A call g(u) whose argument tends to c becomes g(c) + B (u - c),
// where B settles to g'(c). That is an identity, so terms cancel exactly. Two products of large
// atoms are compared by the limit of the logarithm of their ratio (after Gruntz 1996).
#pragma once

#include <cstdint>

#include "leftinv/formula/algebra/calls.hpp"

namespace leftinv::detail::algebra {

struct Tendency {
  enum class Kind : std::uint8_t { unknown, finite, up, down };
  Kind kind = Kind::unknown;
  Fraction value{};  // with an oscillating atom in it, it holds every cluster point

  [[nodiscard]] constexpr bool diverges() const { return kind == Kind::up || kind == Kind::down; }
  [[nodiscard]] constexpr int side() const { return kind == Kind::up ? 1 : -1; }
};

class Asymptotics {
 public:
  constexpr explicit Asymptotics(Algebra& algebra)
      : ring_(algebra),
        exact_(algebra),
        t_(algebra.add_symbol(ranges::positive)),
        large_(only(t_)) {}

  [[nodiscard]] constexpr Algebra& ring() const { return ring_; }
  [[nodiscard]] constexpr Fraction t() const { return ring_.atom(t_); }
  [[nodiscard]] constexpr bool oscillates(const Fraction& f) const {
    return (ring_.inside(f) & oscillating_) != 0;
  }
  [[nodiscard]] constexpr Fraction stop_at(const Fraction& /*kink*/) const { return ring_.fail(); }

  constexpr int side(const Fraction& f) {
    if (!varies(f)) return exact_.side(f);
    const Lead lead = lead_of(f);
    return lead.is_sure ? exact_.side(lead.size) : 0;
  }

  constexpr Tendency limit(const Fraction& f) {
    using enum Tendency::Kind;
    if (!varies(f)) return {finite, f};
    const Lead lead = lead_of(f);
    if (ring_.failed()) return {};
    const int growth = varies(lead.size) ? growth_of(lead) : growth_of(lead.scale);
    if (growth < 0) return {finite, ring_.number(0)};
    if (lead.scale.is_one() && !varies(lead.size)) return {finite, lead.size};
    if (growth == 0 || !lead.is_sure) return {};
    const int sign = exact_.side(lead.size);
    return {sign == 0 ? unknown : (sign > 0 ? up : down)};
  }

  constexpr Fraction call(Op op, const Fraction& f) {
    if (!varies(f)) return exact_.call(op, f);
    if (op == Op::log) return log(f);
    const Tendency to = limit(f);
    if (to.kind == Tendency::Kind::finite) return near(op, f, to.value);
    if (op == Op::sin || op == Op::cos) {
      const int index = ring_.add_symbol(Interval::closed(-1, 1));
      oscillating_ |= only(index);
      return ring_.atom(index);
    }
    if (op == Op::exp) return exp(f);
    if (!to.diverges()) return ring_.fail();
    return to.side() * far_out(op, to.side() * f);
  }

  constexpr Fraction power(const Fraction& f, const Fraction& p) {
    if (!varies(f)) return exact_.power(f, p);
    const Lead lead = lead_of(f);
    if (!lead.is_sure || varies(lead.size)) return ring_.fail();
    Fraction all = exact_.power(lead.size, p);
    for (AtomSet rest = lead.scale.atoms(); rest != 0; rest &= rest - 1) {
      const int index = first_of(rest);
      const Fraction sixtieths = lead.scale[index] * p;
      const auto [above, below] = sixtieths.term.coefficient;
      const bool fits = sixtieths.is_number() && below == 1 && above < 4000 && above > -4000;
      all = all * (fits ? ring_.atom(index, static_cast<int>(above))
                        : exp(sixtieths / whole * log_of(index)));
    }
    return all * (times_settling(f / value_of(lead) - 1, p) + 1);
  }

 private:
  // f = (size + o(1)) scale. If several scales cannot be ranked, their sum is a factor of `size`.
  struct Lead {
    Fraction size;
    Monomial scale;
    bool is_sure;  // size is not zero
  };

  [[nodiscard]] constexpr bool varies(const Fraction& f) const {
    return (ring_.atoms_of(f) & (large_ | settling_)) != 0;
  }
  constexpr Fraction value_of(const Lead& lead) {
    return lead.size * ring_.of({{1, 1}, lead.scale});
  }

  constexpr Fraction times_settling(const Fraction& f, const Fraction& to) {
    if (f.is_zero()) return f;
    const int index = ring_.add_symbol({});
    settling_ |= only(index);
    limits_[index] = to;
    return f * ring_.atom(index);
  }

  constexpr Fraction near(Op op, const Fraction& f, const Fraction& c) {
    const Fraction value = exact_.call(op, c);
    const Fraction step = f - c;
    const Fraction slope = exact_.slope(op, c);
    // Only sin and cos have a slope of 0, and their second derivative is minus themselves.
    if (slope.is_zero()) return value + times_settling(step * step, -value / 2);
    return value + times_settling(step, slope);
  }

  // For f that tends to infinity.
  constexpr Fraction far_out(Op op, const Fraction& f) {
    const Fraction one = ring_.number(1);
    if (op == Op::asinh) return log(2 * f) + times_settling(1 / (f * f), one / 4);
    const Fraction pi = ring_.literal(real::pi);
    if (op == Op::atan) return pi / 2 - times_settling(1 / f, one);
    const Fraction tail = exp(-(f * f)) / f;
    return 1 - times_settling(tail, exact_.power(pi, -one / 2));
  }

  // Each term that diverges gives a large atom.
  constexpr Fraction exp(const Fraction& f) {
    const Fraction below = ring_.denominators_of(f);
    const Sum terms = ring_.expanded(f, below);
    Fraction all = ring_.number(1);
    Fraction rest = ring_.number(0);
    for (int i = terms.first; i < terms.end && !ring_.failed(); ++i) {
      const Fraction part = ring_.of(ring_.term(i)) * below;
      const Tendency to = limit(part);
      if (to.kind == Tendency::Kind::unknown) return ring_.fail();
      if (!to.diverges()) {
        rest = rest + part;
        continue;
      }
      const int before = ring_.size();
      all = all * ring_.power(exact_.exp_of_term(to.side() * part), to.side());
      if (ring_.size() > before) large_ |= only(before);
    }
    const Tendency to = limit(rest);
    return to.kind == Tendency::Kind::finite ? all * near(Op::exp, rest, to.value) : ring_.fail();
  }

  constexpr Fraction log(const Fraction& f) {
    const Lead lead = lead_of(f);
    if (!lead.is_sure) return ring_.fail();
    if (varies(lead.size)) {
      const int growth = growth_of(lead);
      const int index = ring_.add_symbol(ranges::positive);
      large_ |= only(index);
      return growth == 0 ? ring_.fail() : growth * ring_.atom(index);
    }
    const Fraction constant = exact_.call(Op::log, lead.size);
    const Fraction rest = times_settling(f / value_of(lead) - 1, ring_.number(1));
    return constant + rest + log_of(lead.scale);
  }

  constexpr Fraction log_of(int index) {
    if (ring_[index].op == Op::exp) return ring_[index].argument;
    const int logarithm = ring_.call(Op::log, ring_.atom(index));
    if (!ring_.failed()) large_ |= only(logarithm);
    return ring_.atom(logarithm);
  }
  constexpr Fraction log_of(const Monomial& scale) {
    Fraction all = ring_.number(0);
    for (AtomSet rest = scale.atoms(); rest != 0; rest &= rest - 1)
      all = all + log_of(first_of(rest)) * ring_.number(ratio_of(scale[first_of(rest)], whole));
    return all;
  }

  // 1 if the scale tends to infinity, -1 if to zero, and otherwise 0.
  static constexpr int plain_growth(const Monomial& scale) {
    const Monomial least = common(scale, {});
    if (scale.is_one() || !scale.fits()) return 0;
    return least.is_one() ? 1 : (least == scale ? -1 : 0);
  }
  constexpr int growth_of(const Monomial& scale) {
    const int plainly = plain_growth(scale);
    if (plainly != 0 || scale.is_one() || !scale.fits() || depth_ == 3) return plainly;
    // Among an atom and its repeated logarithms, the atom decides.
    const int first = first_of(scale.atoms());
    bool is_a_chain = true;
    for (AtomSet rest = scale.atoms() & ~only(first); rest != 0; rest &= rest - 1) {
      int index = first_of(rest);
      while (index != first && ring_[index].op == Op::log)
        index = first_of(ring_.atoms_of(ring_[index].argument));
      is_a_chain &= index == first;
    }
    if (is_a_chain) return scale[first] > 0 ? 1 : -1;
    ++depth_;
    const Tendency to = limit(log_of(scale));
    --depth_;
    return to.diverges() ? to.side() : 0;
  }

  // The terms of each sum in `size` share a sign, so no side cancels.
  constexpr int growth_of(const Lead& lead) {
    if (!lead.is_sure) return 0;
    const Fraction f = value_of(lead);
    const Fraction below = ring_.denominators_of(f);
    const Sum upper = ring_.expanded(f, below);
    const Sum lower = ring_.expanded(1 / below, ring_.number(1));
    const auto is_outgrown = [&](const Sum& small, const Sum& great) {
      for (int i = small.first; i < small.end; ++i) {
        int j = great.first;
        while (j < great.end && ring_.spend(2) &&
               (ring_.term(j).coefficient.p == 0 || growth_of(scale_of(j) / scale_of(i)) <= 0)) {
          ++j;
        }
        if (j == great.end || ring_.failed()) return false;
      }
      return true;
    };
    return is_outgrown(upper, lower) ? -1 : (is_outgrown(lower, upper) ? 1 : 0);
  }

  [[nodiscard]] constexpr Monomial scale_of(int term) const {
    return ring_.term(term).monomial.part(large_);
  }

  // Without its large atoms, and with limits for those that settle.
  constexpr Fraction size_of(const Term& term) {
    Fraction size = ring_.of({term.coefficient, term.monomial.part(~(large_ | settling_))});
    for (AtomSet rest = term.monomial.atoms() & settling_; rest != 0; rest &= rest - 1) {
      const Fraction& to = limits_[first_of(rest)];
      const int exponent = term.monomial[first_of(rest)] / whole;
      if (exponent < 0 && !ring_.sign(to).is_strict()) return ring_.fail();
      size = size * ring_.power(to, exponent);
    }
    return size;
  }

  constexpr Lead lead_of(const Fraction& f) {
    Lead all{size_of(f.term), f.term.monomial.part(large_), true};
    for (int i = 0; i < f.count; ++i) {
      const auto [sum, exponent] = f.factors[i];
      const Lead part = lead_of(sum);
      if (exponent < 0 && !part.is_sure) ring_.fail();
      all.size = all.size * ring_.power(part.size, exponent);
      all.scale = all.scale * ring_.power(ring_.of({{1, 1}, part.scale}), exponent).term.monomial;
      if (!all.scale.fits()) ring_.fail();
    }
    all.is_sure = ring_.sign(all.size).is_strict();
    return all;
  }

  constexpr Lead lead_of(int sum) {
    constexpr int most = 32;
    const auto [first, end] = ring_.terms_of(sum);
    if ((ring_.atoms_of(sum) & (large_ | settling_)) == 0) return {ring_.factor(sum), {}, true};
    if (end - first > most || !ring_.spend(3 * (end - first))) return {ring_.fail(), {}, false};
    // The scales that no other is known to outgrow.
    Table<Monomial, most> scales{};
    Table<Monomial, most> greatest{};
    int count = 0;
    for (int i = first; i < end; ++i) {
      const Monomial scale = scales[i - first] = scale_of(i);
      bool is_new = true;
      for (int k = count - 1; k >= 0 && is_new; --k) {
        const int growth = plain_growth(scale / greatest[k]);
        is_new = growth >= 0 && scale != greatest[k];
        if (growth > 0) greatest[k] = greatest[--count];
      }
      if (is_new) greatest[count++] = scale;
    }
    for (int k = count - 1; k >= 0; --k) {
      bool is_outgrown = false;
      for (int j = 0; j < count && !is_outgrown; ++j)
        is_outgrown = j != k && growth_of(greatest[j] / greatest[k]) > 0;
      if (is_outgrown) greatest[k] = greatest[--count];
    }
    Fraction all = ring_.number(0);
    Sign sign{false, false, false};
    for (int k = 0; k < count; ++k) {
      Fraction size = ring_.number(0);
      for (int i = first; i < end; ++i) {
        if (scales[i - first] == greatest[k]) size = size + size_of(ring_.term(i));
      }
      sign = sign | ring_.sign(size);
      if (count == 1) return {size, greatest[0], sign.is_strict()};
      all = all + size * ring_.of({{1, 1}, greatest[k]});
    }
    if (!sign.is_strict()) return {ring_.fail(), {}, false};
    const Monomial scale = all.term.monomial.part(large_);
    all.term.monomial = all.term.monomial / scale;
    return {all, scale, true};
  }

  Algebra& ring_;
  Calls exact_;
  int t_;
  AtomSet large_;
  AtomSet settling_ = 0;
  AtomSet oscillating_ = 0;
  Table<Fraction, most_atoms> limits_{};
  int depth_ = 0;
};

}  // namespace leftinv::detail::algebra
