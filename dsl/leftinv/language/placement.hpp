// Each layer in its place: with its spaces, its parametrisation and its blocks.
#pragma once

#include <boost/hana/basic_tuple.hpp>
#include <type_traits>
#include <utility>

#include "leftinv/language/analysis.hpp"
#include "leftinv/language/blocks.hpp"

namespace leftinv {
namespace detail {

template <class L, Setting S>
constexpr auto form_of() {
  if constexpr (requires { L::template form<S>(); }) {
    using Form = decltype(L::template form<S>());
    return std::conditional_t<std::is_same_v<Form, Itself>, L, Form>{};
  } else {
    return L{};
  }
}

template <class Form>
constexpr auto blocks_of(const Setting& setting, const Space& output) {
  if constexpr (requires { Form::blocks(setting, output); }) {
    return Form::blocks(setting, output);
  } else {
    return NoBlocks<Block>{};
  }
}

template <class L, Setting S>
struct Placed;

template <class F, Setting Outer, class... Ls, int... Index>
constexpr auto place(List<Ls...> /*leaves*/, std::integer_sequence<int, Index...> /*indices*/) {
  return List<Placed<Ls, analysis_of<F, Outer>.setting[Index]>...>{};
}

// The leaves of F as a list of Placed.
template <class F, Setting Outer>
constexpr auto place() {
  return place<F, Outer>(Leaves<F>{}, std::make_integer_sequence<int, Leaves<F>::size>{});
}

template <class L, Setting S>
constexpr auto place_inner() {
  if constexpr (requires { typename L::Inner; }) {
    return place<typename L::Inner, L::inner_setting(S)>();
  } else {
    return List<>{};
  }
}

template <class... Ps>
constexpr long count_parameters(List<Ps...> /*placed*/) {
  long total = 0;
  for (const long count : Table<long, sizeof...(Ps)>{Ps::parameter_count...}) total += count;
  return total;
}

template <class Blocks>
constexpr long count_trainable(const Blocks& blocks) {
  long total = 0;
  for_each_block(blocks, [&](const char* /*name*/, const Block& block) {
    if (block.trainable) total += block.size();
  });
  return total;
}

template <class L, Setting S>
constexpr Description description_in() {
  if constexpr (IsCostly<L>) {
    return remembered<L, key_for<L>(S)>;
  } else {
    return describer_of<L>()(S);
  }
}

template <class L, Setting S>
struct Placed {
  using Layer = L;
  using Form = decltype(form_of<L, S>());
  using Inner = decltype(place_inner<L, S>());

  static constexpr Setting setting = S;
  static constexpr Description description = description_in<L, S>();
  static constexpr auto blocks = blocks_of<Form>(S, description.output);
  static constexpr long parameter_count = count_trainable(blocks) + count_parameters(Inner{});
};

template <class... Ps>
constexpr boost::hana::basic_tuple<Ps...> as_tuple(List<Ps...> /*placed*/) {
  return {};
}

}  // namespace detail

// A Hana tuple with an entry for each layer of F, nesting undone. An entry has `Layer`, `setting`,
// `description`, `parameter_count`, and `blocks`, a Hana struct of Block.
template <class F>
inline constexpr auto layers_of = detail::as_tuple(detail::place<F, detail::alone<F>>());

template <class F>
inline constexpr long parameter_count =
    detail::count_parameters(detail::place<F, detail::alone<F>>());

}  // namespace leftinv
