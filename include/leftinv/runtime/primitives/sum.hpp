// The sum of its inputs, each added up along the axes on which the output has length 1. If its
// output is a total, it adds to it.
#pragma once

#include <string>
#include <vector>

#include "leftinv/runtime/primitives/primitive.hpp"

namespace leftinv::detail::primitives {

struct Sum {
  static constexpr const char* name = "sum";

  // Over all channels and sites of each sample.
  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    return op.sum_of_entries(in.in(0));
  }

  template <class T>
  static Run runner(const Call& /*call*/) {
    return cpu<T>().sum;
  }

  LEFTINV_SETUP static void pull(Pullback& at) {
    const Rows seed = at.seed();
    for (int i = 0; i < at.inputs(); ++i) {
      const Rows x = at.in(i);
      if (at.wants(i)) at.add(i, at.op().broadcast(seed, Builder::joined(x, seed)));
    }
  }

  LEFTINV_SETUP static void push(Pushforward& at) {
    std::vector<Rows> terms;
    for (int i = 0; i < at.inputs(); ++i) {
      if (at.moves(i)) terms.push_back(at.tangent(i));
    }
    at.add(at.op().sum(terms, at.out()));
  }

  LEFTINV_SETUP static void emit(const Call& call, CText& c) {
    const Operand& y = call.out[0];
    const auto each = [&](const Operand& x, const char* assign, bool zero) {
      const std::string row = c.loop("i", x.rows);
      const std::string site = c.loop("j", x.sites);
      c.line(c.entry(y, y.rows == 1 ? "0" : row, site), assign, zero ? "0" : c.entry(x, row, site),
             ";");
      c.close(2);
    };
    each(y, " = ", /*zero=*/true);
    for (const Operand& x : call.in) each(x, " += ", /*zero=*/false);
  }
};

}  // namespace leftinv::detail::primitives
