// y = Wx + b across channels, with W of size m x n. A demand chooses how W is parametrised.
#pragma once

#include <string>
#include <type_traits>

#include "leftinv/language/blocks.hpp"
#include "leftinv/language/layer.hpp"
#include "leftinv/layers/bounded_linear.hpp"
#include "leftinv/layers/factors.hpp"

namespace leftinv {
namespace detail {

struct FreeLinear {
  template <class B>
  struct Blocks {
    BOOST_HANA_DEFINE_STRUCT(Blocks, (B, weight), (B, bias));
  };
  static constexpr Blocks<Block> blocks(const Setting& setting, const Space& output) {
    const int n = setting.input.channels;
    const Fill fill = setting.starts_at_zero ? Fill{} : Fill::uniform(1, n);
    return {{output.channels, n, fill}, {output.channels, 1, fill}};
  }
  static auto forward(auto& op, const auto& p, const auto& x) {
    return op.affine(op.expose("W", p.weight), x, op.expose("b", p.bias));
  }
};

// In a conditioner: free weights, scaled down to a norm of at most 1.
struct UnitNormLinear : FreeLinear {
  static constexpr const char* parametrisation = "(norm at most 1)";

  static auto forward(auto& op, const auto& p, const auto& x) {
    return op.affine(op.expose("W", within_unit_norm(op, p.weight)), x, op.expose("b", p.bias));
  }
};

// W = Q [LU; G] with Q orthogonal and fixed. LU is invertible, so W has rank n.
struct FullRankLinear {
  static constexpr const char* parametrisation = "(full rank)";
  static constexpr Start start = Start::at_principal_components;

  template <class B>
  struct Blocks {
    BOOST_HANA_DEFINE_STRUCT(Blocks, (B, triangles), (B, tail), (B, bias), (B, reflectors));
  };
  static constexpr Blocks<Block> blocks(const Setting& setting, const Space& output) {
    const int m = output.channels;
    const int n = setting.input.channels;
    return {{n, n}, {m - n, n}, {m}, buffer(n, m, Fill::normal(1, m))};
  }

  static auto weight(auto& op, const auto& p, int sites) {
    const auto [square, log_diagonal] = lower_times_upper(op, p.triangles);
    op.add_log_det(log_diagonal, sites);
    return reflected(op, p.reflectors, op.concat(square, p.tail));
  }
  static auto forward(auto& op, const auto& p, const auto& x) {
    return op.affine(op.expose("W", weight(op, p, x.sites())), x, op.expose("b", p.bias));
  }
  // Least squares.
  static auto inverse(auto& op, const auto& p, const auto& y) {
    return op.product(op.pseudo_inverse(weight(op, p, y.sites())), y - p.bias);
  }
};

// (t, -d t, Ex + e) with t = Bx + b, B invertible and d > 0, so that t survives a ReLU.
// The product dB is never formed: rounded, its rows would no longer oppose those of B.
struct PairedLinear {
  static constexpr const char* parametrisation = "(paired)";

  template <class B>
  struct Blocks {
    BOOST_HANA_DEFINE_STRUCT(Blocks, (B, triangles), (B, bias), (B, ratios), (B, extra_weight),
                             (B, extra_bias), (B, reflectors));
  };
  static constexpr Blocks<Block> blocks(const Setting& setting, const Space& output) {
    const int n = setting.input.channels;
    const int extra = output.channels - 2 * n;
    const Fill fill = Fill::uniform(1, n);
    return {{n, n}, {n}, {n}, {extra, n, fill}, {extra, 1, fill}, buffer(n, n, Fill::normal(1, n))};
  }

