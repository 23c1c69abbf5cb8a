// 1 for the `option` largest rows and 0 for the others, with ties going to the earlier row. A NaN
// makes its whole sample NaN. The second output is room to select in.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <string>

#include "leftinv/runtime/primitives/primitive.hpp"

namespace leftinv::detail::primitives {

struct Winners {
  static constexpr const char* name = "winners";

  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    const Rows x = in.in(0);
    return op.whole(op.record(name, {op.view(x)}, x, {{in.integer(0, 1, x.rows)}}, 2));
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    const Operand& x = call.in[0];
    const Operand& y = call.out[0];
    T* const room = memory.at<T>(call.out[1]);
    T* const last = room + call.options[0] - 1;
    for (int lane = 0; lane < x.width(); ++lane) {
      const T* in = memory.at<T>(x) + lane;
      T* out = memory.at<T>(y) + lane;
      for (int i = 0; i < x.rows; ++i) room[i] = in[i * x.stride];
      if (std::any_of(room, room + x.rows, [](T value) { return std::isnan(value); })) {
        for (int i = 0; i < x.rows; ++i) out[i * y.stride] = std::numeric_limits<T>::quiet_NaN();
        continue;
      }
      std::nth_element(room, last, room + x.rows, std::greater<>{});
      auto ties = std::count(room, last + 1, *last);
      for (int i = 0; i < x.rows; ++i) {
        const T value = in[i * x.stride];
        out[i * y.stride] = value > *last || (value == *last && ties-- > 0) ? 1 : 0;
      }
    }
  }

  // It is constant almost everywhere.
  static void pull(Pullback& /*at*/) {}
  static void push(Pushforward& /*at*/) {}

  // Hoare's selection.
  LEFTINV_SETUP static void emit(const Call& call, CText& c) {
    const Operand& x = call.in[0];
    const int last = call.options[0] - 1;
    const auto room = [&](const std::string& row) { return c.entry(call.out[1], row); };
    const std::string each = "for (int i = 0; i < " + std::to_string(x.rows) + "; ++i)";
    const std::string site = c.loop("j", x.sites);
    const std::string value = c.entry(x, "i", site);
    c.line("int low = 0, high = ", x.rows - 1, ", ties = 0;");
    c.line(c.real(), " level, invalid = 0;");
    c.open(each);
    c.line(room("i"), " = ", value, ";");
    c.line("if (", room("i"), " != ", value, ") { invalid = ", value, "; high = 0; }");
    c.close();
    c.open("while (low < high)");
    c.line("int a = low, b = high;");
    c.line("level = ", room(std::to_string(last)), ";");
    c.open("while (a <= b)");
    c.line("while (", room("a"), " > level) ++a;");
    c.line("while (", room("b"), " < level) --b;");
    c.open("if (a <= b)");
    c.line("const ", c.real(), " held = ", room("a"), ";");
    c.line(room("a"), " = ", room("b"), ";");
    c.line(room("b"), " = held;");
    c.line("++a;");
    c.line("--b;");
    c.close(2);
    c.line("if (b < ", last, ") low = a;");
    c.line("if (a > ", last, ") high = b;");
    c.close();
    c.line("level = ", room(std::to_string(last)), ";");
    c.line("for (int i = 0; i <= ", last, "; ++i) ties += ", room("i"), " == level;");
    c.open(each);
    c.line("const int wins = ", value, " > level || (", value, " == level && ties-- > 0);");
    c.line(c.entry(call.out[0], "i", site), " = invalid + (", c.real(), ")wins;");
    c.close(2);
  }
};

}  // namespace leftinv::detail::primitives
