// y_i = x_order(i): layers that reorder channels.
#pragma once

#include <array>
#include <cstddef>
#include <string>

#include "leftinv/language/blocks.hpp"
#include "leftinv/language/layer.hpp"

namespace leftinv {
namespace detail {

// Where each index stands in `order`, or -1.
template <std::size_t N>
constexpr std::array<int, N> positions_in(const std::array<int, N>& order) {
  std::array<int, N> positions{};
  positions.fill(-1);
  for (std::size_t i = 0; i < N; ++i) {
    const auto index = static_cast<std::size_t>(order[i]);
    if (index < N) positions[index] = static_cast<int>(i);
  }
  return positions;
}

}  // namespace detail

struct Reverse {
  static constexpr bool sees_channels = true;

  static std::string name() { return "Reverse"; }
  static constexpr Description describe(const Setting& setting) {
    return detail::permutation(setting, [&](int i) { return setting.input.channels - 1 - i; });
  }
  static auto forward(auto& /*op*/, const auto& /*p*/, const auto& x) { return x.reversed(); }
  static auto inverse(auto& /*op*/, const auto& /*p*/, const auto& y) { return y.reversed(); }
};

template <int... Order>
struct Permute {
  static constexpr Space input{.channels = sizeof...(Order)};
  static constexpr bool sees_channels = true;

  static std::string name() { return detail::spelled("Permute", Order...); }
  static constexpr Description describe(const Setting& setting) {
    for (const int position : positions) {
      if (position < 0) return refusal(Violation{Rule::permutation_needs_each_index_once});
    }
    if (setting.input.channels != input.channels) return {};
    return detail::permutation(setting, [](int i) { return order[static_cast<std::size_t>(i)]; });
  }
  static auto forward(auto& /*op*/, const auto& /*p*/, const auto& x) { return x.pick(order); }
  static auto inverse(auto& /*op*/, const auto& /*p*/, const auto& y) { return y.pick(positions); }

 private:
  static constexpr std::array order{Order...};
  static constexpr std::array positions = detail::positions_in(order);
};

// The order is drawn from the model's seed and saved with it.
template <>
struct Permute<> {
  static std::string name() { return "Permute<>"; }
  static constexpr Description describe(const Setting& setting) {
    return detail::with_stretch(rearrangement(setting, "a permutation"), detail::isometry);
  }

  template <class B>
  struct Blocks {
    BOOST_HANA_DEFINE_STRUCT(Blocks, (B, order));
  };
  static constexpr Blocks<Block> blocks(const Setting& /*setting*/, const Space& output) {
    return {buffer(output.channels, 1, Fill::permutation(), Holds::a_permutation)};
  }
  static auto forward(auto& op, const auto& p, const auto& x) { return op.permute(x, p.order); }
  static auto inverse(auto& op, const auto& p, const auto& y) { return op.unpermute(y, p.order); }
};

inline constexpr Reverse reverse{};
template <int... Order>
inline constexpr Permute<Order...> permute{};

}  // namespace leftinv
