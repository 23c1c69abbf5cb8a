// The flow for a table. Include this to load the model that the density example has saved as a
// Model; load_any needs no type.
#pragma once

#include <leftinv/dsl.hpp>
#include <type_traits>

#include "layers.hpp"

namespace examples {

template <int Columns, class TheLaw>
using TableStep = Autoregressive<Columns, Tamed<TheLaw>, MlpWith<SiLU, 64, 64>>;

// Splines bend a normal, and affine layers move and scale it. Layers 4 to 7 then make a linear
// regression of each column on the context and the columns before it, and the last two take each
// column into its bounds. Only layers 0 to 3 are trained.
template <int Columns, int Given>
struct TableFlow
    : Injective<
          std::conditional_t<(Given > 0), Context<Given, ContextFeatures>, Chain<>>,
          Chain<TableStep<Columns, Spline<8>>, Repeat<2, Reverse, TableStep<Columns, Spline<8>>>>,
          Tails, Repeat<2, Reverse, TableStep<Columns, Affine>>, ActNorm,
          std::conditional_t<(Given > 0), Trend, Chain<>>, Autoregressive<Columns, Additive, Mlp<>>,
          ActNorm, Tails, OntoBounds<Columns>> {};

}  // namespace examples
