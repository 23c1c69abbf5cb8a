// x -> (x, 0), from n channels to m. The left inverse drops the padding.
#pragma once

#include <string>

#include "leftinv/language/layer.hpp"

namespace leftinv {

template <int N, int M>
struct Embed {
  static constexpr Space input{.channels = N};
  static constexpr bool sees_channels = true;

  static std::string name() { return detail::spelled("Embed", N, M); }

  static constexpr Description describe(const Setting& setting) {
    if (N <= 0) return refusal(Violation{Rule::sizes_must_be_positive, M, N});
    if (M < N) return refusal(Violation{Rule::embed_needs_m_at_least_n, M, N});
    if (M == N) return detail::identity(setting);
    const Space& x = setting.input;
    const Interval zero = Interval::point(0);
    const auto domain_for = [&](int i) { return i < N ? x.domain_of(i) : zero; };
    return {.output = x.is_uniform()
                          ? x.with_channels(M).with_domain(detail::intervals::hull(x.domain, zero))
                          : x.with_channels(M).with_domains(domain_for),
            .injective = proved("x is among the outputs"),
            .onto = refuted("the padding is zero"),
            .off_range = OffRange::picks,
            .stretch = detail::isometry};
  }

  static auto forward(auto& /*op*/, const auto& /*p*/, const auto& x) { return x.padded(M); }
  static auto inverse(auto& /*op*/, const auto& /*p*/, const auto& y) { return y.slice(0, N); }
};

template <int N, int M>
inline constexpr Embed<N, M> embed{};

}  // namespace leftinv
