// y_i = formula_i(x0, x1, ...) across channels. formula/systems/ proves it injective, and derives
// its inverse and its log-det.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <type_traits>
#include <utility>

#include "leftinv/formula/functions.hpp"
#include "leftinv/formula/systems/listing.hpp"
#include "leftinv/formula/systems/planner.hpp"
#include "leftinv/formula/systems/undoing.hpp"
#include "leftinv/language/blocks.hpp"
#include "leftinv/language/layer.hpp"
#include "leftinv/layers/elementwise.hpp"
#include "leftinv/layers/law.hpp"

namespace leftinv {

namespace detail {

template <Space Input, auto... Formulas>
inline constexpr systems::Plan plan_of =
    systems::plan_for([](int i) { return Input.domain_of(i); }, Formulas...);

// The scalar functions of a plan. Parameters follow the variables or the outputs, as their values.
template <const systems::Plan& ThePlan>
struct SystemForm {
  static constexpr int variables = ThePlan.symbols.variables;
  static constexpr int parameters = ThePlan.symbols.count - variables;
  static constexpr bool has_log_det = ThePlan.is_injective && variables == ThePlan.outputs;

  struct Value {
    static constexpr int inputs = variables + parameters;
    static constexpr int outputs = ThePlan.outputs;
    static constexpr void trace(const Scalar* in, Scalar* out) {
      systems::Replay replay(ThePlan, in);
      for (int i = 0; i < outputs; ++i) out[i] = replay(ThePlan.results[i]);
    }
  };

  struct LogDet {
    static constexpr int inputs = variables + parameters;
    static constexpr int outputs = 1;
    static constexpr void trace(const Scalar* in, Scalar* out) {
      out[0] = systems::log_det_of(ThePlan, in);
    }
  };

  // The inputs of a solver's equation, or the variables after the last solver.
  template <int Solver>
  struct Stage {
    static constexpr bool is_last = Solver > ThePlan.solvers;
    static constexpr int inputs =
        ThePlan.outputs + parameters + systems::solved_before(ThePlan, Solver);
    static constexpr int outputs =
        is_last ? variables : systems::inputs_of_equation(ThePlan.solver_step(Solver));
    static constexpr void trace(const Scalar* in, Scalar* out) {
      systems::Undoing undoing(ThePlan, in);
      if (is_last) return undoing.finish(out);
      undoing.pose(Solver, out);
    }
  };

  template <int Solver>
  struct Equation {
    static constexpr int inputs = Stage<Solver>::outputs;
    static constexpr int outputs = ThePlan.solver_step(Solver).to.count;
    static constexpr Course course = ThePlan.courses[Solver - 1];
    static constexpr void trace(const Scalar* in, Scalar* out) {
      systems::trace_equation(ThePlan, Solver, in, out);
    }
  };

  static constexpr LawBlocks<Block> blocks(const Setting& /*setting*/, const Space& /*output*/) {
    return {{.rows = parameters}};
  }

  static auto forward(auto& op, const auto& p, const auto& x) {
    if constexpr (has_log_det) op.add_log_det(apply<LogDet>(op, x, p));
    return apply<Value>(op, x, p);
  }

  static auto inverse(auto& op, const auto& p, const auto& y) {
    const auto x = undone<1>(op, p, y, y.slice(0, 0));
    if constexpr (has_log_det) op.add_log_det(apply<LogDet>(op, x, p));
    return x;
  }

  static std::string inverse_text() { return systems::Listing(ThePlan).text; }

 private:
  // The channels of x, the parameters, and the channels of `more`.
  template <class Function, class Tensor>
  static std::array<Tensor, Function::inputs> inputs_of(auto& op, const Tensor& x, const auto& p,
                                                        const Tensor& more) {
    std::array<Tensor, Function::inputs> in;
    auto next = in.begin();
    for (int i = 0; i < x.rows(); ++i) *next++ = x.slice(i, 1);
    [&]<int... Index>(std::integer_sequence<int, Index...> /*indices*/) {
      ((*next++ = op.expose(
            ThePlan.symbols.symbol[variables + Index].name,
            op.template apply<Constrained<ThePlan.symbols.symbol[variables + Index].range>>(
                {p.symbols.slice(Index, 1)})[0])),
       ...);
    }(std::make_integer_sequence<int, parameters>{});
    for (int i = 0; i < more.rows(); ++i) *next++ = more.slice(i, 1);
    return in;
  }

