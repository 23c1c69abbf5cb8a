// Products of a tile of samples with a matrix in panels, on a header's vectors. A sample's result
// depends neither on the others nor on their number.
#pragma once

#include <string>

#include "leftinv/emit/c_text.hpp"
#include "leftinv/emit/c_vectors.hpp"

namespace leftinv::detail {

// y = x B + bias. The whole tile goes through 64 rows of a panel while those are in the cache, and
// after a ReLU each sample skips the rows that meet its zeros.
LEFTINV_SETUP inline void write_panel_product(CText& c) {
  c.fill(R"(/* Vectors of sums that the registers hold. */
#if defined(__aarch64__)
#define @SUMS 28
#else
#define @SUMS 14
#endif

/* Samples lie `pitch` apart. Whole vectors are read and written. */
typedef struct {
  const $real *b, *bias, *x;
  $real *y;
  long stride, step, pitch;
  int depth, count;
  int is_shallow, skips_zeros, rectifies;
  $real slope;
} $product;

/* Bit k tells whether x[k] is not zero, for depth <= 64. */
@INLINE unsigned long long $nonzero(const $real *x, int depth) {
  unsigned long long bits = 0;
  @UNROLL for (int k = 0; k < 64; k += @LANES) {
    if (k < depth) bits |= (unsigned long long)$where(($bits)(*(const $stored *)(x + k) != 0)) << k;
  }
  return bits & ~0ull >> (64 - depth);
}

@INLINE void $add_row(const $product *p, int vectors, int samples, const $real *b,
    const $real *x, $vector *sums) {
  __asm__("" : "+r"(b)); /* or gcc computes an address for each vector */
  @UNROLL for (int r = 0; r < samples; ++r) {
    const $real factor = x[r * p->pitch];
    @UNROLL for (int j = 0; j < vectors; ++j)
      sums[r * vectors + j] += factor * *(const $stored *)(b + j * @LANES);
  }
}

/* Rows [first, first + depth) for a few samples. Several ways hide the wait for each sum. */
@INLINE void $multiply_block(const $product *p, int column, int vectors, long sample, int samples,
    int first, int depth, const unsigned long long *nonzero) {
  const int ways = p->is_shallow || vectors > 5 ? 1 : vectors > 1 ? 2 : 4, size = samples * vectors;
  const $real *b = p->b + first * p->stride + column;
  const $real *x = p->x + sample * p->pitch + first * p->step;
  $real *const y = p->y + sample * p->pitch + column;
  $vector sums[@SUMS];
  @UNROLL for (int j = 0; j < ways * size; ++j) sums[j] = $all(0);
  if (!p->is_shallow && first > 0) {
    @UNROLL for (int j = 0; j < size; ++j)
      sums[j] = *($stored *)(y + j / vectors * p->pitch + j % vectors * @LANES);
  } else if (p->bias) {
    @UNROLL for (int j = 0; j < size; ++j)
      sums[j] = *(const $stored *)(p->bias + column + j % vectors * @LANES);
  }
  if (p->skips_zeros && vectors > 2) {
    /* In a large matrix, each sample of a tile asks for its share of the next block. */
    const __UINTPTR_TYPE__ pace = p->count > 4 ? 40 : 0;
    __UINTPTR_TYPE__ ahead = (__UINTPTR_TYPE__)(p->b + (first + depth) * p->stride);
    ahead += 30 * pace * (__UINTPTR_TYPE__)sample;
    for (unsigned long long bits = *nonzero; bits; bits &= bits - 1) {
      long k = (unsigned)__builtin_ctzll(bits);
      if (p->depth > 128) __builtin_prefetch((const void *)(ahead += pace * (unsigned)ways), 0, 2);
      $add_row(p, vectors, 1, b + k * p->stride, x + k, sums);
      if (ways == 1) continue;
      bits &= bits - 1;
      if (!bits) break;
      k = (unsigned)__builtin_ctzll(bits);
      $add_row(p, vectors, 1, b + k * p->stride, x + k, sums + size);
    }
  } else {
    for (int k = depth / ways; k > 0; --k) {
      @UNROLL for (int way = 0; way < ways; ++way, b += p->stride, x += p->step)
        $add_row(p, vectors, samples, b, x, sums + way * size);
    }
    for (int k = depth % ways; k > 0; --k, b += p->stride, x += p->step)
      $add_row(p, vectors, samples, b, x, sums);
  }
  @UNROLL for (int j = ways * size - 1; j >= size; --j) sums[j % size] += sums[j];
  if (p->rectifies && (p->is_shallow || first + depth == p->depth)) {
    @UNROLL for (int j = 0; j < size; ++j)
      sums[j] = $if_less(sums[j], $all(0), p->slope == 0 ? $all(0) : p->slope * sums[j], sums[j]);
  }
  @UNROLL for (int j = 0; j < size; ++j)
    *($stored *)(y + j / vectors * p->pitch + j % vectors * @LANES) = sums[j];
}

@INLINE void $multiply_columns(const $product *p, int column, int vectors) {
  const int skips = p->skips_zeros && vectors > 2;
  for (int first = 0; first < p->depth; first += 64) {
    const int depth = p->depth - first < 64 ? p->depth - first : 64;
    unsigned long long nonzero[@LARGEST_TILE];
    long sample = 0;
    for (long r = 0; skips && r < p->count; ++r)
      nonzero[r] = $nonzero(p->x + r * p->pitch + first, depth);
    /* Two samples share the loads of a narrow row. */
    for (; !skips && vectors <= 3 && sample + 1 < p->count; sample += 2)
      $multiply_block(p, column, vectors, sample, 2, first, depth, 0);
    for (; sample < p->count; ++sample)
      $multiply_block(p, column, vectors, sample, 1, first, depth, nonzero + sample);
  }
}

@INLINE void $multiply_panel(const $product *p, int columns) {
  const int vectors = (columns + @LANES - 1) / @LANES, half = vectors > @SUMS ? vectors / 2 : 0;
  if (half > 0) $multiply_columns(p, 0, half);
  $multiply_columns(p, half * @LANES, vectors - half);
}
)");
}

// Sums of neighbours, first those of u and then those of v: of lanes within each part of 16 bytes,
// or of whole parts. Shuffles that cross parts are the slower ones.
LEFTINV_SETUP inline void write_sums_of_neighbours(CText& c) {
  const int part = c.is_float() ? 4 : 2;
  for (int lanes = part; lanes <= 4 * part; lanes *= 2) {
    const auto within = [&](int odd) {
      std::string text;
      for (int first = odd; first < lanes; first += part)
        text += ", " + c_series(first, 2, part / 2) + ", " + c_series(lanes + first, 2, part / 2);
      return text;
    };
    const auto across = [&](int odd) {
      std::string text;
      for (int first = odd * part; first < 2 * lanes; first += 2 * part)
        text += ", " + c_series(first, 1, part);
      return text;
    };
    c.fill(R"(#if @LANES == %0
@INLINE $vector $add_lanes($vector u, $vector v) {
  return __builtin_shufflevector(u, v%1) + __builtin_shufflevector(u, v%2);
}
@INLINE $vector $add_parts($vector u, $vector v) {
  return __builtin_shufflevector(u, v%3) + __builtin_shufflevector(u, v%4);
}
#endif)",
           {std::to_string(lanes), within(0), within(1), across(0), across(1)});
  }
}

// y = B x, as in an adjoint. It takes a vector's worth of the rows of B at a time.
LEFTINV_SETUP inline void write_panel_dots(CText& c) {
  write_sums_of_neighbours(c);
  c.fill(R"(/* B has `rows` rows, in `full` panels of `width` columns and one of `last`. */
@INLINE void $dots(int count, long pitch, const $real *b, int rows, int full, int width, int last,
    long last_stride, const $real *x, $real *y) {
  $vector lane = {0};
  @UNROLL for (int i = 0; i < @LANES; ++i) lane[i] = ($real)i;
  for (int first = 0; first < rows; first += @LANES) {
    for (long sample = 0; sample < count; ++sample) {
      const $real *in = x + sample * pitch, *panel = b;
      $vector sums[@LANES];
      long row[@LANES];
      @UNROLL for (int i = 0; i < @LANES; ++i) {
        sums[i] = $all(0);
        row[i] = rows % @LANES == 0 || first + i < rows ? first + i : first;
      }
      for (int left = full; left > 0; --left, in += width, panel += (long)rows * width) {
        for (int k = 0; k < width; k += @LANES) {
          @UNROLL for (int i = 0; i < @LANES; ++i)
            sums[i] += *(const $stored *)(in + k) * *(const $stored *)(panel + row[i] * width + k);
        }
      }
      for (int k = 0; k + @LANES <= last; k += @LANES, in += @LANES, panel += @LANES) {
        @UNROLL for (int i = 0; i < @LANES; ++i)
          sums[i] += *(const $stored *)in * *(const $stored *)(panel + row[i] * last_stride);
      }
      if (last % @LANES > 0) {
        const $bits counts = $below(lane, ($real)(last % @LANES));
        const $vector rest = $choose(counts, *(const $stored *)in, $all(0));
        @UNROLL for (int i = 0; i < @LANES; ++i)
          sums[i] += rest * $choose(counts, *(const $stored *)(panel + row[i] * last_stride), $all(0));
      }
      /* Each sum of two joins the queue, and the last holds a lane for each row. */
      @UNROLL for (int i = 0; i < @LANES - 1; ++i) {
        const $vector u = sums[2 * i % @LANES], v = sums[(2 * i + 1) % @LANES];
        sums[i] = i < @LANES - (int)sizeof u / 16 ? $add_lanes(u, v) : $add_parts(u, v);
      }
      *($stored *)(y + sample * pitch + first) = sums[@LANES - 2];
    }
  }
}
)");
}

}  // namespace leftinv::detail
