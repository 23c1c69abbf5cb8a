// y_i = formula(x_i), with the formula's trained symbols separate for each channel.
#pragma once

#include <string>

#include "leftinv/language/blocks.hpp"
#include "leftinv/language/layer.hpp"
#include "leftinv/layers/by_channel.hpp"
#include "leftinv/layers/law.hpp"

namespace leftinv {
namespace detail {

template <class B>
struct LawBlocks {
  BOOST_HANA_DEFINE_STRUCT(LawBlocks, (B, symbols));
};

template <class TheLaw, Interval Domain>
struct ElementwiseOn {
  static constexpr LawBlocks<Block> blocks(const Setting& /*setting*/, const Space& output) {
    return {{.rows = TheLaw::trained * output.channels}};
  }
  static auto forward(auto& op, const auto& p, const auto& x) {
    return TheLaw::template forward<Domain>(op, x, p.symbols, x);
  }
  static auto inverse(auto& op, const auto& p, const auto& y) {
    return TheLaw::template inverse<Domain>(op, y, p.symbols, y);
  }
  static std::string inverse_text()
    requires requires { TheLaw::formula; }
  {
    return "x = " + leftinv::inverse_text(TheLaw::formula, Domain) + "\n";
  }
};

}  // namespace detail

template <auto Formula>
struct Elementwise {
  static constexpr auto formula = Formula;
  static constexpr bool sees_channels = true;
  static constexpr bool is_costly = Law<Formula>::is_costly;

  static std::string name() {
    return detail::spelled("Elementwise", detail::signature_of(Formula));
  }
  static constexpr Description describe(const Setting& setting) {
    if (Law<Formula>::conditioned > 0) {
      return refusal(Violation{Rule::conditioned_symbol_needs_a_coupling});
    }
    return detail::describe_by_channel<Law<Formula>>(setting.input);
  }
  template <Setting S>
  static constexpr auto form() {
    if constexpr (S.input.is_uniform()) {
      return detail::ElementwiseOn<Law<Formula>, S.input.domain>{};
    } else {
      return detail::ElementwiseOn<detail::ByChannel<Law<Formula>, S.input>, Interval{}>{};
    }
  }
};

template <auto Formula>
inline constexpr Elementwise<Formula> elementwise{};

}  // namespace leftinv
