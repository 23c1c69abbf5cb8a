// y = mu x + sqrt(g / 2) sum_k S_k' z_k + c across channels, with g = nu - mu and
//   z_k = act(2 B_k A_(k-1)' z_(k-1) + sqrt(2 g) S_k x + b_k),  S_k = A_k Q_k - B_k Q_(k-1).
// [A_k B_k] has orthonormal rows, B_1 = 0, and the stacked Q has orthonormal columns. If the slopes
// of act lie in [0, 1], the map is mu-strongly monotone and nu-Lipschitz for all parameters, and so
// a bijection (Wang, Dvijotham and Manchester 2024).
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>

#include "leftinv/language/blocks.hpp"
#include "leftinv/language/layer.hpp"
#include "leftinv/layers/activations.hpp"
#include "leftinv/layers/elimination.hpp"
#include "leftinv/layers/factors.hpp"
#include "leftinv/layers/residual.hpp"
#include "leftinv/layers/slopes.hpp"

namespace leftinv {

namespace detail {

template <class Activation>
constexpr bool has_slopes_from_0_to_1() {
  if constexpr (requires { requires symbols_in<Activation::formula>.count == 1; }) {
    Tape tape;
    const Study study(tape, Activation::formula);
    return known_facts<Activation::formula, Interval{}>.slopes.high <= 1 &&
           study.ranges_on({})[study.slopes.of(study.y)].low >= 0;
  } else {
    return false;
  }
}

// Most of the ratio goes to stretching: among data of unit variance the normal is the most spread
// out, so a map towards it expands on average.
constexpr double least_slope(double ratio) { return real::exp(-real::log(ratio) / 3); }

template <int N, int Hidden, int Depth, class Activation, double Ratio>
struct MonotoneForm {
  static constexpr const char* parametrisation = ratio_note<Ratio>.chars;

  // Each unit has a sharpness p > 0, and computes act(p t) / p, which has the same slopes. New
  // units bend at scattered places, so that few are steep at any one point.
  template <class B>
  struct Blocks {
    BOOST_HANA_DEFINE_STRUCT(Blocks, (B, first), (B, later), (B, reading), (B, sharpness),
                             (B, hidden_bias), (B, bias));
  };
  static constexpr Blocks<Block> blocks(const Setting& /*setting*/, const Space& /*output*/) {
    return {{Hidden, Hidden, Fill::normal(1, Hidden)},
            {(Depth - 1) * Hidden, 2 * Hidden, Fill::normal(1, 2 * Hidden)},
            {N, Depth * Hidden, Fill::normal(1, Depth * Hidden)},
            {Depth * Hidden, 1, Fill::constant(1)},
            {Depth * Hidden, 1, Fill::uniform(3)},
            {N}};
  }

  static auto forward(auto& op, const auto& p, const auto& x) {
    const auto [y, jacobian] = at(op, p, weights(op, p), x);
    op.add_log_det(log(pivots_of(op, jacobian, N)));
    return y;
  }

  // x <- x - 2 (f(x) - y) / (mu + nu) contracts at the rate (Ratio - 1) / (Ratio + 1). That has no
  // gradient, and rounding stops it early if the rate is near 1; Newton's steps mend both.
  static auto inverse(auto& op, const auto& p, const auto& y) {
    const auto w = weights(op, p);
    constexpr double step = 2 / (mu + nu);
    const int turns = static_cast<int>(std::min(2 + 20 * Ratio, 1e6));
    auto x = op.template call_with<FormulaValue<Activation::formula>>(
        "contraction",
        {step * (y - p.bias), w.up, p.hidden_bias, step * w.down, op.constant(1 - step * mu),
         w.across},
        {turns, Depth});
    for (int turn = 0; turn < (Ratio > 20 ? 2 : 1); ++turn) {
      const auto [value, jacobian] = at(op, p, w, x);
      x = x - solution_of(op, jacobian, value - y);
    }
    op.add_log_det(log(pivots_of(op, at(op, p, w, x)[1], N)));
    return x;
  }

 private:
  static constexpr double mu = least_slope(Ratio);
  static constexpr double nu = mu * Ratio;

  // z_k = act(up_k x + across_k z_(k-1) + b_k) and y = mu x + down z + c. `across` starts at k = 2.
  template <class Tensor>
  struct Weights {
    Tensor up;
    Tensor across;
    Tensor down;
  };

