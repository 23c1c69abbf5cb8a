// y = x + V act(Ux + b) + c across channels, with |U| |V| Lip(act) <= Bound < 1 for all parameters.
// By Banach's theorem it is a bijection, as in the invertible residual networks of Behrmann and
// others (2019). To run its inverse, include <leftinv/weights.hpp>.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "leftinv/language/blocks.hpp"
#include "leftinv/language/layer.hpp"
#include "leftinv/layers/activations.hpp"
#include "leftinv/layers/elimination.hpp"
#include "leftinv/layers/factors.hpp"
#include "leftinv/layers/slopes.hpp"

namespace leftinv {
namespace detail {

inline constexpr int most_residual_channels = 64;

// Infinite unless the activation is a formula of x alone, with a slope that is proved bounded. It
// scales the stored weights, so a tighter bound would change what saved models compute.
template <class Activation>
constexpr double steepest_slope() {
  if constexpr (requires { requires symbols_in<Activation::formula>.count == 1; }) {
    return known_slope_bounds<Activation::formula, Interval{}>.high;
  } else {
    return Interval::infinity;
  }
}

}  // namespace detail

template <int N, int Hidden = 32, class Activation = Tanh, double Bound = 0.9>
struct Residual {
  static constexpr Space input{.channels = N};

  static std::string name() {
    return detail::spelled("Residual", N, Hidden, Activation::name(), detail::number_text(Bound));
  }

  static constexpr Description describe(const Setting& setting) {
    if (N <= 0 || Hidden <= 0) return refusal(Violation{Rule::sizes_must_be_positive, Hidden, N});
    if (N > detail::most_residual_channels) {
      return refusal(
          Violation{Rule::residual_has_too_many_channels, detail::most_residual_channels, N});
    }
    if (!(Bound > 0 && Bound < 1)) {
      return refusal(Violation{Rule::residual_needs_a_bound_between_0_and_1});
    }
    if (!(slope > 0 && slope < Interval::infinity)) {
      return refusal(Violation{Rule::residual_needs_an_activation_of_bounded_slope});
    }
    Description description = bijection(setting, "its branch is a contraction");
    description.is_adjustable = true;
    const double bound = bound_for(setting.ratio);
    return detail::with_stretch(description, detail::with_slack(1 - bound, 1 + bound));
  }

  template <Setting S>
  static constexpr auto form() {
    constexpr double bound = bound_for(S.ratio);
    if constexpr (bound == Bound) {
      return detail::Itself{};
    } else {
      return detail::WithRatioInName<Residual<N, Hidden, Activation, bound>, S.ratio>{};
    }
  }

  // `down` is V transposed. It starts at zero, so a new layer is the identity.
  template <class B>
  struct Blocks {
    BOOST_HANA_DEFINE_STRUCT(Blocks, (B, up), (B, up_bias), (B, down), (B, down_bias));
  };
  static constexpr Blocks<Block> blocks(const Setting& /*setting*/, const Space& /*output*/) {
    return {{Hidden, N, Fill::uniform(1, Hidden)}, {Hidden, 1, Fill::uniform(1)}, {Hidden, N}, {N}};
  }

  static auto forward(auto& op, const auto& p, const auto& x) {
    op.add_log_det(log(detail::pivots_of(op, jacobian(op, p, x), N)));
    return value(op, p, x);
  }

  // The iteration has no gradient of its own. One Newton step from its result supplies the
  // gradient of the implicit function.
  static auto inverse(auto& op, const auto& p, const auto& y) {
    const auto near = op.template call_with<detail::FormulaValue<Activation::formula>>(
        "contraction", {y - p.down_bias, up(op, p), p.up_bias, down(op, p)}, {turns()});
    const auto x = near - detail::solution_of(op, jacobian(op, p, near), value(op, p, near) - y);
    op.add_log_det(log(detail::pivots_of(op, jacobian(op, p, x), N)));
    return x;
  }

 private:
  static constexpr double slope = detail::steepest_slope<Activation>();

  // (1 + bound) / (1 - bound) is at most the ratio, if there is one.
  static constexpr double bound_for(double ratio) {
    const double allowed = (ratio - 1) / (ratio + 1);
    return ratio > 0 && allowed < Bound ? allowed : Bound;
  }

  // The steps that shrink an error by 1e-17 at the worst rate.
  static int turns() {
    return static_cast<int>(std::min(2 + std::log(1e-17) / std::log(Bound), 1e6));
  }

  static auto up(auto& op, const auto& p) {
    return op.expose("U", detail::within_unit_norm(op, p.up));
  }
  static auto down(auto& op, const auto& p) {
    return op.expose("V", op.transpose(detail::within_unit_norm(op, p.down) * (Bound / slope)));
  }
  template <template <auto> class Function>
  static auto hidden(auto& op, const auto& p, const auto& x) {
    const std::array t{op.affine(up(op, p), x, p.up_bias)};
    return op.template apply<Function<Activation::formula>>(t)[0];
  }
  static auto value(auto& op, const auto& p, const auto& x) {
    return x + op.affine(down(op, p), hidden<detail::FormulaValue>(op, p, x), p.down_bias);
  }

  // J_ij = [i = j] + sum_k V_ik U_kj act'(t_k), which is affine in the slopes.
  static auto jacobian(auto& op, const auto& p, const auto& x) {
    const auto left = detail::picked_matrix(down(op, p), N, N, [](int i, int /*j*/) { return i; });
    const auto right =
        detail::picked_matrix(op.transpose(up(op, p)), N, N, [](int /*i*/, int j) { return j; });
    const auto identity = op.constant(N * N, 1, [](int k, int /*j*/) { return k % (N + 1) == 0; });
    return op.affine(left * right, hidden<detail::FormulaSlope>(op, p, x), identity);
  }
};

template <int N, int Hidden = 32, class Activation = Tanh, double Bound = 0.9>
inline constexpr Residual<N, Hidden, Activation, Bound> residual{};

}  // namespace leftinv
