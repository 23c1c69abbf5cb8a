// The forms of Linear under Conditioned, whose singular values are bounded for all parameters.
#pragma once

#include "leftinv/formula/real.hpp"
#include "leftinv/language/blocks.hpp"
#include "leftinv/language/layer.hpp"
#include "leftinv/language/stretch.hpp"
#include "leftinv/layers/factors.hpp"

namespace leftinv::detail {

// U diag(s) V', of size m x n, where U and V have orthonormal columns and s / Gain lies between
// Ratio^(-1/2) and Ratio^(1/2).
template <double Ratio, double Gain>
auto with_singular_values(auto& op, const auto& p) {
  const auto s = Gain * exp(0.5 * real::log(Ratio) * tanh(p.scales));
  const auto v = op.transpose(orthonormal_columns(op, p.right));
  return reflected(op, p.left, (s * v).padded(p.left.sites()));
}

template <double Ratio, double Gain>
struct ConditionedLinear {
  static constexpr const char* parametrisation = ratio_note<Ratio, Gain>.chars;

  template <class B>
  struct Blocks {
    BOOST_HANA_DEFINE_STRUCT(Blocks, (B, left), (B, scales), (B, right), (B, bias));
  };
  static constexpr Blocks<Block> blocks(const Setting& setting, const Space& output) {
    const int m = output.channels;
    const int n = setting.input.channels;
    return {{n, m, Fill::normal(1, m)}, {n}, {n, n, Fill::normal(1, n)}, {m}};
  }

  static auto log_scales(const auto& p) {
    return real::log(Gain) + 0.5 * real::log(Ratio) * tanh(p.scales);
  }
  static auto forward(auto& op, const auto& p, const auto& x) {
    op.add_log_det(log_scales(p), x.sites());
    return op.affine(op.expose("W", with_singular_values<Ratio, Gain>(op, p)), x,
                     op.expose("b", p.bias));
  }
  // The rounded W is inverted, since the rounded inverse of its factors would lose more digits.
  static auto inverse(auto& op, const auto& p, const auto& y) {
    op.add_log_det(log_scales(p), y.sites());
    return op.product(op.pseudo_inverse(with_singular_values<Ratio, Gain>(op, p)), y - p.bias);
  }
};

// (t, -t, Ex + e) with t = Bx + b, before a ReLU. A pair shrinks a change in t by at most sqrt 2.
// If there are extra rows, they get a third of the ratio's logarithm.
struct PairedBounds {
  double of_square;
  double extra_norm;
  Stretch stretch;

  constexpr PairedBounds(double ratio, bool has_extra)
      : of_square(has_extra ? real::exp(real::log(ratio) * 2 / 3) : ratio),
        extra_norm(real::sqrt(of_square * ((ratio / of_square) * (ratio / of_square) - 1))),
        stretch(with_slack(real::sqrt(0.5 / of_square), ratio / real::sqrt(of_square))) {}
};

template <double Ratio, double Gain>
struct ConditionedPairs {
  static constexpr const char* parametrisation = ratio_note<Ratio, Gain>.chars;

  template <class B>
  struct Blocks {
    BOOST_HANA_DEFINE_STRUCT(Blocks, (B, left), (B, scales), (B, right), (B, bias),
                             (B, extra_weight), (B, extra_bias));
  };
  static constexpr Blocks<Block> blocks(const Setting& setting, const Space& output) {
    const int n = setting.input.channels;
    const int extra = output.channels - 2 * n;
    const Fill turn = Fill::normal(1, n);
    return {{n, n, turn},
            {n},
            {n, n, turn},
            {n},
            {extra, n, Fill::uniform(1, n)},
            {extra, 1, Fill::uniform(1, n)}};
  }

  static auto square(auto& op, const auto& p) {
    return p.extra_weight.rows() > 0 ? with_singular_values<wide.of_square, Gain>(op, p)
                                     : with_singular_values<Ratio, Gain>(op, p);
  }
  static auto forward(auto& op, const auto& p, const auto& x) {
    const auto t = op.affine(op.expose("B", square(op, p)), x, op.expose("b", p.bias));
    if (p.extra_weight.rows() == 0) return op.concat(t, -t);
    const auto extra =
        op.expose("E", Gain * wide.extra_norm * within_unit_norm(op, p.extra_weight));
    return op.concat(op.concat(t, -t), op.affine(extra, x, p.extra_bias));
  }
  static auto inverse(auto& op, const auto& p, const auto& y) {
    const int n = p.bias.rows();
    return op.product(op.pseudo_inverse(square(op, p)), y.slice(0, n) - y.slice(n, n) - p.bias);
  }

 private:
  static constexpr PairedBounds wide{Ratio, true};
};

}  // namespace leftinv::detail
