// Conditioners given by their hidden widths. The layer that holds one supplies the other sizes.
//
// Each has a function `wiring`, which computes it from two callbacks: dense(k, x) applies the k-th
// affine map, and side(j, k) gives the weight and bias of the j-th side branch, which meets the
// input of map k. An autoregressive layer passes callbacks that mask the weights, or that compute
// only a few units at a time.
#pragma once

#include <array>
#include <string>
#include <type_traits>

#include "leftinv/language/chain.hpp"
#include "leftinv/layers/activations.hpp"
#include "leftinv/layers/linear.hpp"

namespace leftinv {
namespace detail {

template <class... Ls>
Chain<Ls...> as_chain(List<Ls...> /*layers*/);

struct OnlyAConditioner {
  // The number of side branches. In `Weights` they come before the affine maps.
  static constexpr int sides = 0;
  // Whether a step other than an affine map mixes hidden units, which no mask could keep apart.
  static constexpr bool mixes_units = false;

  static constexpr Description describe(const Setting& /*setting*/) {
    return refusal(Violation{Rule::mlp_is_only_a_conditioner});
  }
};

// The rule that an activation breaks in a wiring, if any. A wiring stores no parameters for it, and
// may give it any real number.
template <class Activation>
constexpr Violation unfit_for_wiring() {
  if constexpr (requires { Activation::formula; }) {
    if (symbols_in<Activation::formula>.count == 1) {
      return Activation::describe({.input = Vec<1>::space}).violation;
    }
  }
  return Violation{Rule::activation_must_be_a_formula_without_symbols};
}

template <class Activation>
struct WithOneActivation : OnlyAConditioner {
  static constexpr Violation unfit(int /*context*/) { return unfit_for_wiring<Activation>(); }
};

auto weights_at(const auto& p, int layer) {
  return std::array{p.inner.block(layer, 0), p.inner.block(layer, 1)};
}

template <class Activation, class Tensor>
Tensor activated(auto& op, const Tensor& x) {
  return x.rows() == 0 ? x : op.template apply<FormulaValue<Activation::formula>>({x})[0];
}

}  // namespace detail

template <class Activation, int... Hidden>
struct MlpWith : detail::WithOneActivation<Activation> {
  static constexpr std::array<int, sizeof...(Hidden)> hidden{Hidden...};

  static std::string name() { return detail::spelled("MlpWith", Activation::name(), Hidden...); }

  template <int Outputs>
  using Network = decltype(detail::as_chain(
      typename detail::Join<detail::List<detail::LinearTo<Hidden>, Activation>...,
                            detail::List<detail::LinearTo<Outputs>>>::Type{}));

  template <int Outputs>
  using Weights = Chain<detail::LinearTo<Hidden>..., detail::LinearTo<Outputs>>;

  static auto wiring(auto& op, auto&& dense, auto&& /*side*/, auto x) {
    constexpr int last = sizeof...(Hidden);
    for (int k = 0; k < last; ++k) x = detail::activated<Activation>(op, dense(k, x));
    return dense(last, x);
  }
};

template <int... Hidden>
struct Mlp : MlpWith<ReLU, Hidden...> {
  static std::string name() { return detail::spelled("Mlp", Hidden...); }
};

namespace detail {

// A conditioner's wiring as a layer.
template <class Conditioner, int Outputs>
struct Wired {
  using Inner = typename Conditioner::template Weights<Outputs>;

  static std::string name() { return Conditioner::name(); }
  static constexpr Setting inner_setting(const Setting& setting) {
    return {.input = setting.input,
            .starts_at_zero = setting.starts_at_zero,
            .context = setting.context};
  }
  static constexpr Description describe(const Setting& setting) {
    const Summary weights = analyse<Inner>(inner_setting(setting)).summary;
    const Violation unfit = Conditioner::unfit(setting.context);
    if (unfit || weights.violation) return refusal(unfit ? unfit : weights.violation);
    return {.output = weights.output};
  }
  static auto forward(auto& op, const auto& p, const auto& x) {
    const auto dense = [&](int k, const auto& v) {
      const auto [weight, bias] = weights_at(p, Conditioner::sides + k);
      return op.affine(weight, v, bias);
    };
    return Conditioner::wiring(op, dense, [&](int j, int /*k*/) { return weights_at(p, j); }, x);
  }
};

}  // namespace detail

// v = W x, then v += B f(A f(v)) for each block, then W' v; every matrix has a bias.
template <int Width, int Blocks = 2, class Activation = ReLU>
  requires(Blocks >= 0)
struct ResNet : detail::WithOneActivation<Activation> {
  static constexpr auto hidden = [] {
    std::array<int, 1 + 2 * Blocks> widths{};
    widths.fill(Width);
    return widths;
  }();

  static std::string name() {
    return std::is_same_v<Activation, ReLU>
               ? detail::spelled("ResNet", Width, Blocks)
               : detail::spelled("ResNet", Width, Blocks, Activation::name());
  }

  template <int Outputs>
  using Network = detail::Wired<ResNet, Outputs>;

  template <int Outputs>
  using Weights = Chain<Repeat<1 + 2 * Blocks, detail::LinearTo<Width>>, detail::LinearTo<Outputs>>;

  static auto wiring(auto& op, auto&& dense, auto&& /*side*/, const auto& x) {
    auto v = dense(0, x);
    for (int block = 0; block < Blocks && v.rows() > 0; ++block) {
      const auto inner = dense(2 * block + 1, detail::activated<Activation>(op, v));
      v = v + dense(2 * block + 2, detail::activated<Activation>(op, inner));
    }
    return dense(2 * Blocks + 1, v);
  }
};

}  // namespace leftinv
