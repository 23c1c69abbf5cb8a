// The facts of g after f from those of f and g, one layer at a time, with the rules between them.
#pragma once

#include "leftinv/formula/facts.hpp"
#include "leftinv/language/layer.hpp"
#include "leftinv/language/rules.hpp"
#include "leftinv/language/space.hpp"

namespace leftinv::detail {

inline constexpr Fact perhaps_undefined = unknown("a part may be undefined on what reaches it");

// What is known of a chain so far.
struct Summary {
  Space input;
  Space output;
  Fact injective = proved("every layer is injective");
  Fact fills = proved("every layer is onto");  // every point of `output` is a value
  Fact defined = proved("every layer is defined on all that reaches it");
  Violation violation;  // the first broken rule
  Violation obstacle;   // the first layer that is not proved injective
  Violation shortfall;  // the layer since which it has not been onto
  Space declared;
  Stretch stretch = isometry;
  int narrowest = 0;
  int context_size = 0;
  bool has_base = false;
  bool has_log_det = true;  // each layer keeps the size, and adds its own
  bool is_adjustable = false;

  // The last declared domains while the values stay in them, and otherwise the whole space.
  [[nodiscard]] constexpr Space codomain() const {
    return declared.holds_values_of(output) ? declared : Space{};
  }

  [[nodiscard]] constexpr Fact surjective() const {
    if (violation || !defined.proved()) return fills;
    if (narrowest < output.size()) return refuted("a width is below the output dimension");
    // Unless it is filled, `output` only encloses the values, which may be just the declared ones.
    if (!fills.proved() && !output.has_domains_of(declared) && output.holds_values_of(declared)) {
      return unknown("its values are not proved to stay in the declared domain");
    }
    if (!output.has_domains_of(codomain())) return refuted("its values lie in a smaller interval");
    return fills;
  }
};

constexpr Violation flaw_in_domains(const Space& space) {
  const char* flaw =
      space.runs.count == Runs::too_many ? "at most 64 runs of equal domains" : nullptr;
  space.for_each_run([&](const Interval& domain, int /*first*/, int /*end*/) {
    if (!domain.is_proper()) flaw = "an infinite end of a domain must be open";
    if (!(domain.low < domain.high)) flaw = "a domain needs low < high";
  });
  return flaw == nullptr ? Violation{} : Violation{Rule::layer_refuses, flaw};
}

// Whether a layer that asks for `wanted` can take `found`.
constexpr Violation mismatch(const Space& wanted, const Space& found) {
  if (!wanted.is_whole() || wanted.runs.count != 0) {
    if (const Violation flaw = flaw_in_domains(wanted)) return flaw;
  }
  if (wanted.kind != Space::Kind::any && (wanted.kind != found.kind || wanted.dim != found.dim)) {
    Violation other{Rule::layer_needs_another_kind_of_space, "Vec"};
    if (wanted.kind == Space::Kind::image) other = {other.rule, "Image"};
    if (wanted.kind == Space::Kind::field) {
      other.text = {};
      append_number(other.text += "Field of dimension ", wanted.dim);
    }
    return other;
  }
  if (wanted.channels != 0 && wanted.channels != found.channels) {
    return Violation{Rule::neighbouring_spaces_must_match, wanted.channels, found.channels};
  }
  if (wanted.height != 0 && wanted.height != found.height) {
    return Violation{Rule::neighbouring_spaces_must_match, wanted.height, found.height};
  }
  if (wanted.width != 0 && wanted.width != found.width) {
    return Violation{Rule::neighbouring_spaces_must_match, wanted.width, found.width};
  }
  if (!wanted.holds_values_of(found)) return Violation{Rule::values_must_lie_in_the_domain};
  return {};
}

constexpr Violation unmet_demand(const Setting& setting, const Description& layer) {
  if (setting.demand == Demand::bijective && layer.output.size() != setting.input.size()) {
    return Violation{Rule::bijection_must_keep_its_dimension, layer.output.size(),
                     setting.input.size()};
  }
  return setting.demanded() && !layer.injective.proved() ? layer.obstacle : Violation{};
}

class Composer {
 public:
  constexpr explicit Composer(const Setting& outer)
      : at_start_(outer.at_start), context_(outer.context) {
    summary_.input = summary_.output = outer.input;
    summary_.narrowest = outer.input.size();
  }

  [[nodiscard]] constexpr const Summary& summary() const { return summary_; }

  // Before a layer that knows only one domain for all channels.
  constexpr void merge_domains() {
    if (summary_.output.is_uniform()) return;
    summary_.output = summary_.output.with_domain(summary_.output.domain);
    if (!summary_.violation && summary_.defined.proved())
      summary_.fills = refuted("its channels have different ranges");
  }

