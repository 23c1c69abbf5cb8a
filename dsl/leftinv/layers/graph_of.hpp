// x -> (x, g(x)) across channels. It is injective for any g, since x is among the outputs.
#pragma once

#include <string>

#include "leftinv/language/analysis.hpp"
#include "leftinv/language/layer.hpp"

namespace leftinv {
namespace detail {

struct GraphForm {
  static auto forward(auto& op, const auto& p, const auto& x) {
    return op.concat(x, p.inner.evaluate(x));
  }
  static auto inverse(auto& op, const auto& /*p*/, const auto& y) {
    return y.slice(0, op.input_space().channels);
  }
};

}  // namespace detail

// G keeps its free weights under any demand, since it need not be injective.
template <class G>
struct GraphOf {
  using Inner = G;
  static constexpr Space input = detail::stated_input(detail::Leaves<G>{});

  static std::string name() { return "GraphOf<...>"; }

  static constexpr Setting inner_setting(const Setting& setting) {
    return {.input = setting.input, .context = setting.context};
  }

  static constexpr Description describe(const Setting& setting) {
    const detail::Summary g = detail::analyse<G>(inner_setting(setting)).summary;
    if (g.violation) return refusal(g.violation);
    const Space& x = setting.input;
    if (g.output.kind != x.kind || g.output.height != x.height || g.output.width != x.width) {
      return refusal(Violation{Rule::graph_needs_a_map_that_keeps_its_sites});
    }
    return {
        .output = x.with_channels(x.channels + g.output.channels)
                      .with_domain(detail::intervals::hull(x.domain, g.output.domain)),
        .injective = proved("x is among the outputs"),
        .onto = refuted("x decides the other outputs"),
        .off_range = OffRange::picks,
        .stretch = {1, g.stretch.upper < 1e100
                           ? detail::real::sqrt(1 + g.stretch.upper * g.stretch.upper) * (1 + 1e-14)
                           : Interval::infinity}};
  }

  // A G that states no size is taken to have as many outputs as inputs.
  static constexpr Space input_for(const Space& y) {
    return detail::completed(input, y.with_channels(y.channels / 2));
  }

  template <Setting S>
  static constexpr auto form() {
    return detail::GraphForm{};
  }
};

template <detail::IsLayer G>
constexpr GraphOf<G> graph_of(G /*map*/) {
  return {};
}

}  // namespace leftinv
