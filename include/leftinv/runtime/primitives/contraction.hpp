// The x with x + V f(Ux + b) = y, where the second term is a contraction, by x <- y - V f(Ux + b).
// Each step is shorter than the last until rounding takes over, and there a sample stops.
// It passes no gradient back.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>

#include "leftinv/runtime/primitives/primitive.hpp"

namespace leftinv::detail::primitives {

// The option is the most steps. Rows of the output after those of x are room to work in.
struct Contraction {
  static constexpr const char* name = "contraction";

  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    const Rows y = in.in(0);
    const Rows u = in.shared(1, nothing, y.rows);
    const Rows b = in.shared(2, u.rows, 1);
    const Rows v = in.shared(3, y.rows, u.rows);
    const int rows = size_from(2 * std::int64_t{y.rows} + u.rows + 2);
    const int value = op.record(name, {op.view(y), op.view(u), op.view(b, true), op.view(v)},
                                {{rows, y.sites, y.lanes}, y.phase},
                                {{in.integer(0, 1, 1000000)}, in.function(1, 1)});
    return op.rows_of({value, 0, 1, y.rows});
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    constexpr T overflowed = std::numeric_limits<T>::infinity();
    const Operand& given = call.in[0];
    const int n = given.rows;
    const int hidden = call.in[1].rows;
    const int width = given.width();
    const std::ptrdiff_t pitch = width;
    const T* const y = memory.at<T>(given);
    T* const x = memory.at<T>(call.out[0]);
    T* const next = x + n * pitch;
    T* const last = next + n * pitch;  // the square of the last step's length
    T* const step = last + pitch;
    T* const units = step + pitch;
    for (int i = 0; i < n; ++i) std::copy_n(y + i * given.stride, width, x + i * pitch);
    std::fill_n(last, width, overflowed);
    bool any_moves = true;
    for (int turn = 0; turn < call.options[0] && any_moves; ++turn) {
      multiply<T>({hidden, n, width, memory.at<T>(call.in[1]), call.in[1].stride, 1, x, pitch,
                   units, pitch, memory.at<T>(call.in[2])});
      cpu_for<T>(call.function->loops(), hidden * pitch)
          .map_in_place(*call.function, units, hidden * pitch);
      multiply<T>({n, hidden, width, memory.at<T>(call.in[3]), call.in[3].stride, 1, units, pitch,
                   next, pitch});
      std::fill_n(step, width, T{0});
      for (int i = 0; i < n; ++i) {
        for (int j = 0; j < width; ++j) {
          T& entry = next[i * pitch + j];
          entry = y[i * given.stride + j] - entry;
          step[j] += (entry - x[i * pitch + j]) * (entry - x[i * pitch + j]);
        }
      }
      any_moves = false;
      for (int j = 0; j < width; ++j) {
        if (!(step[j] < last[j] || step[j] == overflowed)) continue;
        any_moves = true;
        last[j] = step[j];
        for (int i = 0; i < n; ++i) x[i * pitch + j] = next[i * pitch + j];
      }
    }
  }

  static void pull(Pullback& /*at*/) {}
  static void push(Pushforward& /*at*/) {}

  LEFTINV_SETUP static void emit(const Call& call, CText& c) {
    const std::string site = c.loop("j", call.out[0].sites);
    const std::string x = c.entry(call.out[0], "i", site);
    const std::string y = c.entry(call.in[0], "i", site);
    const std::string each = "for (int i = 0; i < " + std::to_string(call.in[0].rows) + "; ++i) ";
    c.line(c.real(), " next[", call.in[0].rows, "], last = INFINITY;");
    c.line(each, x, " = ", y, ";");
    c.open("for (int turn = 0; turn < ", call.options[0], "; ++turn)");
    c.line(c.real(), " step = 0;");
    c.line(each, "next[i] = ", y, ";");
    c.open("for (int k = 0; k < ", call.in[1].rows, "; ++k)");
    c.line(c.real(), " t = ", c.entry(call.in[2], "k"), ";");
    c.line(each, "t += ", c.entry(call.in[1], "k", "i"), " * ", x, ";");
    c.line("t = ", c_routine(c, *call.function, {"t"})[0], ";");
    c.line(each, "next[i] -= ", c.entry(call.in[3], "i", "k"), " * t;");
    c.close();
    c.line(each, "step += (next[i] - ", x, ") * (next[i] - ", x, ");");
    c.line("if (!(step < last || step == INFINITY)) break;");
    c.line(each, x, " = next[i];");
    c.line("last = step;");
    c.close(2);
  }
};

}  // namespace leftinv::detail::primitives
