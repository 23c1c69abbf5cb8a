// What lets one function serve both a Model and an AnyModel.
#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "leftinv/model/access.hpp"
#include "leftinv/model/any_model.hpp"
#include "leftinv/model/net.hpp"
#include "leftinv/runtime/manner.hpp"
#include "leftinv/runtime/network.hpp"

namespace leftinv {

template <class F, class T>
class Model;

namespace detail {

template <class F, class T, std::size_t Stages, bool HasContext>
class Expression;

template <class F, class T>
const Network<T>& network_of(const Model<F, T>& model) {
  return Access::network(model);
}
template <class T>
const Network<T>& network_of(const AnyModel<T>& model) {
  return Access::held(model)->network();
}

template <class M>
concept IsModel = requires(const M& model) { network_of(model); };

// A model's network, and a copy of the context that it was given. That may have no columns.
template <class T>
struct GivenNetwork {
  const Network<T>& network;
  Held<T> context;
};

template <class F, class T>
GivenNetwork<T> given_network(const Model<F, T>& model) {
  return {network_of(model), {}};
}
template <class T>
GivenNetwork<T> given_network(const AnyModel<T>& model) {
  const auto numbers = Access::context(model);
  if (numbers == nullptr) return {network_of(model), {}};
  const Index size = model.context_size();
  return {network_of(model), {{numbers->data(), std::ssize(*numbers) / size, size, size}, numbers}};
}
template <class F, class T>
  requires(context_size<F> > 0)
GivenNetwork<T> given_network(const Expression<F, T, 1, true>& model) {
  const Held<T>& context = Access::manner(model).context;
  const Index size = context.columns;
  const auto numbers = spare_numbers<T>(context.rows * size);
  for (Index i = 0; i < std::ssize(*numbers); ++i) (*numbers)[i] = context(i / size, i % size);
  return {*Access::stages(model)[0].network,
          {{numbers->data(), context.rows, size, size}, numbers}};
}

// A model that is only read may also be the result of given(context).
template <class M>
concept IsModelOrGiven = requires(const M& model) { given_network(model); };

// The type against which a loss is checked.
template <class F, class T>
F* type_of(const Model<F, T>& model);
template <class F, class T>
F* type_of(const Expression<F, T, 1, true>& model);
template <class T>
UnknownNetwork* type_of(const AnyModel<T>& model);
template <class M>
using TypeOf = std::remove_pointer_t<decltype(type_of(std::declval<const M&>()))>;

// Returns work(network), which may change the model's numbers.
template <class F, class T>
auto changing(Model<F, T>& model, const auto& work) {
  return work(Access::network(model));
}

// Other copies keep the numbers that they have. This one gets the new ones even after an exception.
template <class T>
auto changing(AnyModel<T>& model, const auto& work) {
  struct Own {
    std::shared_ptr<Erased<T>>& held;
    std::shared_ptr<Erased<T>> copy = held->copy();
    ~Own() { held = std::move(copy); }
  } own{Access::held(model)};
  return work(own.copy->network());
}

}  // namespace detail

}  // namespace leftinv