  static auto weights(auto& op, const auto& p) {
    const auto of_layer = [](const auto& rows, int k) { return rows.slice(k * Hidden, Hidden); };
    const auto q = orthonormal_columns(op, p.reading);
    const auto sharp = op.map([](auto raw) { return exp(log_scale(raw)); }, p.sharpness);
    auto a_transposed = orthonormal_columns(op, p.first);
    auto s = op.product(op.transpose(a_transposed), of_layer(q, 0));
    auto across = a_transposed.slice(0, 0);
    for (int k = 1; k < Depth; ++k) {
      const auto both = orthonormal_columns(op, of_layer(p.later, k - 1));
      const auto b = op.transpose(of_layer(both, 1));
      const auto scaled = a_transposed / op.transpose(of_layer(sharp, k - 1));
      across = op.concat(across, 2 * of_layer(sharp, k) * op.product(b, scaled));
      a_transposed = of_layer(both, 0);
      s = op.concat(s, op.product(op.transpose(a_transposed), of_layer(q, k)) -
                           op.product(b, of_layer(q, k - 1)));
    }
    return Weights<decltype(s)>{real::sqrt(2 * (nu - mu)) * sharp * s, across,
                                op.transpose(real::sqrt((nu - mu) / 2) * s / sharp)};
  }

  // The value, and the Jacobian row by row.
  template <class Tensor>
  static std::array<Tensor, 2> at(auto& op, const auto& p, const Weights<Tensor>& w,
                                  const Tensor& x) {
    const Tensor direct = op.affine(w.up, x, p.hidden_bias);
    const auto through = [&](const Tensor& given, const auto& activate) {
      Tensor z = given.slice(0, 0);
      for (int k = 0; k < Depth; ++k) {
        Tensor t = given.slice(k * Hidden, Hidden);
        if (k > 0)
          t = t + op.product(w.across.slice((k - 1) * Hidden, Hidden),
                             z.slice((k - 1) * Hidden, Hidden));
        z = op.concat(z, activate(t, k));
      }
      return op.product(w.down, z);
    };
    std::array<Tensor, Depth> slopes;
    const Tensor y = mu * x + p.bias + through(direct, [&](const Tensor& t, std::size_t k) {
                       slopes[k] = op.template apply<FormulaSlope<Activation::formula>>({t})[0];
                       return op.template apply<FormulaValue<Activation::formula>>({t})[0];
                     });
    Tensor columns = x.slice(0, 0);
    for (int j = 0; j < N; ++j) {
      const Tensor up = op.transpose(op.transpose(w.up).slice(j, 1));
      columns = op.concat(
          columns, through(up, [&](const Tensor& t, std::size_t k) { return slopes[k] * t; }));
    }
    const Tensor diagonal =
        op.constant(N * N, 1, [](int k, int /*j*/) { return k % (N + 1) == 0 ? mu : 0; });
    return {y, picked_matrix(columns, N, N, [](int i, int j) { return j * N + i; }) + diagonal};
  }
};

}  // namespace detail

// nu / mu is `Ratio`, or under Conditioned the layer's share of that ratio.
template <int N, int Hidden = 32, int Depth = 2, class Activation = Tanh, auto Ratio = 10>
struct Monotone {
  static constexpr Space input{.channels = N};

  static std::string name() {
    return detail::spelled("Monotone", N, Hidden, Depth, Activation::name());
  }

  static constexpr Description describe(const Setting& setting) {
    if (N <= 0 || Hidden <= 0 || Depth <= 0)
      return refusal(Violation{Rule::sizes_must_be_positive, Hidden <= 0 ? Hidden : Depth, N});
    if (N > detail::most_residual_channels)
      return refusal(
          Violation{Rule::residual_has_too_many_channels, detail::most_residual_channels, N});
    if (Depth * Hidden < N)
      return refusal(Violation{Rule::monotone_needs_as_many_units_as_channels, Depth * Hidden, N});
    if (!(Ratio >= 1 && Ratio <= 1e30))
      return refusal(Violation{Rule::ratio_must_lie_between_1_and_1e30});
    if (!fits) return refusal(Violation{Rule::monotone_needs_slopes_from_0_to_1});
    Description description = bijection(setting, "it is strongly monotone");
    description.is_adjustable = true;
    const double mu = detail::least_slope(ratio_in(setting));
    return detail::with_stretch(description, detail::with_slack(mu, mu * ratio_in(setting)));
  }

  template <Setting S>
  static constexpr auto form() {
    return detail::MonotoneForm<N, Hidden, Depth, Activation, ratio_in(S)>{};
  }

 private:
  static constexpr bool fits = detail::has_slopes_from_0_to_1<Activation>();

  // The iteration takes about 20 steps for each unit of the ratio.
  static constexpr double most_ratio = 1e4;
  static constexpr double ratio_in(const Setting& setting) {
    const double wanted = setting.ratio > 0 ? setting.ratio : Ratio;
    return wanted < most_ratio ? wanted : most_ratio;
  }
};

template <int N, int Hidden = 32, int Depth = 2, class Activation = Tanh, auto Ratio = 10>
inline constexpr Monotone<N, Hidden, Depth, Activation, Ratio> monotone{};

}  // namespace leftinv