  template <class Tensor, std::size_t Count>
  static Tensor joined(auto& op, const std::array<Tensor, Count>& rows) {
    Tensor all = rows[0];
    for (std::size_t i = 1; i < Count; ++i) all = op.concat(all, rows[i]);
    return all;
  }

  template <class Function, class Tensor>
  static Tensor apply(auto& op, const Tensor& x, const auto& p) {
    return joined(op, op.template apply<Function>(inputs_of<Function>(op, x, p, x.slice(0, 0))));
  }

  template <int Solver, class Tensor>
  static Tensor undone(auto& op, const auto& p, const Tensor& y, const Tensor& solved) {
    const auto out = op.template apply<Stage<Solver>>(inputs_of<Stage<Solver>>(op, y, p, solved));
    if constexpr (Stage<Solver>::is_last) {
      return joined(op, out);
    } else {
      return undone<Solver + 1>(op, p, y,
                                op.concat(solved, op.template solve<Equation<Solver>>(out)));
    }
  }
};

}  // namespace detail

// Its input has a channel for each variable up to the last one that it mentions. A parameter is one
// number for the whole layer.
template <auto... Formulas>
  requires(sizeof...(Formulas) > 0 && sizeof...(Formulas) <= detail::systems::most_formulas &&
           (symbolic::IsExpression<std::remove_const_t<decltype(Formulas)>> && ...))
struct System {
 private:
  static constexpr detail::Symbols symbols = detail::symbols_of_system(Formulas...);
  static constexpr int outputs = sizeof...(Formulas);

 public:
  static constexpr Space input{.channels = symbols.variables};
  static constexpr bool sees_channels = true;
  static constexpr bool is_costly = true;

  static std::string name() {
    return detail::spelled("System",
                           detail::written(symbols, Formulas...) + detail::meanings_of(symbols));
  }

  static constexpr Description describe(const Setting& setting) {
    if (symbols.count_of(detail::Source::conditioned) > 0)
      return refusal(Violation{Rule::conditioned_symbol_needs_a_coupling});
    const Space& x = setting.input;
    if (x.channels != symbols.variables || (x.runs.count == 0 && !x.domain.is_proper())) return {};
    const detail::systems::Plan plan =
        detail::systems::plan_for([&](int i) { return x.domain_of(i); }, Formulas...);
    const char* const part = plan.offending_part.chars;
    if (plan.symbols.flaw != detail::Flaw::none)
      return refusal(detail::rule_against(plan.symbols.flaw, part));
    if (!plan.is_defined) return refusal({Rule::formula_must_be_defined_on_its_input, part});
    Description description{
        .output =
            x.with_channels(outputs).with_domains([&](int i) { return plan.images[i].interval(); }),
        .injective = plan.is_injective ? proved("its outputs can be undone step by step")
                                       : unknown("no rule undoes one of its outputs"),
        .onto = plan.is_onto ? proved("each step is onto an interval")
                             : unknown("its image need not be a box"),
        .obstacle = {Rule::system_output_is_not_proved_injective, part},
        .wide_factor = symbols.wide_factor,
        .has_log_det = plan.is_injective};
    description.has_trained_end =
        plan.is_injective && !plan.is_onto && symbols.count > symbols.variables;
    description.shortfall += "the image of a system";
    return description;
  }

  template <Setting S>
  static constexpr auto form() {
    return detail::SystemForm<detail::plan_of<S.input, Formulas...>>{};
  }
};

template <auto... Formulas>
inline constexpr System<Formulas...> system_of{};

}  // namespace leftinv
