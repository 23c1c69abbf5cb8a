// The few networks that these tests share: each further kind of layer costs compile time.
#pragma once

#include <leftinv/leftinv.hpp>

#include "support/numbers.hpp"

namespace leftinv::testing {

using Step = Coupling<4, Affine, Mlp<8>>;
struct SmallFlow : Bijective<ActNorm, Step, Permute<>, Step> {};
struct Conditional : Bijective<Context<1>, Step> {};
struct Decoder : Injective<Linear<2, 5>, ReLU> {};
struct Line : Chain<Linear<2, 1>> {};

template <class F, class T = double>
Model<F, T> perturbed(int seed = 1) {
  Model<F, T> model{Seed{seed}};
  perturb(model, 0.2, seed);
  return model;
}

bool same_parameters(const auto& a, const auto& b) {
  return std::ranges::equal(a.parameters(), b.parameters());
}

}  // namespace leftinv::testing
