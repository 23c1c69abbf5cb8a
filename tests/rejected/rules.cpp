// Each rule of chains, of the basic layers and of formulas, with its message.
#include <leftinv/dsl.hpp>

using namespace leftinv;
using symbols::x;

#if CASE == 1
// expect 1: injective_relu_needs_m_at_least_2n<layer<1>, m<3>, n<2>>
struct Bad : Injective<Linear<2, 3>, ReLU> {};
#elif CASE == 2
// expect 2: injective_relu_needs_m_at_least_2n<layer<1, 2, 1>, m<7>, n<4>>
using Bad = Injective<Embed<2, 4>, Chain<Reverse, ActNorm, Chain<Linear<4, 7>, ReLU>>>;
#elif CASE == 3
// expect 3: injective_relu_needs_m_at_least_2n<layer<1>, m<3>, n<2>>
constexpr auto bad = injective(linear<2, 3> >> relu);
#elif CASE == 4
// expect 4: neighbouring_spaces_must_match<layer<1, 0>, expected<6>, found<4>>
struct Bad : Injective<Embed<2, 4>, Repeat<30, Coupling<6>, Reverse>> {};
#elif CASE == 5
// expect 5: injective_linear_needs_m_at_least_n<layer<0>, m<2>, n<3>>
struct Bad : Injective<Linear<3, 2>> {};
#elif CASE == 6
// expect 6: embed_needs_m_at_least_n<layer<0>, m<2>, n<3>>
struct Bad : Injective<Embed<3, 2>> {};
#elif CASE == 7
// expect 7: bijection_must_keep_its_dimension<layer<1>, m<5>, n<4>>
struct Bad : Bijective<Coupling<4>, Linear<4, 5>> {};
#elif CASE == 8
// expect 8: coupling_needs_two_non_empty_parts<layer<0>, kept<0>, changed<1>>
struct Bad : Bijective<Coupling<1>> {};
#elif CASE == 9
// expect 9: injective_relu_needs_a_linear_before_it<layer<1>>
struct Bad : Injective<Embed<2, 8>, ReLU> {};
#elif CASE == 10
// expect 10: leaky_relu_needs_a_positive_slope<layer<1>
// expect 10: slope -0.5
struct Bad : Injective<Linear<2, 2>, LeakyReLU<-0.5>> {};
#elif CASE == 11
// expect 11: formula_must_be_strictly_monotone<layer<0>
// expect 11: "x * x"
struct Bad : Injective<Elementwise<x * x>> {};
#elif CASE == 12
// expect 12: formula_must_be_strictly_monotone<layer<0>
// expect 12: "sin(x)"
struct Bad : Injective<Elementwise<x + 2 * sin(x)>> {};
#elif CASE == 13
// expect 13: bijection_must_be_onto<layer<1>
// expect 13: "tanh(x)"
struct Bad : Bijective<Coupling<2>, Tanh> {};
#elif CASE == 14
// expect 14: formula_must_be_defined_on_its_input<layer<0>
// expect 14: "log(x)"
struct Bad : Injective<Elementwise<1 + log(x)>> {};
#elif CASE == 15
// expect 15: conditioner_must_give_the_laws_numbers<layer<0>, expected<4>, found<3>>
struct Bad : Bijective<Coupling<4, Affine, Chain<Linear<2, 3>>>> {};
#elif CASE == 30
// expect 30: inner_network_must_be_defined_on_its_input<layer<0>>
using Encoder = Inverse<Injective<Linear<1, 2>, Tanh>>;
struct Bad : Bijective<Coupling<3, Additive, Encoder, KeepFirst<2>>> {};
#elif CASE == 16
// expect 16: symbol_needs_a_non_empty_range<layer<1>
// expect 16: "s"
struct Bad
    : Bijective<On<Vec<1>>, Elementwise<x * symbols::parameter<"s", symbols::between(1, -1)>>> {};
#elif CASE == 17
// expect 17: formula_needs_finite_constants<layer<1>
// expect 17: "inf"
struct Bad : Bijective<On<Vec<1>>, Elementwise<x + Interval::infinity>> {};
#elif CASE == 18
// expect 18: formula_needs_finite_constants<layer<0>
// expect 18: "nan"
constexpr double nan_power = std::numeric_limits<double>::quiet_NaN();
struct Bad : Bijective<Coupling<2, Law<pow(x, nan_power) + symbols::conditioned<"t">>>> {};
#endif
