// The sign of a node, or of its slope, while one variable runs over an interval. The interval is
// cut at kinks and at 0, and then in halves, until the algebra finds a sign on every piece.
#pragma once

#include "leftinv/formula/algebra/calls.hpp"
#include "leftinv/formula/algebra/derivative.hpp"
#include "leftinv/formula/algebra/translation.hpp"
#include "leftinv/formula/monotony.hpp"

namespace leftinv::detail::algebra {

struct Question {
  Scalar node;
  Scalar variable;  // `node` depends on x only through it
  bool of_slope = false;
  double level = 0;  // is subtracted first
  int halvings = 0;
  // The node is defined on the variable's whole enclosure. Then a slope that is analytic, never
  // negative and positive at one point counts as positive, since its zeros are isolated.
  bool is_defined_throughout = false;
};

// A node is continuous, so its slope is asked for only inside the pieces.
class Pieces {
 public:
  constexpr Pieces(const Question& question, const Ranges& ranges, Budget& budget)
      : question_(question),
        ranges_(ranges),
        varying_(question.variable, question.node),
        ring_(budget),
        v_(ring_.add_symbol({})) {}

  constexpr Sign sign() {
    ring_.spend(20 + question_.node.index / 4);
    return sign_on({ranges_[question_.variable], ring_.number(0)});
  }

 private:
  static constexpr int most_cuts = 6;

  // The variable is origin + orientation v, with v in `range`.
  struct Piece {
    Interval range;
    Fraction origin;
    int orientation = 1;
    Assumptions assumed = {};
    bool is_plain = true;  // the formula of the piece holds on all of `range`
    int cuts = 0;
  };

  constexpr Sign sign_on(Piece piece) {
    if (question_.of_slope) piece.range = Interval::open(piece.range.low, piece.range.high);
    if (!piece.range.is_proper()) return {false, false, false};
    if (piece.cuts++ > most_cuts || !ring_.spend(10)) return {};
    const Atoms::Checkpoint start = ring_.checkpoint();
    ring_.confine(v_, piece.range);
    Calls calls(ring_);
    Translation translation(calls, ranges_, varying_, piece.assumed);
    translation.bind(question_.variable, piece.origin + piece.orientation * ring_.atom(v_));
    Fraction f = translation(question_.node);
    if (question_.of_slope) f = piece.orientation * Derivative(calls, v_)(f);
    f = f - ring_.literal(question_.level);

    Sign found;
    if (calls.met_a_kink) {
      forget_failure();
      found = across_kink(piece, calls.kink, translation.undecided);
    } else if (!ring_.failed()) {
      found = by_halves(f, piece.range, question_.halvings);
      if (question_.is_defined_throughout && piece.is_plain && calls.is_analytic && found.zero &&
          !found.is_mixed()) {
        found.zero = !is_somewhere_strict(f, piece.range);
      }
    }
    ring_.go_back(start);
    return found;
  }

  constexpr void forget_failure() { ring_.go_back(ring_.checkpoint()); }

  static constexpr Interval part_of(const Interval& range, int side, double cut) {
    return intervals::intersect(range, side < 0 ? Interval::closed(-Interval::infinity, cut)
                                                : Interval::closed(cut, Interval::infinity));
  }
  static constexpr bool is_inside(const Interval& range, double cut) {
    return range.low < cut && cut < range.high;
  }
  static constexpr double middle_of(const Interval& range) {
    if (is_inside(range, 0)) return 0;
    if (range.low < 0) return -middle_of(intervals::negate(range));
    const double onwards = range.low < 1 ? 4 : 4 * range.low;
    return 2 * onwards < range.high ? onwards : range.low / 2 + range.high / 2;
  }

  static constexpr Sign on_both_sides(const auto& sign_on_side) {
    const Sign left = sign_on_side(-1);
    return left.is_mixed() ? Sign{} : left | sign_on_side(1);
  }

  constexpr Sign by_halves(const Fraction& f, Interval range, int halvings) {
    if (question_.of_slope) range = Interval::open(range.low, range.high);
    const Atoms::Checkpoint start = ring_.checkpoint();
    ring_.confine(v_, range);
    const Sign at_once = ring_.sign(f);
    ring_.go_back(start);
    if (!at_once.is_mixed() || range.low > 1e100 || range.high < -1e100) return at_once;
    const double cut = middle_of(range);
    if (cut != 0) --halvings;
    if (halvings < 0 || !is_inside(range, cut) || (ring_.inside(f) & only(v_)) == 0) return {};
    return on_both_sides(
        [&](int side) { return by_halves(f, part_of(range, side, cut), halvings); });
  }

  constexpr bool is_somewhere_strict(const Fraction& f, Interval range) {
    for (int trial = 0; trial < 2 && range.low < 1e100 && range.high > -1e100; ++trial) {
      const double at = middle_of(range);
      if (!is_inside(range, at)) return false;
      ring_.confine(v_, Interval::point(at));
      if (ring_.sign(f).is_strict()) return true;
      range.low = at;
    }
    return false;
  }

  constexpr Sign at_cut(const Piece& piece, double cut) {
    return on_both_sides([&](int side) {
      Piece part = piece;
      part.range = part_of(piece.range, side, cut);
      return sign_on(part);
    });
  }

  // A kink whose place depends on other symbols becomes the origin.
  constexpr Sign around_root(const Piece& piece, const Fraction& root, int slope,
                             const Assumptions::Side& kink) {
    const Interval distance = intervals::add(piece.range, intervals::negate(ring_.enclosure(root)));
    return on_both_sides([&](int side) {
      Piece part = assuming(piece, kink, side * slope);
      part.range = part_of(side < 0 ? intervals::negate(distance) : distance, 1, 0);
      part.origin = piece.origin + piece.orientation * root;
      part.orientation = piece.orientation * side;
      return sign_on(part);
    });
  }

  static constexpr Piece assuming(Piece piece, const Assumptions::Side& kink, int side) {
    piece.is_plain = false;
    if (kink.left >= 0 && side != 0)
      piece.assumed.sides[piece.assumed.count++] = {kink.left, kink.right, side};
    return piece;
  }

  constexpr Sign across_kink(const Piece& piece, const Fraction& gap,
                             const Assumptions::Side& kink) {
    Calls calls(ring_);
    for (int i = 0; i < gap.count; ++i) {
      const Fraction factor = ring_.factor(gap.factors[i].sum);
      if ((ring_.atoms_of(factor) & only(v_)) == 0 || !ring_.sign(factor).is_mixed()) continue;
      const Fraction slope = Derivative(calls, v_)(factor);
      if ((ring_.inside(slope) & only(v_)) != 0 || !ring_.sign(slope).is_strict()) continue;
      const Fraction root = ring_.atom(v_) - factor / slope;
      if (ring_.failed() || (ring_.inside(root) & only(v_)) != 0) continue;
      const double cut = literal_for(ring_.reading(root));
      if (intervals::is_finite(cut) && is_inside(piece.range, cut)) return at_cut(piece, cut);
      const Sign rest = ring_.sign(gap / factor * slope);
      if (ring_.failed()) return {};
      return around_root(piece, root, rest.is_strict() ? rest.side() : 0, kink);
    }
    if (ring_.failed()) return {};
    if (is_inside(piece.range, 0) && (ring_.inside(gap) & only(v_)) != 0) return at_cut(piece, 0);
    if (kink.left < 0) return {};
    return on_both_sides([&](int side) { return sign_on(assuming(piece, kink, side)); });
  }

  Question question_;
  const Ranges& ranges_;
  NodeSet varying_;
  Algebra ring_;
  int v_;
};

}  // namespace leftinv::detail::algebra
