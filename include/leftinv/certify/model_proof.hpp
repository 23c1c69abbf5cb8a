// Judges a model's units in order, each on a set that holds all that can reach it. When one fails,
// its collision may be out of reach, so the units up to it are judged together if they can be.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "leftinv/certify/layer.hpp"
#include "leftinv/certify/network.hpp"
#include "leftinv/certify/rank.hpp"
#include "leftinv/certify/reach.hpp"
#include "leftinv/certify/units.hpp"

namespace leftinv::detail::exact {

struct ModelFinding {
  Fact fact = proved("every layer is injective on all that can reach it");
  std::string layer;
  std::string layer_name;
  std::optional<Collision> collision;
  std::optional<Collision> layer_collision;
  InputDomain domain;
  std::int64_t nodes = 0;
  std::size_t jointly = 0;  // this many first units are proved only as a whole
};

// One budget for several searches.
class Allowance {
 public:
  explicit Allowance(const CertifyOptions& options) : options_(options) {
    static_cast<void>(Meter(options));  // refuses a bad budget
  }

  [[nodiscard]] std::int64_t nodes() const { return nodes_; }
  void spend(std::int64_t nodes) { nodes_ += nodes; }

  [[nodiscard]] CertifyOptions rest_on(const InputDomain& domain) const {
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start_;
    CertifyOptions rest = options_;
    rest.domain = domain;
    rest.budget = {rest.budget.nodes - nodes_, std::max(0.0, rest.budget.seconds - spent.count())};
    return rest;
  }

 private:
  CertifyOptions options_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::int64_t nodes_ = 0;
};

// Only on vectors: on an image or a field, `stage` is the map of one site and not of the sample.
inline bool is_piecewise_linear(const Unit& unit) {
  return unit.stage && unit.layer.input.kind == Space::Kind::vec;
}

inline std::vector<AffineStage> stages_of(std::span<const Unit> units) {
  std::vector<AffineStage> stages;
  for (const Unit& unit : units) stages.push_back(unit.stage());
  return stages;
}

class ModelProof {
 public:
  ModelProof(std::vector<Unit>& units, const Space& input, const CertifyOptions& options)
      : units_(units),
        input_(input),
        allowance_(options),
        filled_(std::holds_alternative<WholeSpace>(options.domain)) {
    require_valid(options.domain, input.size());
    require_within(options.domain, input);
    finding_.domain = filled_ ? enclosure_of(input) : options.domain;
  }

  ModelFinding run() && {
    InputDomain reach = finding_.domain;
    for (std::size_t k = 0; k < units_.size() && finding_.fact.proved(); ++k) {
      const LayerOutline& layer = units_[k].layer;
      bool onto = layer.onto.proved();
      if (!layer.injective.proved()) {
        const bool by_itself = judge(k, reach);
        onto |= by_itself && layer.input.is_whole() && layer.output.is_whole() &&
                layer.input.size() == layer.output.size();  // an invertible Linear
      }
      filled_ &= onto && layer.output.is_uniform();
      if (!units_[k].is_identity) reach = reach_after(units_[k], reach);
    }
    finding_.nodes = allowance_.nodes();
    return std::move(finding_);
  }

 private:
  static InputDomain reach_after(const Unit& unit, const InputDomain& before) {
    if (!is_piecewise_linear(unit) || std::holds_alternative<WholeSpace>(before)) {
      return enclosure_of(unit.layer.output);
    }
    return image_of(before, unit.stage());
  }

  // Returns whether unit k is injective by itself.
  bool judge(std::size_t k, const InputDomain& reach) {
    Unit& unit = units_[k];
    Fact fact = unit.layer.injective;
    std::optional<Collision> collision;
    if (is_piecewise_linear(unit)) {
      const auto [W, b, slope] = unit.stage();
      if (slope == 0) unit.certificate = certify(W, b, allowance_.rest_on(reach));
      const Certificate own = slope == 0 ? Certificate(*unit.certificate)
                                         : certify_linear(W, allowance_.rest_on(reach));
      allowance_.spend(own.nodes());
      if (own.proved()) return true;
      fact = {own.verdict(), own.reason()};
      collision = own.collision();
    }

    const auto is_identity = [](const Unit& earlier) { return earlier.is_identity; };
    const bool first = std::ranges::all_of(std::span(units_).first(k), is_identity);
    const bool reached =
        collision ? (first || filled_) && lies_in(*collision, first ? input_ : unit.layer.input)
                  : filled_;
    if (fact.refuted() && !reached)
      fact = unknown("a layer has collisions that may be out of reach");
    if (fact.refuted() && first) finding_.collision = collision;
    if (!first && std::ranges::all_of(std::span(units_).first(k + 1), is_piecewise_linear)) {
      fact = judge_together(k, fact);
    }
    if (fact.proved()) return false;

    finding_.fact = fact;
    finding_.layer_collision = collision;
    blame(unit);
    for (std::size_t later = k; later < units_.size() && !finding_.fact.refuted(); ++later) {
      // No continuous injection lowers the dimension (invariance of domain).
      if (units_[later].layer.output.size() >= input_.size()) continue;
      finding_.fact = refuted("a width is below the input dimension");
      if (later > k) finding_.layer_collision.reset();
      blame(units_[later]);
    }
    return false;
  }

  // If the network is refuted already, this only takes a short look for two of its inputs.
  Fact judge_together(std::size_t last, const Fact& so_far) {
    constexpr std::int64_t short_look = 1000;
    CertifyOptions options = allowance_.rest_on(finding_.domain);
    if (so_far.refuted()) options.budget.nodes = std::min(options.budget.nodes, short_look);
    const Certificate joint =
        certify_network(stages_of(std::span(units_).first(last + 1)), options);
    allowance_.spend(joint.nodes());
    if (joint.proved()) {
      finding_.jointly = last + 1;
      finding_.fact.reason = joint.reason();
      return finding_.fact;
    }
    const std::optional<Collision>& collision = joint.collision();
    if (collision && lies_in(*collision, input_)) {
      finding_.collision = collision;
      return refuted(joint.reason());
    }
    return so_far.refuted() || collision ? so_far : unknown(joint.reason());
  }

  void blame(const Unit& unit) {
    finding_.layer = unit.layer.path;
    finding_.layer_name = unit.layer.name;
  }

  std::vector<Unit>& units_;
  Space input_;
  Allowance allowance_;
  bool filled_;  // every point of the next unit's input space can arrive
  ModelFinding finding_;
};

// A unit with a certificate uses it, and any other ReLU layer is judged on the whole space.
inline LipschitzBounds bounds_of(const std::vector<Unit>& units, SearchBudget budget) {
  LipschitzBounds total{1, 1};
  for (const Unit& unit : units) {
    LipschitzBounds own;
    if (unit.certificate) {
      own = lipschitz_bounds(*unit.certificate, budget);
    } else if (unit.bounds) {
      own = unit.bounds(bounds_of(unit.inner, {.nodes = 0, .seconds = 0}));
    } else {
      const auto [W, b, slope] = unit.stage();
      own = slope == 0 ? lipschitz_bounds(certify(W, b, {.budget = budget}), budget)
                       : linear_bounds(W);
    }
    total = in_series(total, own);
    if (total.lower == 0) budget = {.nodes = 0, .seconds = 0};
  }
  return total;
}

}  // namespace leftinv::detail::exact
