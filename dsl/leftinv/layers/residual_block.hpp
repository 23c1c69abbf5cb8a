// y = x + branch(x), for any branch that keeps the shape of its input (He and others 2016).
#pragma once

#include <string>

#include "leftinv/language/chain.hpp"
#include "leftinv/language/layer.hpp"

namespace leftinv {

// Nothing is proved of it. For a residual layer that is a bijection, see Residual.
template <class... Layers>
struct ResidualBlock {
  using Inner = Chain<Layers...>;
  using Added = Inner;
  static constexpr Space input =
      detail::input_of<Inner>({}).with_domain({});  // the branch checks the domain

  static std::string name() { return "ResidualBlock<...>"; }
  static constexpr Setting inner_setting(const Setting& setting) {
    return {.input = setting.input, .context = setting.context};
  }
  static constexpr Description describe(const Setting& setting) {
    const detail::Summary branch = detail::analyse<Inner>(inner_setting(setting)).summary;
    if (branch.violation) return refusal(branch.violation);
    const Space& x = setting.input;
    const Space& y = branch.output;
    if (y.kind != x.kind || y.channels != x.channels || y.height != x.height ||
        y.width != x.width) {
      return refusal(Violation{Rule::inner_network_must_keep_its_space});
    }
    const Fact free = unknown("its branch may cancel its input");
    return {.output = x.with_domain({}), .injective = free, .onto = free};
  }
  static auto forward(auto& /*op*/, const auto& p, const auto& x) {
    return x + p.inner.evaluate(x);
  }
};

}  // namespace leftinv
