// A model whose weight matrices are rounded to half precision. Its arithmetic stays as it is.
#pragma once

#include <utility>

#include "leftinv/model/dataset.hpp"
#include "leftinv/model/either_model.hpp"
#include "leftinv/runtime/half_precision.hpp"

namespace leftinv {

template <class M>
struct HalfPrecision : HalfReport {
  M model;
};

namespace detail {

template <class M>
HalfPrecision<M> halved_copy(M model, const Columns<typename M::Scalar>* rows) {
  HalfReport report = changing(model, [&](auto& network) { return round_to_half(network, rows); });
  return {std::move(report), std::move(model)};
}

}  // namespace detail

template <detail::IsModel M>
[[nodiscard]] HalfPrecision<M> in_half_precision(const M& model) {
  return detail::halved_copy(model, nullptr);
}

// Measures the error at these rows: outputs for a model with a density, and otherwise inputs.
template <detail::IsModel M>
[[nodiscard]] HalfPrecision<M> in_half_precision(const M& model,
                                                 const Dataset<typename M::Scalar>& rows) {
  const auto given = detail::given_network(model);
  const auto columns = detail::with_context(rows, given.context);
  return detail::halved_copy(model, &columns);
}

template <detail::IsModel M, detail::IsSamples X>
[[nodiscard]] HalfPrecision<M> in_half_precision(const M& model, const X& rows) {
  return in_half_precision(model, Dataset<typename M::Scalar>(rows));
}

}  // namespace leftinv
