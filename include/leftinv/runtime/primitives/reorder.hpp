// y_i = x_order(i), or y_order(i) = x_i, for a stored permutation.
#pragma once

#include <algorithm>
#include <string>

#include "leftinv/graph/builder.hpp"
#include "leftinv/transforms/pullback.hpp"

namespace leftinv::detail::primitives {

struct Reorder {
  static constexpr int undo = 1;

  template <class Interpreter>
  static Rows record(Builder& op, const Rows& x, const Rows& order, int option) {
    const View rows = op.view(x);
    return op.whole(op.record(&Interpreter::template primitive<Reorder>,
                              {rows, op.view(order, true)}, x, option));
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    const Operand& x = call.in[0];
    const T* order = memory.at<T>(call.in[1]);
    for (int i = 0; i < x.rows; ++i) {
      const auto other = static_cast<int>(order[i]);
      std::copy_n(
          memory.at<T>(x) + (call.option == undo ? i : other) * x.stride, x.width(),
          memory.at<T>(call.out[0]) + (call.option == undo ? other : i) * call.out[0].stride);
    }
  }

  template <class Interpreter>
  LEFTINV_SETUP static void pull(Pullback& at) {
    at.add(0, record<Interpreter>(at.op(), at.seed(), at.in(1), undo - at.option()));
  }

  static void emit(const Call& call, auto& c) {
    const std::string row = c.loop("i", call.in[0].rows);
    const std::string site = c.loop("j", call.in[0].sites);
    c.line("const int other = (int)", c.entry(call.in[1], row), ";");
    c.line(c.entry(call.out[0], call.option == undo ? "other" : row, site), " = ",
           c.entry(call.in[0], call.option == undo ? row : "other", site), ";");
    c.close(2);
  }
};

}  // namespace leftinv::detail::primitives