  constexpr void refuse(const Violation& broken, const Path& path) {
    summary_.violation = summary_.obstacle = at(path, broken);
    summary_.injective = summary_.fills = summary_.defined = unknown("a rule is broken");
    summary_.stretch = {};
  }

  // The setting of the next layer, given what the chain itself knows of its place.
  [[nodiscard]] constexpr Setting setting(Setting place) const {
    place.input = summary_.output;
    place.affine_inputs = awaits_rectifier_ ? last_input_.channels : 0;
    place.at_start = at_start_;
    place.has_base = summary_.has_base;
    place.context = context_;
    return place;
  }

  constexpr void add(const Setting& setting, const Space& wanted, Role role, Description layer,
                     const Path& path) {
    if (summary_.violation) return;
    if (!layer.obstacle) layer.obstacle.rule = Rule::layer_is_not_proved_injective;
    Violation broken = mismatch(wanted, setting.input);
    if (!broken) broken = layer.violation;
    if (!broken) broken = unmet_demand(setting, layer);
    if (broken) return refuse(broken, path);
    summary_.has_log_det &=
        (layer.has_log_det || layer.onto.proved()) && layer.output.size() == setting.input.size();
    if (layer.output.runs.count == Runs::too_many) {
      layer.output.runs = {};
      layer.onto = refuted("its channels have different ranges");
    }
    summary_.stretch = layer.defined ? summary_.stretch * layer.stretch : Stretch{};
    summary_.is_adjustable |= layer.is_adjustable;
    if (!summary_.obstacle && !layer.injective.proved()) {
      summary_.obstacle = at(path, layer.obstacle);
    }
    summary_.injective = injective_after(layer, role);
    sees_whole_space_ = role == Role::affine && summary_.fills.proved() && setting.input.is_whole();
    summary_.fills = fills_after(layer);
    if (!layer.defined) summary_.defined = perhaps_undefined;
    if (!summary_.defined.proved()) summary_.injective = summary_.fills = summary_.defined;

    if (layer.moves_channels && !layer.output.is_uniform() &&
        summary_.declared.has_domains_of(setting.input))
      summary_.declared = layer.output;
    summary_.output = layer.output;
    if (layer.output.size() < summary_.narrowest) summary_.narrowest = layer.output.size();
    at_start_ &= role >= Role::space;
    summary_.has_base |= role == Role::base;
    if (role == Role::context) {
      summary_.context_size = layer.context_size;
      context_ = layer.context_features;
    }
    if (layer.declares_domain) summary_.declared = layer.declared;
    if (summary_.surjective().proved()) {
      summary_.shortfall = {};
    } else if (!summary_.shortfall) {
      summary_.shortfall = at(path, {Rule::bijection_must_be_onto, layer.shortfall.chars});
    }
    last_input_ = setting.input;
    awaits_rectifier_ = setting.before_rectifier;
  }

 private:
  static constexpr Violation at(const Path& path, Violation violation) {
    violation.path = path.then(violation.path);
    return violation;
  }

  [[nodiscard]] constexpr Fact injective_after(const Description& layer, Role role) const {
    const Fact& before = summary_.injective;
    if (before.refuted()) return before;
    // Invariance of domain: no continuous injection lowers the dimension.
    if (layer.output.size() < summary_.input.size()) {
      return refuted("a width is below the input dimension");
    }
    if (layer.injective.proved()) return before;
    if (summary_.fills.proved() && layer.injective.refuted()) return layer.injective;
    // Far along a generic line, the two ends activate disjoint rows, and each needs n.
    if (role == Role::rectifier && sees_whole_space_ &&
        layer.output.channels < 2 * last_input_.channels) {
      return refuted("relu(Wx + b) on all of R^n needs m >= 2n");
    }
    if (!before.proved()) return before;
    return layer.injective.refuted() ? unknown("a layer has collisions that may be out of reach")
                                     : layer.injective;
  }

  [[nodiscard]] constexpr Fact fills_after(const Description& layer) const {
    const Fact& before = summary_.fills;
    if (layer.onto.refuted()) return layer.onto;
    if (before.refuted() && !layer.injective.proved()) {
      return unknown("a later layer may cover what an earlier one misses");
    }
    return layer.onto.proved() || before.refuted() ? before : layer.onto;
  }

  Summary summary_;
  Space last_input_;
  bool at_start_;
  int context_;
  bool awaits_rectifier_ = false;
  bool sees_whole_space_ = false;  // the last layer is affine and every input can reach it
};

}  // namespace leftinv::detail
