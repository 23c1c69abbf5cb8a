// Counts calls of the C library's allocators, which operator new and Eigen both end in.
#include <doctest/doctest.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <span>

#include "support/xtensor.hpp"
#include "unit/core/networks.hpp"

namespace {
int allocations = 0;
}

// NOLINTBEGIN(readability-*): glibc's names
extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);

void* malloc(std::size_t size) noexcept { return ++allocations, __libc_malloc(size); }
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return ++allocations, __libc_memalign(alignment, size);
}
int posix_memalign(void** result, std::size_t alignment, std::size_t size) noexcept {
  *result = aligned_alloc(alignment, size);
  return *result == nullptr ? ENOMEM : 0;
}
}
// NOLINTEND(readability-*)

namespace {

using namespace leftinv;
using namespace leftinv::testing;

int allocations_in(const auto& action) {
  const int before = allocations;
  action();
  return allocations - before;
}

TEST_CASE("evaluation allocates nothing once a workspace exists") {
  const auto flow = perturbed<SmallFlow, float>();
  const auto both = flow >> inverse(flow);
  Workspace<float> workspace(both);
  const Batch<float, 4> x = normal<float>(200, 4);
  const Eigen::MatrixXf by_columns = x;
  Batch<float, 4> y = x;
  Batch<float, 1> density(200);
  auto tensor = xt::xtensor<float, 2>({200, 4}, 1.0F);
  std::array<float, 4> one{};

  CHECK(allocations_in([&] {
          const auto net = flow.with(workspace);
          net.forward_into(x, y);
          net.inverse_into(by_columns.topRows(9), y.bottomRows(9));
          net.log_prob_into(std::span(x.data(), x.size()), density);
          net.forward_into(tensor, y);
          net.forward_into(std::array{1.0F, 2.0F, 3.0F, 4.0F}, one);
          density[0] = net.log_prob(net(Point<float, 4>{1, 2, 3, 4}));
          both.with(workspace).forward_into(x, tensor);
        }) == 0);

  // The first call grows the thread's own workspace, which shows that the count works.
  CHECK(allocations_in([&] { flow.forward_into(x, y); }) > 0);
  CHECK(allocations_in([&] { flow.forward_into(x, y); }) == 0);
  CHECK(allocations_in([&] { y = flow(x); }) == 1);
}

TEST_CASE("after the first, a new score allocates only its results") {
  const auto flow = perturbed<Conditional, float>();
  const auto slopes_at = [&](float context) {
    return score(flow.given(Point<float, 1>(context)))(Point<float, 4>{1, 2, 3, 4});
  };
  CHECK(allocations_in([&] { slopes_at(0); }) > 3);
  CHECK(allocations_in([&] { slopes_at(1); }) == 3);
}

}  // namespace
