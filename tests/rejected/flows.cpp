// The rules of flows. Their accepted cases are in unit/laws/flows.cpp.
#include <leftinv/dsl.hpp>

using namespace leftinv;

#if CASE == 1
// expect 1: spline_needs_2_to_32_bins<layer<0>>
struct Flow : Bijective<Coupling<2, Spline<1>>> {};
#elif CASE == 2
// expect 2: sigmoidal_needs_1_to_16_units<layer<0>>
struct Flow : Bijective<Coupling<2, Sigmoidal<17>>> {};
#elif CASE == 3
// expect 3: inverted_law_must_map_its_input_onto_itself<layer<0>>
struct Flow : Bijective<Coupling<2, Inverted<Law<exp(symbols::x + symbols::conditioned<"t">)>>>> {};
#elif CASE == 4
// expect 4: ranks_must_fit_the_layer<layer<0>, expected<3>, found<2>>
struct Flow : Bijective<Autoregressive<3, Affine, Mlp<8>, Ranks<1, 0>>> {};
#elif CASE == 5
// expect 5: ranks_must_count_from_0_without_gaps<layer<0>>
struct Flow : Bijective<Autoregressive<3, Affine, Mlp<8>, Ranks<0, 2, 2>>> {};
#elif CASE == 6
// expect 6: autoregressive_needs_an_mlp_or_a_resnet<layer<0>>
struct Flow : Bijective<Autoregressive<3, Affine, Chain<Linear<3, 6>>>> {};
#elif CASE == 7
// expect 7: activation_must_be_a_formula_without_symbols<layer<0>>
struct Flow : Bijective<Autoregressive<3, Affine, MlpWith<ActNorm, 8>>> {};
#elif CASE == 8
// expect 8: values_must_lie_in_the_domain<layer<0>>
struct Flow : Bijective<Coupling<2, Spline<8, OnUnitInterval>>> {};
#elif CASE == 9
// expect 9: wiring_must_start_with_a_dense_step<layer<0>>
struct Flow : Bijective<Autoregressive<3, Affine, Wiring<Tanh, wiring::Dense<8>>>> {};
#elif CASE == 10
// expect 10: skip_must_keep_its_width<layer<0, 0>, expected<8>, found<4>>
using Narrowing = Wiring<wiring::Dense<8>, wiring::Skip<wiring::Dense<4>>>;
struct Flow : Bijective<Coupling<3, Affine, Narrowing>> {};
#elif CASE == 11
// expect 11: wiring_reads_a_context_that_is_not_declared<layer<0, 0>>
struct Flow : Bijective<Coupling<3, Affine, Wiring<wiring::Dense<8>, wiring::GateByContext>>> {};
#elif CASE == 12
// expect 12: masked_units_cannot_be_normalised<layer<0>>
using Normalised = Wiring<wiring::Dense<8>, wiring::LayerNorm<>>;
struct Flow : Bijective<Autoregressive<3, Affine, Normalised>> {};
#endif
