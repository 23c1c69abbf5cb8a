// Declares that each sample comes with `Size` further numbers. Every conditioner after it reads
// them, through the embedding network, after its own input. Facts hold for each fixed context.
// The embedding gets (c - centre) / spread, and the first fit sets those two from its context.
#pragma once

#include <string>

#include "leftinv/language/analysis.hpp"
#include "leftinv/language/blocks.hpp"
#include "leftinv/language/chain.hpp"
#include "leftinv/language/layer.hpp"
#include "leftinv/language/placement.hpp"

namespace leftinv {
namespace detail {

// Whether to standardise the context, which the embedding's first layer decides. A fixed function,
// such as the sine of an angle, needs the numbers as given, and an ActNorm standardises them
// itself.
template <class... Ps>
constexpr bool wants_standard_input(List<Ps...> /*embedding*/) {
  bool decided = false;
  bool wants = true;
  [[maybe_unused]] const auto ask = [&]<class P>(P /*placed*/) {
    if (decided || role_of<typename P::Layer>() >= Role::space) return;
    decided = true;
    wants = P::parameter_count > 0;
    for_each_block(P::blocks,
                   [&](const char* /*name*/, const Block& block) { wants |= block.size() > 0; });
    if constexpr (requires { P::Form::start; }) wants &= P::Form::start != Start::standardising;
  };
  (ask(Ps{}), ...);
  return wants;
}

}  // namespace detail

template <int Size, class Embedding = Chain<>>
struct Context {
  using Inner = Embedding;
  static constexpr Role role = Role::context;
  static constexpr bool sees_channels = true;

  static std::string name() { return detail::spelled("Context", Size); }

  static constexpr Setting inner_setting(const Setting& /*setting*/) {
    return {.input = Vec<Size>::space};
  }

  static constexpr Description describe(const Setting& setting) {
    if (Size <= 0) return refusal(Violation{Rule::sizes_must_be_positive, Size, Size});
    if (!setting.at_start || setting.context > 0) {
      return refusal(Violation{Rule::context_must_come_first_and_once});
    }
    const detail::Summary embedding = detail::analyse<Inner>(inner_setting(setting)).summary;
    if (embedding.violation) return refusal(embedding.violation);
    if (embedding.output.kind != Space::Kind::vec) {
      return refusal({Rule::layer_needs_another_kind_of_space, "Vec"});
    }
    Description description = detail::identity(setting);
    description.context_size = Size;
    description.context_features = embedding.output.channels;
    return description;
  }

  template <class B>
  struct Blocks {
    BOOST_HANA_DEFINE_STRUCT(Blocks, (B, centre), (B, spread), (B, ready));
  };
  static constexpr Blocks<Block> blocks(const Setting& /*setting*/, const Space& /*output*/) {
    const int used =
        detail::wants_standard_input(detail::place<Inner, inner_setting({})>()) ? 1 : 0;
    return {buffer(used * Size, 1, {}),
            buffer(used * Size, 1, Fill::constant(1), Holds::positive_numbers),
            buffer(used, 1, {})};
  }

  static auto features(auto& op, const auto& p, const auto& c) {
    if (p.spread.rows() == 0) return p.inner.evaluate(c);
    const auto standard = [](auto v, auto centre, auto spread) { return (v - centre) / spread; };
    return p.inner.evaluate(op.map(standard, c, p.centre, p.spread));
  }
  static auto forward(auto& /*op*/, const auto& /*p*/, const auto& x) { return x; }
  static auto inverse(auto& /*op*/, const auto& /*p*/, const auto& y) { return y; }
};

}  // namespace leftinv
