// Chooses how the moments of each part of a plan are computed.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "leftinv/base/random.hpp"
#include "leftinv/kernel_methods/kernel.hpp"
#include "leftinv/kernel_methods/limit/additive_stages.hpp"
#include "leftinv/kernel_methods/limit/first_stage.hpp"
#include "leftinv/kernel_methods/limit/image_stage.hpp"
#include "leftinv/kernel_methods/limit/later_stages.hpp"

namespace leftinv {

struct LimitOptions {
  // An average over at most this many subsets of inputs, or centres, is exact. If there are more,
  // this many are sampled, and the error falls as 1 / sqrt(terms).
  int terms = 2000;
  Seed seed = {};
  // The random layer sees only -1 and 1, which gives sparse Gaussian weights an exact kernel.
  bool signs = false;
};

namespace detail {

class LimitStages {
 public:
  bool is_sampled = false;
  bool is_approximate = false;
  Eigen::Index tile_size = largest_tile;
  LimitStage moments;

  LimitStages(const LimitPlan& plan, bool is_tangent, const LimitOptions& options)
      : is_tangent_(is_tangent), options_(options) {
    constexpr int most = 1'000'000;
    if (options.terms < 1 || options.terms > most) {
      fail("limiting kernel: expected from 1 to ", most, " terms, found ", options.terms);
    }
    moments = stage_of(plan);
  }

 private:
  using Kind = LimitStep::Kind;
  using Steps = std::span<const LimitStep>;

  LimitStage stage_of(const LimitPlan& plan) {
    for (const LimitStep& step : plan.steps) {
      const Response::Kind kind = step.rule.response.kind;
      is_approximate |= kind == Response::Kind::formula || kind == Response::Kind::tanh;
    }
    Steps rest = plan.steps;
    LimitStage stage;
    if (plan.branches.empty()) {
      stage = plan.image.height > 0 ? on_images(plan.image, rest) : on_vectors(rest);
    } else {
      stage = BranchStage{stage_of(plan.branches[0]), stage_of(plan.branches[1]), plan.multiplies};
    }
    if (!rest.empty()) stage = DenseStage{std::move(stage), {rest.begin(), rest.end()}};
    if (!plan.front) return stage;
    return [front = LimitPlan{plan.front}, stage](const PairTile& tile) {
      return stage(
          {front.after_front(tile.x), front.after_front(tile.y), tile.same, tile.wants_tangent});
    };
  }

  // These two take their steps from the front of `rest`.
  LimitStage on_images(const ImageShape& image, Steps& rest) {
    std::vector<LimitStep> steps;
    const auto is_complete = [&] {
      return !steps.empty() &&
             (steps.back().kind == Kind::flatten || steps.back().kind == Kind::global_pool);
    };
    for (; !rest.empty() && !is_complete(); rest = rest.subspan(1)) steps.push_back(rest[0]);
    // The mean over the units of an image is that over the flattened image.
    if (!is_complete()) steps.push_back({.kind = Kind::flatten});
    ImageStage stage(image, steps);
    tile_size = std::min<Eigen::Index>(tile_size, stage.work() > 1'000'000 ? 32 : 64);
    return stage;
  }

  LimitStage on_vectors(Steps& rest) {
    const UnitLaw& law = rest[0].law;
    const bool is_inhibited = rest[0].is_inhibited;
    const bool is_activated = rest.size() > 1 && rest[1].kind == Kind::activation;
    const ActivationRule rule = is_activated ? rest[1].rule : ActivationRule{};
    rest = rest.subspan(is_activated ? 2 : 1);
    if (is_sparse_gaussian(law)) {
      if (options_.signs) return SignStage(law, rule, is_tangent_);
      if (rule.response.is_periodic() && !is_tangent_)
        return ProductStage{law, rule.is_stationary()};
    }
    const auto terms = std::make_shared<const KernelTerms>(law, options_.terms, options_.seed);
    is_sampled |= terms->is_sampled();
    bool has_mean = false;
    bool has_spread = law.bias_variance > 0;
    for (const WeightPart& part : law.parts) {
      has_mean |= part.mean != 0;
      has_spread |= part.mean == 0;
    }
    const bool integrates = has_mean && has_spread && rule.value_function.apply != nullptr;
    is_approximate |= terms->is_sampled() || integrates;
    return FirstStage{terms, law.bias_variance, is_inhibited && has_mean, rule};
  }

  bool is_tangent_;
  LimitOptions options_;
};

}  // namespace detail
}  // namespace leftinv
