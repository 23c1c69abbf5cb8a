// Exact values of a node: at an end of its domain, and on the two sides of a joint.
#pragma once

#include "leftinv/formula/algebra/asymptotics.hpp"
#include "leftinv/formula/algebra/calls.hpp"
#include "leftinv/formula/algebra/translation.hpp"
#include "leftinv/formula/limits.hpp"
#include "leftinv/formula/monotony.hpp"

namespace leftinv::detail::algebra {

struct Approach {
  Scalar variable;
  double end;
  int inwards;      // 1 at a lower end, -1 at an upper one
  bool is_reached;  // the node is defined at the end itself
};

// Calls use(fraction) with the limit, if that is finite.
constexpr Limit exact_limit(const Scalar& node, const Approach& approach, const Ranges& ranges,
                            Budget& budget, const auto& use) {
  Algebra ring(budget);
  ring.spend(20 + node.index / 4);
  Tendency to;
  bool oscillates = false;
  if (approach.is_reached) {
    Calls calls(ring);
    const NodeSet none;
    Translation translation(calls, ranges, none);
    translation.bind(approach.variable, ring.literal(approach.end));
    to = {Tendency::Kind::finite, translation(node)};
  } else {
    Asymptotics rules(ring);
    const NodeSet varying(approach.variable, node);
    Translation translation(rules, ranges, varying);
    translation.bind(approach.variable,
                     intervals::is_finite(approach.end)
                         ? ring.literal(approach.end) + approach.inwards / rules.t()
                         : -approach.inwards * rules.t());
    to = rules.limit(translation(node));
    oscillates = rules.oscillates(to.value);
  }
  if (ring.failed() || oscillates || to.kind == Tendency::Kind::unknown) return {};
  if (to.diverges()) return Limit::at(to.side() * Interval::infinity);
  const double exact = literal_for(ring.reading(to.value));
  Limit limit =
      intervals::is_finite(exact) ? Limit::at(exact) : Limit::within(ring.enclosure(to.value));
  for (AtomSet rest = ring.inside(to.value); rest != 0; rest &= rest - 1)
    limit.moves |= ring[first_of(rest)].op == Op::input;
  use(ring, to.value);
  return limit;
}

// Whether the two pieces of a select are proved equal wherever it may pass from one to the other,
// be that at an open end of the domain.
constexpr bool pieces_meet(const Scalar& select, const Ranges& ranges, Budget& budget) {
  const Scalar variable = select.operand(0);
  const Scalar joint = select.operand(1);
  const Interval gap = intervals::add(ranges[variable], intervals::negate(ranges[joint]));
  if (gap.high < 0 || gap.low > 0 || is_clamp((*select.tape)[select.index])) return true;
  Algebra ring(budget);
  Calls calls(ring);
  const NodeSet none;
  Translation translation(calls, ranges, none);
  if (NodeSet(variable, joint).has(joint.index)) return false;
  translation.bind(variable, translation(joint));
  const Fraction below = translation(select.operand(2));
  return (below - translation(select.operand(3))).is_zero() && !ring.failed();
}

}  // namespace leftinv::detail::algebra
