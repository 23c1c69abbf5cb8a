// The cases show each shape of message as the compiler prints it. Without a case, the message of
// every rule is checked as a type.
#include <array>
#include <type_traits>

#include "leftinv/layers/linear.hpp"
#include "leftinv/layers/on.hpp"
#include "leftinv/random/limit_rules.hpp"
#include "leftinv/random/tuning.hpp"
#include "leftinv/random/unfrozen.hpp"

using namespace leftinv;

using First = Chain<RandomLinear<8, 64, Sparse<8>>, ReLU>;

#if CASE == 1
// expect 1: in_degree_must_be_from_1_to_inputs<layer<0>, m<9>, n<8>>
struct Net : WithKernel<RandomLinear<8, 64, Sparse<9>>, ReLU> {};
#elif CASE == 2
// expect 2: hidden_weights_must_be_dense_and_white<layer<1>>
struct Net : WithKernel<First, RandomLinear<64, 64, Sparse<3>>, ReLU> {};
#elif CASE == 3
// expect 3: activation_needs_a_random_linear_before_it<layer<0, 1, 1>>
struct Net : WithKernel<SideBySide<First, Chain<First, Erf>>> {};
#elif CASE == 4
// expect 4: residual_branch_must_end_in_a_random_layer<layer<1>>
struct Net : WithKernel<RandomLinear<8, 64>,
                        ResidualBlock<RandomLinear<64, 64, Gaussian<per_input(2)>>, ReLU>> {};
#else

using namespace leftinv::rule;

template <class F, class Message = none_is_broken, bool Tangent = false, bool HasModel = true>
constexpr bool says = std::is_same_v<decltype(detail::as_limit<F, Tangent, HasModel>()), Message>;

template <class Weights, class Bias = NoBias>
using Random8 = RandomLinear<8, 64, Weights, Bias>;
template <int In, int Out>
using Hidden = RandomLinear<In, Out, Gaussian<per_input(2)>>;
using Pairs = Chain<RandomLinear<8, 32>, CosineAndSine>;
using Steps = Chain<Random8<Gaussian<>>, Heaviside>;

struct Net : WithKernel<First, Hidden<64, 16>, Erf, Hidden<16, 1>> {};
static_assert(HasTangentKernel<Net> && parameter_count<Net> == 0);
static_assert(parameter_count<Unfrozen<Net>> == 8 * 64 + 64 * 16 + 16);

static_assert(says<Random8<Sparse<0>>, in_degree_must_be_from_1_to_inputs<layer<0>, m<0>, n<8>>>);
static_assert(says<Random8<Sparse<std::array{0.5, 0.5}>>>);
static_assert(
    says<Random8<Sparse<std::array{0.5, 0.6}>>, probabilities_must_add_up_to_one<layer<0>>>);
static_assert(says<Random8<BandPass<1, 4>>>);
static_assert(
    says<Random8<BandPass<1, 5>>, band_must_end_by_half_the_inputs<layer<0>, m<5>, n<8>>>);
static_assert(
    says<Random8<Gaussian<Sigma{-1}>>, constant_is_out_of_range<layer<0>, part<"variance > 0">>>);
static_assert(says<Random8<V1Like<2, 2, 1, 1>>,
                   neighbouring_spaces_must_match<layer<0>, expected<4>, found<8>>>);
static_assert(says<Chain<PatchPool<4, 8, 2>, First>>);
static_assert(says<PatchPool<4, 6, 4>, pool_needs_groups_of_equal_size<layer<0>, m<4>, n<6>>>);
static_assert(says<MeanPool<6, 4>, pool_needs_groups_of_equal_size<layer<0>, m<4>, n<6>>>);
static_assert(says<UnitProduct<First, Pairs>>);
static_assert(says<UnitProduct<First, Hidden<8, 9>>,
                   unit_product_needs_equal_widths<layer<0>, expected<64>, found<9>>>);
static_assert(
    says<UnitProduct<Pairs, Pairs>, unit_product_needs_one_exchangeable_branch<layer<0>>>);
static_assert(std::is_same_v<decltype(detail::as_injective<Hidden<8, 64>>()),
                             random_weights_are_not_proved_injective<layer<0>>>);
static_assert(says<Chain<Linear<8, 9>, ReLU>, kernel_needs_a_random_layer<layer<>>>);
static_assert(says<Chain<Random8<Gaussian<>, UniformPhase>, Cosine>>);
static_assert(says<Chain<Random8<Gaussian<>, UniformPhase>, ReLU>,
                   uniform_phase_needs_cosine_units<layer<0>>>);
