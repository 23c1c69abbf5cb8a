// ln sum_i e^(x_i) over the channels, without overflow.
#pragma once

#include "leftinv/formula/symbolic.hpp"
#include "leftinv/formula/tape.hpp"

namespace leftinv::detail {

auto log_sum_exp(auto& op, auto x) {
  const auto both = [](auto a, auto b) {
    return if_less(a, b, b, a) + softplus(if_less(a, b, a - b, b - a));
  };
  for (int n = x.rows(); n > 1; n = x.rows())
    x = op.concat(op.map(both, x.slice(0, n / 2), x.slice(n / 2, n / 2)),
                  x.slice(n - n % 2, n % 2));
  return x;
}

}  // namespace leftinv::detail
