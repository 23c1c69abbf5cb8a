// The solver of F(x, parameters) = y, where F is strictly monotone in x. From a start near 0 it
// moves outwards until F - y changes sign, and then narrows that bracket, by Newton's steps while
// they shrink. Its three stages are scalar functions, so the vector kernel and the emitted C share
// them.
#pragma once

#include <initializer_list>
#include <limits>

#include "leftinv/formula/calculus.hpp"
#include "leftinv/formula/interval.hpp"
#include "leftinv/formula/tape.hpp"
#include "leftinv/formula/trace.hpp"

namespace leftinv::detail {

// A y that is this many roundings beyond the value at an end of the domain belongs to that end.
inline constexpr double roundings_at_an_end = 8;

// The state of a search. The excess is F - y, or y - F if F falls. An excess of 0 at an end of the
// bracket means that nothing is known there: it is the domain's end, or F was NaN.
struct Search {
  static constexpr int x = 0;
  static constexpr int low = 1;
  static constexpr int high = 2;
  static constexpr int low_excess = 3;
  static constexpr int high_excess = 4;
  static constexpr int last_move = 5;
  static constexpr int turn = 6;
  static constexpr int outcome = 7;
  static constexpr int size = 8;

  // The outcomes.
  static constexpr int running = 0;
  static constexpr int crossed = 1;  // F - y is zero at x, or changes sign next to it
  static constexpr int stalled = 2;  // x is as far as the search can go
  static constexpr int at_limit = 3;
  static constexpr int failed = 4;

  // Newton's method gets the first turns. After them, bracketing a double takes at most 140 turns,
  // and bisecting it at most twice 70.
  static constexpr int newton_turns = 24;
  static constexpr int most_turns = 320;

  static constexpr Scalar least(const Scalar& any) {
    return by_precision(any, std::numeric_limits<float>::min(), std::numeric_limits<double>::min());
  }

  // The end as a finite number.
  static constexpr Scalar bound(const Scalar& any, const Course::End& end) {
    const auto within = [&](double most) {
      return end.x < -most ? -most : (end.x > most ? most : end.x);
    };
    return by_precision(any, within(std::numeric_limits<float>::max()),
                        within(std::numeric_limits<double>::max()));
  }

  // How far rounding moves a value. An estimate that overflowed would explain any residual.
  static constexpr Scalar rounding_in(const Scalar& value) {
    const Scalar epsilons = rounding_of(value);
    return epsilon_of(value) * at_most(epsilons, bound(value, Course{}.high)) + least(value);
  }

  // The first x is kept this far from the ends.
  static constexpr double margin(const Course& course, const Course::End& end) {
    if (!intervals::is_finite(end.x)) return 0;
    const double half = course.high.x / 2 - course.low.x / 2;
    const auto wanted = static_cast<double>(1 + real::abs(end.x) / 1024);
    return wanted < half ? wanted : half;
  }

