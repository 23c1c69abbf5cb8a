// The x with relu(Wx + b) = y, or NaN where it is not found, by the convex Newton method on rows
// scaled to unit size. `rows` is m x (n + 1), in double: the weights of a row, then its bias.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "leftinv/cpu/convex_newton.hpp"
#include "leftinv/runtime/primitives/primitive.hpp"

namespace leftinv::detail::primitives {
namespace preimages {

// The method's room is on the stack. These 64 KiB hold, say, 64 inputs and 600 outputs.
using Room = std::array<double, 8192>;

// The other functions take only sizes that pass this.
inline void check(std::span<const double> rows, int m, int n) {
  constexpr int most = std::tuple_size_v<Room>;
  if (m < 1 || n < 1 || m > most || n > most || newton::Method::room_for(m, n) > most) {
    fail(
        "the inverse of a ReLU layer: expected m outputs and n inputs from 1, with 6 m + n (n + 3)",
        " at most ", most, ", found m = ", m, " and n = ", n);
  }
  if (const int count = m * (n + 1); std::ssize(rows) != count) {
    fail("the inverse of a ReLU layer: expected ", count, " weights and biases, found ",
         rows.size());
  }
}

// A matrix with a sample in each column.
template <class T>
struct Columns {
  T* data;
  std::ptrdiff_t stride;  // between rows

  void load(int column, double* to, int count) const {
    for (int i = 0; i < count; ++i) to[i] = data[i * stride + column];
  }
  void store(int column, const double* from, int count) const {
    for (int i = 0; i < count; ++i) data[i * stride + column] = static_cast<T>(from[i]);
  }
};

template <class T>
void evaluate(std::span<const double> rows, int m, int n, int columns, Columns<const T> y,
              Columns<T> x) {
  Room room;
  newton::Method method{m, n, rows.data(), room.data()};
  method.scale_each_row();
  for (int column = 0; column < columns; ++column) {
    y.load(column, method.goal, m);
    method.invert();
    x.store(column, method.at, n);
  }
}

// From x and its cotangent to that of y.
template <class T>
void adjoint(std::span<const double> rows, int m, int n, int columns, Columns<const T> x,
             Columns<const T> seed, Columns<T> result) {
  Room room;
  newton::Method method{m, n, rows.data(), room.data()};
  method.scale_each_row();
  method.error = 16 * std::numeric_limits<T>::epsilon();
  for (int column = 0; column < columns; ++column) {
    x.load(column, method.at, n);
    seed.load(column, method.step, n);
    method.pull_back();
    result.store(column, method.change, m);
  }
}

// Writes the text of a step of the method as C, one statement to a line. A call to another step is
// replaced by that step's body.
inline void write_step(CText& c, std::string_view text) {
  std::string line;
  int parentheses = 0;
  for (const char next : text) {
    if (next == '{') {
      line.empty() ? c.open() : c.open(line.substr(0, line.size() - 1));
      line.clear();
    } else if (next == '}') {
      c.close();
    } else if (next != ' ' || !line.empty()) {
      line += next;
    }
    parentheses += int{next == '('} - int{next == ')'};
    if (next != ';' || parentheses > 0) continue;
    const std::string_view called = newton::Method::called_by(line);
    called.empty() ? c.line(line) : write_step(c, called);
    line.clear();
  }
}

// One sample, inside an open block. `y` is the text of its output j, and `x` that of its input i.
inline void write_c(std::span<const double> rows, int m, int n, CText& c, const std::string& y,
                    const std::string& x) {
  Room room;
  newton::Method method{m, n, rows.data(), room.data()};
  method.scale_each_row();
  const CText exact(/*is_float=*/false);
  const auto table = [&](const std::string& name, std::span<const double> numbers) {
    std::vector<std::string> texts;
    for (const double number : numbers) texts.push_back(exact.number(number));
    c.array("static const double " + name + "[]", texts);
  };
  table("rows", rows);
  table("scale", {method.scale, static_cast<std::size_t>(m)});
  c.line("const int m = ", m, ", n = ", n, ";");
  c.line("const double rounding = ", exact.number(newton::Method::rounding), ", error = rounding;");
  c.line("double goal[", m, "], t[", m, "], slack[", m, "], share[", m, "], change[", m, "];");
  c.line("double at[", n, "], step[", n, "], entering[", n, "], R[", n * n, "] = {0}, length;");
  c.line("int moved, has_rank = 0, settled;");
  c.line("for (int j = 0; j < m; ++j) goal[j] = (double)", y, ";");
  write_step(c, newton::Method::invert_in_c);
  c.line("for (int i = 0; i < n; ++i) ", x, " = (", c.real(), ")at[i];");
}

}  // namespace preimages

// With a second input it is the adjoint. The table has the rows, and stays in double.
struct Preimage {
  static constexpr const char* name = "preimage";

  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    const Rows y = in.in(0);
    const int n = in.integer(1, 2) - 1;
    const SharedTable& rows = in.table(y.rows, n + 1);
    preimages::check(*rows, y.rows, n);
    return op.whole(
        op.record(name, {op.view(y)}, {{n, y.sites, y.lanes}, y.phase}, {.table = rows}));
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    const auto in = [&](int i) {
      return preimages::Columns<const T>{memory.at<T>(call.in[i]), call.in[i].stride};
    };
    const Operand& out = call.out[0];
    const preimages::Columns<T> to{memory.at<T>(out), out.stride};
    if (call.in.size() == 1) {
      preimages::evaluate(*call.table, call.in[0].rows, out.rows, out.width(), in(0), to);
    } else {
      preimages::adjoint(*call.table, out.rows, call.in[0].rows, out.width(), in(0), in(1), to);
    }
  }

  LEFTINV_SETUP static void pull(Pullback& at) {
    Builder& op = at.op();
    at.add(0, op.whole(op.record(name, {op.view(at.out()), op.view(at.seed())}, at.in(0),
                                 at.attributes())));
  }

  LEFTINV_SETUP static void emit(const Call& call, CText& c) {
    const std::string site = c.loop("site", call.out[0].sites);
    preimages::write_c(*call.table, call.in[0].rows, call.out[0].rows, c,
                       CText::entry(call.in[0], "j", site), CText::entry(call.out[0], "i", site));
    c.close();
  }
};

}  // namespace leftinv::detail::primitives
