// decoder >> inverse(encoder): checked like a chain, and evaluated only when it is called.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <type_traits>

#include "leftinv/language/chain.hpp"
#include "leftinv/layers/inverse.hpp"
#include "leftinv/model/model.hpp"

namespace leftinv {
namespace detail {

// A model as one layer: its neighbours cannot change its parametrisation or its facts.
template <class F>
struct Fixed {
  static constexpr Space input = input_space<F>;
  static constexpr bool sees_channels = true;

  static std::string name() { return "Model<...>"; }
  static constexpr Description describe(const Setting& setting) {
    constexpr const Summary& f = summary_of<F>;
    Description description{
        .output = f.output, .injective = f.injective, .onto = f.fills, .obstacle = f.obstacle};
    if (!setting.input.has_domains_of(input)) {
      const char* const reason = "its input is restricted";
      description.onto = f.injective.proved() ? refuted(reason) : unknown(reason);
      if (f.injective.refuted())
        description.injective = unknown("its collisions may be out of reach");
    }
    if (inverts_anything) description.off_range = OffRange::defined;
    // Between models only their boxes are checked, and the first one checks its own image.
    description.has_log_det = HasLogDet<F> && (f.fills.proved() || setting.at_start);
    description.stretch = f.stretch;
    description.declares_domain = true;
    description.declared = f.declared;
    return description;
  }
  static constexpr bool is_defined_on(const Setting& /*setting*/, const Description& /*itself*/) {
    return totality<F>.proved();
  }

 private:
  static constexpr bool inverts_anything = InjectiveMap<F> && inverse_is_defined<F>(alone<F>, {});
};

// A composition has the base of its first model.
template <class A, class B>
inline constexpr Violation missing_base<Chain<Fixed<A>, Fixed<B>>> = missing_base<A>;
template <class A, class B>
struct BaseOf<Chain<Fixed<A>, Fixed<B>>> : BaseOf<A> {};
template <class A>
inline constexpr Violation missing_base<Inverse<Fixed<A>>>{Rule::inverse_of_a_model_has_no_base};

template <class X>
concept IsEvaluator = requires(const X& x) { x.workspace_size(); };

template <class X>
auto stages_of(const X& evaluator) {
  static_assert(context_size<typename X::Type> == 0, "models with a Context do not compose");
  return Access::stages(evaluator);
}

template <class X>
using LayerOf = Fixed<typename X::Type>;

}  // namespace detail

template <detail::IsEvaluator A, detail::IsEvaluator B>
  requires(!std::is_same_v<typename A::Scalar, typename B::Scalar>)
A operator>>(const A& first, const B& /*second*/) {
  static_assert(detail::never<A>, "both models must hold float, or both double");
  return first;
}

template <detail::IsEvaluator A, detail::IsEvaluator B>
auto operator>>(const A& first, const B& second) {
  using T = typename A::Scalar;
  const auto front = detail::stages_of(first);
  const auto back = detail::stages_of(second);
  std::array<detail::Stage<T>,
             std::tuple_size_v<decltype(front)> + std::tuple_size_v<decltype(back)>>
      stages;
  std::copy(back.begin(), back.end(), std::copy(front.begin(), front.end(), stages.begin()));
  return detail::Expression<Chain<detail::LayerOf<A>, detail::LayerOf<B>>, T, stages.size(), true>(
      stages, detail::Access::manner(first));
}

template <detail::IsEvaluator A>
  requires rule::Obeyed<decltype(detail::as_invertible<typename A::Type>())>
auto inverse(const A& model) {
  auto stages = detail::stages_of(model);
  std::reverse(stages.begin(), stages.end());
  for (auto& stage : stages) stage.inverted = !stage.inverted;
  using T = typename A::Scalar;
  return detail::Expression<Inverse<detail::LayerOf<A>>, T, stages.size(), true>(
      stages, detail::Access::manner(model));
}

namespace detail {
// For argument-dependent lookup on expressions.
using leftinv::inverse;
using leftinv::operator>>;
}  // namespace detail

}  // namespace leftinv
