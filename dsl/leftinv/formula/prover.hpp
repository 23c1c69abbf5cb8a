// What can be proved of the nodes of a formula on an interval. Intervals answer first, since they
// are cheap; exact algebra takes what they leave open, and what it finds narrows the intervals.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "leftinv/formula/algebra/ends.hpp"
#include "leftinv/formula/algebra/pieces.hpp"
#include "leftinv/formula/limits.hpp"
#include "leftinv/formula/monotony.hpp"
#include "leftinv/formula/study.hpp"

namespace leftinv::detail {

// Whether the node is defined and continuous. tighten(operand, level) may narrow the ranges, by
// showing on which side of a level an operand lies.
constexpr bool is_regular(const Scalar& node, const Ranges& ranges, algebra::Budget& budget,
                          const auto& tighten) {
  if (arity(node.op()) == 0) return true;
  if (node.op() == Op::select) return algebra::pieces_meet(node, ranges, budget);
  const auto is_defined = [&] {
    return intervals::is_defined(node.op(), ranges[node.operand(0)], ranges[node.operand(1)]);
  };
  if (is_defined()) return true;
  const Interval domain =
      is_increasing(node.op()) ? increasing(node.op()).domain : ranges::positive;
  for (const double level : {domain.low, domain.high}) {
    if (intervals::is_finite(level) && !is_defined()) tighten(divisor_of(node), level);
  }
  return is_defined();
}

// The gate of `node`: the latest node that lies on every path from it down to an unknown input, or
// -1. So `node` is a function of its gate and of known values.
constexpr int gate_below(const Scalar& node, const auto& is_unknown) {
  Table<bool, formula_capacity> is_pending{};
  int pending = 1;
  is_pending[node.index] = true;
  for (int index = node.index; pending > 0; --index) {
    if (!is_pending[index]) continue;
    if (pending-- == 1 && index < node.index) return index;
    const Node& each = (*node.tape)[index];
    if (each.op == Op::input) break;
    for (int slot = arity(each.op); slot-- > 0;) {
      const int operand = each.operand[slot];
      if (!is_unknown(operand) || is_pending[operand]) continue;
      is_pending[operand] = true;
      ++pending;
    }
  }
  return -1;
}

class Prover {
 public:
  static constexpr int most_halvings = 6;

  constexpr Prover(const Study& study, const Interval& x, algebra::Budget& budget)
      : study_(study),
        x_(x),
        budget_(budget),
        ranges_(study.ranges_on(x)),
        trends_(study.y, study.slopes, ranges_) {
    budget.spend(cost_of_a_node * study.y.tape->size());
  }

  [[nodiscard]] constexpr const Ranges& ranges() const { return ranges_; }
  [[nodiscard]] constexpr const Trends& trends() const { return trends_; }

  // The first node that may be undefined or may jump, or y.index + 1 if there is none. The other
  // methods assume that there is none.
  constexpr int first_irregular() {
    int index = 0;
    const auto tighten_to = [&](const Scalar& operand, double level) { tighten(operand, level); };
    while (index <= study_.y.index &&
           is_regular({*study_.y.tape, index}, ranges_, budget_, tighten_to))
      ++index;
    return index;
  }

  enum class Effort : std::uint8_t { whole, parts, halves };

  // Whether the node is proved strictly monotone.
  constexpr bool is_strict(const Scalar& node, Effort effort) {
    if (!varies(node) || trends_[node].strict) return trends_[node].strict;
    const int operands = arity(node.op());
    int varying = 0;
    for (int slot = 0; slot < operands; ++slot) varying += varies(node.operand(slot)) ? 1 : 0;
    if (varying > 1 && effort != Effort::parts) return is_strict_by_slope(node, effort);
    if (node.op() == Op::select || !budget_.spend(cost_of_a_node)) return false;
    for (int slot = 0; slot < operands; ++slot) {
      const Scalar part = node.operand(slot);
      const bool is_proved = is_strict(part, effort) || (effort == Effort::parts && varies(part) &&
                                                         is_strict(part, Effort::whole));
      if (!is_proved && varying == 1 && varies(part)) return false;
    }
    trends_.update(node, study_.slopes, ranges_);
    if (trends_[node].strict || node.op() == Op::add || node.op() == Op::subtract)
      return trends_[node].strict;
    for (int slot = 0; slot < operands; ++slot) {
      const Scalar part = node.operand(slot);
      if (!ranges_[part].nonzero() && !is_tight(part)) tighten(part, 0);
    }
    trends_.update(node, study_.slopes, ranges_);
    return trends_[node].strict;
  }

  // A continuous function is not injective if it is flat somewhere, or rises here and falls there.
  constexpr bool turns_or_rests() {
    const bool has_low = intervals::is_finite(x_.low);
    const bool has_high = intervals::is_finite(x_.high);
    const double low = has_low ? x_.low : (has_high ? x_.high - 8 : -4);
    const double high = has_high ? x_.high : low + 8;
    const Scalar slope = study_.slopes.of(study_.y);
    bool rises = false;
    bool falls = false;
    for (const int k : {0, 7, 3, 4, 2, 5, 1, 6}) {
      const double start = low / 8 * (7.5 - k) + high / 8 * (k + 0.5);
      const Interval probe = Interval::closed(start, start + (high / 1024 - low / 1024));
      if (probe.is_point() || !x_.contains(probe)) continue;
      if (!budget_.spend(cost_of_a_node * slope.tape->size())) break;
      const Interval value = study_.ranges_on(probe)[slope];
      rises |= value.positive();
      falls |= value.negative();
      if ((rises && falls) || value == Interval::point(0)) return true;
    }
    return false;
  }

