// The natural domain of a formula, rounded inwards.
#pragma once

#include "leftinv/formula/analysis.hpp"
#include "leftinv/formula/interval.hpp"
#include "leftinv/formula/operations.hpp"
#include "leftinv/formula/peeling.hpp"

namespace leftinv {
namespace detail {

// Points where the domain may end: each is an enclosure of an x at which some operand reaches the
// edge of its operation's domain.
struct Edges {
  Table<Interval, 32> edge;
  int count = 0;

  constexpr void add_solution(const Study& study, const Scalar& operand, double value) {
    if (!intervals::is_finite(value) || !study.slopes.has(operand.index) || count > 28) return;
    const Peeled x = peel(operand, operand.constant(value), study.slopes, study.ranges_on({}));
    if (!x.found) return;
    Interval found = study.ranges_on({})[x.value];
    if (!intervals::is_finite(found.low) || !intervals::is_finite(found.high)) return;
    if (!found.is_point()) found = intervals::multiply(found, Interval::open(1 - 1e-11, 1 + 1e-11));
    edge[count++] = found;
    edge[count++] = intervals::negate(found);  // the other branch of an even function
  }
};

constexpr Edges edges_of(const Study& study) {
  Edges edges;
  edges.edge[edges.count++] = Interval::point(-Interval::infinity);
  edges.edge[edges.count++] = Interval::point(Interval::infinity);
  for (int index = 0; index <= study.y.index; ++index) {
    const Scalar node(*study.y.tape, index);
    if (node.op() == Op::divide) edges.add_solution(study, node.operand(1), 0);
    if (node.op() == Op::pow) edges.add_solution(study, node.operand(0), 0);
    if (!is_increasing(node.op())) continue;
    edges.add_solution(study, node.operand(0), increasing(node.op()).domain.low);
    edges.add_solution(study, node.operand(0), increasing(node.op()).domain.high);
  }
  return edges;
}

}  // namespace detail

// An interval on which the formula is proved to be defined: of those found, the one that reaches
// furthest right, then furthest left. It is the empty interval (0, 0) if none is found.
template <symbolic::IsExpression Formula>
constexpr Interval domain_of(const Formula& formula) {
  detail::Tape tape;
  const detail::Study study(tape, formula);
  if (study.is_flawed()) return Interval::open(0, 0);
  const detail::Edges edges = detail::edges_of(study);
  const auto works = [&](const Interval& x) {
    return x.low < x.high && detail::first_undefined(study.y, study.ranges_on(x)) > study.y.index;
  };
  Interval best = Interval::open(0, 0);
  for (int i = 0; i < edges.count; ++i) {
    for (int j = 0; j < edges.count; ++j) {
      const Interval x = Interval::open(edges.edge[i].high, edges.edge[j].low);
      const bool better =
          best.is_point() || x.high > best.high || (x.high == best.high && x.low < best.low);
      if (better && works(x)) best = x;
    }
  }
  const Interval closed = Interval::closed(best.low, best.high);
  if (works({best.low, best.high, closed.low_open, true})) best.low_open = closed.low_open;
  if (works({best.low, best.high, best.low_open, closed.high_open}))
    best.high_open = closed.high_open;
  return best;
}

}  // namespace leftinv
