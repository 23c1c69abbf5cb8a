// Networks as types. Chain describes; Injective, Bijective and Conditioned demand.
#pragma once

#include <boost/hana/basic_tuple.hpp>
#include <type_traits>

#include "leftinv/language/analysis.hpp"
#include "leftinv/language/rules.hpp"

namespace leftinv {
namespace detail {

template <Demand Demanded, int Copies, class... Ls>
struct Composite {
  static_assert((IsLayer<Ls> && ...), "a chain is made of layers and of other chains");
  // Without the stand-in, each use of what is no layer would add an error.
  using Layers = std::conditional_t<(IsLayer<Ls> && ...), boost::hana::basic_tuple<Ls...>,
                                    boost::hana::basic_tuple<>>;
  static constexpr Layers layers{};
  static constexpr Demand demand = Demanded;
  static constexpr int copies = Copies;
  static constexpr double ratio = 0;
};

template <auto Ratio, class... Ls>
struct WithRatio : Composite<Demand::injective, 1, Ls...> {
  static constexpr double ratio = Ratio;
};

template <class F>
constexpr Violation first_broken_rule() {
  const Summary& summary = summary_of<F>;
  if constexpr (IsComposite<F>) {
    if (!summary.violation && F::demand == Demand::bijective) return summary.shortfall;
  }
  return summary.violation;
}

template <class... Ls>
constexpr auto as_injective() {
  return message<first_broken_rule<Composite<Demand::injective, 1, Ls...>>()>();
}

template <class... Ls>
constexpr auto as_bijective() {
  return message<first_broken_rule<Composite<Demand::bijective, 1, Ls...>>()>();
}

template <auto Ratio, class... Ls>
constexpr auto as_conditioned() {
  if constexpr (Ratio >= 1 && Ratio <= 1e30) {
    return message<first_broken_rule<WithRatio<Ratio, Ls...>>()>();
  } else {
    return message<Violation{Rule::ratio_must_lie_between_1_and_1e30}>();
  }
}

}  // namespace detail

// The layers one after another, with free weights.
template <class... Layers>
struct Chain : detail::Composite<Demand::none, 1, Layers...> {};

// `Times` copies of the layers, each with weights of its own.
template <int Times, class... Layers>
  requires(Times >= 0)
struct Repeat : detail::Composite<Demand::none, Times, Layers...> {};

// A chain that is injective for every finite parameter vector.
template <class... Layers>
  requires rule::Obeyed<decltype(detail::as_injective<Layers...>())>
struct Injective : detail::Composite<Demand::injective, 1, Layers...> {};

// A chain that is bijective for every finite parameter vector.
template <class... Layers>
  requires rule::Obeyed<decltype(detail::as_bijective<Layers...>())>
struct Bijective : detail::Composite<Demand::bijective, 1, Layers...> {};

// An injective chain whose upper bound on stretching is at most `Ratio` times its lower one, for
// every finite parameter vector.
template <auto Ratio, class... Layers>
  requires rule::Obeyed<decltype(detail::as_conditioned<Ratio, Layers...>())>
struct Conditioned : detail::WithRatio<Ratio, Layers...> {};

template <auto Ratio, class... Layers>
concept CanBeConditioned = rule::Obeyed<decltype(detail::as_conditioned<Ratio, Layers...>())>;

template <class... Layers>
concept CanBeInjective = rule::Obeyed<decltype(detail::as_injective<Layers...>())>;

template <class... Layers>
concept CanBeBijective = rule::Obeyed<decltype(detail::as_bijective<Layers...>())>;

}  // namespace leftinv
