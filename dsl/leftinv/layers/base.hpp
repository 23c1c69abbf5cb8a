// Base<Distribution> declares the law of a network's input. A distribution has a support, a log
// density, and a map from noise: standard normal rows, then rows that are uniform on (0, 1).
#pragma once

#include <array>
#include <string>

#include "leftinv/language/blocks.hpp"
#include "leftinv/language/layer.hpp"
#include "leftinv/language/noise.hpp"
#include "leftinv/layers/factors.hpp"

namespace leftinv {

struct Normal {
  static constexpr Space input{};
  static constexpr Noise noise(int n) { return {n, 0}; }
  static std::string name() { return "Normal"; }

  static constexpr auto of_entry(const auto& z) {
    constexpr double half_log_two_pi = 0.91893853320467274;
    return -0.5 * (z * z) - half_log_two_pi;
  }
  static auto log_density(auto& op, const auto& /*p*/, const auto& z) {
    return sum(op.map([](auto entry) { return of_entry(entry); }, z));
  }
  static auto from_noise(auto& /*op*/, const auto& /*p*/, const auto& noise) { return noise; }
};

template <Interval Support = Interval::closed(0, 1)>
  requires(Support.low < Support.high && Support.high - Support.low < Interval::infinity)
struct Uniform {
  static constexpr Space input{.domain = Support};
  static constexpr Noise noise(int n) { return {0, n}; }
  static std::string name() { return detail::spelled("Uniform", to_string(Support)); }

  static auto log_density(auto& op, const auto& /*p*/, const auto& z) {
    // The product with z keeps a NaN.
    const auto each = [](auto entry, auto log_length) { return 0 * entry - log_length; };
    return sum(op.map(each, z, log(op.constant(Support.high - Support.low))));
  }
  static auto from_noise(auto& /*op*/, const auto& /*p*/, const auto& u) {
    return Support.low + (Support.high - Support.low) * u;
  }
};

// sum_k softmax(logits)_k N(mean_k, diag(scale_k)^2), all trained.
template <int Components>
  requires(Components > 0)
struct GaussianMixture {
  static constexpr Space input{.kind = Space::Kind::vec};
  static constexpr Noise noise(int n) { return {n, 1}; }
  static std::string name() { return detail::spelled("GaussianMixture", Components); }

  template <class B>
  struct Blocks {
    BOOST_HANA_DEFINE_STRUCT(Blocks, (B, logits), (B, means), (B, log_scales));
  };
  static constexpr Blocks<Block> blocks(const Setting& /*setting*/, const Space& output) {
    const int all = Components * output.channels;
    return {{Components}, {all, 1, Fill::normal(1)}, {all}};
  }

  static auto log_density(auto& op, const auto& p, const auto& z) {
    const int n = z.rows();
    const auto log_weights = normalised(op, p);
    const auto each = [](auto entry, auto mean, auto inverse_scale, auto log_scale) {
      return Normal::of_entry((entry - mean) * inverse_scale) - log_scale;
    };
    const auto log_scales = clipped(op, p);
    return log_sum_exp(op, [&](int k) {
      return log_weights.slice(k, 1) +
             sum(op.map(each, z, p.means.slice(k * n, n), exp(-log_scales).slice(k * n, n),
                        log_scales.slice(k * n, n)));
    });
  }

  static auto from_noise(auto& op, const auto& p, const auto& noise) {
    const int n = noise.rows() - 1;
    const auto component = [&](int k) {
      return p.means.slice(k * n, n) + exp(clipped(op, p)).slice(k * n, n) * noise.slice(0, n);
    };
    const auto choose = [](auto u, auto edge, auto early, auto late) {
      return if_less(u, edge, early, late);
    };
    auto z = component(0);
    auto edge = op.constant(0);
    for (int k = 1; k < Components; ++k) {
      edge = edge + exp(normalised(op, p)).slice(k - 1, 1);
      z = op.map(choose, noise.slice(n, 1), edge, z, component(k));
    }
    return z;
  }

 private:
  static auto log_sum_exp(auto& op, const auto& term) {
    const auto both = [](auto a, auto b) {
      return if_less(a, b, b, a) + softplus(if_less(a, b, a - b, b - a));
    };
    auto total = term(0);
    for (int k = 1; k < Components; ++k) total = op.map(both, total, term(k));
    return total;
  }
  static auto normalised(auto& op, const auto& p) {
    return p.logits - log_sum_exp(op, [&](int k) { return p.logits.slice(k, 1); });
  }
  static auto clipped(auto& op, const auto& p) {
    return op.map([](auto raw) { return detail::log_scale(raw); }, p.log_scales);
  }
};

template <class Distribution>
struct Base : Distribution {
  static constexpr Role role = Role::base;

  static std::string name() { return detail::spelled("Base", Distribution::name()); }
  static constexpr Description describe(const Setting& setting) {
    if (!setting.at_start || setting.has_base ||
        setting.input.domain != Distribution::input.domain) {
      return refusal(Violation{Rule::base_must_come_first_and_once});
    }
    Description description = rearrangement(setting, "the identity");
    description.declares_domain = true;
    description.declared = setting.input.domain;
    return description;
  }
  static auto forward(auto& /*op*/, const auto& /*p*/, const auto& x) { return x; }
  static auto inverse(auto& /*op*/, const auto& /*p*/, const auto& y) { return y; }
};

}  // namespace leftinv
