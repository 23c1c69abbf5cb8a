// Starts tall linear layers at the best linear fit to the data. It has a header of its own because
// the eigensolver is slow to compile where the runtime is not linked.
#pragma once

#include <type_traits>

#include "leftinv/dsl.hpp"
#include "leftinv/model/fit.hpp"
#include "leftinv/model/model.hpp"
#include "leftinv/runtime/principal_components.hpp"

namespace leftinv {

// From the output inwards, gives each tall Linear under a demand the mean and the leading principal
// components, in order, of the data as the inverse brings them to it. It sets each new ActNorm on
// the way, as the first fit would.
template <class F, class T>
  requires rule::Obeyed<decltype(detail::as_invertible<F>())>
void start_at_principal_components(Model<F, T>& model,
                                   const Dataset<std::type_identity_t<T>>& data) {
  detail::start_tall_linears(detail::Access::network(model), detail::Access::data(data));
}

template <class F, class T, detail::IsSamples X>
  requires rule::Obeyed<decltype(detail::as_invertible<F>())>
void start_at_principal_components(Model<F, T>& model, const X& data) {
  const detail::Columns<T> columns{
      detail::column_of(detail::Access::network(model), data, Side::output, detail::x_column)};
  start_at_principal_components(model, Dataset<T>(columns));
}

}  // namespace leftinv
