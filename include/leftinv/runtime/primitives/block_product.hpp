// y_r = A_r x_r for each row r, where a row holds a whole matrix. All samples share the A_r.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <string>

#include "leftinv/runtime/primitives/primitive.hpp"

namespace leftinv::detail::primitives {

// g_r x_r' for each row, with n rows in each, summed over all samples. The option is n.
struct BlockOuter {
  static constexpr const char* name = "block_outer";

  LEFTINV_SETUP static Rows record(Builder& op, const Rows& g, const Rows& x, int n) {
    const Rows like{{g.rows, n * n}, std::max(g.phase, x.phase)};
    return op.whole(op.record(name, {op.view(g), op.view(x)}, like, {{n}}, 1,
                              /*is_total=*/like.phase == Phase::sample));
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    constexpr int chunk = 64;
    Table<T, chunk * chunk + padding> flipped{};
    const Operand& y = call.out[0];
    const int n = call.options[0];
    const int width = call.in[0].width() / n;
    if (y.arena != Arena::totals) std::fill_n(memory.at<T>(y), y.size(), T{0});
    for (int row = 0; row < y.rows; ++row) {
      const T* const g = memory.at<T>(call.in[0]) + row * call.in[0].stride;
      const T* const x = memory.at<T>(call.in[1]) + row * call.in[1].stride;
      for (std::ptrdiff_t j = 0; j < n; j += chunk) {
        const int columns = std::min<int>(chunk, n - static_cast<int>(j));
        T* const out = memory.at<T>(y) + row * y.stride + j;
        for (int k = 0; k < width; k += chunk) {
          const int depth = std::min(chunk, width - k);
          cpu<T>().transpose(x + j * width + k, width, flipped, depth, columns);
          multiply<T>({n, depth, columns, g + k, width, 1, flipped, columns, out, n, nullptr, out});
        }
      }
    }
  }
};

// The A_r are n x n. The option is n, or -n to transpose them.
struct BlockProduct {
  static constexpr const char* name = "block_product";

  LEFTINV_SETUP static Rows call(Builder& op, const Arguments& in) {
    const int option = in.integer(0, -(1 << 15), 1 << 15);
    in.require(option != 0, "matrices with rows", option);
    return record(op, in.in(0), in.in(1), option);
  }

  LEFTINV_SETUP static Rows record(Builder& op, const Rows& a, const Rows& x, int option) {
    const int n = std::abs(option);
    if (a.phase == Phase::sample || a.rows != x.rows || a.sites != n * n || x.sites % n != 0) {
      fail("expected ", x.rows, " shared matrices of ", n * n, " entries, found ", a.rows, " of ",
           a.sites);
    }
    return op.whole(
        op.record(name, {op.view(a), op.view(x)}, {x, std::max(a.phase, x.phase)}, {{option}}));
  }

  template <class T>
  static void run(const Call& call, const Memory& memory) {
    const Operand& a = call.in[0];
    const Operand& x = call.in[1];
    const Operand& y = call.out[0];
    const int n = std::abs(call.options[0]);
    const int width = x.width() / n;
    for (int row = 0; row < y.rows; ++row) {
      multiply<T>({n, n, width, memory.at<T>(a) + row * a.stride, call.options[0] < 0 ? 1 : n,
                   call.options[0] < 0 ? n : 1, memory.at<T>(x) + row * x.stride, width,
                   memory.at<T>(y) + row * y.stride, width});
    }
  }

  LEFTINV_SETUP static void pull(Pullback& at) {
    const int n = at.option();
    const Rows g = at.seed();
    if (at.wants(0)) {
      at.add(0, n > 0 ? BlockOuter::record(at.op(), g, at.in(1), n)
                      : BlockOuter::record(at.op(), at.in(1), g, -n));
    }
    if (at.wants(1)) at.add(1, record(at.op(), at.in(0), g, -n));
  }

  static void push(Pushforward& at) { at.repeat_on_tangents(2); }

  LEFTINV_SETUP static void emit(const Call& call, CText& c) {
    const int n = std::abs(call.options[0]);
    const int width = call.in[1].sites / n;
    const std::string row = c.loop("r", call.out[0].rows);
    const std::string i = c.loop("i", n);
    const std::string j = c.loop("j", width);
    c.line(c.real(), " sum = 0;");
    const std::string k = c.loop("k", n);
    const std::string entry =
        call.options[0] < 0 ? c.index({{k, n}, {i, 1}}) : c.index({{i, n}, {k, 1}});
    c.line("sum += ", c.entry(call.in[0], row, entry), " * ",
           c.entry(call.in[1], row, c.index({{k, width}, {j, 1}})), ";");
    c.close();
    c.line(c.entry(call.out[0], row, c.index({{i, width}, {j, 1}})), " = sum;");
    c.close(3);
  }
};

}  // namespace leftinv::detail::primitives
