// A conditioner written step by step. Each step changes the vector v of hidden units, and a last
// affine map gives the law's numbers.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <type_traits>
#include <utility>

#include "leftinv/layers/mlp.hpp"

namespace leftinv {
namespace detail {

// The sizes that a list of steps needs, or the rule that it breaks.
template <int Capacity>
struct WiringPlan {
  struct Side {
    int width = 0;
    bool reads_context = false;
  };
  Table<int, Capacity> hidden{};
  Table<Side, Capacity> side{};
  int maps = 0;
  int sides = 0;
  bool mixes_units = false;
  Violation violation;

  [[nodiscard]] constexpr int width() const { return maps == 0 ? 0 : hidden[maps - 1]; }
  constexpr void add_side(bool reads_context) { side[sides++] = {width(), reads_context}; }
  constexpr void note(const Violation& broken) {
    if (!violation) violation = broken;
  }
};

// Hands each step its weights, in the order of the plan.
template <class Maps, class Sides>
struct WiringWalk {
  Maps& dense;
  Sides& side;
  int maps = 0;
  int sides = 0;

  auto map(const auto& v) { return dense(maps++, v); }
  auto next_side() { return side(sides++, maps); }
};

struct WiringStep {
  static constexpr int steps = 1;
};

// A type that is no WiringStep is taken to be an activation.
template <class Activation>
struct ActivationStep : WiringStep {
  static constexpr void plan(auto& plan) { plan.note(unfit_for_wiring<Activation>()); }
  static auto apply(auto& op, auto& /*walk*/, const auto& v) {
    return activated<Activation>(op, v);
  }
};

template <class Step>
using AsStep = std::conditional_t<std::is_base_of_v<WiringStep, Step>, Step, ActivationStep<Step>>;

template <class... Steps>
struct InTurn : WiringStep {
  static constexpr int steps = (1 + ... + AsStep<Steps>::steps);

  static constexpr void plan([[maybe_unused]] auto& plan) { (AsStep<Steps>::plan(plan), ...); }
  static auto apply([[maybe_unused]] auto& op, [[maybe_unused]] auto& walk, auto v) {
    ((v = AsStep<Steps>::apply(op, walk, v)), ...);
    return v;
  }
};

// Holds the numbers of a side branch: a matrix on the context, or a factor for each unit.
template <int Width, bool ReadsContext>
struct SideWeights {
  static std::string name() { return spelled(ReadsContext ? "OfContext" : "OfUnits", Width); }
  static constexpr Description describe(const Setting& setting) {
    return {.output = setting.input};
  }

