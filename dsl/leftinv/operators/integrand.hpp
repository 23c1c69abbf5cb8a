// K(u)_a(x) = sum_b int g(x, y, u_a(x), u_b(y)) dy for a user's formula g. Each pair of channels
// has its own trained symbols.
//
// A formula is never scaled. Under a demand, interval arithmetic must show that it is a contraction
// on the grid, for all u and for all values that its symbols can take.
#pragma once

#include <array>
#include <string>
#include <type_traits>
#include <utility>

#include "leftinv/formula/show.hpp"
#include "leftinv/language/blocks.hpp"
#include "leftinv/language/layer.hpp"
#include "leftinv/layers/elementwise.hpp"
#include "leftinv/operators/bounds.hpp"
#include "leftinv/operators/dense.hpp"
#include "leftinv/operators/grid_precision.hpp"
#include "leftinv/operators/integrand_checks.hpp"
#include "leftinv/operators/integrand_function.hpp"

namespace leftinv {

// What an integrand is written in. In three dimensions the points are (x, x2, x3) and (y, y2, y3).
namespace integrand {
using symbols::between;
using symbols::parameter;
using symbols::positive;
using symbols::x;
inline constexpr symbolic::Named<"x2", detail::Source::argument, Interval{}> x2{};
inline constexpr symbolic::Named<"x3", detail::Source::argument, Interval{}> x3{};
inline constexpr symbolic::Named<"y", detail::Source::argument, Interval{}> y{};
inline constexpr symbolic::Named<"y2", detail::Source::argument, Interval{}> y2{};
inline constexpr symbolic::Named<"y3", detail::Source::argument, Interval{}> y3{};
inline constexpr symbolic::Named<"u_x", detail::Source::argument, Interval{}> u_x{};
inline constexpr symbolic::Named<"u_y", detail::Source::argument, Interval{}> u_y{};
}  // namespace integrand

template <auto Formula>
  requires symbolic::IsExpression<std::remove_const_t<decltype(Formula)>>
struct Integrand
    : detail::DenseKernel<Integrand<Formula>, detail::IntegrandValue<Formula>::reads(0)> {
  using Function = detail::IntegrandTerm<Formula>;
  static constexpr int terms = 1;
  static constexpr bool is_learned = false;

  struct Numbers {
    static constexpr detail::LawBlocks<Block> blocks(const Setting& /*setting*/,
                                                     const Space& output) {
      return {{.rows = Function::trained * output.channels * output.channels}};
    }
  };

  static std::string name() {
    std::string text = to_string(Formula);
    for (int i = 0; i < all.count; ++i) {
      if (all.symbol[i].source != detail::Source::trained) continue;
      text.append("; parameter ").append(all.symbol[i].name);
      text.append(" in ").append(to_string(all.symbol[i].range));
    }
    return detail::spelled("Integrand", text);
  }

  static constexpr bool checks_grid(const Setting& setting) {
    return setting.demanded() || checks_triangle(setting);
  }
  static constexpr bool checks_triangle(const Setting& setting) {
    return !Function::range_on(Function::box(setting.input.domain, {}, {})).defined;
  }

  static constexpr Description describe(const Setting& setting) {
    if (const Violation broken = first_broken_rule(setting.input)) return refusal(broken);
    Description description = Integrand::when_scaled(setting);
    if (Integrand::reads_u_x) return description;
    if (setting.demanded() && has_bounded_slope()) {
      return bijection(setting, "a contraction, which is checked when a grid is bound");
    }
    description = detail::with_free_weights(setting);
    description.injective = description.onto = unknown("it is not held to a contraction");
    if (setting.demanded()) {
      description.obstacle = with_text(Rule::injective_integrand_needs_a_bounded_slope);
    }
    return description;
  }

  template <bool Contracting>
  static auto coefficients(auto& op, const auto& p, const auto& u,
                           const detail::PairWeights& pairs) {
    const auto& grid = op.grid();
    for (int axis = 0; axis < 3; ++axis) {
      if (reads_axis(axis)) detail::require_held_coordinates(op, axis);
    }
    if constexpr (Contracting) {
      detail::require_contraction<Function>(op, pairs, u.rows());
    } else if (pairs.sources.causal || !grid.is_from_file()) {
      detail::require_defined<Function>(op, pairs, pairs.tree.all(), pairs.tree.all());
    }
    std::array<std::remove_cvref_t<decltype(u)>, Function::inputs - 2> given;
    for (int axis = 0; axis < 3; ++axis) {
      const auto coordinate = [&](int /*row*/, int i) {
        return detail::held_coordinate(op, i, axis);
      };
      given[axis] = given[Function::targets + axis] =
          op.constant(1, reads_axis(axis) ? grid.size() : 1, coordinate);
    }
    const int each = u.rows() * u.rows();
    const auto bind = [&]<int Index>(std::integral_constant<int, Index> /*index*/) {
      constexpr const detail::Symbol& symbol = all.symbol[Index];
      if constexpr (symbol.source == detail::Source::trained) {
        constexpr int input = Function::input_of(Index);
        const std::array raw{p.symbols.slice((input - Function::first_trained) * each, each)};
        given[input - 2] =
            op.expose(symbol.name, op.template apply<detail::Constrained<symbol.range>>(raw)[0]);
      }
    };
    [&]<int... Index>(std::integer_sequence<int, Index...> /*indices*/) {
      (bind(std::integral_constant<int, Index>{}), ...);
    }(std::make_integer_sequence<int, all.count>{});
    return given;
  }

 private:
  static constexpr const detail::Symbols& all = detail::symbols_in<Formula>;

  static constexpr bool reads_axis(int axis) {
    return Function::reads(Function::first_x + axis) || Function::reads(Function::first_y + axis);
  }

  static constexpr Violation with_text(Rule broken) {
    detail::Tape tape;
    const detail::Study study(tape, Formula);
    return {broken, study.text_of(study.y).chars};
  }

  static constexpr Violation first_broken_rule(const Space& input) {
    if (all.flaw != detail::Flaw::none) return detail::rule_against(all.flaw, all.flawed.chars);
    if (all.count_of(detail::Source::conditioned) > 0) {
      return Violation{Rule::conditioned_symbol_needs_a_coupling};
    }
    for (int axis = input.dim; axis < 3; ++axis) {
      if (!reads_axis(axis)) continue;
      const bool is_x = Function::reads(Function::first_x + axis);
      return {Rule::integrand_reads_a_coordinate_that_is_absent,
              std::array{"x2", "y2", "x3", "y3"}[2 * axis - (is_x ? 2 : 1)]};
    }
    if (Function::range_on(Function::box(input.domain, {}, {})).defined_for_every_u) return {};
    return with_text(Rule::formula_must_be_defined_on_its_input);
  }

  // Tests one ordinary pair of points, to fail at compile time. The proof comes with the grid.
  static constexpr bool has_bounded_slope() {
    const auto range =
        Function::range_on(Function::box({}, Interval::point(0.625), Interval::point(0.375)));
    return detail::intervals::is_finite(range.bound.slope) ||
           (!range.defined && range.defined_for_every_u);
  }
};

}  // namespace leftinv
