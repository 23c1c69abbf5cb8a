// Chooses how each layer's moments are computed.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "leftinv/kernel_methods/limit/additive_stages.hpp"
#include "leftinv/kernel_methods/limit/builder.hpp"
#include "leftinv/kernel_methods/limit/first_stage.hpp"
#include "leftinv/kernel_methods/limit/later_stages.hpp"

namespace leftinv::detail {

inline LimitStage LimitBuilder::first(const LimitLayer& layer) {
  const UnitLaw& law = layer.law;
  if (is_sparse_gaussian(law)) {
    if (options_.signs) return SignStage(law, layer.rule, kernel_.is_tangent_);
    if (layer.rule.response.is_periodic() && !kernel_.is_tangent_) {
      return ProductStage{law, layer.rule.is_stationary()};
    }
  }
  const auto terms = std::make_shared<const KernelTerms>(law, options_.terms, options_.seed);
  is_sampled_ |= terms->is_sampled();
  bool has_mean = false;
  bool has_spread = law.bias_variance > 0;
  for (const WeightPart& part : law.parts) {
    has_mean |= part.mean != 0;
    has_spread |= part.mean == 0;
  }
  const bool integrates = has_mean && has_spread && layer.rule.value_function.apply != nullptr;
  kernel_.is_approximate_ |= terms->is_sampled() || integrates;
  return FirstStage{terms, law.bias_variance, layer.is_inhibited && has_mean, layer.rule};
}

inline LimitStage LimitBuilder::stack(LimitStage stage, std::vector<LimitLayer> layers) {
  for (LimitLayer& layer : layers) {
    layer.rule.has_phase = layer.law.has_phase;
    kernel_.is_approximate_ |= layer.rule.response.kind == Response::Kind::formula;
    if (!stage) {
      stage = first(layer);
      continue;
    }
    const double variance = layer.law.parts[0].variance * layer.law.inputs;
    stage = DenseStage{std::move(stage), variance, layer.law.bias_variance, layer.rule};
  }
  return stage;
}

inline LimitStage LimitBuilder::join(LimitStage first, LimitStage second, bool multiplies) {
  return BranchStage{std::move(first), std::move(second), multiplies};
}

}  // namespace leftinv::detail
