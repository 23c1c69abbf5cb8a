// A convolution whose filters and biases are drawn from the model's seed and then frozen. It is a
// random layer on the In x Kernel x Kernel numbers around each pixel, with zeros beyond the edge.
#pragma once

#include <string>

#include "leftinv/layers/convolution.hpp"
#include "leftinv/random/random_linear.hpp"

namespace leftinv {
namespace detail {

template <int In, int Out, int Kernel, class TheWeights, class TheBias, bool Trained>
struct RandomFilters {
  using Weights = TheWeights;
  using Bias = TheBias;
  using Thawed = RandomFilters<In, Out, Kernel, Weights, Bias, true>;
  static constexpr Space input = any_image(In);
  static constexpr int window = Kernel;
  static constexpr int fan_in = In * Kernel * Kernel;

  static std::string name() {
    const std::string frozen =
        spelled("RandomConv", In, Out, Kernel, Weights::name(), Bias::name());
    return Trained ? spelled("Unfrozen", frozen) : frozen;
  }

  static constexpr Description describe(const Setting& setting) {
    const Violation broken = first_of(
        ConvTo<Out, Kernel>::describe(setting).violation,
        setting.input.height > 0 ? Violation{} : Violation{Rule::some_layer_must_give_the_size},
        needs(IsWhite<Weights>, "Gaussian weights"), check_draws<Weights, Bias>(fan_in, Out));
    return broken ? refusal(broken) : describe_draws(setting, Out);
  }

  struct Form : RandomDraws<fan_in, Weights, Bias, Trained> {
    static auto forward(auto& op, const auto& p, const auto& x) {
      const auto bias =
          p.bias.rows() > 0 ? p.bias : op.constant(Out, 1, [](int /*i*/, int /*j*/) { return 0; });
      return op.call("convolution", {p.weight, x, bias}, {op.input_space().width, Kernel});
    }
  };

  template <Setting S>
  static constexpr auto form() {
    return Form{};
  }
};

}  // namespace detail

template <int In, int Out, int Kernel = 3, class Weights = Gaussian<per_input(1)>,
          class Bias = NoBias>
struct RandomConv : detail::RandomFilters<In, Out, Kernel, Weights, Bias, false> {};

}  // namespace leftinv
