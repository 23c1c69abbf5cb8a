// Y(i, j) = X(i, order(j)) for a shared matrix X and the first so many entries of a shared column
// `order`. An entry that is no site of X gives zeros.
#pragma once

#include <algorithm>
#include <cstddef>

#include "leftinv/runtime/primitives/primitive.hpp"

namespace leftinv::detail::primitives {

struct PickSites {
  static constexpr const char* name = "pick_sites";

  // As an option: Y(i, order(j)) += X(i, j), from zeros.
  static constexpr int adjoint = 1;

  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    const Rows order = in.shared(1, nothing, 1);
    return record(op, in.shared(0), order, in.integer(0, 1, order.rows), 0);
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    const Operand& x = call.in[0];
    const Operand& y = call.out[0];
    const bool spreads = call.options[0] == adjoint;
    const int count = spreads ? x.sites : y.sites;
    const int sites = spreads ? y.sites : x.sites;
    const T* const order = memory.at<T>(call.in[1]);
    std::fill_n(memory.at<T>(y), y.size(), T{0});
    // A few rows at a time share each look at the order, and stay in the cache.
    constexpr int block = 4;
    for (int top = 0; top < y.rows; top += block) {
      const std::ptrdiff_t rows = std::min(block, y.rows - top);
      const T* const in = memory.at<T>(x) + top * x.stride;
      T* const out = memory.at<T>(y) + top * y.stride;
      for (int j = 0; j < count; ++j) {
        if (!(order[j] >= 0 && static_cast<double>(order[j]) < sites)) continue;
        const int site = static_cast<int>(order[j]);
        const int from = spreads ? j : site;
        const int to = spreads ? site : j;
        for (std::ptrdiff_t i = 0; i < rows; ++i) out[i * y.stride + to] += in[i * x.stride + from];
      }
    }
  }

  LEFTINV_SETUP static void pull(Pullback& at) {
    at.add(0, record(at.op(), at.seed(), at.in(1), at.in(0).sites,
                     at.option() == adjoint ? 0 : adjoint));
  }

 private:
  LEFTINV_SETUP static Rows record(Builder& op, const Rows& x, const Rows& order, int sites,
                                   int option) {
    return op.whole(op.record(name, {op.view(x), op.dense_view(order)}, {{x.rows, sites}, x.phase},
                              {{option}}));
  }
};

}  // namespace leftinv::detail::primitives
