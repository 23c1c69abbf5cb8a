// The solver of k equations F(x, parameters) = y on a box, where every principal minor of the
// Jacobian is positive. It has the three stages of solver.hpp. The last 2k inputs of the equation
// are the lower and the upper ends of the box.
//
// Newton's method comes first. Where that has not converged, the searches are nested: equation j is
// solved for x_j, with the earlier equations solved anew for each trial. That leaves it increasing
// in x_j, also where an earlier x stays at an end of the box, so each search keeps a bracket.
// Rounding in an inner equation can stop them near the root. Newton's method then starts again from
// there, and the turn counter is negative while it does.
#pragma once

#include "leftinv/formula/calculus.hpp"
#include "leftinv/formula/matrices.hpp"
#include "leftinv/formula/solver.hpp"
#include "leftinv/formula/trace.hpp"

namespace leftinv::detail {

// The state has Search's turn and outcome, and then these for each unknown.
struct JointSearch {
  static constexpr int x = 0;
  static constexpr int low = 1;
  static constexpr int high = 2;
  static constexpr int last_move = 3;
  static constexpr int each = 4;

  static constexpr int newton_turns = 40;
  static constexpr int most_turns(int k) { return 1000 << (2 * k - 2); }
  static constexpr int size(int k) { return Search::size + each * k; }
  static constexpr int at(int j, int part) { return Search::size + each * j + part; }

  // A finite end of the box.
  static constexpr Scalar end(const Trace& equation, const Scalar* in, int j, bool is_low) {
    const Scalar& given = in[equation.inputs - (is_low ? 2 : 1) * equation.outputs + j];
    const Scalar largest = 0.25 * Search::bound(given, Course{}.high);
    return is_low ? at_least(given, -largest) : at_most(given, largest);
  }

  // Searches stay some roundings inside. At a pole on the edge, rounding would explain any
  // residual.
  static constexpr Scalar wall(const Trace& equation, const Scalar* in, int j, bool is_low) {
    const Scalar edge = end(equation, in, j, is_low);
    return edge + (is_low ? 64 : -64) * epsilon_of(edge) * abs(edge);
  }

  // 0, or the nearest point that is well inside.
  static constexpr Scalar start(const Trace& equation, const Scalar* in, int j) {
    const Scalar a = end(equation, in, j, true);
    const Scalar b = end(equation, in, j, false);
    const Scalar half = 0.5 * (b - a);
    const Scalar above = a + at_most(1 + abs(a) / 1024, half);
    return at_most(at_least(above, 0), b - at_most(1 + abs(b) / 1024, half));
  }
};

// F - y, how much of that rounding explains, and the Jacobian, at one x.
struct Residuals {
  Table<Scalar, most_joint> x;
  Table<Scalar, most_joint> excess;
  Table<Scalar, most_joint> rounding;
  SmallMatrix<Scalar> jacobian;

  // x_j is first[j * step]. The Jacobian is taken only if these are inputs.
  constexpr Residuals(const Trace& equation, const Scalar* in, const Scalar* first, int step) {
    const int k = equation.outputs;
    Table<Scalar, most_operands> arguments;
    for (int i = 0; i < equation.inputs; ++i) arguments[i] = in[i];
    for (int j = 0; j < k; ++j) arguments[j] = x[j] = first[j * step];
    Table<Scalar, most_joint> values;
    equation(arguments, values);
    for (int i = 0; i < k; ++i) {
      excess[i] = values[i] - in[i];
      rounding[i] = Search::rounding_in(values[i]);
      for (int j = 0; j < k && x[0].op() == Op::input; ++j)
        jacobian.at[i][j] = derivative(values[i], x[j]);
    }
  }

  // These two give 1 or 0.
  [[nodiscard]] constexpr Scalar is_small(int i, double roundings) const {
    return if_less(abs(excess[i]), roundings * rounding[i], 1, 0);
  }
  [[nodiscard]] constexpr Scalar all_are_small(int k, double roundings) const {
    Scalar all = x[0].constant(1);
    for (int i = 0; i < k; ++i) all = all * is_small(i, roundings);
    return all;
  }

