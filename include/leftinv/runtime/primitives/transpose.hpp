// Exchanges rows and sites. For a weight gradient, sites and lanes together become the rows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>

#include "leftinv/graph/builder.hpp"
#include "leftinv/transforms/pullback.hpp"
#include "leftinv/cpu/loops/simd.hpp"
#include "leftinv/cpu/loops/transpose.hpp"

namespace leftinv::detail::primitives {

struct Transpose {
  template <class T>
  [[gnu::noinline]] static void run(const Call& call, const Memory& memory) {
    const Operand& x = call.in[0];
    const Operand& y = call.out[0];
    const T* const in = memory.at<T>(x);
    T* const out = memory.at<T>(y);
    if (y.lanes == 1) return transpose_matrix(in, x.stride, out, y.rows, y.sites);
    for (std::ptrdiff_t row = 0; row < y.rows; ++row) {
      for (std::ptrdiff_t site = 0; site < y.sites; ++site) {
        std::copy_n(in + site * x.stride + row * y.lanes, y.lanes,
                    out + row * y.stride + site * y.lanes);
      }
    }
  }

  template <class Interpreter>
  static void pull(Pullback& at) {
    at.add(0, at.op().transpose(at.seed()));
  }

  static void emit(const Call& call, auto& c) {
    const std::string row = c.loop("i", call.out[0].rows);
    const std::string site = c.loop("j", call.out[0].sites);
    c.line(c.entry(call.out[0], row, site), " = ", c.entry(call.in[0], site, row), ";");
    c.close(2);
  }

  // out is rows x columns.
  template <class T>
  static void transpose_matrix(const T* in, std::ptrdiff_t stride, T* out, std::ptrdiff_t rows,
                               std::ptrdiff_t columns) {
    constexpr int size = vector_size<T>;
    const std::ptrdiff_t whole_rows = rows / size * size;
    const std::ptrdiff_t whole_columns = columns / size * size;
    for (std::ptrdiff_t row = 0; row < whole_rows; row += size) {
      for (std::ptrdiff_t column = 0; column < whole_columns; column += size) {
        transpose_square<T>([&](int i) { return in + (column + i) * stride + row; },
                            [&](int j) { return out + (row + j) * columns + column; });
      }
    }
    for (std::ptrdiff_t column = 0; column < columns; ++column) {
      for (std::ptrdiff_t row = column < whole_columns ? whole_rows : 0; row < rows; ++row)
        out[row * columns + column] = in[column * stride + row];
    }
  }
};

}  // namespace leftinv::detail::primitives
