// How dense layers and branches carry the moments on (Neal 1996; Jacot, Gabriel and Hongler 2018).
#pragma once

#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "leftinv/kernel_methods/limit/activation_blocks.hpp"
#include "leftinv/kernel_methods/limit/moments.hpp"
#include "leftinv/kernel_methods/limit/plan.hpp"

namespace leftinv::detail {

// Uncorrelated vectors with the squared lengths (xx, yy) and (xx2, yy2) are added. Their gaps add,
// and grow by this, since sums of different proportions turn away from each other.
inline void add_turn(RowMatrix& gap, const Eigen::VectorXd& xx, const Eigen::VectorXd& yy,
                     const Eigen::VectorXd& xx2, const Eigen::VectorXd& yy2) {
  using Roots = Eigen::Array<double, 1, Eigen::Dynamic>;
  const Roots y = yy.cwiseSqrt();
  const Roots y2 = yy2.cwiseSqrt();
  const Roots y_sum = (yy + yy2).cwiseSqrt();
  for (Eigen::Index i = 0; i < gap.rows(); ++i) {
    const double x = std::sqrt(xx[i]);
    const double x2 = std::sqrt(xx2[i]);
    const auto cross = x * y2 - x2 * y;
    gap.row(i).array() += cross * (cross / (std::sqrt(xx[i] + xx2[i]) * y_sum + x * y + x2 * y2 +
                                            std::numeric_limits<double>::min()));
  }
}

// Of the sum of two uncorrelated outputs, or of both side by side.
inline void add_moments(PairMoments& sum, const PairMoments& other) {
  if (sum.gap.size() > 0 && other.gap.size() > 0) {
    sum.gap += other.gap;
    add_turn(sum.gap, sum.xx, sum.yy, other.xx, other.yy);
  } else {
    sum.gap = RowMatrix();
  }
  sum.xx += other.xx;
  sum.yy += other.yy;
  sum.xy += other.xy;
  sum.tangent += other.tangent;
}

// Layers with white weights, activations and residual blocks, on vectors.
struct DenseStage {
  LimitStage before;
  std::vector<LimitStep> steps;

  PairMoments operator()(const PairTile& tile) const {
    using Kind = LimitStep::Kind;
    PairMoments moments = before(tile);
    std::vector<PairMoments> skipping;
    for (const LimitStep& step : steps) {
      if (step.kind == Kind::random) pass_layer(moments, step.gain(), step.law.bias_variance);
      if (step.kind == Kind::activation) pass_activation(moments, step.rule, tile);
      if (step.kind == Kind::open) skipping.push_back(moments);
      if (step.kind != Kind::close) continue;
      add_moments(moments, skipping.back());
      skipping.pop_back();
    }
    return moments;
  }

 private:
  // S' = gain S + bias and T' = S' + gain T
  static void pass_layer(PairMoments& moments, double gain, double bias) {
    moments.xx *= gain;
    moments.yy *= gain;
    moments.gap *= gain;
    if (bias > 0) {
      add_turn(moments.gap, moments.xx, moments.yy,
               Eigen::VectorXd::Constant(moments.xx.size(), bias),
               Eigen::VectorXd::Constant(moments.yy.size(), bias));
    }
    moments.xx.array() += bias;
    moments.yy.array() += bias;
    moments.xy = gain * moments.xy.array() + bias;
    if (moments.tangent.size() > 0) moments.tangent = moments.xy + gain * moments.tangent;
  }

  static void pass_activation(PairMoments& moments, const ActivationRule& rule,
                              const PairTile& tile) {
    const Eigen::VectorXd us = moments.xx.cwiseSqrt();
    const Eigen::VectorXd vs = moments.yy.cwiseSqrt();
    if (moments.gap.size() == 0) {
      moments.gap.resizeLike(moments.xy);
      for (Eigen::Index i = 0; i < us.size(); ++i)
        moments.gap.row(i) = (us[i] * vs.transpose() - moments.xy.row(i)).cwiseMax(0);
    }
    moments.gap = tile.same.select(0, moments.gap);
    activate(rule, moments, us, vs);
  }
};

struct BranchStage {
  LimitStage first;
  LimitStage second;
  bool multiplies;

  PairMoments operator()(const PairTile& tile) const {
    PairMoments a = first(tile);
    const PairMoments b = second(tile);
    if (!multiplies) {
      add_moments(a, b);
      return a;
    }
    if (tile.wants_tangent) a.tangent = a.tangent.cwiseProduct(b.xy) + a.xy.cwiseProduct(b.tangent);
    a.xx.array() *= b.xx.array();
    a.yy.array() *= b.yy.array();
    a.xy.array() *= b.xy.array();
    a.gap = RowMatrix();
    return a;
  }
};

}  // namespace leftinv::detail
