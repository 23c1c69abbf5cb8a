// Means over the pixels of an image, channel by channel.
#pragma once

#include <string>

#include "leftinv/language/layer.hpp"
#include "leftinv/layers/squeeze.hpp"

namespace leftinv {
namespace detail {

constexpr Description describe_means(const Setting& setting, const Space& output) {
  const bool shrinks = output.size() < setting.input.size();
  // A rounded mean may reach an open end, or pass a closed one.
  return {.output = output.with_domain({}),
          .injective = shrinks ? refuted("it has fewer outputs than inputs") : unknown("a mean"),
          .onto = setting.input.is_whole() ? proved("a constant block has any mean")
                                           : refuted("its input is restricted")};
}

// The mean of each `run` neighbours on an axis of `length` sites, which lie `inner` sites apart.
auto means_along(auto& op, const auto& x, int length, int run, int inner) {
  const auto entry = [&](int i, int j) { return j / run == i ? 1.0 / run : 0.0; };
  return op.call("along_axis", {x, op.constant(length / run, length, entry)}, {inner});
}

auto block_means(auto& op, const auto& x, int rows, int columns) {
  const Space& in = op.input_space();
  return means_along(op, means_along(op, x, in.height, rows, in.width), in.width, columns, 1);
}

}  // namespace detail

// The mean of each square of Side x Side pixels. The squares do not overlap.
template <int Side = 2>
struct AveragePool {
  static constexpr Space input{.kind = Space::Kind::image};
  static constexpr int pooled_side = Side;

  static std::string name() { return detail::spelled("AveragePool", Side); }
  static constexpr Description describe(const Setting& setting) {
    const Description squares = detail::describe_squeeze(setting, Side, {.output = setting.input});
    if (squares.violation) return squares;
    return detail::describe_means(setting, squares.output.with_channels(setting.input.channels));
  }
  static auto forward(auto& op, const auto& /*p*/, const auto& x) {
    return detail::block_means(op, x, Side, Side);
  }
};

// The mean of all pixels: a vector with a number for each channel.
struct GlobalAveragePool {
  static constexpr Space input{.kind = Space::Kind::image};

  static std::string name() { return "GlobalAveragePool"; }
  static constexpr Description describe(const Setting& setting) {
    const Space& x = setting.input;
    if (x.height <= 0) return refusal(Violation{Rule::some_layer_must_give_the_size});
    return detail::describe_means(setting, {.channels = x.channels, .kind = Space::Kind::vec});
  }
  static auto forward(auto& op, const auto& /*p*/, const auto& x) {
    return detail::block_means(op, x, op.input_space().height, op.input_space().width);
  }
};

}  // namespace leftinv
