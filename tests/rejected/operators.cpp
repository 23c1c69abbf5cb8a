// The rules of integral operators, and with no case selected their facts. Each case includes only
// what it needs, which halves its time.
#include <leftinv/language/chain.hpp>
#include <leftinv/layers/integral_op.hpp>
#include <leftinv/operators/volterra.hpp>
#include <leftinv/operators/wavelet.hpp>
#if !defined(CASE)
#include <leftinv/operators/language.hpp>
#elif CASE == 3 || CASE == 4
#include <leftinv/operators/integrand.hpp>
#elif CASE == 8
#include <leftinv/operators/anchored_inverse.hpp>
#elif CASE == 11 || CASE == 12
#include <leftinv/operators/padded_fourier.hpp>
#elif CASE == 13 || CASE == 14
#include <leftinv/operators/nearby.hpp>
#endif

using namespace leftinv;

#if CASE == 1
// expect 1: injective_operator_needs_a_wu_term<layer<0>
struct Net : Injective<IntegralOp<Field<3>, LowRank<8>, NoW>> {};
#elif CASE == 2
// expect 2: injective_kernel_must_not_read_u_at_x<layer<0>
struct Net : Injective<IntegralOp<Field<3>, Volterra<Wavelet<2, Reads::u_x>>>> {};
#elif CASE == 3
// expect 3: injective_integrand_needs_a_bounded_slope<layer<0>
using integrand::u_y;
using Layer = IntegralOp<Field<1>, Integrand<sin(u_y) * u_y>>;
struct Net : Injective<Layer> {};
#elif CASE == 4
// expect 4: integrand_reads_a_coordinate_that_is_absent<layer<0>
using Layer = IntegralOp<Field<1>, Integrand<integrand::y2>>;
struct Net : Injective<Layer> {};
#elif CASE == 5
// expect 5: wavelet_needs_a_positive_frequency<layer<0>
struct Net : Injective<IntegralOp<Field<1>, Wavelet<2, Reads::u_y, 0>>> {};
#elif CASE == 6
// expect 6: volterra_needs_one_dimension<layer<0>
struct Net : Injective<IntegralOp<Field<1, 2>, Volterra<Wavelet<>>>> {};
#elif CASE == 7
// expect 7: volterra_needs_a_dense_kernel<layer<0>
struct Net : Injective<IntegralOp<Field<1>, Volterra<LowRank<4>>>> {};
#elif CASE == 8
// expect 8: anchored_inverse_needs_a_bijective_operator<layer<0>
struct Net : Injective<AnchoredInverse<IntegralOp<Field<1>, Wavelet<>>, 2, 4>> {};
#elif CASE == 9
// expect 9: rank_must_not_exceed_channels_times_modes<layer<0>, m<9>, n<8>>
struct Net : Injective<IntegralOp<Field<2>, LowRank<9, 4>>> {};
#elif CASE == 10
// expect 10: wavelet_needs_a_positive_frequency<layer<0>
struct Net : Injective<IntegralOp<Field<1>, Wavelet<2, Reads::u_y, Interval::infinity>>> {};
#elif CASE == 11
// expect 11: injective_padding_needs_mirrored_fourier<layer<0>
struct Net : Injective<IntegralOp<Field<1>, PaddedFourier<4>>> {};
#elif CASE == 12
// expect 12: padding_must_be_a_share_above_0_and_at_most_4<layer<0>
struct Net : Injective<IntegralOp<Field<1>, PaddedFourier<4, 8>>> {};
#elif CASE == 13
// expect 13: nearby_needs_a_dense_kernel<layer<0>
struct Net : Injective<IntegralOp<Field<1>, Nearby<LowRank<4>, 0.1>>> {};
#elif CASE == 14
// expect 14: nearby_needs_a_positive_reach<layer<0>
struct Net : Injective<IntegralOp<Field<1>, Nearby<Wavelet<>, 0>>> {};
#else
using integrand::u_x;
using integrand::u_y;

using Line = Field<3>;
using Sheet = Field<3, 2>;
using Source = Wavelet<2>;
using Target = Wavelet<2, Reads::u_x>;

static_assert(CanBeBijective<IntegralOp<Sheet, Fourier<4>, LearnedW<1>>, LeakyReLU<>>);
static_assert(
    CanBeBijective<IntegralOp<Sheet, Source, LearnedW<>>, IntegralOp<Sheet, NeuralKernel<>>>);
