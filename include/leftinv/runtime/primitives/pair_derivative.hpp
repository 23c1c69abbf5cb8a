// The matrix I + DK(u) of a dense kernel that does not read u(x), at a u that all samples share.
#pragma once

#include <algorithm>

#include "leftinv/base/derivative_limit.hpp"
#include "leftinv/runtime/primitives/pair_sum.hpp"

namespace leftinv::detail::primitives {

template <class F>
struct PairDerivativeAdjoint : NotDifferentiated {
  template <class T>
  static void run(const Call& call, const Memory& memory) {
    const int nodes = call.in[0].sites;
    const Sheet<T> seed(call.in.back(), memory, 0);
    const auto seed_of_pair = [&](int a, int b, int i, int j) {
      return seed(a * nodes + i, b * nodes + j);
    };
    std::fill_n(memory.at<T>(call.out[0]), call.out[0].size(), T{0});
    Pairs<T>(call, memory, 0, pair_function<T, F, Adjoint<SourceSlope<F>>>, {call.in[0], memory, 0})
        .pull(seed_of_pair, true, {call.out[0], memory, 0});
  }
};

template <class F>
struct PairDerivative {
  template <class Interpreter>
  static Rows record(Builder& op, int terms, const Rows& u, const auto&... others) {
    const int n = u.rows * u.sites;
    require_small_derivative("the derivative at an anchor", n);
    return op.whole(op.record(&Interpreter::template primitive<PairDerivative>,
                              pair_operands(op, terms, {u, others...}), {{n, n}, Phase::prepared}));
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    const Sheet<T> J(call.out[0], memory, 0);
    std::fill_n(&J(0, 0), call.out[0].size(), T{0});
    for (int i = 0; i < call.out[0].rows; ++i) J(i, i) = 1;
    Pairs<T>(call, memory, 0, pair_function<T, F, SourceSlope<F>>, {call.in[0], memory, 0})
        .each_slope([&](int row, int column, T term) { J(row, column) += term; });
  }

  template <class Interpreter>
  LEFTINV_SETUP static void pull(Pullback& at) {
    at.add(0, pull_pairs(at, &Interpreter::template primitive<PairDerivativeAdjoint<F>>, at.in(0),
                         at.seed()));
  }
};

}  // namespace leftinv::detail::primitives