  static auto square(auto& op, const auto& p) {
    return reflected(op, p.reflectors, lower_times_upper(op, p.triangles).matrix);
  }
  static auto ratios(auto& op, const auto& p) {
    return op.map([](auto raw) { return exp(log_scale(raw)); }, p.ratios);
  }
  static auto forward(auto& op, const auto& p, const auto& x) {
    const auto t = op.affine(op.expose("B", square(op, p)), x, op.expose("b", p.bias));
    const auto pairs = op.concat(t, -op.expose("d", ratios(op, p)) * t);
    if (p.extra_weight.rows() == 0) return pairs;
    return op.concat(pairs, op.affine(p.extra_weight, x, p.extra_bias));
  }
  // Takes the rectified pairs: t = relu(t) - relu(-d t) / d.
  static auto inverse(auto& op, const auto& p, const auto& y) {
    const int n = p.bias.rows();
    const auto centred =
        op.map([](auto up, auto down, auto d, auto b) { return up - down / d - b; }, y.slice(0, n),
               y.slice(n, n), ratios(op, p), p.bias);
    return op.product(op.pseudo_inverse(square(op, p)), centred);
  }
};

constexpr Description describe_linear(const Setting& setting, int m) {
  const int n = setting.input.channels;
  if (m <= 0 || n <= 0) return refusal(Violation{Rule::sizes_must_be_positive, m, n});
  Description description{.output = setting.input.with_channels(m).with_domain({}),
                          .injective = unknown("its weights are free"),
                          .onto = unknown("its weights are free"),
                          .obstacle = Violation{Rule::free_weights_are_not_proved_injective},
                          .off_range = OffRange::defined};
  if (setting.before_rectifier) {
    // If m < 2n before a ReLU, it is the ReLU that reports the broken rule.
    description.injective = proved("rows [B; -DB] with B invertible and D positive");
  } else if (m < n) {
    description.injective = refuted("it has fewer outputs than inputs");
    description.obstacle = Violation{Rule::injective_linear_needs_m_at_least_n, m, n};
  } else if (setting.demanded()) {
    description.injective =
        proved(setting.ratio > 0 ? "its singular values are positive" : "W = Q[LU; G] has rank n");
    description.has_log_det = true;
    description.onto = bijection(setting, "W is invertible").onto;
  }
  if (m > n) description.onto = refuted("it has more outputs than inputs");
  if (setting.ratio == 0) return description;
  description.is_adjustable = description.takes_gain = setting.demanded();
  const Stretch gain{setting.gain, setting.gain};
  if (setting.before_rectifier)
    return with_stretch(description, gain * PairedBounds(setting.ratio, m > 2 * n).stretch);
  return with_stretch(description,
                      setting.demanded() ? gain * centred(setting.ratio) : Stretch{0, 1});
}

// A linear layer that takes its input size from its neighbour.
template <int Out>
struct LinearTo {
  static constexpr Role role = Role::affine;

  static std::string name() { return spelled("Linear", "?", Out); }
  static constexpr Description describe(const Setting& setting) {
    return describe_linear(setting, Out);
  }
  template <Setting S>
  static constexpr auto form() {
    if constexpr (S.ratio > 0 && S.before_rectifier) {
      return ConditionedPairs<S.ratio, S.gain>{};
    } else if constexpr (S.ratio > 0) {
      return std::conditional_t<S.demanded(), ConditionedLinear<S.ratio, S.gain>, UnitNormLinear>{};
    } else if constexpr (S.before_rectifier) {
      return PairedLinear{};
    } else if constexpr (S.demanded()) {
      return FullRankLinear{};
    } else {
      return FreeLinear{};
    }
  }
};

}  // namespace detail

template <int In, int Out>
struct Linear : detail::LinearTo<Out> {
  static constexpr Space input{.channels = In};

  static std::string name() { return detail::spelled("Linear", In, Out); }
  static constexpr Description describe(const Setting& setting) {
    if (In <= 0) return refusal(Violation{Rule::sizes_must_be_positive, Out, In});
    return detail::describe_linear(setting, Out);
  }
};

template <int In, int Out>
inline constexpr Linear<In, Out> linear{};

}  // namespace leftinv
