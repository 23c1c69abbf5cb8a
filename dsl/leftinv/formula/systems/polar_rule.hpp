// Two nodes are a R cos(t + k) and b R sin(t + k), with R never 0 and t within one turn; or they
// are a R sqrt(1 - c^2) and b R c. The factors a and b are known, and not 0. k follows from R and
// what is known.
#pragma once

#include <initializer_list>

#include "leftinv/formula/algebra/calls.hpp"
#include "leftinv/formula/algebra/translation.hpp"
#include "leftinv/formula/systems/frontier.hpp"

namespace leftinv::detail::systems {

// A node as a known factor times unknown factors, over unknown divisors.
struct Product {
  Scalar known;
  Nodes above;
  Nodes below;

  constexpr Product(const Frontier& frontier, const Scalar& node, Slots taken)
      : known(node.constant(1)) {
    add(frontier, node, taken, true);
  }

 private:
  constexpr void add(const Frontier& frontier, const Scalar& node, Slots taken, bool multiplies) {
    if (above.is_full || below.is_full || !frontier.budget().spend(1)) return;
    if (!frontier.is_unknown(node.index, taken)) {
      known = multiplies ? known * node : known / node;
    } else if (node.op() == Op::negate) {
      known = -known;
      add(frontier, node.operand(0), taken, multiplies);
    } else if (node.op() == Op::multiply || node.op() == Op::divide) {
      add(frontier, node.operand(0), taken, multiplies);
      add(frontier, node.operand(1), taken, multiplies == (node.op() == Op::multiply));
    } else {
      (multiplies ? above : below).push(node.index);
    }
  }
};

// Takes what two lists share out of both, and returns it.
constexpr Nodes take_shared(Nodes& a, Nodes& b) {
  Nodes shared;
  for (int i = 0; i < a.count;) {
    if (!b.has(a.at[i])) {
      ++i;
      continue;
    }
    shared.push(a.at[i]);
    b.remove(b.find(a.at[i]));
    a.remove(i);
  }
  return shared;
}

constexpr bool is_within_one_turn(const Interval& angle) {
  const Interval length = intervals::sum_of(angle.high, -angle.low);
  return length.high < 2 * real::pi ||
         (length.high == 2 * real::pi && (angle.low_open || angle.high_open));
}

// An angle as t + k.
struct Angle {
  Scalar t;
  Scalar k;

  // Moves terms from t to k, until t lies within one turn. Returns whether it does.
  constexpr bool fit_one_turn(Frontier& frontier, Slots taken, const Scalar& radius) {
    while (!is_within_one_turn(frontier.range(t))) {
      if (t.op() != Op::add && t.op() != Op::subtract) return false;
      const Scalar first = t.operand(0);
      const Scalar second = t.op() == Op::add ? t.operand(1) : -t.operand(1);
      const bool keeps_first = follows(frontier, taken, radius, t.operand(1));
      if (!keeps_first && !follows(frontier, taken, radius, first)) return false;
      k = k + (keeps_first ? second : first);
      t = keeps_first ? first : second;
    }
    return true;
  }

 private:
  static constexpr bool follows(const Frontier& frontier, Slots taken, const Scalar& radius,
                                const Scalar& node) {
    if (node.index == radius.index || !frontier.is_unknown(node.index, taken)) return true;
    if (node.op() == Op::input || !frontier.budget().spend(1)) return false;
    for (int i = 0; i < arity(node.op()); ++i) {
      if (!follows(frontier, taken, radius, node.operand(i))) return false;
    }
    return true;
  }
};

// Whether `root` is sqrt(1 - c^2).
constexpr bool is_the_other_leg(Frontier& frontier, const Scalar& root, const Scalar& c) {
  if (root.op() != Op::sqrt && (root.op() != Op::pow || root.operand(1).value() != 0.5))
    return false;
  algebra::Algebra ring(frontier.budget());
  algebra::Calls calls(ring);
  const NodeSet none;
  algebra::Translation translation(calls, frontier.ranges(), none);
  const algebra::Fraction leg = ring.atom(ring.add_symbol({}));
  translation.bind(c, leg);
  return (translation(root.operand(0)) + leg * leg - 1).is_zero() && !ring.failed();
}

constexpr bool undo_polar(Frontier& frontier, int first, int second) {
  const Slots taken = slot(first) | slot(second);
  Product u(frontier, frontier[first], taken);
  Product v(frontier, frontier[second], taken);
  const Nodes above = take_shared(u.above, v.above);
  const Nodes below = take_shared(u.below, v.below);
  if (u.above.count != 1 || v.above.count != 1 || u.below.count + v.below.count != 0 ||
      u.above.is_full || v.above.is_full || u.below.is_full || v.below.is_full ||
      frontier.budget().left() <= 0) {
    return false;
  }
  Tape& tape = frontier.tape();
  const Scalar f(tape, u.above.at[0]);
  const Scalar g(tape, v.above.at[0]);
  const bool is_polar =
      f.op() == Op::cos && g.op() == Op::sin && f.operand(0).index == g.operand(0).index;
  const bool has_radius = above.count + below.count > 0;
  if (!is_polar && !(has_radius && is_the_other_leg(frontier, f, g))) return false;

  Scalar radius = f.constant(1);
  for (int i = 0; i < above.count; ++i) radius = radius * Scalar(tape, above.at[i]);
  for (int i = 0; i < below.count; ++i) radius = radius / Scalar(tape, below.at[i]);
  Angle angle{is_polar ? f.operand(0) : g, f.constant(0)};
  if (is_polar && !angle.fit_one_turn(frontier, taken, radius)) return false;
  for (const Scalar& factor : {radius, u.known, v.known}) {
    if (!frontier.is_nonzero(factor)) return false;
  }
  Cut cut{&tape, {}, {}, {}};
  cut.from.push(frontier[first].index);
  cut.from.push(frontier[second].index);
  cut.to.push(has_radius ? radius.index : angle.t.index);
  cut.to.push(angle.t.index);
  const Scalar scaled = u.known * v.known * radius;
  const Table<int, 3> more{u.known.index, v.known.index, angle.k.index};
  return frontier.replace(taken, is_polar ? Step::Rule::polar : Step::Rule::projected, cut,
                          is_polar ? scaled : scaled / f, more, 3);
}

}  // namespace leftinv::detail::systems
