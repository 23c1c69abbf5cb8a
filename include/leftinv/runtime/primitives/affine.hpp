// W x + b across the rows of x, or the same with W transposed. Into a total it adds. The planner
// may give it a rectifier to end in, as its function.
#pragma once

#include <algorithm>
#include <string>

#include "leftinv/runtime/primitives/primitive.hpp"

namespace leftinv::detail::primitives {

struct Affine {
  static constexpr const char* name = "affine";

  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    const Rows bias = in.inputs() > 2 ? in.in(2) : Rows{};
    return op.affine(in.shared(0), in.in(1), in.inputs() > 2 ? &bias : nullptr);
  }

  static bool is_across_outputs(const Call& call) {
    return call.options[0] == matrix_transposed && call.out[0].width() == 1;
  }

  template <class T>
  static Run runner(const Call& call) {
    return is_across_outputs(call) ? cpu<T>().affine_of_column : &run_columns<T>;
  }

  template <class T>
  static void run_columns(const Call& call, const Memory& memory) {
    const Operand& w = call.in[0];
    const Operand& x = call.in[1];
    const Operand& y = call.out[0];
    T* const out = memory.at<T>(y);
    const bool transposed = call.options[0] == matrix_transposed;
    multiply<T>({y.rows, x.rows, y.width(), memory.at<T>(w), transposed ? 1 : w.stride,
                 transposed ? w.stride : 1, memory.at<T>(x), x.stride, out, y.stride,
                 call.in.size() > 2 ? memory.at<T>(call.in[2]) : nullptr,
                 y.arena == Arena::totals ? out : nullptr, call.function ? &call.slope : nullptr});
  }

  static void narrow(Call& call, int first) {
    call.in[0].offset += first * (call.options[0] == matrix_transposed ? 1 : call.in[0].stride);
    if (call.in.size() > 2) call.in[2].offset += first;
  }

  LEFTINV_SETUP static void pull(Pullback& at) {
    Builder& op = at.op();
    const bool transposed = at.option() == matrix_transposed;
    const Rows g = at.seed();
    if (at.wants(0)) at.add(0, transposed ? op.outer(at.in(1), g) : op.outer(g, at.in(1)));
    if (at.wants(1) && transposed && op.is_for_c) {
      // Along the rows of the same matrix, so that a header holds it only once.
      const Rows like{at.in(1), g.phase};
      at.add(1, op.whole(op.record(name, {op.view(at.in(0)), op.view(g)}, like)));
    } else if (at.wants(1)) {
      at.add(1, op.affine(at.in(0), g, nullptr, transposed ? 0 : matrix_transposed));
    }
    if (at.inputs() > 2) at.add(2, g);
  }

  static void push(Pushforward& at) { at.repeat_on_tangents(2); }

  // Sums run in a short local array, which compilers keep in vector registers.
  LEFTINV_SETUP static void emit(const Call& call, CText& c) {
    constexpr int block = 64;
    const bool is_plain = call.in.size() == 2 && call.function == nullptr;
    if (is_plain && call.out[0].width() == 1 && !is_across_outputs(call)) return emit_dots(call, c);
    const int length = is_across_outputs(call) ? call.out[0].rows : call.out[0].sites;
    if (length >= block) emit_blocks(call, c, 0, length / block, block);
    if (length % block > 0) emit_blocks(call, c, length - length % block, 1, length % block);
  }

 private:
  // W x for one column, as in an adjoint. Each row has a few partial sums.
  LEFTINV_SETUP static void emit_dots(const Call& call, CText& c) {
    const int depth = call.in[1].rows;
    const int size = std::min(depth, 8);
    const auto each = [](int count) {
      return "for (int j = 0; j < " + std::to_string(count) + "; ++j) ";
    };
    const std::string row = c.loop("i", call.out[0].rows);
    const auto add = [&](int count, const std::string& first) {
      const std::string k = c.index({{first, 1}, {"j", 1}});
      c.line(each(count), "sum[j] += ", c.entry(call.in[0], row, k), " * ", c.entry(call.in[1], k),
             ";");
    };
    c.line(c.real(), " sum[", size, "] = {0}, total = 0;");
    add(size, c.index({{c.loop("k", depth / size), size}}));
    c.close();
    if (depth % size > 0) add(depth % size, std::to_string(depth - depth % size));
    c.line(each(size), "total += sum[j];");
    c.line(c.entry(call.out[0], row), " = total;");
    c.close();
  }

  LEFTINV_SETUP static void emit_blocks(const Call& call, CText& c, int first, int blocks,
                                        int size) {
    const bool across = is_across_outputs(call);
    const std::string outer = c.loop("i", across ? 1 : call.out[0].rows);
    const std::string start = c.index({{"1", first}, {c.loop("b", blocks), size}});
    const std::string along = c.index({{start, 1}, {"j", 1}});
    const std::string row = across ? along : outer;
    const std::string site = across ? "0" : along;
    const std::string w = call.options[0] == matrix_transposed ? c.entry(call.in[0], "k", row)
                                                               : c.entry(call.in[0], row, "k");
    const std::string each = "for (int j = 0; j < " + std::to_string(size) + "; ++j) ";
    c.line(c.real(), " sum[", size, "];");
    c.line(each, "sum[j] = ", call.in.size() > 2 ? c.entry(call.in[2], row) : "0", ";");
    c.open("for (int k = 0; k < ", call.in[1].rows, "; ++k)");
    c.line(each, "sum[j] += ", w, " * ", c.entry(call.in[1], "k", site), ";");
    c.close();
    if (call.function == nullptr) {
      c.line(each, c.entry(call.out[0], row, site), " = sum[j];");
    } else {
      c.open("for (int j = 0; j < ", size, "; ++j)");
      const std::string result = c_routine(c, *call.function, {"sum[j]"})[0];
      c.line(c.entry(call.out[0], row, site), " = ", result, ";");
      c.close();
    }
    c.close(2);
  }
};

}  // namespace leftinv::detail::primitives
