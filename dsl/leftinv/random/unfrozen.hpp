// The same network with the weights and biases of its random layers as parameters.
#pragma once

#include <boost/hana/basic_tuple.hpp>

#include "leftinv/language/chain.hpp"
#include "leftinv/random/limit_rules.hpp"

namespace leftinv {
namespace detail {

template <class F>
constexpr auto thawed() {
  if constexpr (!has_random_layer<F>()) {
    return F{};
  } else if constexpr (IsRandomLayer<F>) {
    return typename F::Thawed{};
  } else if constexpr (IsBranches<F>) {
    return Branches<decltype(thawed<typename F::First>()), decltype(thawed<typename F::Second>()),
                    F::multiplies>{};
  } else if constexpr (IsResidualBlock<F>) {
    return []<class... Ls>(Chain<Ls...> /*branch*/) {
      return ResidualBlock<decltype(thawed<Ls>())...>{};
    }(typename F::Added{});
  } else {
    return []<class... Ls>(boost::hana::basic_tuple<Ls...>* /*layers*/) {
      return Composite<F::demand, F::copies, decltype(thawed<Ls>())...>{};
    }(static_cast<typename F::Layers*>(nullptr));
  }
}

}  // namespace detail

// F is a random layer or a network. A sparse layer keeps its wiring.
template <class F>
struct Unfrozen : decltype(detail::thawed<F>()) {};

}  // namespace leftinv
