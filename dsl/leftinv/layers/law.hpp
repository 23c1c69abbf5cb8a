// y = formula(x; trained symbols, conditioned symbols), channel by channel. The inverse is the
// peeled formula or else Newton's method, and the log-det is the sum of ln |dy/dx|.
#pragma once

#include <array>
#include <string>
#include <utility>

#include "leftinv/formula/analysis.hpp"
#include "leftinv/formula/functions.hpp"
#include "leftinv/formula/show.hpp"
#include "leftinv/formula/trace.hpp"
#include "leftinv/language/layer.hpp"

namespace leftinv {
namespace detail {

constexpr Violation rule_against(Flaw flaw, const char* part) {
  switch (flaw) {
    case Flaw::constant: return {Rule::formula_needs_finite_constants, part};
    case Flaw::range: return {Rule::symbol_needs_a_non_empty_range, part};
    case Flaw::two_meanings: return Violation{Rule::symbol_must_have_one_meaning};
    case Flaw::size: return {Rule::formula_is_too_large, part};
    case Flaw::jump: return {Rule::pieces_of_a_formula_must_meet, part};
    case Flaw::variable: return {Rule::formula_has_no_such_variable, part};
    default: return {};
  }
}

template <class Function>
constexpr bool is_zero() {
  const Node& result = nodes_of<Function>.nodes[nodes_of<Function>.results[0]];
  return result.op == Op::constant && result.value == 0;
}

// Whether it is a few operations that do not read x.
template <class Function>
constexpr bool is_short_and_constant() {
  const auto& routine = nodes_of<Function>;
  for (int i = 0; i < routine.size; ++i) {
    if (routine.nodes[i].op == Op::input && routine.nodes[i].value == 0) return false;
  }
  return routine.size <= 4;
}

}  // namespace detail

template <auto Formula>
  requires symbolic::IsExpression<std::remove_const_t<decltype(Formula)>>
struct Law {
  static constexpr auto formula = Formula;
  // Numbers for each channel, from the model and from the conditioner.
  static constexpr int trained = detail::symbols_in<Formula>.count_of(detail::Source::trained);
  static constexpr int conditioned =
      detail::symbols_in<Formula>.count_of(detail::Source::conditioned);

  static constexpr bool is_costly = detail::symbols_in<Formula>.mentions > 1;

  static std::string name() { return detail::spelled("Law", detail::signature_of(Formula)); }

  static constexpr Description describe(const Space& input) {
    const FormulaFacts facts = facts_on(input.domain);
    const char* const part = facts.offending_part.chars;
    if (facts.flaw != detail::Flaw::none) return refusal(detail::rule_against(facts.flaw, part));
    if (!facts.defined) return refusal({Rule::formula_must_be_defined_on_its_input, part});
    Description description{.output = input.with_domain(facts.range),
                            .injective = {facts.injective, why_injective(facts)},
                            .onto = {facts.onto_range, "by its limits at both ends"},
                            .obstacle = {Rule::formula_must_be_strictly_monotone, part}};
    description.shortfall = facts.text;
    description.has_log_det = facts.injective == Verdict::proved;
    description.has_trained_end = facts.has_moving_end && description.has_log_det;
    description.stretch = {facts.slopes.low, facts.slopes.high};
    description.wide_factor = detail::symbols_in<Formula>.wide_factor;
    const FormulaFacts& on_line = detail::known_facts<Formula, Interval{}>;
    if (facts.closed_form && on_line.onto_range == Verdict::proved && on_line.range == Interval{})
      description.off_range = OffRange::defined;
    return description;
  }

  // `raw` and `given` hold the trained and the conditioned numbers, symbol after symbol.
  template <Interval Domain>
  static auto forward(auto& op, const auto& x, const auto& raw, const auto& given) {
    const auto in = inputs(op, x, raw, given);
    if constexpr (joins_log_slope<Domain>()) {
      return with_log_slope<detail::FormulaValue<Formula>>(op, in);
    } else {
      add_log_slope<Domain>(op, in);
      return op.template apply<detail::FormulaValue<Formula>>(in)[0];
    }
  }

