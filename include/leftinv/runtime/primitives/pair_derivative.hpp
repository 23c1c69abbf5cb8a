// The matrix I + DK(u) of a dense kernel that does not read u(x), at a u that all samples share.
#pragma once

#include <algorithm>
#include <cstddef>

#include "leftinv/base/derivative_limit.hpp"
#include "leftinv/runtime/primitives/pair_sum.hpp"

namespace leftinv::detail::primitives {

// Writes I + DK(u) of one sample, without gaps between its rows.
template <class T>
void write_derivative(const Call& call, const Memory& memory, int lane, T* matrix) {
  const std::ptrdiff_t n = call.in[0].rows * call.in[0].sites;
  const TapeFunction& slope = slope_of(*call.function);
  std::fill_n(matrix, n * n, T{0});
  pair_loops<T>(slope).pair_slopes(call, memory, slope, lane, matrix);
  for (std::ptrdiff_t i = 0; i < n; ++i) matrix[i * n + i] += 1;
}

// Adds to the output what the cotangent of that matrix gives the operands.
template <class T>
void pull_derivative(const Call& call, const Memory& memory, int lane, const T* seed,
                     std::ptrdiff_t stride) {
  const TapeFunction& adjoint = adjoint_of(slope_of(*call.function));
  const std::ptrdiff_t nodes = call.in[0].sites;
  pair_loops<T>(adjoint).pair_pull(call, memory, adjoint, lane,
                                   {seed, nodes * stride, nodes, stride, 1});
}

struct PairDerivativeAdjoint {
  static constexpr const char* name = "pair_derivative_adjoint";

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    std::fill_n(memory.at<T>(call.out[0]), call.out[0].size(), T{0});
    pull_derivative<T>(call, memory, 0, memory.at<T>(call.in.back()), call.in.back().stride);
  }
};

struct PairDerivative {
  static constexpr const char* name = "pair_derivative";

  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    const Rows u = in.shared(0);
    const int n = u.rows * u.sites;
    require_small_derivative("the derivative at an anchor", n);
    return op.whole(record_pairs(op, name, in, {n, n}));
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    write_derivative(call, memory, 0, memory.at<T>(call.out[0]));
  }

  LEFTINV_SETUP static void pull(Pullback& at) {
    at.add(0, pull_pairs(at, PairDerivativeAdjoint::name, at.in(0), at.seed()));
  }
};

}  // namespace leftinv::detail::primitives
