// u(x) -> (u(x), x), so that layers which treat all nodes alike can tell them apart.
#pragma once

#include <string>

#include "leftinv/language/layer.hpp"
#include "leftinv/layers/on.hpp"
#include "leftinv/operators/grid_precision.hpp"

namespace leftinv {

struct WithCoordinates {
  static std::string name() { return "WithCoordinates"; }

  static constexpr Description describe(const Setting& setting) {
    const Space& input = setting.input;
    if (const Violation broken = detail::unless_a_field(input)) return refusal(broken);
    return {.output = input.with_channels(input.channels + input.dim).with_domain({}),
            .injective = proved("u is among the outputs"),
            .onto = refuted("the coordinates are fixed")};
  }

  static auto forward(auto& op, const auto& /*p*/, const auto& u) {
    const auto& grid = op.grid();
    for (int axis = 0; axis < grid.dim(); ++axis) detail::require_held_coordinates(op, axis);
    const auto coordinate = [&](int axis, int i) { return grid.node(i, axis); };
    return op.concat(u, op.constant(op.input_space().dim, grid.size(), coordinate));
  }
  static auto inverse(auto& op, const auto& /*p*/, const auto& z) {
    return z.slice(0, op.input_space().channels);
  }
};

inline constexpr WithCoordinates with_coordinates{};

}  // namespace leftinv
