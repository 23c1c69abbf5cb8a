// A constant matrix times each line of sites along one axis. Sites lie as [group][j][inner].
#pragma once

#include <cstddef>
#include <string>

#include "leftinv/runtime/primitives/primitive.hpp"

namespace leftinv::detail::primitives {

// Inputs are x, the matrix and its transpose; the option is the number of inner sites.
struct AlongAxis {
  static constexpr const char* name = "along_axis";

  // A statement has x and the matrix, and the number of inner sites.
  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    const Rows x = in.in(0);
    const Rows matrix = in.shared(1);
    const int inner = in.integer(0, 1);
    in.require(x.sites % size_from(matrix.sites, inner) == 0, "whole axes of sites", x.sites);
    return record(op, x, matrix, op.transpose(matrix), inner);
  }

  LEFTINV_SETUP static Rows record(Builder& op, const Rows& x, const Rows& matrix,
                                   const Rows& flipped, int inner) {
    const Rows like{{x.rows, size_from(x.sites / matrix.sites, matrix.rows), x.lanes}, x.phase};
    return op.whole(op.record(name, {op.view(x), op.dense_view(matrix), op.dense_view(flipped)},
                              like, {{inner}}));
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    const Operand& x = call.in[0];
    const Operand& y = call.out[0];
    const int m = call.in[1].rows;
    const int n = call.in[1].sites;
    const int run = call.options[0] * x.lanes;
    const int groups = x.width() / (n * run);
    const T* const matrix = memory.at<T>(call.in[run == 1 ? 2 : 1]);
    if (run == 1 && groups == 1) {
      return multiply<T>(
          {x.rows, n, m, memory.at<T>(x), x.stride, 1, matrix, m, memory.at<T>(y), m});
    }
    for (int row = 0; row < x.rows; ++row) {
      const T* const in = memory.at<T>(x) + row * x.stride;
      T* const out = memory.at<T>(y) + row * y.stride;
      if (run == 1) multiply<T>({groups, n, m, in, n, 1, matrix, m, out, m});
      for (std::ptrdiff_t group = 0; run > 1 && group < groups; ++group) {
        multiply<T>(
            {m, n, run, matrix, n, 1, in + group * n * run, run, out + group * m * run, run});
      }
    }
  }

  LEFTINV_SETUP static void pull(Pullback& at) {
    if (at.wants(1)) fail(name, ": expected a constant matrix, found one that is trained");
    at.add(0, record(at.op(), at.seed(), at.in(2), at.in(1), at.option()));
  }

  static void push(Pushforward& at) { at.repeat_on_tangents(3); }

  LEFTINV_SETUP static void emit(const Call& call, CText& c) {
    const int m = call.in[1].rows;
    const int n = call.in[1].sites;
    const int inner = call.options[0];
    const std::string row = c.loop("r", call.in[0].rows);
    const std::string group = c.loop("g", call.in[0].sites / (n * inner));
    const std::string k = c.loop("k", m);
    const std::string t = c.loop("t", inner);
    c.line(c.real(), " sum = 0;");
    const std::string j = c.loop("j", n);
    c.line("sum += ", c.entry(call.in[1], k, j), " * ",
           c.entry(call.in[0], row, c.index({{group, n * inner}, {j, inner}, {t, 1}})), ";");
    c.close();
    c.line(c.entry(call.out[0], row, c.index({{group, m * inner}, {k, inner}, {t, 1}})), " = sum;");
    c.close(4);
  }
};

}  // namespace leftinv::detail::primitives
