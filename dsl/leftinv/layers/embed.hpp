// x -> (x, 0), from n channels to m. The left inverse drops the padding.
#pragma once

#include <string>

#include "leftinv/language/layer.hpp"

namespace leftinv {

template <int N, int M>
struct Embed {
  static constexpr Space input{.channels = N};

  static std::string name() { return detail::spelled("Embed", N, M); }

  static constexpr Description describe(const Setting& setting) {
    if (N <= 0) return refusal(Violation{Rule::sizes_must_be_positive, M, N});
    if (M < N) return refusal(Violation{Rule::embed_needs_m_at_least_n, M, N});
    if (M == N) return rearrangement(setting, "the identity");
    const Interval values = detail::intervals::hull(setting.input.domain, Interval::point(0));
    return {.output = setting.input.with_channels(M).with_domain(values),
            .injective = proved("x is among the outputs"),
            .onto = refuted("the padding is zero"),
            .off_range = OffRange::picks};
  }

  static auto forward(auto& /*op*/, const auto& /*p*/, const auto& x) { return x.padded(M); }
  static auto inverse(auto& /*op*/, const auto& /*p*/, const auto& y) { return y.slice(0, N); }
};

template <int N, int M>
inline constexpr Embed<N, M> embed{};

}  // namespace leftinv