  template <Interval Domain>
  static auto inverse(auto& op, const auto& y, const auto& raw, const auto& given) {
    auto in = inputs(op, y, raw, given);
    if constexpr (joins_log_slope<Domain>()) {
      return with_log_slope<detail::FormulaInverse<Formula, Domain>>(op, in);
    } else {
      if constexpr (detail::known_facts<Formula, Domain>.closed_form) {
        in[0] = op.template apply<detail::FormulaInverse<Formula, Domain>>(in)[0];
      } else {
        in[0] = op.template solve<detail::FormulaEquation<Formula, Domain>>(in);
      }
      add_log_slope<Domain>(op, in);
      return in[0];
    }
  }

  // The value, and then each symbol.
  template <class Tensor>
  static auto inputs(auto& op, const Tensor& x, const Tensor& raw, const Tensor& given) {
    const int n = x.rows();
    int trained_so_far = 0;
    int given_so_far = 0;
    const auto input = [&]<int Index>(std::integral_constant<int, Index> /*index*/) {
      constexpr const detail::Symbol& symbol = detail::symbols_in<Formula>.symbol[Index];
      if constexpr (symbol.source == detail::Source::trained) {
        const std::array part{raw.slice(n * trained_so_far++, n)};
        return op.expose(symbol.name,
                         op.template apply<detail::Constrained<symbol.range>>(part)[0]);
      } else {
        return Index == 0 ? x : given.slice(n * given_so_far++, n);
      }
    };
    return [&]<int... Index>(std::integer_sequence<int, Index...> /*indices*/) {
      return std::array{input(std::integral_constant<int, Index>{})...};
    }(std::make_integer_sequence<int, 1 + trained + conditioned>{});
  }

 private:
  static constexpr FormulaFacts facts_on(const Interval& domain) {
    return domain == Interval{} ? detail::known_facts<Formula, Interval{}>
                                : facts_of(Formula, domain);
  }

  static constexpr const char* why_injective(const FormulaFacts& facts) {
    if (facts.injective == Verdict::refuted) return "the formula turns or is flat";
    if (facts.injective == Verdict::unknown) return "the formula is not proved monotone";
    return facts.increasing ? "strictly increasing" : "strictly decreasing";
  }

  // An affine law has nearly found its log-slope once it has its value, so one map gives both.
  template <Interval Domain>
  static constexpr bool joins_log_slope() {
    using LogSlope = detail::FormulaLogSlope<Formula>;
    if constexpr (conditioned > 0 && trained == 0 &&
                  detail::known_facts<Formula, Domain>.closed_form &&
                  detail::known_facts<Formula, Domain>.injective == Verdict::proved) {
      return !detail::is_zero<LogSlope>() && detail::is_short_and_constant<LogSlope>();
    } else {
      return false;
    }
  }

  template <class Function>
  static auto with_log_slope(auto& op, const auto& in) {
    const auto both = op.template apply<detail::WithLogSlope<Function, Formula>>(in);
    op.add_log_det(both[1]);
    return both[0];
  }

  template <Interval Domain>
  static void add_log_slope(auto& op, const auto& in) {
    using LogSlope = detail::FormulaLogSlope<Formula>;
    if constexpr (detail::known_facts<Formula, Domain>.injective == Verdict::proved) {
      if constexpr (!detail::is_zero<LogSlope>())
        op.add_log_det(op.template apply<LogSlope>(in)[0]);
    }
  }
};

// y = x + t
struct Additive : Law<symbols::x + symbols::conditioned<"t">> {
  static std::string name() { return "Additive"; }
};

// y = x exp(a) + t, where a is s clipped smoothly to (-3, 3).
struct Affine
    : Law<symbols::x * exp(soft_clip(symbols::conditioned<"s">, 3)) + symbols::conditioned<"t">> {
  static std::string name() { return "Affine"; }
};

}  // namespace leftinv
