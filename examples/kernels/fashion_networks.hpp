// A dense network on Fashion-MNIST, of which only the kernel is used. So its widths do not matter.
#pragma once

#include <leftinv/kernels.hpp>

namespace examples {

using HeWeights = leftinv::Gaussian<leftinv::per_input(2)>;
using SmallBias = leftinv::GaussianBias<0.1>;

template <int In, int Out = 64>
using Dense = leftinv::RandomLinear<In, Out, HeWeights, SmallBias>;

struct DenseNet : leftinv::WithKernel<Dense<784>, leftinv::ReLU,
                                      leftinv::Repeat<2, Dense<64>, leftinv::ReLU>, Dense<64, 10>> {
};

}  // namespace examples
