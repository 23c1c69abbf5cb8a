// The library's layer that a struct names, as in `struct Named : FixedReLU<w> {}`. Certificates
// know layers by their types, and must know these too.
#pragma once

#include <type_traits>

#include "leftinv/language/placement.hpp"
#include "leftinv/layers/act_norm.hpp"
#include "leftinv/layers/activations.hpp"
#include "leftinv/layers/embed.hpp"
#include "leftinv/layers/fixed_relu.hpp"
#include "leftinv/layers/permute.hpp"
#include "leftinv/layers/residual.hpp"
#include "leftinv/model/model.hpp"

namespace leftinv::detail::exact {

void known_base(const void* layer);
ReLU known_base(const ReLU* layer);
Reverse known_base(const Reverse* layer);
ActNorm known_base(const ActNorm* layer);
template <auto Slope>
LeakyReLU<Slope> known_base(const LeakyReLU<Slope>* layer);
template <int... Order>
Permute<Order...> known_base(const Permute<Order...>* layer);
template <int N, int M>
Embed<N, M> known_base(const Embed<N, M>* layer);
template <Weights Numbers, int MaxNodes>
FixedReLU<Numbers, MaxNodes> known_base(const FixedReLU<Numbers, MaxNodes>* layer);
template <int N, int Hidden, class Activation, double Bound>
Residual<N, Hidden, Activation, Bound> known_base(
    const Residual<N, Hidden, Activation, Bound>* layer);

template <class Base>
struct Again : Base {};

// Tells whether L has replaced the `forward` of Base: just then a call through this is ambiguous.
template <class L, class Base>
struct BesideItsBase : L, Again<Base> {};

template <class P, class Base, class T>
constexpr bool computes_the_same() {
  using L = typename P::Layer;
  if constexpr (std::is_same_v<typename P::Form, decltype(form_of<Base, P::setting>())>) {
    return true;
  } else if constexpr (!std::is_same_v<typename P::Form, L> || std::is_final_v<L>) {
    return false;
  } else {
    using Text = TextReader<T, Kind<L, std::remove_const_t<decltype(P::blocks)>, List<>>>;
    return requires(Operations<T>& op, const typename Text::Numbers& p,
                    const typename Text::Tensor& x) { BesideItsBase<L, Base>::forward(op, p, x); };
  }
}

template <class P, class T>
constexpr auto as_known() {
  using Base = decltype(known_base(static_cast<const typename P::Layer*>(nullptr)));
  if constexpr (std::is_void_v<Base>) {
    return P{};
  } else {
    return std::conditional_t<computes_the_same<P, Base, T>(), Placed<Base, P::setting>, P>{};
  }
}

// The placed layer that P names, or P itself.
template <class P, class T>
using Known = decltype(as_known<P, T>());

}  // namespace leftinv::detail::exact
