// A Fourier neural operator from permeability to pressure, with 24 channels and four layers.
#pragma once

#include <leftinv/operators.hpp>

namespace examples::darcy {

using namespace leftinv;

using Spectral = IntegralOp<Field<24, 2>, Fourier<5>, LearnedW<>>;

struct Operator : Chain<On<Field<1, 2>>, WithCoordinates, Linear<3, 48>, GELU, Linear<48, 24>,
                        Repeat<3, Spectral, GELU>, Spectral, Linear<24, 48>, GELU, Linear<48, 1>> {
};

inline Grid square_grid(int side) { return Grid::periodic(side) * Grid::periodic(side); }

}  // namespace examples::darcy
