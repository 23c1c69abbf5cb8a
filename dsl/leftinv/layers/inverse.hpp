// The left inverse of an injective network, as a layer.
#pragma once

#include <string>

#include "leftinv/language/backwards.hpp"
#include "leftinv/language/layer.hpp"

namespace leftinv {

template <class F>
struct Inverse {
  using Inner = F;
  static constexpr bool sees_channels = true;

  static constexpr Setting inner_setting(const Setting& setting) {
    return {.input = detail::input_giving<F>(setting.input),
            .demand = setting.demanded() ? Demand::injective : Demand::none,
            .context = setting.context,
            .ratio = setting.ratio};
  }

  static constexpr Space input = [] {
    const Space stated = detail::stated_input(detail::Leaves<F>{});
    const Setting setting{.input = detail::input_of<F>()};
    const detail::Summary f = detail::analyse<F>(setting).summary;
    // F alone may break a rule just because it has no size. The layer before then gives one.
    if (f.violation) return Space{};
    if (stated.kind == Space::Kind::any) {
      return stated.with_domain({}).with_channels(f.output.channels);
    }
    // A left inverse takes any value, and the inverse of a bijection only those of its range.
    return f.injective.proved() && f.fills.proved() ? f.output : f.output.with_domain({});
  }();

  static std::string name() { return "Inverse<...>"; }

  static constexpr Description describe(const Setting& setting) {
    const detail::Summary f = detail::analyse<F>(inner_setting(setting)).summary;
    if (f.obstacle) return refusal(f.obstacle);
    if (const Violation other = detail::mismatch(f.output.with_domain({}), setting.input))
      return refusal(other);
    const bool covers = setting.input.holds_values_of(f.output);
    if (f.fills.proved()) {
      if (!f.output.holds_values_of(setting.input)) {
        return refusal(Violation{Rule::values_must_lie_in_the_domain});
      }
      const char* const reason = "the inverse of a bijection";
      return {.output = f.input,
              .injective = proved(reason),
              .onto = covers ? proved(reason) : refuted("its input is restricted"),
              .off_range = f.input.is_whole() ? OffRange::defined : OffRange::unknown,
              .has_log_det = true,
              .stretch = f.stretch.inverted(),
              .is_adjustable = f.is_adjustable};
    }
    // Off the range of F, its left inverse may leave the domain of F.
    const char* const reason = "a left inverse";
    return {.output = f.input.with_domain({}),
            .injective = unknown(reason),
            .onto = covers && f.input.is_whole() ? proved(reason) : unknown(reason),
            .obstacle =
                Violation{Rule::left_inverse_is_not_injective, f.input.size(), f.output.size()}};
  }

  // A left inverse may have no value off the range, as that of tanh has none at 2.
  static constexpr bool is_defined_on(const Setting& setting, const Description& description) {
    return description.injective.proved() ||
           detail::inverse_is_defined<F>(inner_setting(setting), setting.input.domain);
  }

  static constexpr Space input_for(const Space& output) {
    return detail::analyse<F>({.input = detail::input_of<F>(output)})
        .summary.output.with_domain({});
  }

  static auto forward(auto& /*op*/, const auto& p, const auto& x) { return p.inner.inverse(x); }
  static auto inverse(auto& /*op*/, const auto& p, const auto& y) { return p.inner.forward(y); }
};

template <detail::IsLayer F>
constexpr Inverse<F> inverse(F /*layer*/) {
  return {};
}

}  // namespace leftinv
