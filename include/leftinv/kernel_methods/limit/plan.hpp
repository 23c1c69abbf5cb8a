// A network as its limiting kernel sees it. Nothing here depends on the network's type.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <vector>

#include "leftinv/kernel_methods/limit/activation_rule.hpp"
#include "leftinv/kernel_methods/points.hpp"
#include "leftinv/random/weights.hpp"

namespace leftinv::detail {

struct LimitStep {
  // `open` and `close` enclose the branch of a residual block.
  enum class Kind : std::uint8_t { random, activation, pool, global_pool, flatten, open, close };

  Kind kind = Kind::random;
  int side = 1;  // of a convolution's window or of a pool's squares
  UnitLaw law = {};
  // The hyperparameter of the weights, to which their covariance is proportional. It starts as the
  // variance that white weights state, and as 1 for all others.
  double weight = 1;
  bool is_white = false;
  bool is_inhibited = false;
  ActivationRule rule = {};

  // Of white weights: the variance of one, times their number at one pixel.
  [[nodiscard]] double gain() const { return law.parts[0].variance * law.inputs / (side * side); }

  // E|w|^2
  [[nodiscard]] double weight_size() const {
    double size = 0;
    for (const WeightPart& part : law.parts) {
      size +=
          part.share * (part.is_process ? (part.trace > 0 ? part.trace : weight)
                                        : part.degree * (part.variance + part.mean * part.mean));
    }
    return size;
  }

  void set_weight(double value) {
    const double factor = value / weight;
    weight = value;
    for (WeightPart& part : law.parts) {
      part.mean *= std::sqrt(factor);
      part.variance *= factor;
      part.trace *= factor;
      if (!part.is_process || part.trace > 0 || factor == 1) continue;
      part.rows.entry = [factor, entry = part.rows.entry](int i, int j) {
        return factor * entry(i, j);
      };
    }
  }
};

struct ImageShape {
  int channels = 0;
  int height = 0;  // 0 for a vector
  int width = 0;
};

// The steps start from the two branches if there are any, and otherwise from the front end's
// values.
struct LimitPlan {
  std::function<RowMatrix(const RowMatrix&)> front = {};
  ImageShape image = {};
  std::vector<LimitPlan> branches = {};
  bool multiplies = false;
  std::vector<LimitStep> steps = {};

  [[nodiscard]] RowMatrix after_front(const RowMatrix& x) const {
    if (!front) return x;
    RowMatrix values = front(x);
    require_finite(values, "limiting kernel", "values of the front end");
    return values;
  }
};

// Calls visit(step) for each random layer, in the order of the network's text.
template <class Plan>
void for_each_random_step(Plan& plan, const auto& visit) {
  for (auto& branch : plan.branches) for_each_random_step(branch, visit);
  for (auto& step : plan.steps) {
    if (step.kind == LimitStep::Kind::random) visit(step);
  }
}

// Scales the first weights so that they give these samples inputs of variance about 1. Cosine units
// see only differences between samples.
inline void suit_first_weights(LimitPlan& plan, const RowMatrix& samples) {
  RowMatrix x = plan.after_front(samples);
  for (LimitPlan& branch : plan.branches) suit_first_weights(branch, x);
  if (!plan.branches.empty()) return;
  if (plan.steps.size() > 1 && plan.steps[1].rule.response.is_periodic())
    x.rowwise() -= Eigen::RowVectorXd(x.colwise().mean());
  LimitStep& first = plan.steps[0];
  const double weight = first.weight / (first.weight_size() * x.cwiseAbs2().mean());
  if (is_finite(weight) && weight > 0) first.set_weight(weight);
}

}  // namespace leftinv::detail