static_assert(says<Chain<First, RandomLinear<64, 9>>, hidden_variance_must_be_per_input<layer<1>>>);
static_assert(says<Chain<First, Hidden<64, 2>, Hidden<2, 64>>,
                   finite_bottleneck_has_no_limiting_kernel<layer<2>, m<2>, n<16>>>);
static_assert(
    says<Chain<First, Linear<64, 2>>, only_random_layers_and_activations_may_follow<layer<1>>>);
static_assert(HasLimitingKernel<Steps> && !HasTangentKernel<Steps>);
static_assert(says<Steps, tangent_kernel_needs_a_derivative<layer<1>>, true>);
static_assert(says<Chain<Linear<8, 8>, First>>);
static_assert(says<Chain<Linear<8, 8>, First>, front_end_with_weights_needs_its_model<layer<0>>,
                   false, false>);

using Wide = Hidden<64, 64>;
using Block64 = ResidualBlock<ReLU, Wide>;
static_assert(says<Chain<Hidden<8, 64>, Repeat<3, Block64>, ReLU, Hidden<64, 1>>>);
static_assert(says<Chain<Hidden<8, 64>, ResidualBlock<Wide, Block64>, ReLU>>);
static_assert(says<Chain<Hidden<8, 64>, ResidualBlock<Block64>>,
                   residual_branch_must_end_in_a_random_layer<layer<1>>>);
static_assert(
    says<Chain<First, ResidualBlock<>>, residual_branch_must_end_in_a_random_layer<layer<1>>>);
static_assert(says<Chain<First, ResidualBlock<Wide, ReLU, Wide>, Wide, ReLU>>);
static_assert(says<Chain<First, ResidualBlock<Wide, ReLU, Wide>, ReLU>,
                   activation_needs_a_gaussian_input<layer<2>>>);
static_assert(says<Chain<First, Block64>, activation_needs_a_gaussian_input<layer<1, 0>>>);
static_assert(
    says<Chain<Random8<Sparse<2>>, Block64>, activation_needs_a_gaussian_input<layer<1, 0>>>);
static_assert(says<Chain<First, ResidualBlock<Hidden<64, 4>, ReLU, Hidden<4, 64>>>,
                   finite_bottleneck_has_no_limiting_kernel<layer<1, 2>, m<4>, n<16>>>);
static_assert(
    says<Chain<First, ResidualBlock<Hidden<64, 32>>>, inner_network_must_keep_its_space<layer<1>>>);
static_assert(says<ResidualBlock<Wide>, residual_block_needs_a_random_layer_before_it<layer<0>>>);
static_assert(parameter_count<Unfrozen<Chain<Wide, Block64>>> == 2 * 64 * 64);

template <int Channels, class... Layers>
using Filtered = Chain<On<Image<1, 4, 6>>, RandomConv<1, Channels>, Layers...>;
static_assert(says<Filtered<16, AveragePool<2>, ReLU, GlobalAveragePool, Hidden<16, 1>>>);
static_assert(says<Filtered<16, GlobalAveragePool, ReLU>>);
static_assert(
    says<Filtered<16, ReLU, AveragePool<2>, ReLU>, activation_needs_a_gaussian_input<layer<4>>>);
static_assert(says<Filtered<16, Flatten<Image<16, 4, 6>>, ReLU>,
                   activation_needs_a_gaussian_input<layer<3>>>);
static_assert(says<Filtered<2, Flatten<Image<2, 4, 6>>, Hidden<48, 1>>,
                   finite_bottleneck_has_no_limiting_kernel<layer<3>, m<2>, n<16>>>);
static_assert(says<Filtered<16, AveragePool<4>>,
                   image_sides_must_be_multiples_of_the_factor<layer<2>, part<"4 x 6 by 4">>>);
static_assert(says<Filtered<16, RandomConv<16, 16, 2>>,
                   kernel_must_be_odd_and_below_64<layer<2>, part<"kernel 2">>>);
static_assert(says<Filtered<16, RandomConv<16, 16, 3, Gaussian<>>>,
                   hidden_variance_must_be_per_input<layer<2>>>);
static_assert(says<RandomConv<1, 16>, some_layer_must_give_the_size<layer<0>>>);
#endif
