// A law with its two directions exchanged.
#pragma once

#include <string>

#include "leftinv/language/layer.hpp"

namespace leftinv {
namespace detail {

template <class Op>
struct WithNegatedLogDet : Op {
  void add_log_det(const typename Op::Tensor& term, int copies = 1) {
    Op::add_log_det(-term, copies);
  }
};

}  // namespace detail

template <class TheLaw>
struct Inverted : TheLaw {
  static std::string name() { return detail::spelled("Inverted", TheLaw::name()); }

  static constexpr Description describe(const Space& input) {
    const Description law = TheLaw::describe(input);
    if (law.violation) return law;
    if (!law.injective.proved() || !law.onto.proved() || law.output.domain != input.domain) {
      return refusal(Violation{Rule::inverted_law_must_map_its_input_onto_itself});
    }
    Description description = rearrangement({.input = input}, "the inverse of a bijection");
    description.off_range = input.is_whole() ? OffRange::defined : OffRange::unknown;
    description.wide_factor = law.wide_factor;
    return description;
  }

  template <Interval Domain, class Op>
  static auto forward(Op& op, const auto& x, const auto& raw, const auto& given) {
    detail::WithNegatedLogDet<Op> negating{op};
    return TheLaw::template inverse<Domain>(negating, x, raw, given);
  }
  template <Interval Domain, class Op>
  static auto inverse(Op& op, const auto& y, const auto& raw, const auto& given) {
    detail::WithNegatedLogDet<Op> negating{op};
    return TheLaw::template forward<Domain>(negating, y, raw, given);
  }
};

}  // namespace leftinv
