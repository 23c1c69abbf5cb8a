// What lets one function serve both a Model and an AnyModel.
#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include "leftinv/model/access.hpp"
#include "leftinv/model/any_model.hpp"
#include "leftinv/model/net.hpp"
#include "leftinv/runtime/network.hpp"

namespace leftinv {

template <class F, class T>
class Model;

namespace detail {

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

// The type against which a loss is checked.
template <class F, class T>
F* type_of(const Model<F, T>& model);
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