  constexpr Limit exact_limit(const Scalar& node, bool at_low, const auto& use) {
    const double end = at_low ? x_.low : x_.high;
    const bool is_open = at_low ? x_.low_open : x_.high_open;
    const bool is_reached =
        !is_open ||
        (intervals::is_finite(end) && budget_.spend(cost_of_a_node * node.tape->size()) &&
         first_undefined(node, study_.ranges_on(Interval::point(end))) > node.index);
    return algebra::exact_limit(node, {study_.values[0], end, at_low ? 1 : -1, is_reached}, ranges_,
                                budget_, use);
  }

  constexpr Limit limit(const Scalar& node, bool at_low) {
    const double end = at_low ? x_.low : x_.high;
    const Limit rough = limit_of(node, end, study_.slopes, ranges_);
    // Nothing exact follows from an end that is itself rounded.
    if (rough.exact() || (rough.bounded() && !is_plain(end) && !reading_of(end).exists()))
      return rough;
    Limit found = exact_limit(node, at_low, [](const auto&...) {});
    if (found.kind == Limit::Kind::unknown) return rough;
    if (found.bounded() && rough.bounded() && !found.exact())
      found.value = intervals::intersect(found.value, rough.value);
    return found;
  }

  // A strictly monotone node takes exactly the values between its two limits.
  [[nodiscard]] constexpr Interval between(const Scalar& node, const Limit& at_low,
                                           const Limit& at_high) const {
    return intervals::intersect(
        ranges_[node],
        trends_[node].rises
            ? intervals::between(at_low.value, x_.low_open, at_high.value, x_.high_open)
            : intervals::between(at_high.value, x_.high_open, at_low.value, x_.low_open));
  }

  // A formula is continuous, so these hold |f(a) - f(b)| / |a - b| too. `in_halves` takes the two
  // sides of 0 apart in a formula with kinks.
  constexpr Interval slope_sizes(bool in_halves) {
    const Scalar slope = study_.slopes.of(study_.y);
    Interval values = ranges_[slope];
    bool has_kinks = false;
    for (int index = 0; index <= study_.y.index; ++index)
      has_kinks |= has_kink((*slope.tape)[index].op);
    if (in_halves && has_kinks && study_.symbols.mentions > 1 && x_.low < 0 && x_.high > 0) {
      const Interval below = study_.ranges_on(Interval::open(x_.low, 0))[slope];
      const Interval above = study_.ranges_on(Interval::open(0, x_.high))[slope];
      values = intervals::intersect(values, intervals::hull(below, above));
    }
    return intervals::closure(intervals::magnitude(values));
  }

  constexpr Sign sign_of_slope(double level) {
    return ask({study_.y, study_.values[0], true, level, most_halvings});
  }

 private:
  static constexpr int cost_of_a_node = 5;

  [[nodiscard]] constexpr bool varies(const Scalar& node) const {
    return study_.slopes.has(node.index);
  }

  // Where no symbol occurs twice, intervals lose nothing.
  static constexpr bool is_tight(const Scalar& node) {
    const int operands = arity(node.op());
    if (operands == 0) return true;
    if (operands == 1 || node.operand(1).op() == Op::constant) return is_tight(node.operand(0));
    return node.operand(0).op() == Op::constant && is_tight(node.operand(1));
  }

  constexpr Sign ask(const algebra::Question& question) {
    return algebra::Pieces(question, ranges_, budget_).sign();
  }

  constexpr void narrow(const Scalar& node, const Interval& range) {
    budget_.spend(cost_of_a_node * ranges_.narrow(node, range));
    is_narrowed_ = true;
  }

  // Tries to learn on which side of a level the node lies.
  constexpr void tighten(const Scalar& node, double level) {
    const auto is_settled = [&] {
      return intervals::add(ranges_[node], Interval::point(-level)).nonzero();
    };
    for (const int halvings : {0, most_halvings}) {
      if (is_settled()) return;
      const Sign sign = ask({node, study_.values[0], false, level, halvings});
      if (!sign.is_mixed())
        return narrow(node, intervals::add(sign.values(), Interval::point(level)));
      if (halvings > 0 || !is_strict(node, Effort::whole)) continue;
      const Limit at_low = limit(node, true);
      return narrow(node, between(node, at_low, limit(node, false)));
    }
  }

  constexpr bool is_strict_by_slope(const Scalar& node, Effort effort) {
    const Scalar gate(*node.tape,
                      gate_below(node, [&](int index) { return study_.slopes.has(index); }));
    if (!is_strict(gate, effort) || ranges_[gate].is_point()) return false;
    const Sign slope = ask({node, gate, true, 0, effort == Effort::halves ? most_halvings : 0,
                            gate.op() == Op::input || !is_narrowed_});
    if (slope.is_strict()) trends_.set_strict(node, slope.above == trends_[gate].rises);
    return slope.is_strict();
  }

  const Study& study_;
  Interval x_;
  algebra::Budget& budget_;
  Ranges ranges_;
  Trends trends_;
  bool is_narrowed_ = false;
};

}  // namespace leftinv::detail
