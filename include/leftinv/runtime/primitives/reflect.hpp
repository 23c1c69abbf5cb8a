// Q M for a shared matrix M, where Q = H_0 H_1 ... and H_i reflects along
// v_i = (0, ..., 0, 1, rest of row i of a shared matrix of raw entries).
#pragma once

#include <algorithm>
#include <cstddef>

#include "leftinv/cpu/panels.hpp"
#include "leftinv/cpu/reflections.hpp"
#include "leftinv/runtime/primitives/primitive.hpp"

namespace leftinv::detail::primitives {

template <class T>
Strided<T> strided(const Operand& matrix, const Memory& memory) {
  return {memory.at<T>(matrix), matrix.stride};
}

// The reflections of a call whose first input is the raw matrix, a panel at a time.
template <class T>
class ReflectionPanels {
 public:
  ReflectionPanels(const Operand& raw, const Memory& memory)
      : raw_(raw),
        entries_(strided<T>(raw, memory)),
        room_(raw.sites, std::min(raw.rows, panel_columns)) {}

  // v_first, ... as columns, without the zeros above row `first`.
  Panel<T> vectors(int first) {
    const Panel<T> v{room_.at(0).data, raw_.sites - first,
                     std::min(panel_columns, raw_.rows - first)};
    constexpr int line = 16;  // of the cache, since rows of the raw matrix may lie far apart
    for (int top = 0; top < v.rows; top += line) {
      for (int j = 0; j < v.columns; ++j) {
        const T* const row = &entries_(first + j, first);
        for (int i = top; i < std::min(top + line, v.rows); ++i)
          v.row(i)[j] = i > j ? row[i] : static_cast<T>(i == j);
      }
    }
    return v;
  }

 private:
  Operand raw_;
  Strided<T> entries_;
  Panels<T> room_;
};

// The coupling of the panel that begins with reflection i starts at row i of the result.
template <class T>
T* coupling_at(int first, const Operand& couplings, const Memory& memory) {
  return memory.at<T>(couplings) + first * couplings.stride;
}

// The matrices -S^-1 of cpu/reflections.hpp. It is an instruction of its own, so that it runs only
// once for reflections that are fixed.
struct CoupleReflections {
  static constexpr const char* name = "couple_reflections";

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    ReflectionPanels<T> panels(call.in[0], memory);
    for (int first = 0; first < call.in[0].rows; first += panel_columns)
      couple_reflections(panels.vectors(first), coupling_at<T>(first, call.out[0], memory));
  }

  // Reflect passes its whole cotangent straight to the raw matrix.
  LEFTINV_SETUP static void pull(Pullback& /*at*/) {}
};

// The cotangent of the raw matrix, from Y = Q M and its cotangent G. Undoing a panel takes V A from
// Y and adds V B to G. The cotangent of that V is G_before A' + Y_after B' + V C, where C is
// symmetric and has the upper triangle of B A'.
struct ReflectionCotangent {
  static constexpr const char* name = "reflection_cotangent";

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    const Operand& raw = call.in[0];
    const int columns = call.in[2].sites;
    ReflectionPanels<T> panels(raw, memory);
    Panels<T> y(raw.sites, columns);
    Panels<T> g(raw.sites, columns);
    y.load(strided<T>(call.in[2], memory));
    g.load(strided<T>(call.in[3], memory));
    const Strided<T> out = strided<T>(call.out[0], memory);
    for (int first = 0; first < raw.rows; first += panel_columns) {
      const Reflections<T> q{panels.vectors(first), coupling_at<T>(first, call.in[1], memory)};
      Panels<T> room(q.v.rows, q.v.columns);
      const Panel<T> cotangent = room.at(0);
      for (int column = 0; column < columns; column += panel_columns)
        undo(q, y.at(column).from_row(first), g.at(column).from_row(first), cotangent.data);
      for (int j = 0; j < q.v.columns; ++j) {
        for (int i = 0; i < raw.sites; ++i)
          out(first + j, i) = i > first + j ? cotangent.row(i - first)[j] : T{0};
      }
    }
  }

 private:
  template <class T>
  static void undo(const Reflections<T>& q, const Panel<T>& y, const Panel<T>& g, T* cotangent) {
    const int n = q.v.columns;
    Panels<T> room(2 * panel_columns + n, n);
    const Panel<T> a = room.at(0).part(0, y.columns);              // A'
    const Panel<T> b = room.at(0).part(panel_columns, y.columns);  // B'
    const Panel<T> c = room.at(0).part(2 * panel_columns, n);
    alignas(64) PanelSquare<T> z;
    const auto flip_into = [&](const Panel<T>& to, T sign) {
      for (int i = 0; i < to.rows; ++i) {
        for (int j = 0; j < n; ++j) to.row(i)[j] = sign * z[j * to.rows + i];
      }
    };
    q.apply(y, /*transposed=*/true, z);
    flip_into(a, -1);
    add_product(g, a, cotangent);
    q.apply(g, /*transposed=*/true, z);
    flip_into(b, 1);
    add_product(y, b, cotangent);
    add_transposed_product(b, a, c.data);
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < i; ++j) c.row(i)[j] = c.row(j)[i];
    }
    add_product(q.v, c, cotangent);
  }
};

// With the option `matrix_transposed`, Q'M.
struct Reflect {
  static constexpr const char* name = "reflect";

  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    const Rows raw = in.in(0);
    const Rows matrix = in.in(1);
    if (raw.phase == Phase::sample || matrix.phase == Phase::sample || raw.rows > raw.sites ||
        raw.sites != matrix.rows) {
      fail("expected shared reflections of ", matrix.rows, " entries, found ", raw.rows, " of ",
           raw.sites);
    }
    const Rows couplings =
        op.whole(op.record(CoupleReflections::name, {op.view(raw)},
                           {{raw.rows, std::min(raw.rows, panel_columns)}, raw.phase}));
    return product(op, raw, couplings, matrix, 0);
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    const Operand& out = call.out[0];
    const bool transposed = call.options[0] == matrix_transposed;
    ReflectionPanels<T> panels(call.in[0], memory);
    Panels<T> y(out.rows, out.sites);
    y.load(strided<T>(call.in[2], memory));
    const int last = (call.in[0].rows - 1) / panel_columns * panel_columns;
    for (int done = 0; done <= last; done += panel_columns) {
      const int first = transposed ? done : last - done;
      const Reflections<T> q{panels.vectors(first), coupling_at<T>(first, call.in[1], memory)};
      for (int column = 0; column < out.sites; column += panel_columns)
        q.apply(y.at(column).from_row(first), transposed);
    }
    y.store(strided<T>(out, memory));
  }

  LEFTINV_SETUP static void pull(Pullback& at) {
    Builder& op = at.op();
    const Rows g = at.seed();
    if (at.wants(2)) at.add(2, product(op, at.in(0), at.in(1), g, matrix_transposed));
    if (!at.wants(0)) return;
    at.add(0,
           op.whole(op.record(ReflectionCotangent::name,
                              {op.view(at.in(0)), op.view(at.in(1)), op.view(at.out()), op.view(g)},
                              {at.in(0), g.phase})));
  }

 private:
  LEFTINV_SETUP static Rows product(Builder& op, const Rows& raw, const Rows& couplings,
                                    const Rows& matrix, int option) {
    return op.whole(op.record(name, {op.view(raw), op.view(couplings), op.view(matrix)},
                              {matrix, std::max(raw.phase, matrix.phase)}, {{option}}));
  }
};

}  // namespace leftinv::detail::primitives
