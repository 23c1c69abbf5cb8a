// Flows that spend their work at several resolutions (Dinh, Sohl-Dickstein and Bengio 2017). The
// channels that leave early stay part of the input, so nothing is drawn at random on the way.
#pragma once

#include <string>

#include "leftinv/language/chain.hpp"
#include "leftinv/layers/act_norm.hpp"
#include "leftinv/layers/by_channel.hpp"
#include "leftinv/layers/convolution.hpp"
#include "leftinv/layers/inner_shape.hpp"
#include "leftinv/layers/on.hpp"
#include "leftinv/layers/permute.hpp"
#include "leftinv/layers/squeeze.hpp"

namespace leftinv {

// (u, v) -> (layers(u), v), where u is the first `Count` channels.
template <int Count, class... Layers>
struct OnFirst {
  using Inner = Chain<Layers...>;
  static constexpr bool sees_channels = true;

  static std::string name() { return detail::spelled("OnFirst", Count, "..."); }

  static constexpr Setting inner_setting(const Setting& setting) {
    const Space& x = setting.input;
    const auto domain_for = [&](int i) { return x.domain_of(i); };
    return {.input = x.is_uniform() ? x.with_channels(Count)
                                    : x.with_channels(Count).with_domains(domain_for),
            .demand = setting.demand,
            .context = setting.context,
            .ratio = setting.ratio};
  }

  static constexpr Description describe(const Setting& setting) {
    const Space& x = setting.input;
    if (Count <= 0 || Count > x.channels) {
      return refusal(Violation{Rule::m_channels_must_hold_the_first_n, x.channels, Count});
    }
    const detail::Summary inner = detail::analyse<Inner>(inner_setting(setting)).summary;
    if (const Violation broken = detail::violation_of_shape(inner, x.with_channels(Count)))
      return refusal(broken);
    const Space& y = inner.output;
    const auto [lower, upper] = inner.stretch;
    Description description{
        .output = x,
        .injective = inner.injective,
        .onto = inner.fills,
        .obstacle = inner.obstacle,
        // Only what passes between the outermost layers is checked to lie in their images.
        .has_log_det = inner.has_log_det && detail::Leaves<Inner>::size == 1,
        .stretch = {lower < 1 ? lower : 1, upper > 1 ? upper : 1},
        .is_adjustable = inner.is_adjustable};
    detail::set_domains(description, x,
                        [&](int i) { return i < Count ? y.domain_of(i) : x.domain_of(i); });
    return description;
  }

  static auto forward(auto& op, const auto& p, const auto& x) {
    return op.concat(p.inner.forward(x.slice(0, Count)), x.slice(Count, x.rows() - Count));
  }
  static auto inverse(auto& op, const auto& p, const auto& y) {
    return op.concat(p.inner.inverse(y.slice(0, Count)), y.slice(Count, y.rows() - Count));
  }
};

// A step of Glow (Kingma and Dhariwal 2018), from latent to data.
template <int Channels, class Conditioner = ConvNet<32, 32>>
using GlowStep = Chain<ConvCoupling<Channels, Affine, Conditioner>, Reverse,
                       Conv1x1<Channels, Channels>, ActNorm>;

namespace detail {

template <int Channels, int Levels, int Depth, class Conditioner>
constexpr auto levels() {
  using Steps = Repeat<Depth, GlowStep<4 * Channels, Conditioner>>;
  if constexpr (Levels == 1) {
    return Chain<Squeeze<>, Steps, Unsqueeze<>>{};
  } else {
    using Coarser = decltype(levels<2 * Channels, Levels - 1, Depth, Conditioner>());
    return Chain<Squeeze<>, OnFirst<2 * Channels, Coarser>, Steps, Unsqueeze<>>{};
  }
}

template <class TheImage, int Levels, int Depth, class Conditioner>
using LevelsOn = decltype(levels<TheImage::space.channels, Levels, Depth, Conditioner>());

}  // namespace detail

// A bijection of an image space. Each level squeezes, sends half of the channels through the
// coarser levels, takes `Depth` steps and unsqueezes.
template <class TheImage, int Levels, int Depth = 2, class Conditioner = ConvNet<32, 32>>
  requires(Levels >= 1 && Levels <= 5) &&
          rule::Obeyed<
              decltype(detail::as_bijective<
                       On<TheImage>, detail::LevelsOn<TheImage, Levels, Depth, Conditioner>>())>
struct Multiscale
    : Bijective<On<TheImage>, detail::LevelsOn<TheImage, Levels, Depth, Conditioner>> {};

}  // namespace leftinv
