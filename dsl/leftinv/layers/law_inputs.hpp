// What passes between a law and its conditioner.
#pragma once

#include <array>
#include <cstddef>

#include "leftinv/formula/tape.hpp"

namespace leftinv::detail {

// exp of a number clipped smoothly to (-Limit, Limit).
template <double Limit>
struct BoundedExp {
  static constexpr int inputs = 1;
  static constexpr int outputs = 1;
  static constexpr Scalar of(const Scalar& raw) { return exp(soft_clip(raw, Limit)); }
  static constexpr void trace(const Scalar* in, Scalar* out) { out[0] = of(in[0]); }
};

// The value, then the conditioner's `Count` numbers. The first `Positive` of those pass through
// BoundedExp here, since one tight loop is quicker than exponentials inside the law's long routine.
template <int Count, int Positive, double Limit, class Tensor>
std::array<Tensor, 1 + Count> law_inputs(auto& op, const Tensor& value, const Tensor& given) {
  const int n = value.rows();
  const Tensor positive = op.template apply<BoundedExp<Limit>>({given.slice(0, Positive * n)})[0];
  std::array<Tensor, 1 + Count> in{value};
  for (int k = 0; k < Count; ++k) {
    in[static_cast<std::size_t>(k) + 1] = (k < Positive ? positive : given).slice(k * n, n);
  }
  return in;
}

// A law may show its conditioner features of the known channels in their place: the first feature
// of every channel, then the second, and so on.
template <class TheLaw>
concept HasFeatures = requires { TheLaw::features_per_channel; };

template <class TheLaw>
constexpr int features_per_channel() {
  if constexpr (HasFeatures<TheLaw>) {
    return TheLaw::features_per_channel;
  } else {
    return 1;
  }
}

template <class TheLaw, class Tensor>
Tensor features_for(auto& op, const Tensor& known) {
  if constexpr (HasFeatures<TheLaw>) {
    return TheLaw::features(op, known);
  } else {
    return known;
  }
}

}  // namespace leftinv::detail
