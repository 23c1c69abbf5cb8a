// The rules of priors and of measurement operators, with their messages. The unit tests hold the
// accepted cases.
#if CASE == 1
// expect 1: operator_must_take_the_output_of_the_model<layer<>, expected<6>, found<5>>
#include <leftinv/inverse_problems/restore.hpp>
#include <leftinv/layers/embed.hpp>
using namespace leftinv;
using Five = measurement::Mask<Vec<5>>;
auto solve(Prior<Embed<2, 6>>& p, Five& a, Batch<float>& y) { return restore(p, a, y, {}); }
#elif CASE == 2
// expect 2: prior_needs_a_density_on_a_whole_latent_space
#include <leftinv/inverse_problems/prior.hpp>
using namespace leftinv;
using Bad = Prior<Base<Uniform<>>>;
#endif
