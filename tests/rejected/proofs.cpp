// The rules of systems, of domains and of conditioning.
#include <leftinv/dsl.hpp>

using namespace leftinv;
using namespace leftinv::symbols;

constexpr auto y = x_<1>;

#if CASE == 1
// expect 1: system_output_is_not_proved_injective<layer<0>, part<
// expect 1: "output 1: x0 * x1"
struct Bad : Injective<System<x, x * y>> {};
#elif CASE == 2
// expect 2: "output 0: x0 * cos(x1)"
struct Bad : Injective<On<VecOf<positive, between(0, 6.3)>>, System<x * cos(y), x * sin(y)>> {};
#elif CASE == 3
// expect 3: formula_must_be_defined_on_its_input<layer<1>, part<
// expect 3: "log(x1)"
struct Bad : Injective<On<VecOf<positive, Interval{}>>, System<log(x), log(y)>> {};
#elif CASE == 4
// expect 4: pieces_of_a_formula_must_meet<layer<0>, part<
struct Bad : Injective<Elementwise<if_less(x, 0, x, x + 1)>> {};
#elif CASE == 5
// expect 5: formula_has_no_such_variable<layer<0>, part<
struct Bad : Injective<Elementwise<x + y>> {};
#elif CASE == 6
// expect 6: layer_makes_the_ratio_impossible<layer<0, 3>, part<
// expect 6: "up to here it is 10000"
struct Bad : Conditioned<1000, Repeat<6, Linear<6, 6>, LeakyReLU<>>> {};
#elif CASE == 7
// expect 7: "it has no bounds"
struct Bad : Conditioned<1000, Linear<2, 2>, Coupling<2>> {};
#elif CASE == 8
// expect 8: ratio_must_lie_between_1_and_1e30
struct Bad : Conditioned<0.5, Linear<2, 2>> {};
#elif CASE == 9
// expect 9: monotone_needs_slopes_from_0_to_1<layer<0>>
struct Bad : Bijective<Monotone<2, 8, 2, SiLU>> {};
#elif CASE == 10
// expect 10: monotone_needs_as_many_units_as_channels<layer<0>, m<4>, n<5>>
struct Bad : Bijective<Monotone<5, 2, 2>> {};
#endif
