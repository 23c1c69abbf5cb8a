// A user's header: a layer with rules that the library does not list.
#pragma once

#include <leftinv/dsl.hpp>
#include <string>

LEFTINV_RULE(window_must_fit_the_input_that_it_looks_at, m_n);
LEFTINV_RULE(window_must_not_be_empty, none);
LEFTINV_RULE(window_must_keep_every_channel, text);

namespace own_rules {

template <int M>
struct Window {
  static std::string name() { return "Window<" + std::to_string(M) + ">"; }
  static constexpr leftinv::Description describe(const leftinv::Setting& setting) {
    using leftinv::Violation;
    const int n = setting.input.channels;
    if (M < 1) return refusal(Violation{window_must_not_be_empty});
    if (M > n) return refusal(Violation{window_must_fit_the_input_that_it_looks_at, M, n});
    if (M == n) return rearrangement(setting, "it keeps every channel");
    return {.output = setting.input.with_channels(M),
            .injective = leftinv::unknown("it drops channels"),
            .obstacle = {window_must_keep_every_channel, "widen it"}};
  }
  static auto forward(auto& /*op*/, const auto& /*p*/, const auto& x) { return x.slice(0, M); }
  static auto inverse(auto& /*op*/, const auto& /*p*/, const auto& y) { return y; }
};

}  // namespace own_rules
