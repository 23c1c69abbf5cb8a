// The nonlinearities of random layers. `response` names the closed form of E[h(u) h(v)].
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <string>

#include "leftinv/formula/real.hpp"
#include "leftinv/layers/activations.hpp"
#include "leftinv/random/variance.hpp"

namespace leftinv {
namespace detail {

struct Response {
  enum class Kind : std::uint8_t {
    identity,
    power,  // u^value for u > 0
    leaky,  // u for u > 0, and `value` u below
    erf,
    tanh,
    gelu,
    square,
    cosine,
    cosine_and_sine,
    threshold,  // at `value`
    winners,    // the top fraction `value`
    formula,
  };
  Kind kind = Kind::identity;
  double value = 0;

  [[nodiscard]] constexpr bool is_periodic() const {
    return kind == Kind::cosine || kind == Kind::cosine_and_sine;
  }
  [[nodiscard]] constexpr bool is_binary() const {
    return kind == Kind::threshold || kind == Kind::winners;
  }
};

// The t that a standard normal number exceeds with this probability.
constexpr double upper_quantile(double probability) {
  if (probability == 0.5) return 0;
  if (probability > 0.5) return -upper_quantile(probability < 1 ? 1 - probability : 0);
  double low = 0;
  double high = 9;
  for (int halving = 0; halving < 62; ++halving) {
    const double middle = (low + high) / 2;
    const double tail = real::erfc(middle / std::numbers::sqrt2) / 2;
    (tail > probability ? low : high) = middle;
  }
  return low;
}

constexpr Description binary_units(const Setting& setting, const Violation& broken = {}) {
  return {.output = setting.input.with_domain(Interval::closed(0, 1)),
          .injective = refuted("it takes finitely many values"),
          .onto = refuted("it takes finitely many values"),
          .violation = broken};
}

template <double Level>
struct Above {
  static constexpr Response response{Response::Kind::threshold, Level};

  static auto forward(auto& op, const auto& /*p*/, const auto& x) {
    return op.map([](auto u) { return if_less(Level, u, 1, 0); }, x);
  }
};

}  // namespace detail

// 1 for x > 0, and otherwise 0.
struct Heaviside : detail::Above<0.0> {
  static std::string name() { return "Heaviside"; }
  static constexpr Description describe(const Setting& setting) {
    return detail::binary_units(setting);
  }
};

// 1 above a fixed level, which an input N(0, InputVariance) exceeds with probability CodingLevel.
template <auto CodingLevel, auto InputVariance = 1>
struct Threshold
    : detail::Above<detail::is_positive(InputVariance)
                        ? detail::upper_quantile(CodingLevel) * detail::real::sqrt(InputVariance)
                        : 0.0> {
  static std::string name() { return detail::spelled("Threshold", CodingLevel, InputVariance); }
  static constexpr Description describe(const Setting& setting) {
    const bool is_level = CodingLevel >= 1e-9 && CodingLevel <= 1 - 1e-9;
    return detail::binary_units(
        setting,
        detail::first_of(detail::needs(is_level, "1e-9 <= coding level <= 1 - 1e-9"),
                         detail::needs(detail::is_positive(InputVariance), "variance > 0")));
  }
};

// 1 for the largest round(Fraction m) of m inputs, at least one. Ties go to the earlier input.
template <auto Fraction>
struct WinnerTakeAll {
  static constexpr detail::Response response{detail::Response::Kind::winners, Fraction};
  static constexpr Space input{.kind = Space::Kind::vec};

  static std::string name() { return detail::spelled("WinnerTakeAll", Fraction); }
  static constexpr Description describe(const Setting& setting) {
    return detail::binary_units(setting,
                                detail::needs(detail::is_fraction(Fraction), "0 < fraction < 1"));
  }
  static auto forward(auto& op, const auto& /*p*/, const auto& x) {
    const auto count = static_cast<int>(std::lround(Fraction * x.rows()));
    return op.call("winners", {x}, {std::clamp(count, 1, x.rows())});
  }
};

// x^Power for x > 0, and otherwise 0.
template <int Power>
struct RectifiedPower : Elementwise<pow(rectify(symbols::x), Power)> {
  static constexpr detail::Response response{detail::Response::Kind::power, Power};

  static std::string name() { return detail::spelled("RectifiedPower", Power); }
  static constexpr Description describe(const Setting& setting) {
    if (Power < 0) return refusal(detail::needs(false, "power >= 0"));
    return Elementwise<RectifiedPower::formula>::describe(setting);
  }
};

template <>
struct RectifiedPower<0> : Heaviside {};

struct Erf : detail::Activation<"Erf", erf(symbols::x)> {
  static constexpr detail::Response response{detail::Response::Kind::erf};
};

struct Square : detail::Activation<"Square", symbols::x * symbols::x> {
  static constexpr detail::Response response{detail::Response::Kind::square};
};

// sqrt(2) cos x. After a uniform phase these are Fourier features (Rahimi and Recht 2007).
struct Cosine : detail::Activation<"Cosine", std::numbers::sqrt2 * cos(symbols::x)> {
  static constexpr detail::Response response{detail::Response::Kind::cosine};
};

// sqrt(2) (cos x, sin x), twice as wide. It needs no phase, and varies less.
struct CosineAndSine {
  static constexpr detail::Response response{detail::Response::Kind::cosine_and_sine};

  static std::string name() { return "CosineAndSine"; }
  static constexpr Description describe(const Setting& setting) {
    const Fact periodic = setting.input.is_whole() ? refuted("it is periodic")
                                                   : unknown("its inputs may span a period");
    return {.output = setting.input.with_channels(2 * setting.input.channels)
                          .with_domain(Interval::closed(-1.5, 1.5)),
            .injective = periodic,
            .onto = refuted("its values lie on circles")};
  }
  static auto forward(auto& op, const auto& /*p*/, const auto& x) {
    const auto both = [](auto u) {
      return std::array{std::numbers::sqrt2 * cos(u), std::numbers::sqrt2 * sin(u)};
    };
    const auto [cosines, sines] = op.map(both, x);
    return op.concat(cosines, sines);
  }
};

}  // namespace leftinv