static_assert(BijectiveMap<IntegralOp<Line, Volterra<Source>, InvertibleW<2>>>);
static_assert(BijectiveMap<IntegralOp<Line, Volterra<Integrand<u_y * u_y>>>>);
static_assert(BijectiveMap<IntegralOp<Sheet, UnitaryFourier<4>>>);
static_assert(BijectiveMap<IntegralOp<Line, Volterra<NeuralKernel<>>>>);
static_assert(!violation_of<AnchoredInverse<Bijective<IntegralOp<Line, Source>>, 2, 4>>);
static_assert(!InjectiveMap<IntegralOp<Line, Volterra<Source>, LearnedW<>>>);

using Solid = Field<2, 3>;
static_assert(
    CanBeBijective<IntegralOp<Solid, Fourier<4>>, IntegralOp<Solid, LowRank<16, 2>>,
                   IntegralOp<Solid, MirroredFourier<4>>, IntegralOp<Solid, Nearby<Source, 1>>>);
static_assert(!CanBeBijective<IntegralOp<Solid, LowRank<17, 2>>>);
static_assert(!CanBeBijective<IntegralOp<Sheet, Integrand<0.1 * integrand::x3 * u_y>>>);
static_assert(!CanBeBijective<IntegralOp<Field<2, 4>, Fourier<4>>>);
static_assert(!CanBeInjective<IntegralOp<Solid, Nearby<Target, 1>>>);
static_assert(!CanBeInjective<IntegralOp<Line, Volterra<Nearby<Source, 1>>>>);

// A contraction in the maximum norm has no Euclidean bounds, and neither has a free factor.
static_assert(CanBeConditioned<4, IntegralOp<Solid, Fourier<4>, LearnedW<>>, LeakyReLU<0.5>>);
static_assert(CanBeConditioned<1, IntegralOp<Line, UnitaryFourier<4>>>);
static_assert(!CanBeConditioned<1000, IntegralOp<Line, Source, LearnedW<>>>);
static_assert(stretch_of<Bijective<IntegralOp<Line, Fourier<4>>>> == Stretch{});
static_assert(stretch_of<IntegralOp<Line, UnitaryFourier<4>, InvertibleW<>>> == Stretch{});

// Coercive, and no more.
static_assert(SurjectiveMap<IntegralOp<Sheet, Source>> && !InjectiveMap<IntegralOp<Sheet, Source>>);
static_assert(SurjectiveMap<IntegralOp<Sheet, Target, InvertibleW<>>>);
static_assert(!SurjectiveMap<IntegralOp<Sheet, Source, LearnedW<>>>);
static_assert(!SurjectiveMap<IntegralOp<Sheet, Source, NoW>>);

static_assert(!CanBeInjective<IntegralOp<Line, Target>>);
static_assert(!CanBeInjective<IntegralOp<Line, Volterra<Target>>>);
static_assert(!CanBeInjective<IntegralOp<Line, Integrand<1e-9 * sin(u_x) * u_y>>>);
static_assert(injectivity<IntegralOp<Line, GeneralKernel<>>>.verdict == Verdict::unknown);
static_assert(surjectivity<IntegralOp<Line, GeneralKernel<>>>.verdict == Verdict::unknown);
static_assert(injectivity<IntegralOp<Line, LowRank<2>, NoW>>.refuted());

// The kernel sin t is bounded, and t sin t is not Lipschitz.
static_assert(CanBeBijective<IntegralOp<Line, Integrand<0.1 * sin(u_y)>>>);
static_assert(!CanBeInjective<IntegralOp<Line, Integrand<0.1 * sin(u_y) * u_y>>>);

static_assert(CanBeInjective<IntegralOp<Line, Fourier<4>>, Linear<3, 6>, ReLU, Embed<6, 7>>);
static_assert(!CanBeInjective<IntegralOp<Line, Fourier<4>>, Linear<3, 5>, ReLU>);

static_assert(
    !checks_its_grid<Bijective<IntegralOp<Line, Source>, IntegralOp<Line, Volterra<Source>>>>);
static_assert(checks_its_grid<Bijective<IntegralOp<Line, Integrand<0.1 * u_y>>>>);
static_assert(
    checks_its_grid<Chain<On<Field<2>>, Coupling<2, Additive, IntegralOp<Field<1>, Fourier<4>>>>>);
#endif
