// y = x + branch(x), for any branch that keeps the shape of its input (He and others 2016).
#pragma once

#include <string>

#include "leftinv/language/chain.hpp"
#include "leftinv/language/layer.hpp"
#include "leftinv/layers/inner_shape.hpp"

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
    const Space& x = setting.input;
    if (const Violation broken = detail::violation_of_shape(branch, x)) return refusal(broken);
    const Fact free = unknown("its branch may cancel its input");
    return {.output = x.with_domain({}), .injective = free, .onto = free};
  }
  static auto forward(auto& /*op*/, const auto& p, const auto& x) {
    return x + p.inner.evaluate(x);
  }
};

}  // namespace leftinv
