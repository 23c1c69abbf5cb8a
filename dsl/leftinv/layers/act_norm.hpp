// y = spread (x exp(s) + t) + centre for each channel (Kingma and Dhariwal 2018). The first fit
// sets centre and spread from its data, so that s and t are of order one in any units. If the
// data reach it from the input side, `ready` is 2 and y = (spread x + centre) exp(s) + t.
#pragma once

#include <array>
#include <string>

#include "leftinv/language/blocks.hpp"
#include "leftinv/language/layer.hpp"
#include "leftinv/layers/factors.hpp"

namespace leftinv {

struct ActNorm {
  static constexpr Start start = Start::standardising;

  static std::string name() { return "ActNorm"; }
  static constexpr Description describe(const Setting& setting) {
    return bijection(setting, "every scale is positive");
  }

  template <class B>
  struct Blocks {
    BOOST_HANA_DEFINE_STRUCT(Blocks, (B, log_scale), (B, shift), (B, centre), (B, spread),
                             (B, ready));
  };
  static constexpr Blocks<Block> blocks(const Setting& /*setting*/, const Space& output) {
    const int n = output.channels;
    return {{n},
            {n},
            buffer(n, 1, {}),
            buffer(n, 1, Fill::constant(1), Holds::positive_numbers),
            buffer(1, 1, {})};
  }

  static auto scale_and_offset(auto& op, const auto& p, int sites) {
    const auto prepare = [](auto s, auto t, auto centre, auto spread, auto ready) {
      const auto a = detail::log_scale(s);
      const auto offset = if_less(1.5, ready, centre * exp(a) + t, spread * t + centre);
      return std::array{spread * exp(a), offset, log(spread) + a};
    };
    const auto [scale, offset, log_det] =
        op.map(prepare, p.log_scale, p.shift, p.centre, p.spread, p.ready);
    op.add_log_det(log_det, sites);
    return std::array{op.expose("scale", scale), op.expose("offset", offset)};
  }
  static auto forward(auto& op, const auto& p, const auto& x) {
    const auto [scale, offset] = scale_and_offset(op, p, x.sites());
    return op.map([](auto v, auto a, auto b) { return v * a + b; }, x, scale, offset);
  }
  static auto inverse(auto& op, const auto& p, const auto& y) {
    const auto [scale, offset] = scale_and_offset(op, p, y.sites());
    return op.map([](auto v, auto a, auto b) { return (v - b) / a; }, y, scale, offset);
  }
};

inline constexpr ActNorm act_norm{};

}  // namespace leftinv
