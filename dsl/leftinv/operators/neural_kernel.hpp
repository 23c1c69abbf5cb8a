// K(u)(x) = int k u(y) dy, where the matrix k is a network with one hidden layer:
//   k_ab = sum_l V_abl tanh(P_l + Q_l).
// P is affine in x and Q is linear in y, each scaled to [-1, 1]. In the general kernel P also reads
// u(x), and Q reads u(y). Within a reach r, Q reads (y - x) / r instead of y.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "leftinv/language/blocks.hpp"
#include "leftinv/language/layer.hpp"
#include "leftinv/operators/bounds.hpp"
#include "leftinv/operators/dense.hpp"

namespace leftinv {
namespace detail {

// The inputs are u(x), u(y), V, P and Q.
struct HiddenUnit {
  static constexpr int inputs = 5;
  static constexpr int outputs = 1;
  static constexpr int targets = 2;
  static constexpr double bound_cost = 1;

  static constexpr void trace(const Scalar* in, Scalar* out) {
    const Scalar unit = tanh(in[3] + in[4]);
    out[0] = in[2] * unit * in[1];
  }

  static KernelBound bound(const Interval* given, double radius) {
    const double largest = largest_size(intervals::add(given[1], given[2]));
    const double slope = largest_size(given[0]) * std::tanh(largest);
    return {slope, scaled_by(slope, radius)};
  }
};

template <int Hidden, bool ReadsU>
struct HiddenLayerKernel : DenseKernel<HiddenLayerKernel<Hidden, ReadsU>, ReadsU> {
  using Function = HiddenUnit;
  static constexpr int terms = Hidden;
  static constexpr bool has_bound = !ReadsU;

  struct Numbers {
    template <class B>
    struct Blocks {
      BOOST_HANA_DEFINE_STRUCT(Blocks, (B, target), (B, source), (B, bias), (B, output));
    };
    static constexpr Blocks<Block> blocks(const Setting& setting, const Space& output) {
      const int n = output.channels;
      const int features = output.dim + (ReadsU ? n : 0);
      const Block first{Hidden, features, Fill::uniform(2, features)};
      const Fill last = setting.starts_at_zero ? Fill{} : Fill::uniform(0.3, n * Hidden);
      return {first, first, {Hidden, 1, Fill::uniform(1)}, {n * n * Hidden, 1, last}};
    }
  };

  static constexpr Description describe(const Setting& setting) {
    if (Hidden <= 0) return refusal(Violation{Rule::sizes_must_be_positive, Hidden, Hidden});
    return HiddenLayerKernel::when_scaled(setting);
  }

  template <bool Contracting>
  static auto coefficients(auto& op, const auto& p, const auto& u, const PairWeights& pairs) {
    const auto& grid = op.grid();
    if (pairs.sources.causal && !ReadsU) require_short_interval(op);
    require_nodes_near_box(op);
    const auto with_u = [&](const auto& places) { return ReadsU ? op.concat(places, u) : places; };
    auto places = op.constant(grid.dim(), grid.size(),
                              [&](int axis, int i) { return 2 * grid.fraction(i, axis) - 1; });
    auto P = op.affine(p.target, with_u(places), p.bias);
    if (pairs.sources.are_listed()) {
      places = op.constant(grid.dim(), grid.size(), [&](int axis, int i) {
        return (grid.node(i, axis) - (grid.low(axis) + grid.high(axis)) / 2) / pairs.sources.reach;
      });
      P = P - op.product(p.source, places.padded(p.source.sites()));
    }
    std::vector<int> unit;
    for (int row = 0; row < p.output.rows(); ++row) unit.push_back(row % Hidden);
    std::array given{per_unit_weight(op, pairs, p.output), P.pick(unit),
                     op.product(p.source, with_u(places)).pick(unit)};
    if constexpr (Contracting) given[0] = given[0] * contracting_scale(op, pairs, abs(given[0]));
    return given;
  }
};

}  // namespace detail

// The linear kernel k(x, y).
template <int Hidden = 16>
struct NeuralKernel : detail::HiddenLayerKernel<Hidden, false> {
  static std::string name() { return detail::spelled("NeuralKernel", Hidden); }
};

// k(x, y, u(x), u(y)). Nothing is proved of it.
template <int Hidden = 16>
struct GeneralKernel : detail::HiddenLayerKernel<Hidden, true> {
  static std::string name() { return detail::spelled("GeneralKernel", Hidden); }
};

}  // namespace leftinv
