// y_i = x_order(i), or y_order(i) = x_i, for a stored permutation. An entry that is no index
// stands for its own position, and a row that no entry names is 0.
#pragma once

#include <algorithm>
#include <string>

#include "leftinv/runtime/primitives/primitive.hpp"

namespace leftinv::detail::primitives {

struct Reorder {
  static constexpr const char* name = "reorder";

  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    const Rows x = in.in(0);
    const Rows order = in.shared(1);
    in.require(order.rows * order.sites == x.rows, "an index for each channel",
               order.rows * order.sites);
    return record(op, x, order, in.integer(0, 0, undo));
  }

  static constexpr int undo = 1;  // the option for y_order(i) = x_i

  LEFTINV_SETUP static Rows record(Builder& op, const Rows& x, const Rows& order, int option) {
    const View rows = op.view(x);
    return op.whole(op.record(name, {rows, op.dense_view(order)}, x, {{option}}));
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    const Operand& x = call.in[0];
    const T* order = memory.at<T>(call.in[1]);
    if (call.options[0] == undo) std::fill_n(memory.at<T>(call.out[0]), x.size(), T{0});
    for (int i = 0; i < x.rows; ++i) {
      const auto other = order[i] >= 0 && order[i] < static_cast<T>(x.rows)
                             ? std::min(static_cast<int>(order[i]), x.rows - 1)
                             : i;
      std::copy_n(
          memory.at<T>(x) + (call.options[0] == undo ? i : other) * x.stride, x.width(),
          memory.at<T>(call.out[0]) + (call.options[0] == undo ? other : i) * call.out[0].stride);
    }
  }

  LEFTINV_SETUP static void pull(Pullback& at) {
    at.add(0, record(at.op(), at.seed(), at.in(1), at.option() == undo ? 0 : undo));
  }

  static void push(Pushforward& at) { at.repeat_on_tangents(2); }

  LEFTINV_SETUP static void emit(const Call& call, CText& c) {
    if (call.options[0] == undo) {
      const std::string each = c.loop("i", call.out[0].rows);
      c.line(c.entry(call.out[0], each, c.loop("j", call.out[0].sites)), " = 0;");
      c.close(2);
    }
    const std::string row = c.loop("i", call.in[0].rows);
    const std::string site = c.loop("j", call.in[0].sites);
    Operand order = call.in[1];
    order.rows = call.in[0].rows;
    order.stride = order.sites = 1;
    const std::string entry = c.entry(order, row);
    c.line("const int other = ", entry, " >= 0 && (double)", entry, " < ", order.rows, " ? (int)",
           entry, " : ", row, ";");
    c.line(c.entry(call.out[0], call.options[0] == undo ? "other" : row, site), " = ",
           c.entry(call.in[0], call.options[0] == undo ? row : "other", site), ";");
    c.close(2);
  }
};

}  // namespace leftinv::detail::primitives
