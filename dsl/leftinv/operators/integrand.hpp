// K(u)_a(x) = sum_b int g(x, y, u_a(x), u_b(y)) dy for a user's formula g. Each pair of channels
// has its own trained symbols.
//
// A formula is never scaled. Under a demand, interval arithmetic must show that it is a contraction
// on the grid, for all u and for all values that its symbols can take.
#pragma once

#include <algorithm>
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
#include "leftinv/operators/integrand_function.hpp"

namespace leftinv {

// What an integrand is written in. On a rectangle the points are (x, x2) and (y, y2).
namespace integrand {
using symbols::between;
using symbols::parameter;
using symbols::positive;
using symbols::x;
inline constexpr symbolic::Named<"x2", detail::Source::argument, Interval{}> x2{};
inline constexpr symbolic::Named<"y", detail::Source::argument, Interval{}> y{};
inline constexpr symbolic::Named<"y2", detail::Source::argument, Interval{}> y2{};
inline constexpr symbolic::Named<"u_x", detail::Source::argument, Interval{}> u_x{};
inline constexpr symbolic::Named<"u_y", detail::Source::argument, Interval{}> u_y{};
}  // namespace integrand

template <auto Formula>
  requires symbolic::IsExpression<std::remove_const_t<decltype(Formula)>>
struct Integrand
    : detail::DenseKernel<Integrand<Formula>, detail::IntegrandValue<Formula>::reads(0)> {
  using Function = detail::IntegrandTerm<Formula>;
  static constexpr int terms = 1;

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

  template <bool Causal, bool Contracting>
  static auto coefficients(auto& op, const auto& p, const auto& u) {
    const auto& grid = op.grid();
    for (int axis = 0; axis < 2; ++axis) {
      if (Function::reads(2 + axis) || Function::reads(Function::inputs - 2 + axis))
        detail::require_held_coordinates(op, axis);
    }
    if constexpr (Contracting) {
      require_contraction(op, u.rows());
    } else if (Causal || !grid.is_from_file()) {
      require_defined(op, Causal, {0, grid.size()}, {0, grid.size()});
    }
    std::array<std::remove_cvref_t<decltype(u)>, Function::inputs - 2> given;
    for (int axis = 0; axis < 2; ++axis) {
      given[axis] = given[Function::targets + axis] = op.constant(
          1, grid.size(), [&](int /*row*/, int i) { return detail::held_coordinate(op, i, axis); });
    }
    const int pairs = u.rows() * u.rows();
    const auto bind = [&]<int Index>(std::integral_constant<int, Index> /*index*/) {
      constexpr const detail::Symbol& symbol = all.symbol[Index];
      if constexpr (symbol.source == detail::Source::trained) {
        constexpr int input = Function::input_of(Index);
        const std::array raw{p.symbols.slice((input - Function::first_trained) * pairs, pairs)};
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
    if (input.dim == 1 && (Function::reads(3) || Function::reads(Function::inputs - 1))) {
      return {Rule::integrand_reads_a_coordinate_that_is_absent, Function::reads(3) ? "x2" : "y2"};
    }
    if (Function::range_on(Function::box(input.domain, {}, {})).defined_for_every_u) return {};
    return with_text(Rule::formula_must_be_defined_on_its_input);
  }

  // At one ordinary pair of points. This only spares a user the later error on the grid.
  static constexpr bool has_bounded_slope() {
    const auto range =
        Function::range_on(Function::box({}, Interval::point(0.625), Interval::point(0.375)));
    return detail::intervals::is_finite(range.bound.slope) ||
           (!range.defined && range.defined_for_every_u);
  }

  static void require_contraction(auto& op, int channels) {
    const auto ranges = Function::box({}, {}, {});
    const auto coefficient = [&](int k, int /*row*/, int i) {
      if (k >= 2 && k < Function::targets) return ranges[k + 2];
      return Interval::point(detail::held_coordinate(op, i, k < 2 ? k : k - Function::targets));
    };
    double rho = Interval::infinity;
    for (int runs = 1; runs <= 64 && rho >= 1; runs *= 4) {
      rho = 0;
      for (const detail::KernelBound& bound : detail::bounds_at_nodes<Function>(
               op.grid(), 1, 1, false, coefficient, Interval::infinity,
               runs * runs * Function::bound_cost))
        rho = std::max(rho, channels * bound.slope);
    }
    op.require(rho < 1,
               "expected a contraction on this grid, with a Lipschitz bound below 1, found ", rho);
  }

  // The coordinates of the nodes from run[0] to before run[1].
  using Run = std::array<int, 2>;
  static Interval hull(const auto& op, Run run, int axis) {
    const int row = op.grid().extent(1);
    if (axis == 1 && run[0] / row != (run[1] - 1) / row) run = {0, row};
    return Interval::closed(detail::held_coordinate(op, run[0], axis),
                            detail::held_coordinate(op, run[1] - 1, axis));
  }

  // On all pairs of two runs, or on those with y_j < x_i, by halving the longer run.
  static void require_defined(auto& op, bool causal, Run targets, Run sources) {
    if (causal && sources[0] + 1 >= targets[1]) return;
    auto pairs = Function::box(op.input_space().domain, hull(op, targets, 0), hull(op, sources, 0));
    pairs[3] = hull(op, targets, 1);
    pairs.back() = hull(op, sources, 1);
    if (Function::range_on(pairs).defined) return;
    Run& longer = targets[1] - targets[0] > sources[1] - sources[0] ? targets : sources;
    const auto [first, end] = longer;
    op.require(end - first > 1, "expected a formula that is defined ",
               causal ? "wherever y < x" : "at every pair of nodes",
               ", found that it may not be at x = ", hull(op, targets, 0).low,
               ", y = ", hull(op, sources, 0).low);
    for (const Run& half : {Run{first, (first + end) / 2}, Run{(first + end) / 2, end}}) {
      longer = half;
      require_defined(op, causal, targets, sources);
    }
  }
};

}  // namespace leftinv
