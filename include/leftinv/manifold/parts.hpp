// The two parts of an injective flow f = g after h, as ranges of its outermost layers. Any other
// network is all g.
#pragma once

#include <cstddef>

#include "leftinv/language/chain.hpp"
#include "leftinv/model/net.hpp"

namespace leftinv::detail {

// The number of layers in h.
template <class F>
inline constexpr std::size_t cut_of = [] {
  if constexpr (requires { typename F::Latent; }) {
    return Leaves<typename F::Latent>::size;
  } else {
    return 0;
  }
}();

template <class T>
struct FlowParts {
  Tracer& tracer;
  std::size_t cut;

  [[nodiscard]] WithLogDet<Tensor<T>, Tensor<T>> h(Direction way, const Tensor<T>& x) const {
    const auto [values, log_det] = tracer.part(way, 0, cut, x.handle());
    return {{tracer, values}, {tracer, log_det}};
  }

  [[nodiscard]] Tensor<T> g(Direction way, const Tensor<T>& x) const {
    return {tracer,
            tracer.part(way, cut, tracer.definition().outline.top.size(), x.handle()).first};
  }

  [[nodiscard]] Tensor<T> base_log_prob(const Tensor<T>& z) const {
    return {tracer, tracer.ask(Task::base_log_prob, z.handle()).first};
  }

  // A new input of a procedure, for the network in that direction.
  [[nodiscard]] Tensor<T> input(Direction way) const {
    const Definition& network = tracer.definition();
    const Space& space = way == Direction::forward ? network.outline.input : network.outline.output;
    return {tracer, tracer.input(space.channels, sites_of(space, network.grid))};
  }
};

}  // namespace leftinv::detail
