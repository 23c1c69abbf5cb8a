// Small training problems that several files of tests share.
#pragma once

#include "unit/core/networks.hpp"

namespace leftinv::testing {

struct GivenFlow : Bijective<Context<1>, Step, Permute<>, Step, ActNorm> {};
struct OneNormal : Bijective<On<Vec<1>>, ActNorm> {};

inline FitOptions silently(FitOptions options) {
  options.progress = false;
  options.threads = 1;
  return options;
}

// Four numbers that follow the context t, with noise of deviation 0.1.
struct Followers {
  Batch<double> t;
  Batch<double> y;

  explicit Followers(int rows) : t(normal(rows, 1, 1)), y(0.1 * normal(rows, 4, 2)) {
    y.colwise() += t.col(0);
  }
};

// Parameters and buffers.
bool same_numbers(const auto& a, const auto& b) {
  return std::ranges::equal(detail::Access::network(a).stored(),
                            detail::Access::network(b).stored());
}

}  // namespace leftinv::testing
