// `restore` and `sample_posterior` under a prior on fields. docs/inverting-operators.md describes
// it.
#pragma once

#include "leftinv/inverse_problems/fields/answers.hpp"

namespace leftinv {
namespace detail {

// Returns work(physics), where a model stands for its Map.
template <class As>
auto with_physics(const Unknowns& unknowns, const As& operators, const auto& work) {
  if constexpr (IsModelOrGiven<As>) {
    if (unknowns.count() == 0) return work(measurement::Map<>(operators));
    return work(measurement::with_coefficients(operators, unknowns.count()));
  } else {
    return work(operators);
  }
}

}  // namespace detail

// `operators` is a model, one operator, or a std::vector with one for each row of y.
template <class As, detail::IsSamples Y>
  requires(detail::IsOperators<As> || detail::IsModelOrGiven<As>)
RestoredFields restore(const FieldPrior& prior, const As& operators, const Y& y,
                       const RestoreOptions& options) {
  const detail::Unknowns& unknowns = detail::Access::data(prior);
  return detail::with_physics(unknowns, operators, [&](const auto& physics) {
    return detail::restored_fields(unknowns, {physics, y, options.noise}, options);
  });
}

template <class As, detail::IsSamples Y>
  requires(detail::IsOperators<As> || detail::IsModelOrGiven<As>)
FieldPosterior sample_posterior(const FieldPrior& prior, const As& operators, const Y& y,
                                const PosteriorOptions& options) {
  const detail::Unknowns& unknowns = detail::Access::data(prior);
  return detail::with_physics(unknowns, operators, [&](const auto& physics) {
    return detail::field_posterior(unknowns, {physics, y, options.noise}, options);
  });
}

}  // namespace leftinv
