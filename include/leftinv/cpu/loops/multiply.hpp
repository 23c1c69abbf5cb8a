// A Product, in blocks that stay in registers, with lanes along the rows of B.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "leftinv/cpu/loops/simd.hpp"
#include "leftinv/cpu/tasks.hpp"
#include "leftinv/formula/tape.hpp"

namespace leftinv::detail::LEFTINV_SET {

inline constexpr int panel_vectors = vector_registers / 8;

template <class T>
inline constexpr int panel_width = panel_vectors * vector_size<T>;

template <class T, int Rows, int Vectors>
struct RegisterBlock {
  using V = Vector<T>;
  static constexpr int size = vector_size<T>;
  Table<Table<V, Vectors>, Rows> sum;

  void start(const T* row_bias, const T* addend, std::ptrdiff_t addend_row) {
    LEFTINV_UNROLL for (int i = 0; i < Rows; ++i) {
      const V bias(row_bias != nullptr ? row_bias[i] : T{0});
      LEFTINV_UNROLL for (int j = 0; j < Vectors; ++j) sum[i][j] = bias;
    }
    if (addend == nullptr) return;
    LEFTINV_UNROLL for (int i = 0; i < Rows; ++i) {
      LEFTINV_UNROLL for (int j = 0; j < Vectors; ++j) {
        sum[i][j] = V::load_unaligned(addend + i * addend_row + j * size);
      }
    }
  }

  void add_outer(const T* a, std::ptrdiff_t a_row, const T* b) {
    Table<V, Vectors> right;
    LEFTINV_UNROLL for (int j = 0; j < Vectors; ++j) right[j] = V::load_unaligned(b + j * size);
    LEFTINV_UNROLL for (int i = 0; i < Rows; ++i) {
      const V left(a[i * a_row]);
      LEFTINV_UNROLL for (int j = 0; j < Vectors; ++j) {
        sum[i][j] = multiply_add(left, right[j], sum[i][j]);
      }
    }
  }

  void rectify(const double* slope) {
    LEFTINV_UNROLL for (int i = 0; i < Rows; ++i) LEFTINV_SET::rectify(sum[i], slope);
  }

  void store(T* out, std::ptrdiff_t out_row, int columns) const {
    LEFTINV_UNROLL for (int i = 0; i < Rows; ++i) {
      if (Vectors == 1 && columns < size) {
        Table<T, size> lanes;
        sum[i][0].store_unaligned(lanes);
        std::copy_n(lanes, columns, out + i * out_row);
        continue;
      }
      LEFTINV_UNROLL for (int j = 0; j < Vectors; ++j) {
        sum[i][j].store_unaligned(out + i * out_row + j * size);
      }
    }
  }
};

// Rows [row, end) of the columns from `column`, `Rows` at a time.
template <class T, int Rows, int Vectors>
[[gnu::flatten, gnu::noinline]] void multiply_rows(const Product<T>& product, int row, int end,
                                                   int column) {
  // One short row keeps several sums, to hide the latency of the multiply-add.
  constexpr int ways = Rows == 1 ? (Vectors < 4 ? 4 : 2) : 1;
  const Product<T> p = product;
  for (; row < end; row += Rows) {
    const std::ptrdiff_t corner = row * p.out_row + column;
    Table<RegisterBlock<T, Rows, Vectors>, ways> block;
    block[0].start(p.row_bias != nullptr ? p.row_bias + row : nullptr,
                   p.addend != nullptr ? p.addend + corner : nullptr, p.out_row);
    const T* a = p.a + row * p.a_row;
    const T* b = p.b + column;
    int left = p.depth;
    if constexpr (ways > 1) {
      LEFTINV_UNROLL for (int w = 1; w < ways; ++w) block[w].start(nullptr, nullptr, 0);
      for (; left >= ways; left -= ways) {
        LEFTINV_UNROLL for (int w = 0; w < ways; ++w, a += p.a_step, b += p.b_row) {
          block[w].add_outer(a, p.a_row, b);
        }
      }
      LEFTINV_UNROLL for (int w = 1; w < ways; ++w) {
        LEFTINV_UNROLL for (int j = 0; j < Vectors; ++j) block[0].sum[0][j] += block[w].sum[0][j];
      }
    }
    // Later rows of A are fetched meanwhile, since a network's weights may not fit the cache.
    const bool by_rows = p.a_step == 1;
    auto ahead = reinterpret_cast<std::uintptr_t>(a) + (by_rows ? Rows * p.a_row * sizeof(T) : 96);
    const std::uintptr_t ahead_step = (by_rows ? Rows : p.a_step) * sizeof(T);
    for (; left > 0; --left, a += p.a_step, b += p.b_row, ahead += ahead_step) {
      __builtin_prefetch(reinterpret_cast<const void*>(ahead), 0, 2);
      block[0].add_outer(a, p.a_row, b);
    }
    block[0].rectify(p.slope);
    block[0].store(p.out + corner, p.out_row, p.columns - column);
  }
}

template <class T, int Vectors>
void multiply_panel(const Product<T>& p, int column) {
  // 6 + 2 rows are slower than 4 + 4.
  const int sixes = p.rows % 6 == 2 && p.rows > 2 ? p.rows - 8 : p.rows - p.rows % 6;
  const int fours = p.rows - (p.rows - sixes) % 4;
  if (sixes > 0) multiply_rows<T, 6, Vectors>(p, 0, sixes, column);
  if (fours > sixes) multiply_rows<T, 4, Vectors>(p, sixes, fours, column);
  if (p.rows > fours) multiply_rows<T, 1, Vectors>(p, fours, p.rows, column);
}

// Rows of B that lie far apart compete for the same cache lines, so a panel is copied first.
template <class T>
void multiply_packed(const Product<T>& p, int column) {
  constexpr int width = panel_width<T>;
  constexpr int chunk = 16384 / (width * static_cast<int>(sizeof(T)));
  alignas(64) Table<T, chunk * width> packed;
  Product<T> part = p;
  part.columns = width;
  part.b = packed;
  part.b_row = width;
  part.out = p.out + column;
  if (p.addend != nullptr) part.addend = p.addend + column;
  for (int k = 0; k < p.depth; k += chunk) {
    part.depth = std::min(chunk, p.depth - k);
    part.a = p.a + k * p.a_step;
    part.slope = k + chunk >= p.depth ? p.slope : nullptr;
    for (int i = 0; i < part.depth; ++i) {
      std::copy_n(p.b + (k + i) * p.b_row + column, width, packed + i * width);
    }
    multiply_panel<T, panel_vectors>(part, 0);
    part.addend = part.out;
  }
}

template <class T>
[[gnu::noinline]] void multiply(const Product<T>& p) {
  constexpr int size = vector_size<T>;
  int column = 0;
  const bool spread = p.rows >= 24 && p.depth * p.b_row * static_cast<int>(sizeof(T)) > 32768;
  for (; column + panel_width<T> <= p.columns; column += panel_width<T>) {
    if (spread && p.b_row > panel_width<T>) {
      multiply_packed<T>(p, column);
    } else {
      multiply_panel<T, panel_vectors>(p, column);
    }
  }
  for (; column < p.columns; column += size) multiply_panel<T, 1>(p, column);
}

}  // namespace leftinv::detail::LEFTINV_SET
