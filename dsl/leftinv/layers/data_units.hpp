// y = spread x + centre, with one spread for all channels, so that distances keep their ratios. It
// ends an injective flow: the first fit sets it from the data, and the layers before it then learn
// the same in any units. On a restricted domain, which fixes the units, it is the identity.
#pragma once

#include <string>

#include "leftinv/language/blocks.hpp"
#include "leftinv/language/layer.hpp"

namespace leftinv::detail {

struct DataUnits {
  static constexpr Start start = Start::standardising;

  static std::string name() { return "Units"; }
  static constexpr Description describe(const Setting& setting) {
    return setting.input.is_whole() ? bijection(setting, "its scale is positive")
                                    : rearrangement(setting, "the identity");
  }

  template <class B>
  struct Blocks {
    BOOST_HANA_DEFINE_STRUCT(Blocks, (B, centre), (B, spread), (B, ready));
  };
  static constexpr Blocks<Block> blocks(const Setting& /*setting*/, const Space& output) {
    const int used = output.is_whole() ? 1 : 0;
    return {buffer(used * output.channels, 1, {}),
            buffer(used, 1, Fill::constant(1), Holds::positive_numbers), buffer(used, 1, {})};
  }

  static auto forward(auto& op, const auto& p, const auto& x) {
    if (p.spread.rows() == 0) return x;
    op.add_log_det(log(p.spread), x.rows() * x.sites());
    return op.map([](auto v, auto a, auto b) { return v * a + b; }, x, p.spread, p.centre);
  }
  static auto inverse(auto& op, const auto& p, const auto& y) {
    if (p.spread.rows() == 0) return y;
    op.add_log_det(log(p.spread), y.rows() * y.sites());
    return op.map([](auto v, auto a, auto b) { return (v - b) / a; }, y, p.spread, p.centre);
  }
};

}  // namespace leftinv::detail