  template <class B>
  struct Blocks {
    BOOST_HANA_DEFINE_STRUCT(Blocks, (B, weight), (B, bias));
  };
  static constexpr Blocks<Block> blocks(const Setting& setting, const Space& /*output*/) {
    if (!ReadsContext) return {{Width, 1, Fill::constant(1)}, {Width}};
    const Fill fill = Fill::uniform(1, setting.context);
    return {{Width, setting.context, fill}, {Width, 1, fill}};
  }
};

}  // namespace detail

namespace wiring {

// v = W v + b
template <int Width>
struct Dense : detail::WiringStep {
  static std::string name() { return detail::spelled("Dense", Width); }
  static constexpr void plan(auto& plan) { plan.hidden[plan.maps++] = Width; }
  static auto apply(auto& /*op*/, auto& walk, const auto& v) { return walk.map(v); }
};

// v += steps(v)
template <class... Steps>
struct Skip : detail::InTurn<Steps...> {
  static std::string name() { return detail::spelled("Skip", Steps::name()...); }
  static constexpr void plan(auto& plan) {
    const int width = plan.width();
    detail::InTurn<Steps...>::plan(plan);
    if (plan.width() != width)
      plan.note(Violation{Rule::skip_must_keep_its_width, width, plan.width()});
  }
  static auto apply(auto& op, auto& walk, const auto& v) {
    const auto branch = detail::InTurn<Steps...>::apply(op, walk, v);
    return v.rows() == 0 ? v : v + branch;
  }
};

// v += f(W c + b) for the context c, with an activation f or none.
template <class... Activation>
  requires(sizeof...(Activation) <= 1)
struct AddContext : detail::WiringStep {
  static std::string name() { return detail::spelled("AddContext", Activation::name()...); }
  static constexpr void plan(auto& plan) {
    plan.add_side(true);
    (detail::ActivationStep<Activation>::plan(plan), ...);
  }
  static auto apply(auto& op, auto& walk, const auto& v) {
    const auto [weight, bias] = walk.next_side();
    if (v.rows() == 0) return v;
    return v +
           detail::InTurn<Activation...>::apply(op, walk, op.affine(weight, op.context(), bias));
  }
};

// v *= sigmoid(W c + b) for the context c (Dauphin, Fan, Auli and Grangier 2017).
struct GateByContext : detail::WiringStep {
  static std::string name() { return "GateByContext"; }
  static constexpr void plan(auto& plan) { plan.add_side(true); }
  static auto apply(auto& op, auto& walk, const auto& v) {
    const auto [weight, bias] = walk.next_side();
    if (v.rows() == 0) return v;
    return op.map([](auto unit, auto gate) { return unit * sigmoid(gate); }, v,
                  op.affine(weight, op.context(), bias));
  }
};

// v = a v + b for each unit, which is what batch normalisation does after training.
struct Rescale : detail::WiringStep {
  static std::string name() { return "Rescale"; }
  static constexpr void plan(auto& plan) { plan.add_side(false); }
  static auto apply(auto& op, auto& walk, const auto& v) {
    const auto [factor, bias] = walk.next_side();
    if (v.rows() == 0) return v;
    return op.map([](auto unit, auto a, auto b) { return unit * a + b; }, v, factor, bias);
  }
};

// v = (v - mean) / sqrt(variance + Epsilon) over the units (Ba, Kiros and Hinton 2016).
template <double Epsilon = 1e-5>
  requires(Epsilon >= 1e-30 && Epsilon <= 1e30)
struct LayerNorm : detail::WiringStep {
  static std::string name() { return detail::spelled("LayerNorm", Epsilon); }
  static constexpr void plan(auto& plan) { plan.mixes_units = true; }
  static auto apply(auto& /*op*/, auto& /*walk*/, const auto& v) {
    if (v.rows() == 0) return v;
    const auto centred = v - mean(v);
    return centred / sqrt(mean(square(centred)) + Epsilon);
  }
};

}  // namespace wiring

namespace detail {

template <class... Steps>
inline constexpr bool starts_dense = false;
template <int Width, class... Rest>
inline constexpr bool starts_dense<wiring::Dense<Width>, Rest...> = true;

}  // namespace detail

template <class... Steps>
struct Wiring : detail::OnlyAConditioner {
 private:
  using All = detail::InTurn<Steps...>;

  static constexpr auto plan = [] {
    detail::WiringPlan<All::steps> made;
    if (!detail::starts_dense<Steps...>) {
      made.note(Violation{Rule::wiring_must_start_with_a_dense_step});
    }
    All::plan(made);
    return made;
  }();

  template <int Outputs, int... Side, int... Map>
  static constexpr auto weights(std::integer_sequence<int, Side...> /*sides*/,
                                std::integer_sequence<int, Map...> /*maps*/) {
    return Chain<detail::SideWeights<plan.side[Side].width, plan.side[Side].reads_context>...,
                 detail::LinearTo<plan.hidden[Map]>..., detail::LinearTo<Outputs>>{};
  }

 public:
  static constexpr int sides = plan.sides;
  static constexpr bool mixes_units = plan.mixes_units;
  static constexpr auto hidden = [] {
    std::array<int, plan.maps> widths{};
    for (int k = 0; k < plan.maps; ++k) widths[static_cast<std::size_t>(k)] = plan.hidden[k];
    return widths;
  }();

  static std::string name() { return detail::spelled("Wiring", Steps::name()...); }

  // As a layer with that many outputs, such as the embedding of a context.
  template <int Outputs>
  using Network = detail::Wired<Wiring, Outputs>;

  template <int Outputs>
  using Weights = decltype(weights<Outputs>(std::make_integer_sequence<int, plan.sides>{},
                                            std::make_integer_sequence<int, plan.maps>{}));

  static constexpr Violation unfit(int context) {
    for (int j = 0; j < sides && context == 0; ++j) {
      if (plan.side[j].reads_context)
        return Violation{Rule::wiring_reads_a_context_that_is_not_declared};
    }
    return plan.violation;
  }

  template <class Maps, class Sides>
  static auto wiring(auto& op, Maps&& dense, Sides&& side, const auto& x) {
    detail::WiringWalk<Maps, Sides> walk{dense, side};
    const auto v = All::apply(op, walk, x);
    return walk.map(v);
  }
};

}  // namespace leftinv