  // Newton's step is minus this.
  constexpr void correction(int k, Scalar* out) const {
    for (int i = 0; i < k; ++i) out[i] = excess[i];
    SmallMatrix<Scalar>(jacobian).solve(k, out);
  }
};

constexpr void start_joint_search(const Trace& equation, const Scalar* in, Scalar* out) {
  const int k = equation.outputs;
  for (int i = 0; i < JointSearch::size(k); ++i) out[i] = in[0].constant(0);
  for (int j = 0; j < k; ++j) {
    out[JointSearch::at(j, JointSearch::x)] = JointSearch::start(equation, in, j);
    out[JointSearch::at(j, JointSearch::low)] = JointSearch::wall(equation, in, j, true);
    out[JointSearch::at(j, JointSearch::high)] = JointSearch::wall(equation, in, j, false);
    out[Search::outcome] =
        if_less(abs(in[j]), Interval::infinity, out[Search::outcome], Search::failed);
  }
}

// Newton's step, shortened as a whole to a few times the size of x, and kept inside the box.
constexpr void newton_step(const Trace& equation, const Residuals& at, const Scalar* in,
                           Scalar* next) {
  const int k = equation.outputs;
  at.correction(k, next);
  Scalar share = at.x[0].constant(1);
  for (int j = 0; j < k; ++j) share = at_most(share, (2 + 3 * abs(at.x[j])) / abs(next[j]));
  for (int j = 0; j < k; ++j) {
    const Scalar low = JointSearch::wall(equation, in, j, true);
    const Scalar high = JointSearch::wall(equation, in, j, false);
    const Scalar above = at_least(at.x[j] - share * next[j], low + (at.x[j] - low) / 64);
    next[j] = at_most(above, high - (high - at.x[j]) / 64);
  }
}

// Where F saturates, Newton's steps overshoot back and forth. One that would undo most of the last
// move bisects that move instead.
constexpr Scalar without_overshoot(const Scalar& x, const Scalar& last_move, const Scalar& next) {
  const Scalar before = x - last_move;
  const Scalar split = split_bracket(at_most(x, before), at_least(x, before));
  return if_less((next - x) / last_move, -0.75, if_less(0, abs(last_move), split, next), next);
}

// Moves the first unknown whose search is not over, and lets those before it start again. Returns 1
// if there is none.
constexpr Scalar nested_step(const Trace& equation, const Residuals& at, const Scalar* in,
                             Scalar* out) {
  const int k = equation.outputs;
  const Scalar* state = in + equation.inputs;
  SmallMatrix<Scalar> reduced = at.jacobian;
  Table<Scalar, most_joint> unused;
  for (int j = 0; j < k; ++j) unused[j] = at.excess[j];
  for (int j = 0; j < k; ++j) reduced.eliminate(j, k, unused);

  Scalar are_over = at.x[0].constant(1);
  for (int j = 0; j < k; ++j) {
    const Scalar* const own = state + JointSearch::at(j, 0);
    const Scalar x = at.x[j];
    const Scalar last = own[JointSearch::last_move];
    // Where F has no value, the last move went too far.
    const Scalar side =
        if_less(-1, abs(at.excess[j]), at.excess[j], if_less(0, abs(last), last, x));
    const Scalar low = if_less(side, 0, x, own[JointSearch::low]);
    const Scalar high = if_less(side, 0, own[JointSearch::high], x);
    const Scalar direction = if_less(side, 0, 1, -1);
    // A wide bracket is halved in its exponent, but a move at most squares the size of x.
    const Scalar reach = 4 + abs(x) * (2 + abs(x));
    const Scalar near_zero = x * at_most(abs(x), 1) / (8 * at_least(abs(x), 1));
    const Scalar split = split_bracket(low, high);
    const Scalar not_tiny =
        if_less(abs(split), abs(near_zero), if_less(0, abs(split), near_zero, split), split);
    const Scalar fallback = at_most(at_least(not_tiny, x - reach), x + reach);
    const Scalar step = abs(at.excess[j] / reduced.at[j][j]);
    const Scalar proposal = x + direction * step;
    const Scalar shrinks =
        if_less(step, if_less(0, abs(last), 0.45 * abs(last), reach), proposal, low);
    const Scalar next = if_less(low, shrinks, if_less(shrinks, high, shrinks, fallback), fallback);

    // So far out on an endless side, it counts as being at that end.
    const Scalar has_run_off = if_less(by_precision(x, 1e15, 1e100), direction * x,
                                       if_less(high - low, by_precision(x, 1e37, 1e307), 0, 1), 0);
    const Scalar is_closed = if_less(low, next, if_less(next, high, has_run_off, 1), 1);
    const Scalar is_over = at_least(at.is_small(j, 4), is_closed);
    const Scalar moves = are_over * (1 - is_over);
    are_over = are_over * is_over;
    Scalar* const mine = out + JointSearch::at(j, 0);
    mine[JointSearch::x] = if_less(0, moves, next, x);
    mine[JointSearch::low] = if_less(0, moves, low, own[JointSearch::low]);
    mine[JointSearch::high] = if_less(0, moves, high, own[JointSearch::high]);
    mine[JointSearch::last_move] = if_less(0, moves, next - x, last);
    for (int inner = 0; inner < j; ++inner) {
      Scalar* const its = out + JointSearch::at(inner, 0);
      its[JointSearch::low] =
          if_less(0, moves, JointSearch::wall(equation, in, inner, true), its[JointSearch::low]);
      its[JointSearch::high] =
          if_less(0, moves, JointSearch::wall(equation, in, inner, false), its[JointSearch::high]);
      its[JointSearch::last_move] = if_less(0, moves, 0, its[JointSearch::last_move]);
    }
  }
  return are_over;
}

constexpr void step_joint_search(const Trace& equation, const Scalar* in, Scalar* out) {
  const int k = equation.outputs;
  const Scalar* state = in + equation.inputs;
  const Scalar turn = state[Search::turn];
  const Residuals at(equation, in, in + equation.inputs + JointSearch::at(0, JointSearch::x),
                     JointSearch::each);
  Table<Scalar, most_joint> by_newton;
  newton_step(equation, at, in, by_newton);
  for (int i = 0; i < Search::size; ++i) out[i] = state[i];
  const Scalar is_stuck = nested_step(equation, at, in, out);

  const Scalar in_time =
      if_less(turn, JointSearch::most_turns(k), Search::running, Search::stalled);
  const Scalar is_at_an_end = if_less(JointSearch::newton_turns, turn, is_stuck, 0);
  const Scalar is_over =
      is_at_an_end * at.all_are_small(k, 256) + if_less(abs(turn + 1), 0.5, 1, 0);
  const Scalar nested = if_less(0, is_over, Search::stalled, in_time);
  const Scalar outcome = if_less(0, at.all_are_small(k, 4), Search::crossed, nested);
  out[Search::outcome] = if_less(0, state[Search::outcome], state[Search::outcome], outcome);
  out[Search::turn] = if_less(0, is_at_an_end, -JointSearch::newton_turns, turn + 1);
  for (int j = 0; j < k; ++j) {
    Table<Scalar, JointSearch::each> early;
    for (int part = 0; part < JointSearch::each; ++part)
      early[part] = state[JointSearch::at(j, part)];
    const Scalar steadied = without_overshoot(at.x[j], early[JointSearch::last_move], by_newton[j]);
    const Scalar next = if_less(turn, 0, steadied, by_newton[j]);
    early[JointSearch::x] =
        if_less(turn, JointSearch::newton_turns, next, JointSearch::start(equation, in, j));
    early[JointSearch::last_move] = if_less(turn, 0, next - at.x[j], 0);
    for (int part = 0; part < JointSearch::each; ++part) {
      const int i = JointSearch::at(j, part);
      out[i] = if_less(0, out[Search::outcome], state[i],
                       if_less(JointSearch::newton_turns, turn, out[i], early[part]));
    }
  }
}

// x after one more of Newton's steps, or else before it, if rounding explains F - y there; else
// NaN.
constexpr void finish_joint_search(const Trace& equation, const Scalar* in, Scalar* out) {
  const int k = equation.outputs;
  const Residuals at(equation, in, in + equation.inputs + JointSearch::at(0, JointSearch::x),
                     JointSearch::each);
  const Scalar is_root = at.all_are_small(k, 256);
  at.correction(k, out);
  for (int j = 0; j < k; ++j) {
    const Scalar above = at_least(at.x[j] - out[j], JointSearch::end(equation, in, j, true));
    out[j] = at_most(above, JointSearch::end(equation, in, j, false));
  }
  Residuals after(equation, in, out, 1);
  for (int j = 0; j < k; ++j) after.rounding[j] = at.rounding[j];  // its own would count the step's
  const Scalar is_better = after.all_are_small(k, 16);
  for (int j = 0; j < k; ++j)
    out[j] = if_less(0, is_better, out[j], if_less(0, is_root, at.x[j], not_a_number));
}

}  // namespace leftinv::detail
