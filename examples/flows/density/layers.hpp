// The layers that a table's flow needs beyond the library's.
#pragma once

#include <array>
#include <leftinv/dsl.hpp>
#include <string>

namespace examples {

using namespace leftinv;

// 3 asinh(x / 3): nearly x for usual standard numbers, and a logarithm for outliers.
auto tamed(auto& op, const auto& x) {
  return op.map([](auto v) { return 3 * asinh(v / 3); }, x);
}

// A law whose conditioner reads tamed numbers.
template <class TheLaw>
struct Tamed : TheLaw {
  static std::string name() { return "Tamed<" + TheLaw::name() + ">"; }
  static constexpr int features_per_channel = 1;
  static auto features(auto& op, const auto& known) { return tamed(op, known); }
};

// What conditioners read of a context: a residual ReLU network's outputs, then the tamed context.
struct ContextFeatures {
  static constexpr int learned = 32;
  static constexpr int width = 128;
  using Inner =
      Chain<detail::LinearTo<width>, Repeat<4, Linear<width, width>>, Linear<width, learned>>;

  static std::string name() { return "ContextFeatures"; }
  static constexpr Setting inner_setting(const Setting& setting) {
    return {.input = setting.input};
  }
  static constexpr Description describe(const Setting& setting) {
    return {.output = setting.input.with_channels(learned + setting.input.channels)};
  }

  static auto forward(auto& op, const auto& p, const auto& context) {
    const auto dense = [&](int k, const auto& v) {
      return op.affine(p.inner.block(k, 0), v, p.inner.block(k, 1));
    };
    const auto c = tamed(op, context);
    auto v = dense(0, c);
    for (const int k : {1, 3}) v = v + dense(k + 1, rectify(dense(k, v)));
    return op.concat(dense(5, v), c);
  }
};

// y = x + slopes c, for the standardised context c that ContextFeatures was given.
struct Trend {
  static std::string name() { return "Trend"; }
  static constexpr Description describe(const Setting& setting) {
    return bijection(setting, "a shift");
  }

  template <class B>
  struct Blocks {
    BOOST_HANA_DEFINE_STRUCT(Blocks, (B, slopes));
  };
  static constexpr Blocks<Block> blocks(const Setting& setting, const Space& output) {
    return {buffer(output.channels, setting.context - ContextFeatures::learned, {})};
  }

  static auto forward(auto& op, const auto& p, const auto& x) { return x + shift(op, p); }
  static auto inverse(auto& op, const auto& p, const auto& y) { return y - shift(op, p); }

 private:
  static auto shift(auto& op, const auto& p) {
    const auto c = op.context().slice(ContextFeatures::learned, p.slopes.sites());
    return op.product(p.slopes, op.map([](auto v) { return 3 * sinh(v / 3); }, c));
  }
};

// y = sinh(a x) / a, which gives a normal heavy tails (Johnson 1949). Training takes a from
// `weight` to anywhere within a factor e^3 of it. Where the weight is not positive, y = x.
struct Tails {
  static std::string name() { return "Tails"; }
  static constexpr Description describe(const Setting& setting) {
    return bijection(setting, "sinh increases");
  }

  template <class B>
  struct Blocks {
    BOOST_HANA_DEFINE_STRUCT(Blocks, (B, change), (B, weight));
  };
  static constexpr Blocks<Block> blocks(const Setting& /*setting*/, const Space& output) {
    return {{output.channels}, buffer(output.channels, 1, {})};
  }

  static auto forward(auto& op, const auto& p, const auto& x) {
    const auto stretch = [](auto v, auto a, auto weight) {
      const auto ay = sinh(a * if_less(0, weight, v, 0));
      return std::array{if_less(0, weight, ay / a, v), log1p(ay * ay) / 2};
    };
    const auto [y, log_slope] = op.map(stretch, x, rate(op, p), p.weight);
    op.add_log_det(log_slope);
    return y;
  }
  static auto inverse(auto& op, const auto& p, const auto& y) {
    const auto shrink = [](auto v, auto a, auto weight) {
      const auto ay = a * if_less(0, weight, v, 0);
      return std::array{if_less(0, weight, asinh(ay) / a, v), log1p(ay * ay) / 2};
    };
    const auto [x, log_slope] = op.map(shrink, y, rate(op, p), p.weight);
    op.add_log_det(log_slope);
    return x;
  }

 private:
  static auto rate(auto& op, const auto& p) {
    const auto changed = [](auto change, auto weight) {
      return if_less(0, weight, weight, 1) * exp(3 * tanh(change));
    };
    return op.map(changed, p.change, p.weight);
  }
};

}  // namespace examples