  // F at `at`. `in` holds y and the parameters.
  static constexpr Scalar value_of(const Trace& equation, const Scalar* in, const Scalar& at) {
    Table<Scalar, most_operands> arguments;
    for (int i = 0; i < equation.inputs; ++i) arguments[i] = i == 0 ? at : in[i];
    Scalar value;
    equation(arguments, &value);
    return value;
  }
};

// (y, parameters) -> state. No search is needed for the value at a closed end, nor for a y at or
// beyond a known limit.
constexpr void start_search(const Trace& equation, const Scalar* in, Scalar* out) {
  const Course& course = equation.course;
  const Scalar y = in[0];
  for (int i = 0; i < Search::size; ++i) out[i] = y.constant(0);
  out[Search::low] = Search::bound(y, course.low);
  out[Search::high] = Search::bound(y, course.high);

  Scalar x = at_most(at_least(course.increasing ? y : -y, -4), 4);
  x = at_least(x, out[Search::low] + Search::margin(course, course.low));
  x = at_most(x, out[Search::high] - Search::margin(course, course.high));
  Scalar outcome = if_less(abs(y), Interval::infinity, Search::running, Search::failed);
  for (const bool is_low : {true, false}) {
    const Course::End& end = is_low ? course.low : course.high;
    if (!end.open) {
      const Scalar miss = abs(Search::value_of(equation, in, y.constant(end.x)) - y);
      outcome = if_less(0, miss, outcome, if_less(miss, 1, Search::at_limit, outcome));
      x = if_less(0, miss, x, if_less(miss, 1, end.x, x));
    }
    if (!end.has_limit) continue;
    const Scalar limit = y.constant(end.limit);
    const Scalar inner = is_low == course.increasing ? limit : y;
    const Scalar outer = is_low == course.increasing ? y : limit;
    // Past a finite end the search decides, as it allows for rounding.
    const Scalar past = intervals::is_finite(end.x) ? outcome : y.constant(Search::failed);
    outcome = if_less(inner, outer, outcome, if_less(outer, inner, past, Search::at_limit));
    x = if_less(inner, outer, x, if_less(outer, inner, x, end.x));
  }
  out[Search::x] = x;
  out[Search::outcome] = if_less(-1, abs(y), outcome, Search::failed);
}

// The middle of a narrow bracket. A wide one is halved in the exponent, or cut at zero.
constexpr Scalar split_bracket(const Scalar& low, const Scalar& high) {
  const Scalar a = abs(low) + Search::least(low);
  const Scalar b = abs(high) + Search::least(low);
  const Scalar root_a = sqrt(a);
  const Scalar geometric = root_a * sqrt(b);
  const Scalar middle = low + 0.5 * (high - low);
  const Scalar right = if_less(4 * a, b, geometric, middle);
  const Scalar left = if_less(4 * b, a, -geometric, middle);
  return if_less(low, 0, if_less(0, high, 0, left), right);
}

// The next x on the way to an end of the bracket where nothing is known, or x if there is none.
// A finite end of the domain is approached by degrees, as F may have no digits left there. It is
// tried last, and only if it is closed.
constexpr Scalar towards_end(const Course& course, const Course::End& end, const Scalar& x,
                             const Scalar& ahead, const Scalar& middle) {
  const Scalar bound = Search::bound(x, end);
  const auto short_of_it = [&](const Scalar& next) {
    return if_less(0, abs(ahead - next), next, x);
  };
  Scalar next = bound;
  if (intervals::is_finite(end.x)) {
    const Scalar gap = abs(x - bound);
    const Scalar quickly = at_most(at_least(gap / Search::margin(course, end), 1.0 / 256), 0.25);
    const Scalar slowly = at_most(1024 * epsilon_of(x) * abs(bound) / gap, 0.5);
    next = short_of_it(bound + (x - bound) * at_least(quickly, slowly));
    if (!end.open) next = if_less(0, abs(next - x), next, bound);
  }
  return if_less(0, abs(ahead - bound), short_of_it(middle), next);
}

// (y, parameters, state) -> state
constexpr void step_search(const Trace& equation, const Scalar* in, Scalar* out) {
  const Course& course = equation.course;
  const Scalar* state = in + equation.inputs;
  const Scalar x = state[Search::x];
  const Scalar value = Search::value_of(equation, in, x);
  const Scalar slope = derivative(value, x);
  const Scalar excess = course.increasing ? value - in[0] : in[0] - value;

  // F has no value where it is NaN, or infinite on a side where it has been finite, as when a
  // divisor rounds to 0. The search then turns back towards a known value, or else towards 0.
  const Scalar before =
      abs(if_less(excess, 0, state[Search::low_excess], state[Search::high_excess]));
  const Scalar was_finite = if_less(0, before, if_less(before, Interval::infinity, 1, 0), 0);
  const Scalar is_number =
      if_less(abs(excess), Interval::infinity, 1, if_less(0, abs(excess), 1 - was_finite, 0));
  const Scalar known = if_less(0, is_number, excess, 0);
  const Scalar back = if_less(0, state[Search::high_excess], -1, if_less(0, x, 1, -1));
  const Scalar side = if_less(0, is_number, excess, if_less(state[Search::low_excess], 0, 1, back));
  const auto onwards = [&](const auto& up, const auto& down) { return if_less(side, 0, up, down); };
  const Scalar low = onwards(x, state[Search::low]);
  const Scalar high = onwards(state[Search::high], x);
  const Scalar low_excess = onwards(known, state[Search::low_excess]);
  const Scalar high_excess = onwards(state[Search::high_excess], known);
  const Scalar direction = onwards(1, -1);
  const Scalar excess_ahead = onwards(high_excess, -low_excess);

  // Newton's step is at least three roundings, so that it crosses a root that it has reached.
  const Scalar rounding = epsilon_of(x) * abs(x) + Search::least(x);
  const Scalar step = at_least(abs(excess / slope), 3 * rounding);
  const Scalar last = direction * state[Search::last_move];
  const Scalar reach = 4 + abs(x) * at_most(2 + abs(x), 256);
  const Scalar leap = if_less(0, excess_ahead, Interval::infinity, reach);
  // If the steps do not shrink, those in one direction are doubled, and a reversal bisects.
  const Scalar doubled = if_less(2 + 0.25 * abs(x), last, leap, at_least(step, 2 * last));
  const Scalar wanted = if_less(step, 0.45 * abs(last), step, if_less(last, 0, leap, doubled));
  const Scalar length = if_less(state[Search::turn], Search::newton_turns, wanted, leap);
  const Scalar proposal = x + direction * if_less(length, leap, length, leap);

  const Scalar middle = split_bracket(low, high);
  const Scalar upwards = towards_end(course, course.high, x, high, middle);
  const Scalar downwards = towards_end(course, course.low, x, low, middle);
  const Scalar fallback = if_less(0, excess_ahead, middle, onwards(upwards, downwards));
  const Scalar next = if_less(low, proposal, if_less(proposal, high, proposal, fallback), fallback);

  // A sign change is located once it is four roundings wide, in x or in y.
  const Scalar y_rounding = epsilon_of(x) * abs(in[0]);
  const Scalar close_in_y = if_less(high_excess - low_excess, 4 * y_rounding, 1, 0);
  const Scalar narrow = if_less(high - low, 4 * rounding, 1, close_in_y);
  const Scalar located = if_less(low_excess, 0, if_less(0, high_excess, narrow, 0), 0);
  const Scalar is_root = if_less(0, abs(known), 0, is_number);
  const Scalar in_time =
      if_less(state[Search::turn], Search::most_turns, Search::running, Search::failed);
  const Scalar moving = if_less(0, abs(next - x), in_time, Search::stalled);
  const Scalar outcome = if_less(0, is_root + located, Search::crossed, moving);
  const Scalar nearer = if_less(-low_excess, high_excess, low, high);
  const Scalar best = if_less(low_excess, 0, if_less(0, high_excess, nearer, low), high);

  out[Search::x] = if_less(0, state[Search::outcome] + is_root, x, if_less(0, outcome, best, next));
  out[Search::low] = low;
  out[Search::high] = high;
  out[Search::low_excess] = low_excess;
  out[Search::high_excess] = high_excess;
  out[Search::last_move] = next - x;
  out[Search::turn] = state[Search::turn] + 1;
  out[Search::outcome] = if_less(0, state[Search::outcome], state[Search::outcome], outcome);
}

// (y, parameters, state) -> x, or NaN
constexpr void finish_search(const Trace& equation, const Scalar* in, Scalar* out) {
  const Course& course = equation.course;
  const Scalar* state = in + equation.inputs;
  const Scalar x = state[Search::x];
  const Scalar outcome = state[Search::outcome];
  const Scalar rise = state[Search::high_excess] - state[Search::low_excess];
  const Scalar width = state[Search::high] - state[Search::low];
  const Scalar secant = state[Search::low] - width * (state[Search::low_excess] / rise);
  const Scalar root =
      if_less(0, state[Search::high_excess], if_less(rise, Interval::infinity, secant, x), x);
  const Scalar epsilon = epsilon_of(x);
  Scalar crossed = root;
  Scalar stalled = x.constant(not_a_number);
  // If F diverges at the end where the search stalled, the root lies between them.
  for (const Course::End& end : {course.low, course.high}) {
    if (!end.has_limit || intervals::is_finite(end.limit)) continue;
    const Scalar bound = Search::bound(x, end);
    const Scalar near = 4 * epsilon * abs(bound) + Search::least(x);
    stalled = if_less(abs(x - bound), near, end.x, stalled);
  }
  if (course.may_overflow) {
    const int first_part = x.tape->size();
    const Scalar value = Search::value_of(equation, in, x);
    const Scalar residual = abs(value - in[0]);
    const Scalar rounding = Search::rounding_in(value);
    // Where a part of F overflows, F may jump past y. Then only a small residual shows a root.
    const Scalar largest = Search::bound(x, Course{}.high);
    Scalar size = rise;
    for (int index = first_part; index <= value.index; ++index) {
      const Scalar part(*x.tape, index);
      if (arity(part.op()) > 0) size = at_least(size, abs(part));
    }
    const Scalar by_rounding = if_less(residual, 1024 * rounding, root, not_a_number);
    crossed = if_less(size, 0.5 * largest, root, by_rounding);
    const Scalar at_an_end = if_less(residual, roundings_at_an_end * rounding, x, stalled);
    stalled = if_less(abs(x), largest, at_an_end, stalled);
  }
  const Scalar unsearched = if_less(outcome, Search::failed, x, not_a_number);
  out[0] = if_less(outcome, Search::stalled, crossed,
                   if_less(outcome, Search::at_limit, stalled, unsearched));
}

}  // namespace leftinv::detail
