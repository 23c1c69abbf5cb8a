// y_o(r, c) = b_o + sum_i,u,v W_o,i,u,v x_i(r + u - K/2, c + v - K/2), with zeros beyond the edge.
// With K = 1 it is a Linear across channels, and takes that layer's forms under a demand.
#pragma once

#include <string>

#include "leftinv/language/blocks.hpp"
#include "leftinv/language/layer.hpp"
#include "leftinv/layers/coupling.hpp"
#include "leftinv/layers/linear.hpp"
#include "leftinv/layers/mlp.hpp"

namespace leftinv {
namespace detail {

constexpr Space any_image(int channels = 0) {
  return {.channels = channels, .kind = Space::Kind::image};
}

// A row of `weight` runs over the input channel, the kernel's row and the kernel's column.
template <int Kernel>
struct FreeConvolution {
  static constexpr FreeLinear::Blocks<Block> blocks(Setting setting, const Space& output) {
    setting.input.channels *= Kernel * Kernel;
    return FreeLinear::blocks(setting, output);
  }
  static auto forward(auto& op, const auto& p, const auto& x) {
    return op.call("convolution", {op.expose("W", p.weight), x, op.expose("b", p.bias)},
                   {op.input_space().width, Kernel});
  }
};

// A convolution that takes its input channels from its neighbour.
template <int Out, int Kernel>
struct ConvTo {
  static constexpr Space input = any_image();

  static std::string name() { return spelled("Conv", "?", Out, Kernel); }

  static constexpr Description describe(const Setting& setting) {
    const int n = setting.input.channels;
    if (Out <= 0 || n <= 0) return refusal(Violation{Rule::sizes_must_be_positive, Out, n});
    if (Kernel < 1 || Kernel > 63 || Kernel % 2 == 0) {
      Violation violation{Rule::kernel_must_be_odd_and_below_64, "kernel "};
      append_number(violation.text, Kernel);
      return refusal(violation);
    }
    const Fact free = unknown("its weights are free");
    return {.output = setting.input.with_channels(Out).with_domain({}),
            .injective = Out < n ? refuted("it has fewer outputs than inputs") : free,
            .onto = Out > n ? refuted("it has more outputs than inputs") : free,
            .obstacle = Violation{Rule::only_a_1x1_convolution_is_proved_injective}};
  }

  template <Setting S>
  static constexpr auto form() {
    return FreeConvolution<Kernel>{};
  }
};

template <int Out>
struct ConvTo<Out, 1> : LinearTo<Out> {
  static constexpr Space input = any_image();
  static std::string name() { return spelled("Conv", "?", Out, 1); }
};

}  // namespace detail

// Height and width are kept.
template <int In, int Out, int Kernel = 3>
struct Conv : detail::ConvTo<Out, Kernel> {
  static constexpr Space input = detail::any_image(In);

  static std::string name() { return detail::spelled("Conv", In, Out, Kernel); }
  static constexpr Description describe(const Setting& setting) {
    if (In <= 0) return refusal(Violation{Rule::sizes_must_be_positive, Out, In});
    return detail::ConvTo<Out, Kernel>::describe(setting);
  }
};

template <int In, int Out>
using Conv1x1 = Conv<In, Out, 1>;

// A conditioner of convolutions, given by its hidden channels.
template <class Activation, int Kernel, int... Hidden>
struct ConvNetWith : detail::OnlyAConditioner {
  static std::string name() {
    return detail::spelled("ConvNetWith", Activation::name(), Kernel, Hidden...);
  }

  template <int Outputs>
  using Network = decltype(detail::as_chain(
      typename detail::Join<detail::List<detail::ConvTo<Hidden, Kernel>, Activation>...,
                            detail::List<detail::ConvTo<Outputs, Kernel>>>::Type{}));
};

template <int... Hidden>
struct ConvNet : ConvNetWith<ReLU, 3, Hidden...> {
  static std::string name() { return detail::spelled("ConvNet", Hidden...); }
};

// A coupling between the channels of an image.
template <int Channels, class TheLaw = Affine, class Conditioner = ConvNet<32, 32>,
          class Split = KeepHalf>
struct ConvCoupling : Coupling<Channels, TheLaw, Conditioner, Split> {
  static constexpr Space input = detail::any_image(Channels);
};

template <int In, int Out, int Kernel = 3>
inline constexpr Conv<In, Out, Kernel> conv{};
template <int Channels, class TheLaw = Affine, class Conditioner = ConvNet<32, 32>,
          class Split = KeepHalf>
inline constexpr ConvCoupling<Channels, TheLaw, Conditioner, Split> conv_coupling{};

}  // namespace leftinv
