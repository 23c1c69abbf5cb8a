// The identity on a stated space. First in a chain it gives the input its size and domain; later
// it checks what arrives, and states the domain that "onto" refers to.
#pragma once

#include <string>

#include "leftinv/language/layer.hpp"

namespace leftinv {
namespace detail {

constexpr Violation unless_a_field(const Space& space) {
  if (space.kind == Space::Kind::field && space.dim >= 1 && space.dim <= 3) return {};
  return {Rule::layer_needs_another_kind_of_space, "Field of dimension 1, 2 or 3"};
}

// Every network on fields has a layer that states the field, and that layer asks this.
void require_fitting_grid(auto& op) {
  const int dim = op.input_space().dim;
  op.require(op.grid().dim() == dim, "expected a grid of dimension ", dim,
             ", found one of dimension ", op.grid().dim());
}

}  // namespace detail

template <class TheSpace>
struct On {
  static constexpr Space input = TheSpace::space;
  static constexpr Role role = Role::space;
  static constexpr bool sees_channels = true;

  static std::string name() { return detail::spelled("On", to_string(input)); }
  static constexpr Description describe(const Setting& setting) {
    if (input.channels <= 0 ||
        (input.kind == Space::Kind::image && (input.height <= 0 || input.width <= 0))) {
      return refusal(Violation{Rule::sizes_must_be_positive, input.channels, input.channels});
    }
    if (input.kind == Space::Kind::field && detail::unless_a_field(input)) {
      return refusal(detail::unless_a_field(input));
    }
    return detail::declaration(setting, input);
  }
  static auto forward(auto& op, const auto& /*p*/, const auto& x) {
    if constexpr (input.kind == Space::Kind::field) detail::require_fitting_grid(op);
    return x;
  }
  static auto inverse(auto& /*op*/, const auto& /*p*/, const auto& y) { return y; }
};

template <class TheSpace>
inline constexpr On<TheSpace> on{};

}  // namespace leftinv
