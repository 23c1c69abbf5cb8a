// The coordinates in which a search moves through a model's latent space. They are the latents
// themselves, unless the base is a model space.
#pragma once

#include "leftinv/language/properties.hpp"
#include "leftinv/model/operations.hpp"

namespace leftinv::detail {

template <class F>
concept HasModelSpace = requires { BaseOf<F>::Type::free_size; };

template <class F, class T>
struct Chart {
  using Base = typename BaseOf<F>::Type;

  static Tensor<T> input(Tracer& tracer) {
    const Definition& network = tracer.definition();
    if constexpr (HasModelSpace<F>) {
      return {tracer, tracer.input(Base::free_size, 1)};
    } else {
      return {tracer, tracer.input(network.outline.input.channels,
                                   sites_of(network.outline.input, network.grid))};
    }
  }

  static Tensor<T> latent_at([[maybe_unused]] Tracer& tracer, const Tensor<T>& u) {
    if constexpr (HasModelSpace<F>) {
      Operations<T> op(tracer);
      return Base::from_noise(op, op, u);
    } else {
      return u;
    }
  }

  static Tensor<T> coordinates_of([[maybe_unused]] Tracer& tracer, const Tensor<T>& z) {
    if constexpr (HasModelSpace<F>) {
      Operations<T> op(tracer);
      return Base::lift(op, z);
    } else {
      return z;
    }
  }

  // -ln of a density of u under which the latent follows the base. On a model space any density of
  // the radii will do, and this one keeps them near 1.
  static Tensor<T> surprise(Tracer& tracer, const Tensor<T>& u) {
    if constexpr (HasModelSpace<F>) {
      return 4.5 * sum(square(Base::radii(u + 1e-18) - 1));
    } else {
      return -Tensor<T>(tracer, tracer.ask(Task::base_log_prob, u.handle()).first);
    }
  }
};

}  // namespace leftinv::detail
