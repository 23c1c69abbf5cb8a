// The same numbers in another space of vectors or images, in the order channel, row, column.
#pragma once

#include <string>

#include "leftinv/language/layer.hpp"

namespace leftinv {

template <class From, class To>
struct Reshape {
  static constexpr Space input = From::space;
  static constexpr bool flattens =
      input.kind == Space::Kind::image && To::space.kind == Space::Kind::vec;

  static std::string name() {
    return detail::spelled("Reshape", to_string(From::space), to_string(To::space));
  }

  static constexpr Description describe(const Setting& setting) {
    for (const Space& space : {From::space, To::space}) {
      if (space.kind == Space::Kind::field) {
        return refusal({Rule::layer_needs_another_kind_of_space, "Vec or Image"});
      }
      const bool has_sides =
          space.kind == Space::Kind::vec || (space.height > 0 && space.width > 0);
      if (space.channels <= 0 || !has_sides) {
        return refusal(Violation{Rule::sizes_must_be_positive, To::space.size(), input.size()});
      }
    }
    if (To::space.size() != input.size()) {
      return refusal(Violation{Rule::reshape_must_keep_the_size, input.size(), To::space.size()});
    }
    if (!To::space.holds_values_of(setting.input.with_channels(To::space.channels))) {
      return refusal(Violation{Rule::values_must_lie_in_the_domain});
    }
    Description description = rearrangement(setting, "the same numbers");
    description.output = To::space.with_domain(setting.input.domain);
    return detail::with_stretch(description, detail::isometry);
  }

  static auto forward(auto& op, const auto& /*p*/, const auto& x) {
    return op.reshape(x, To::space.channels, input.size() / To::space.channels);
  }
  static auto inverse(auto& op, const auto& /*p*/, const auto& y) {
    return op.reshape(y, input.channels, input.size() / input.channels);
  }
};

template <class TheImage>
using Flatten = Reshape<TheImage, Vec<TheImage::space.size()>>;

template <class TheImage>
using Unflatten = Reshape<Vec<TheImage::space.size()>, TheImage>;

template <class From, class To>
inline constexpr Reshape<From, To> reshape{};

}  // namespace leftinv
