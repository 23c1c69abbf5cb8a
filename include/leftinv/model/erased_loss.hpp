// Erases the type of a user's loss.
#pragma once

#include <type_traits>

#include "leftinv/model/losses.hpp"
#include "leftinv/model/net.hpp"
#include "leftinv/runtime/training/loss_text.hpp"

namespace leftinv::detail {

template <class F, class T, class Loss>
LossText loss_text(const Loss& loss) {
  constexpr bool pairs =
      std::is_invocable_v<const Loss&, Net<F, T>&, const Tensor<T>&, const Tensor<T>&>;
  LossText text{[loss](Tracer& tracer, Handle x, [[maybe_unused]] Handle y) {
    Net<F, T> net(tracer);
    const Tensor<T> data(tracer, x);
    if constexpr (pairs) {
      const Tensor<T> targets(tracer, y);
      return loss(net, data, targets).handle();
    } else {
      return loss(net, data).handle();
    }
  }};
  if constexpr (requires { Loss::data; }) text.data = Loss::data;
  if constexpr (requires { Loss::targets; }) text.targets = Loss::targets;
  text.has_targets = pairs;
  text.is_likelihood = std::is_base_of_v<Likelihood, Loss>;
  return text;
}

}  // namespace leftinv::detail
