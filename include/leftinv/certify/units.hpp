// A model as a list of units that can be judged one at a time. A unit is a layer, or a free Linear
// with the ReLU after it. Units refer to the model, which must outlive them.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "leftinv/certify/certificate.hpp"
#include "leftinv/certify/known_layers.hpp"
#include "leftinv/certify/network.hpp"
#include "leftinv/certify/one_layer.hpp"
#include "leftinv/certify/stretch.hpp"

namespace leftinv::detail::exact {

struct Unit {
  LayerOutline layer;  // its facts are those that hold for all parameters
  bool is_identity = false;
  // The map itself, if it is piecewise linear in stored numbers.
  std::function<AffineStage()> stage;
  std::function<SampleMap()> make_inverse;  // if the layer's type has one
  // From the bounds of the units inside it. A unit without it has a `stage`, which gives them.
  std::function<LipschitzBounds(const LipschitzBounds&)> bounds;
  std::vector<Unit> inner;
  std::optional<LayerCertificate> certificate;  // of a stage that ends in a ReLU, once it is judged
};

template <class L>
inline constexpr bool moves_channels = std::is_same_v<L, Reverse>;
template <int... Order>
inline constexpr bool moves_channels<Permute<Order...>> = true;
template <int N, int M>
inline constexpr bool moves_channels<Embed<N, M>> = true;

inline AffineStage activation_stage(int channels, double slope) {
  return {Eigen::MatrixXd::Identity(channels, channels).eval(),
          Eigen::VectorXd::Zero(channels).eval(), slope};
}

// The overloads of stage_of give nothing for a layer that is not piecewise linear.
template <class L>
std::nullptr_t stage_of(L /*layer*/, int /*channels*/) {
  return nullptr;
}
inline AffineStage stage_of(ReLU /*layer*/, int channels) { return activation_stage(channels, 0); }
template <auto Slope>
AffineStage stage_of(LeakyReLU<Slope> /*layer*/, int channels) {
  return activation_stage(channels, Slope);
}
template <Weights Numbers, int MaxNodes>
AffineStage stage_of(FixedReLU<Numbers, MaxNodes> /*layer*/, int /*channels*/) {
  Eigen::MatrixXd W(Numbers.outputs, Numbers.inputs);
  Eigen::VectorXd b(Numbers.outputs);
  for (int j = 0; j < Numbers.outputs; ++j) {
    b[j] = Numbers.b[j];
    for (int i = 0; i < Numbers.inputs; ++i) W(j, i) = Numbers.W[j][i];
  }
  return {W, b, 0};
}

template <class T, bool Runs, class... Ps>
std::vector<Unit> units_of(List<Ps...> placed, const Network<T>& network,
                           const std::vector<std::size_t>& positions);

// With `Runs`, the unit also gets the code that evaluates and inverts it, which bounds do not need.
template <class T, bool Runs, class P>
Unit unit_of(const Network<T>& network, std::size_t position) {
  using L = typename Known<P, T>::Layer;
  using Form = typename Known<P, T>::Form;
  constexpr int n = P::setting.input.channels;
  const LayerNumbers<T> numbers{&network, position};
  Unit unit;
  unit.layer = numbers.layer();
  unit.is_identity = role_of<L>() >= Role::space;
  unit.inner = units_of<T, false>(typename P::Inner{}, network, unit.layer.inner);

  if constexpr (std::is_same_v<Form, FreeLinear>) {
    unit.stage = [=] { return AffineStage(numbers.block("weight"), numbers.block("bias"), 1); };
  } else if constexpr (role_of<L>() >= Role::space || moves_channels<L>) {
    unit.bounds = [](const LipschitzBounds& /*inner*/) { return LipschitzBounds{1, 1}; };
    if constexpr (Runs) {
      unit.stage = [=] {
        const SampleMap forward = numbers.template alone<P>(Task::forward);
        const Eigen::MatrixXd W = forward(Eigen::MatrixXd::Identity(n, n)).transpose();
        return AffineStage(W, Eigen::VectorXd::Zero(W.rows()).eval(), 1);
      };
    }
  } else {
    if constexpr (std::is_same_v<decltype(stage_of(L{}, n)), AffineStage>) {
      if (P::setting.affine_inputs == 0) unit.stage = [] { return stage_of(L{}, n); };
    }
    if (!unit.stage || requires { L::formula; }) {
      unit.bounds = [=](const LipschitzBounds& inner) {
        const LipschitzBounds found = bounds_of(Form{}, numbers, inner);
        // A struct with a map of its own may have inherited the bounds of another.
        const Stretch proved = std::is_same_v<Form, L> ? Stretch{} : P::description.stretch;
        return LipschitzBounds{std::max(found.lower, proved.lower),
                               std::min(found.upper, proved.upper)};
      };
    }
  }
  if constexpr (Runs && P::description.injective.proved()) {
    unit.make_inverse = [=] { return numbers.template alone<P>(Task::inverse); };
  }
  return unit;
}

inline void join_rectifier(Unit& linear, const Unit& rectifier) {
  linear.stage = [affine = std::move(linear.stage)] {
    AffineStage stage = affine();
    stage.slope = 0;
    return stage;
  };
  linear.layer.name += " and its ReLU";
  linear.layer.output = rectifier.layer.output;
  linear.layer.injective = linear.layer.onto = unknown("its weights are free");
}

template <class T, bool Runs, class... Ps>
std::vector<Unit> units_of(List<Ps...> /*placed*/, [[maybe_unused]] const Network<T>& network,
                           const std::vector<std::size_t>& positions) {
  constexpr std::size_t count = sizeof...(Ps);
  constexpr std::array<Unit (*)(const Network<T>&, std::size_t), count> make{
      &unit_of<T, Runs, Ps>...};
  constexpr std::array<bool, count> is_free{std::is_same_v<typename Ps::Form, FreeLinear>...};
  constexpr std::array<bool, count> is_relu{std::is_same_v<typename Known<Ps, T>::Layer, ReLU>...};
  std::vector<Unit> units;
  for (std::size_t i = 0; i != count; ++i) {
    Unit unit = make[i](network, positions[i]);
    if (i > 0 && is_free[i - 1] && is_relu[i]) {
      join_rectifier(units.back(), unit);
    } else {
      units.push_back(std::move(unit));
    }
  }
  return units;
}

template <bool Runs, class F, class T>
std::vector<Unit> units_of(const Model<F, T>& model) {
  const Network<T>& network = Access::network(model);
  return units_of<T, Runs>(place<F, alone<F>>(), network, network.outline().top);
}

}  // namespace leftinv::detail::exact
