// y = Wx + b, with the rows of W and b drawn independently from the model's seed and then frozen.
// Running it needs <leftinv/kernels.hpp>.
#pragma once

#include <span>
#include <string>
#include <type_traits>

#include "leftinv/language/blocks.hpp"
#include "leftinv/language/layer.hpp"
#include "leftinv/random/weights.hpp"

namespace leftinv {
namespace detail {

// `sources` is empty for a dense layer, and `bias` for a layer without one.
template <class Generator>
void draw_units(const UnitLaw& law, int units, std::span<double> weights, std::span<double> sources,
                std::span<double> bias, Generator& random);

template <class Weights, class Bias>
UnitLaw unit_law(int inputs) {
  return {inputs, Weights::parts(inputs), Weights::connection, Bias::variance, Bias::is_phase};
}

// A sparse unit has a slot for each connection that it could have: a weight, and in `source` the
// input that it reads. The number of inputs marks the end. Training moves no source.
template <class B>
struct RandomBlocks {
  BOOST_HANA_DEFINE_STRUCT(RandomBlocks, (B, weight), (B, source), (B, bias));
};

// Independent normal weights of one variance.
template <class Weights>
concept IsWhite = requires { Weights::variance; };

template <class Weights, class Bias>
constexpr Violation check_draws(int inputs, int units) {
  if (inputs <= 0 || units <= 0) return Violation{Rule::sizes_must_be_positive, units, inputs};
  return first_of(needs(inputs < 1 << 24, "inputs < 2^24"),
                  needs(1.0 * units * Weights::largest_degree(inputs) < 1 << 30, "weights < 2^30"),
                  Weights::check(inputs),
                  needs(Bias::variance == 0 || is_positive(Bias::variance), "bias variance >= 0"));
}

constexpr Description describe_draws(const Setting& setting, int units) {
  const int n = setting.input.channels;
  const Fact by_chance = unknown("it depends on the draws");
  return {.output = setting.input.with_channels(units).with_domain({}),
          .injective = units < n ? refuted("it has fewer outputs than inputs") : by_chance,
          .onto = units > n ? refuted("it has more outputs than inputs") : by_chance,
          .obstacle = Violation{Rule::random_weights_are_not_proved_injective}};
}

// The numbers of a layer whose units each see `Inputs` inputs.
template <int Inputs, class Weights, class Bias, bool Trained>
struct RandomDraws {
  static constexpr RandomBlocks<Block> blocks(const Setting& /*setting*/, const Space& output) {
    const int m = output.channels;
    const int slots = Weights::largest_degree(Inputs);
    return {{m, slots, {}, Trained},
            buffer(Weights::is_dense ? 0 : m, slots, {}, Holds::indices, Inputs + 1),
            {std::is_same_v<Bias, NoBias> ? 0 : m, 1, {}, Trained}};
  }

  static void draw(auto& blocks, auto& random, const Space& /*input*/, const Space& output) {
    draw_units(unit_law<Weights, Bias>(Inputs), output.channels, blocks.weight, blocks.source,
               blocks.bias, random);
  }
};

template <int Inputs, class Weights, class Bias, bool Trained>
struct RandomForm : RandomDraws<Inputs, Weights, Bias, Trained> {
  static auto forward(auto& op, const auto& p, const auto& x) {
    if constexpr (Weights::is_dense) {
      return p.bias.rows() == 0 ? op.product(p.weight, x) : op.affine(p.weight, x, p.bias);
    } else {
      return op.call("sparse_affine", {x, p.weight, p.source, p.bias});
    }
  }
};

template <int In, int Out, class TheWeights, class TheBias, bool Trained>
struct RandomLayer {
  using Weights = TheWeights;
  using Bias = TheBias;
  using Thawed = RandomLayer<In, Out, Weights, Bias, true>;
  static constexpr Space input{.channels = In, .kind = Space::Kind::vec};
  static constexpr int window = 1;
  static constexpr int fan_in = In;

  static std::string name() {
    const std::string frozen = spelled("RandomLinear", In, Out, Weights::name(), Bias::name());
    return Trained ? spelled("Unfrozen", frozen) : frozen;
  }

  static constexpr Description describe(const Setting& setting) {
    const Violation broken = check_draws<Weights, Bias>(In, Out);
    return broken ? refusal(broken) : describe_draws(setting, Out);
  }

  template <Setting S>
  static constexpr auto form() {
    return RandomForm<In, Weights, Bias, Trained>{};
  }
};

}  // namespace detail

template <int In, int Out, class Weights = Gaussian<>, class Bias = NoBias>
struct RandomLinear : detail::RandomLayer<In, Out, Weights, Bias, false> {};

template <int In, int Out, class Weights = Gaussian<>, class Bias = NoBias>
inline constexpr RandomLinear<In, Out, Weights, Bias> random_linear{};

}  // namespace leftinv
