// The fixed point of a contraction x <- y + k x - V z, where z = f(Ux + b). With several layers of
// units, each after the first also reads the one before it, through its rows of a matrix M.
// Each step is shorter than the last until rounding takes over, and there a sample stops.
// It passes no gradient back.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/runtime/primitives/primitive.hpp"

namespace leftinv::detail::primitives {

// The inputs are y, U, b, V and perhaps k and M. The options are the most steps, and the layers.
// Rows of the output after those of x are room to work in.
struct Contraction {
  static constexpr const char* name = "contraction";

  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    const Rows y = in.in(0);
    const Rows u = in.shared(1, nothing, y.rows);
    const Rows b = in.shared(2, u.rows, 1);
    const Rows v = in.shared(3, y.rows, u.rows);
    const int rows = size_from(2 * std::int64_t{y.rows} + 2 * std::int64_t{u.rows} + 2);
    std::vector views{op.view(y), op.view(u), op.dense_view(b), op.view(v)};
    const int depth = in.inputs() > 4 ? in.integer(1, 1, u.rows) : 1;
    in.require(u.rows % depth == 0, "layers of one size", depth);
    if (in.inputs() > 4) views.push_back(op.view(in.shared(4, 1, 1)));
    if (depth > 1) views.push_back(op.view(in.shared(5, u.rows - u.rows / depth, u.rows / depth)));
    const int value = op.record(name, std::move(views), {{rows, y.sites, y.lanes}, y.phase},
                                {{in.integer(0, 1, 1000000), depth}, in.function(1, 1)});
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
    T* const from_before = units + hidden * pitch;
    const int each = hidden / call.options[1];
    const T keep = call.in.size() > 4 ? *memory.at<T>(call.in[4]) : 0;
    for (int i = 0; i < n; ++i) std::copy_n(y + i * given.stride, width, x + i * pitch);
    std::fill_n(last, width, overflowed);
    bool any_moves = true;
    for (int turn = 0; turn < call.options[0] && any_moves; ++turn) {
      multiply<T>({hidden, n, width, memory.at<T>(call.in[1]), call.in[1].stride, 1, x, pitch,
                   units, pitch, memory.at<T>(call.in[2])});
      const auto activate = [&](T* numbers) {
        cpu_for<T>(call.function->loops(), each * pitch)
            .map_in_place(*call.function, numbers, each * pitch);
      };
      if (each == hidden) activate(units);
      for (int first = 0; first < hidden && each < hidden; first += each) {
        T* const layer = units + first * pitch;
        // The function's last vector may reach past its layer, so it runs in room of its own.
        std::copy_n(layer, each * pitch, from_before);
        if (first > 0) {
          const Operand& across = call.in[5];
          multiply<T>({each, each, width, memory.at<T>(across) + (first - each) * across.stride,
                       across.stride, 1, layer - each * pitch, pitch, from_before, pitch});
          add_to(from_before, layer, each * width);
        }
        activate(from_before);
        std::copy_n(from_before, each * pitch, layer);
      }
      multiply<T>({n, hidden, width, memory.at<T>(call.in[3]), call.in[3].stride, 1, units, pitch,
                   next, pitch});
      std::fill_n(step, width, T{0});
      for (int i = 0; i < n; ++i) {
        for (int j = 0; j < width; ++j) {
          T& entry = next[i * pitch + j];
          entry = y[i * given.stride + j] - entry + (keep == 0 ? 0 : keep * x[i * pitch + j]);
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
    const std::string each = CText::each("i", call.in[0].rows);
    c.line(c.real(), " next[", call.in[0].rows, "], last = INFINITY;");
    c.line(each, x, " = ", y, ";");
    c.open("for (int turn = 0; turn < ", call.options[0], "; ++turn)");
    c.line(c.real(), " step = 0;");
    const int units = call.in[1].rows / call.options[1];
    if (call.options[1] > 1) c.line(c.real(), " z[", call.in[1].rows, "];");
    c.line(each, "next[i] = ", y,
           call.in.size() > 4 ? " + " + c.entry(call.in[4], "0") + " * " + x : "", ";");
    c.open("for (int k = 0; k < ", call.in[1].rows, "; ++k)");
    c.line(c.real(), " t = ", c.entry(call.in[2], "k"), ";");
    c.line(each, "t += ", c.entry(call.in[1], "k", "i"), " * ", x, ";");
    if (call.options[1] > 1) {
      c.line("for (int i = 0; k >= ", units, " && i < ", units,
             "; ++i) t += ", c.entry(call.in[5], "(k - " + std::to_string(units) + ")", "i"),
             " * z[(k / ", units, " - 1) * ", units, " + i];");
    }
    c.line("t = ", c_routine(c, *call.function, {"t"})[0], ";");
    if (call.options[1] > 1) c.line("z[k] = t;");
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
