// certify(model): what is proved of a network of operators with its present weights, on its grid.
// Each IntegralOp is tested, and the other layers bring the facts of their types.
#pragma once

#include <cstddef>
#include <vector>

#include "leftinv/integral_equations/given_weights.hpp"
#include "leftinv/model/model.hpp"

namespace leftinv {

// The fields with no value larger than `radius` in size.
struct Within {
  double radius = detail::unbounded;
};

// Every test is only sufficient, so a verdict is proved or unknown.
struct OperatorCertificate {
  Fact injective = leftinv::proved("every layer is injective");  // within the radius
  Fact surjective = leftinv::proved("every layer is onto");
  double radius = detail::unbounded;
  std::vector<OperatorBounds> operators = {};

  [[nodiscard]] bool proved() const { return injective.proved(); }
};

namespace detail {

inline double checked_radius(const Within& ball) {
  if (!(ball.radius > 0)) fail("radius: expected a positive number, found ", ball.radius);
  return ball.radius;
}

// The tests of low-rank and Fourier kernels read free blocks, and not factors.
template <class P, class T>
OperatorBounds operator_bounds(const Network<T>& network, const LayerOutline& layer,
                               double radius) {
  using Kernel = typename P::Layer::Kernel;
  OperatorBounds found{layer.path};
  if constexpr (!has_finite_rank(Kernel::family) || !requires { P::Form::parametrisation; }) {
    found = GivenOperator<T>(network, layer, P::Form::local).template bounds<P>(radius);
  }
  found.bijective = (found.bijective && layer.input.is_whole()) ||
                    (layer.injective.proved() && layer.onto.proved());
  if (layer.injective.proved()) found.injective = layer.injective;
  return found;
}

// The radius holds only up to the first layer that changes values; later ones get all fields.
template <class P, class T>
void add_to_certificate(OperatorCertificate& certificate, const Network<T>& network,
                        const LayerOutline& layer) {
  Fact injective = layer.injective;
  bool onto = layer.onto.proved();
  if constexpr (requires { P::Layer::Kernel::family; }) {
    const double radius = P::setting.at_start ? certificate.radius : unbounded;
    const OperatorBounds& found =
        certificate.operators.emplace_back(operator_bounds<P>(network, layer, radius));
    injective = found.injective;
    onto |= found.bijective;
  }
  if (certificate.proved() && !injective.proved())
    certificate.injective = unknown(injective.reason);
  if (!onto) certificate.surjective = unknown("a layer is not proved onto");
}

}  // namespace detail

template <class F, class T>
  requires(input_space<F>.kind == Space::Kind::field)
[[nodiscard]] OperatorCertificate certify(const Model<F, T>& model, const Within& ball = {}) {
  const detail::Network<T>& network = detail::Access::network(model);
  const detail::Outline& outline = network.outline();
  OperatorCertificate certificate{.radius = detail::checked_radius(ball)};
  [&]<class... Ps>(detail::List<Ps...> /*placed*/) {
    std::size_t next = 0;
    (detail::add_to_certificate<Ps>(certificate, network, outline.layers[outline.top[next++]]),
     ...);
  }(detail::place<F, detail::alone<F>>());
  if (!output_space<F>.is_whole())
    certificate.surjective = unknown("its values lie in a smaller interval");
  if (SurjectiveMap<F>) certificate.surjective = surjectivity<F>;
  return certificate;
}

}  // namespace leftinv
