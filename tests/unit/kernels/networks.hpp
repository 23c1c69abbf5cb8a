// The networks whose kernels are tested.
#pragma once

#include <leftinv/kernels.hpp>

namespace leftinv::testing {

inline constexpr int wide = 1 << 15;

template <class Weights, class Activation, class Bias = NoBias>
using Layer = Chain<RandomLinear<6, wide, Weights, Bias>, Activation>;

template <int In, int Out>
using Dense = RandomLinear<In, Out, Gaussian<per_input(2)>, GaussianBias<0.1>>;

template <int In, int Out, class Bias = GaussianBias<0.1>>
using Filters = RandomConv<In, Out, 3, Gaussian<per_input(2)>, Bias>;

template <int In, class Bias = GaussianBias<0.05>>
using Output = RandomLinear<In, 1, Gaussian<per_input(1.5)>, Bias>;

template <class Activation>
using Deep = Chain<Dense<6, 64>, Activation, Repeat<2, Dense<64, 64>, Activation>, Dense<64, 1>>;

using Unit = Gaussian<>;
using Narrow = Gaussian<Gamma{0.125}>;
using Fading = Mechanosensory<1, 2, 4>;
using Fly = Sparse<3, EqualWeights<0.5>>;
using Relus = Layer<Unit, ReLU>;

}  // namespace leftinv::testing
