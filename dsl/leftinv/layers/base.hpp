// Base<Distribution> declares the law of a network's input. A distribution has a support, a log
// density, and a map from noise: standard normal rows, then rows that are uniform on (0, 1).
#pragma once

#include <array>
#include <string>

#include "leftinv/language/blocks.hpp"
#include "leftinv/language/layer.hpp"
#include "leftinv/language/noise.hpp"
#include "leftinv/layers/factors.hpp"
#include "leftinv/layers/log_sum_exp.hpp"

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
    auto terms = z.slice(0, 0);
    for (int k = 0; k < Components; ++k) {
      terms = op.concat(
          terms, sum(op.map(each, z, p.means.slice(k * n, n), exp(-log_scales).slice(k * n, n),
                            log_scales.slice(k * n, n))));
    }
    return detail::log_sum_exp(op, log_weights + terms);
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
  static auto normalised(auto& op, const auto& p) {
    return p.logits - detail::log_sum_exp(op, p.logits);
  }
  static auto clipped(auto& op, const auto& p) {
    return op.map([](auto raw) { return detail::log_scale(raw); }, p.log_scales);
  }
};

namespace detail {
template <class Distribution>
concept IsOfOneNumber =
    Distribution::input.channels == 0 && Distribution::input.kind == Space::Kind::any;
}  // namespace detail

// Channel i follows the i-th of these distributions, each a Normal or a Uniform.
template <class... Parts>
  requires(sizeof...(Parts) > 0 && (detail::IsOfOneNumber<Parts> && ...))
struct Independent {
  static constexpr Space input = VecOf<Parts::input.domain...>::space;
  static constexpr Noise noise(int /*n*/) {
    return {(Parts::noise(1).normal + ...), (Parts::noise(1).uniform + ...)};
  }
  static std::string name() { return detail::spelled("Independent", Parts::name()...); }

  static auto log_density(auto& op, const auto& p, const auto& z) {
    auto total = op.constant(0);
    int channel = 0;
    ((total = total + Parts::log_density(op, p, z.slice(channel++, 1))), ...);
    return total;
  }
  static auto from_noise(auto& op, const auto& p, const auto& numbers) {
    auto z = numbers.slice(0, 0);
    int normal = 0;
    int uniform = noise(0).normal;
    ((z = op.concat(
          z, Parts::from_noise(
                 op, p, numbers.slice(Parts::noise(1).normal > 0 ? normal++ : uniform++, 1)))),
     ...);
    return z;
  }
};

template <class Distribution>
struct Base : Distribution {
  static constexpr Role role = Role::base;
  static constexpr bool sees_channels = true;

  static std::string name() { return detail::spelled("Base", Distribution::name()); }
  static constexpr Description describe(const Setting& setting) {
    if (!setting.at_start || setting.has_base ||
        !setting.input.has_domains_of(Distribution::input)) {
      return refusal(Violation{Rule::base_must_come_first_and_once});
    }
    return detail::declaration(setting, setting.input);
  }
  static auto forward(auto& /*op*/, const auto& /*p*/, const auto& x) { return x; }
  static auto inverse(auto& /*op*/, const auto& /*p*/, const auto& y) { return y; }
};

}  // namespace leftinv
