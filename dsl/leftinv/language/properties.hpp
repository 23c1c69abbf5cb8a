// Questions about a network's type. None of them can fail the build.
#pragma once

#include <type_traits>

#include "leftinv/formula/facts.hpp"
#include "leftinv/language/analysis.hpp"

namespace leftinv {

template <class F>
inline constexpr Space input_space = detail::summary_of<F>.input;

// Its domain holds every value of the network.
template <class F>
inline constexpr Space output_space = detail::summary_of<F>.output;

template <class F>
inline constexpr Fact injectivity = detail::summary_of<F>.injective;

template <class F>
inline constexpr Fact surjectivity = detail::summary_of<F>.surjective();

// Whether F has a value at every point of its input space. Unless it has, nothing else is proved.
template <class F>
inline constexpr Fact totality = detail::summary_of<F>.defined;

// Bounds on |F(a) - F(b)| / |a - b|, for every finite parameter vector.
template <class F>
inline constexpr Stretch stretch_of = detail::summary_of<F>.stretch;

// The numbers in the context of one sample; 0 without a Context.
template <class F>
inline constexpr int context_size = detail::summary_of<F>.context_size;

// The first rule that F breaks; false if there is none.
template <class F>
inline constexpr Violation violation_of = detail::summary_of<F>.violation;

// These three mean proved, over the reals, for every finite parameter vector.
template <class F>
concept InjectiveMap = detail::IsLayer<F> && injectivity<F>.proved();

template <class F>
concept SurjectiveMap = detail::IsLayer<F> && surjectivity<F>.proved();

template <class F>
concept BijectiveMap = InjectiveMap<F> && SurjectiveMap<F>;

// With m >= 2n + 1, injective ReLU networks approximate every continuous map R^n -> R^m on compact
// sets (Puthawala, Kothari, Lassas, Dokmanic, de Hoop 2022). Sufficient, and never required.
template <class F>
concept WideEnoughForMaps = output_space<F>.size() >= 2 * input_space<F>.size() + 1;

// With m >= 3n + 1, injective flows approximate every embedding of a compact subset of R^n, however
// it is knotted (Puthawala, Lassas, Dokmanic, de Hoop 2022). n is the latent size, so a circle has
// n = 2. Sufficient, and never required.
template <class F>
concept WideEnoughForManifolds = output_space<F>.size() >= 3 * input_space<F>.size() + 1;

namespace detail {

template <class F>
constexpr auto as_model() {
  constexpr bool sized =
      violation_of<F> || (input_space<F>.channels > 0 &&
                          (input_space<F>.kind != Space::Kind::image || input_space<F>.height > 0));
  return message<sized ? violation_of<F> : Violation{Rule::some_layer_must_give_the_size}>();
}

// A broken rule has been reported by then, so these two stay silent about it.
template <class F>
constexpr auto as_invertible() {
  return message<violation_of<F> ? Violation{} : summary_of<F>.obstacle>();
}

// A bijection onto its image, which need not be its codomain, nor a box.
template <class F>
concept HasLogDet = InjectiveMap<F> && input_space<F>.size() == output_space<F>.size() &&
                    (summary_of<F>.has_log_det || summary_of<F>.fills.proved());

template <class F>
inline constexpr Violation missing_log_det =
    summary_of<F>.obstacle || HasLogDet<F> ? summary_of<F>.obstacle : summary_of<F>.shortfall;

template <class F>
constexpr auto as_bijection() {
  return message<violation_of<F> ? Violation{} : missing_log_det<F>>();
}

// The distribution of its Base, or void.
template <class F>
struct BaseOf {
  template <class... Ls>
  static auto among(List<Ls...> /*leaves*/) {
    return typename Join<std::conditional_t<role_of<Ls>() == Role::base, List<Ls>, List<>>...,
                         List<void>>::Type{};
  }
  template <class First, class... Rest>
  static First* first_of(List<First, Rest...> /*bases*/);

  using Type = std::remove_pointer_t<decltype(first_of(among(Leaves<F>{})))>;
};

// Its base lives on a set of a lower dimension, as a sphere is.
template <class F>
concept HasThinBase = requires { requires BaseOf<F>::Type::dimension < BaseOf<F>::Type::size; };

// The default base is the standard normal, on the whole space.
template <class F>
inline constexpr Violation missing_base{summary_of<F>.has_base || input_space<F>.is_whole()
                                            ? Rule::none
                                            : Rule::restricted_input_needs_a_base};

template <class F>
constexpr auto as_generator() {
  return message<missing_base<F>>();
}

template <class F>
constexpr auto as_density() {
  if constexpr (HasThinBase<F>) {
    return message<Violation{Rule::thin_base_has_only_log_prob_on_manifold}>();
  } else if constexpr (rule::Obeyed<decltype(as_bijection<F>())>) {
    return as_generator<F>();
  } else {
    return as_bijection<F>();
  }
}

}  // namespace detail
}  // namespace leftinv
