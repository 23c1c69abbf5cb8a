// Trades resolution for channels: y_(c F + u) F + v (r, s) = x_c(r F + u, s F + v).
#pragma once

#include <string>
#include <vector>

#include "leftinv/language/layer.hpp"

namespace leftinv {
namespace detail {

// F x F pixels become channels, and back.
constexpr Space squeezed(Space x, int factor) {
  if (factor <= 0) return x;
  x.channels *= factor * factor;
  x.height /= factor;
  x.width /= factor;
  return x;
}

constexpr Space unsqueezed(Space x, int factor) {
  if (factor <= 0) return x;
  x.channels /= factor * factor;
  x.height *= factor;
  x.width *= factor;
  return x;
}

constexpr Description describe_squeeze(const Setting& setting, int factor, Description bijective) {
  const Space& x = setting.input;
  if (factor <= 0) return refusal(Violation{Rule::sizes_must_be_positive, factor, factor});
  if (x.size() <= 0 || x.height <= 0)
    return refusal(Violation{Rule::some_layer_must_give_the_size});
  if (x.height % factor != 0 || x.width % factor != 0) {
    Violation violation{Rule::image_sides_must_be_multiples_of_the_factor};
    append_number(violation.text, x.height);
    append_number(violation.text += " x ", x.width);
    append_number(violation.text += " by ", factor);
    return refusal(violation);
  }
  bijective.output = squeezed(bijective.output, factor);
  return bijective;
}

constexpr Description describe_unsqueeze(const Setting& setting, int factor,
                                         Description bijective) {
  const Space& x = setting.input;
  if (factor <= 0) return refusal(Violation{Rule::sizes_must_be_positive, factor, factor});
  if (x.size() <= 0 || x.height <= 0)
    return refusal(Violation{Rule::some_layer_must_give_the_size});
  if (x.channels % (factor * factor) != 0) {
    return refusal(
        Violation{Rule::m_channels_must_be_a_multiple_of_n, x.channels, factor * factor});
  }
  bijective.output = unsqueezed(bijective.output, factor);
  return bijective;
}

// Moves x between the spaces `fine` and `coarse`, to the one that it is not in.
auto exchange_depth(auto& op, const auto& x, const Space& fine, const Space& coarse,
                    bool to_coarse) {
  const int factor = fine.height / coarse.height;
  const int sites = coarse.height * coarse.width;
  std::vector<int> order(fine.size());
  for (int i = 0; i < fine.size(); ++i) {
    const int channel = i / sites;
    const int row = i % sites / coarse.width * factor + channel / factor % factor;
    const int column = i % coarse.width * factor + channel % factor;
    const int j = (channel / (factor * factor) * fine.height + row) * fine.width + column;
    order[to_coarse ? i : j] = to_coarse ? j : i;
  }
  const Space& target = to_coarse ? coarse : fine;
  return op.reshape(op.reshape(x, fine.size(), 1).pick(order), target.channels,
                    target.height * target.width);
}

}  // namespace detail

template <int Factor = 2>
struct Squeeze {
  static constexpr Space input{.kind = Space::Kind::image};

  static std::string name() { return detail::spelled("Squeeze", Factor); }
  static constexpr Space input_for(const Space& y) { return detail::unsqueezed(y, Factor); }
  static constexpr Description describe(const Setting& setting) {
    return detail::describe_squeeze(
        setting, Factor,
        detail::with_stretch(rearrangement(setting, "a permutation"), detail::isometry));
  }
  static auto forward(auto& op, const auto& /*p*/, const auto& x) {
    return detail::exchange_depth(op, x, op.input_space(), op.output_space(), true);
  }
  static auto inverse(auto& op, const auto& /*p*/, const auto& y) {
    return detail::exchange_depth(op, y, op.input_space(), op.output_space(), false);
  }
};

template <int Factor = 2>
struct Unsqueeze {
  static constexpr Space input{.kind = Space::Kind::image};

  static std::string name() { return detail::spelled("Unsqueeze", Factor); }
  static constexpr Space input_for(const Space& y) { return detail::squeezed(y, Factor); }
  static constexpr Description describe(const Setting& setting) {
    return detail::describe_unsqueeze(
        setting, Factor,
        detail::with_stretch(rearrangement(setting, "a permutation"), detail::isometry));
  }
  static auto forward(auto& op, const auto& /*p*/, const auto& x) {
    return detail::exchange_depth(op, x, op.output_space(), op.input_space(), false);
  }
  static auto inverse(auto& op, const auto& /*p*/, const auto& y) {
    return detail::exchange_depth(op, y, op.output_space(), op.input_space(), true);
  }
};

template <int Factor = 2>
inline constexpr Squeeze<Factor> squeeze{};
template <int Factor = 2>
inline constexpr Unsqueeze<Factor> unsqueeze{};

}  // namespace leftinv
