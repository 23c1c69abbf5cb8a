// Matrices that are invertible or orthogonal whatever their raw entries are.
#pragma once

#include "leftinv/formula/symbolic.hpp"
#include "leftinv/formula/tape.hpp"

namespace leftinv::detail {

// Logarithms of scales are clipped smoothly to (-7, 7): a bare exp underflows to zero.
constexpr auto log_scale(const auto& raw) { return soft_clip(raw, 7); }

template <class Tensor>
struct Invertible {
  Tensor matrix;
  Tensor log_diagonal;  // its entries sum to ln |det|
};

// LU, with a unit diagonal in L and a positive one in U. The other entries are divided by
// sqrt(n), since random triangular matrices are otherwise exponentially ill-conditioned.
template <class Tensor>
Invertible<Tensor> lower_times_upper(auto& op, const Tensor& raw) {
  const Tensor log_diagonal =
      op.map([](auto entry) { return log_scale(entry); }, op.call("diagonal", {raw}));
  const Tensor lower = op.call("triangle", {raw, op.constant(1)}, {-1});
  const Tensor upper = op.call("triangle", {raw, exp(log_diagonal)}, {1});
  return {op.product(lower, upper), log_diagonal};
}

// Q M, where Q = H_0 H_1 ... and H_i reflects along v_i = (0, ..., 0, 1, rest of row i of `raw`).
auto reflected(auto& op, const auto& raw, const auto& matrix) {
  return op.call("reflect", {raw, matrix});
}

}  // namespace leftinv::detail
