// The vectors of a header, in the extensions to C that gcc and clang share. Their width is that of
// the processor for which the header is compiled. The functions are always inlined, so their
// integer arguments become constants, as those of a template would be.
#pragma once

#include <string>

#include "leftinv/emit/c_text.hpp"

namespace leftinv::detail {

// Leaves @LANES undefined where the plain C is to be used.
LEFTINV_SETUP inline void write_choice_of_lanes(CText& c) {
  const auto lanes = [&](int bytes) { return std::to_string(bytes / (c.is_float() ? 4 : 8)); };
  c.fill(R"(#if !defined(%0_PLAIN) && !defined(__CUDACC__) && defined(__has_builtin)
#if __has_builtin(__builtin_shufflevector)
#if defined(__x86_64__) && defined(__AVX512F__)
#define @LANES %1
#elif defined(__x86_64__) && defined(__AVX2__)
#define @LANES %2
#elif (defined(__x86_64__) && defined(__SSE2__)) || (defined(__aarch64__) && defined(__ARM_NEON))
#define @LANES %3
#endif
#endif
#endif
)",
         {c.macro(), lanes(64), lanes(32), lanes(16)});
}

// "first, first + step, ..."
inline std::string c_series(int first, int step, int count) {
  std::string text = std::to_string(first);
  for (int i = 1; i < count; ++i) text += ", " + std::to_string(first + i * step);
  return text;
}

// A map fills its vectors with runs of rows, from several samples if each has few. The last runs
// overlap or repeat earlier ones, so every lane holds a true entry.
LEFTINV_SETUP inline void write_runs(CText& c) {
  c.fill(R"(typedef struct {
  long sample[@LANES]; /* where its scratch starts */
  long row[@LANES];
  int run;
} $lanes;

/* Runs have `run` rows, a power of 2 up to the lanes and to `rows`. Lane 0 starts run `first`. */
@INLINE void $find_lanes($lanes *at, unsigned first, unsigned runs, unsigned rows, unsigned run,
    long pitch) {
  const unsigned each = (rows + run - 1) / run;
  at->run = (int)run;
  @UNROLL for (unsigned i = 0; i < @LANES; ++i) {
    const unsigned index = i < run || first + i / run < runs ? first + i / run : first;
    const unsigned row = index % each * run;
    at->sample[i] = pitch * (long)(index / each);
    at->row[i] = (long)(rows % run == 0 || row < rows - run ? row : rows - run) + (long)(i % run);
  }
}

/* Rows lie `step` apart. `own` is 0 for numbers that all samples share. */
@INLINE $vector2 $get2(const $real *x, const $lanes *at, int i, long own, long step) {
  const $real *const first = x + own * at->sample[i] + step * at->row[i];
  if (at->run >= 2 && step == 1) return *(const $stored2 *)first;
  const $vector2 both = {*first, x[own * at->sample[i + 1] + step * at->row[i + 1]]};
  return both;
})");
  for (int lanes = 4; lanes <= (c.is_float() ? 16 : 8); lanes *= 2) {
    c.fill(R"(#if @LANES >= %0
@INLINE $vector%0 $get%0(const $real *x, const $lanes *at, int i, long own, long step) {
  const $real *const first = x + own * at->sample[i] + step * at->row[i];
  if (at->run >= %0 && step == 1) return *(const $stored%0 *)first;
  if (at->run >= %0 && step == -1) {
    const $vector%0 turned = *(const $stored%0 *)(first + 1 - %0);
    return __builtin_shufflevector(turned, turned, %3);
  }
  const $vector%1 low = $get%1(x, at, i, own, step), high = $get%1(x, at, i + %1, own, step);
  return __builtin_shufflevector(low, high, %2);
}
#endif)",
           {std::to_string(lanes), std::to_string(lanes / 2), c_series(0, 1, lanes),
            c_series(lanes - 1, -1, lanes)});
  }
  c.fill(R"(
@INLINE void $put2($real *y, const $lanes *at, int i, $vector2 v) {
  if (at->run >= 2) {
    *($stored2 *)(y + at->sample[i] + at->row[i]) = v;
  } else {
    y[at->sample[i] + at->row[i]] = v[0];
    y[at->sample[i + 1] + at->row[i + 1]] = v[1];
  }
})");
  for (int lanes = 4; lanes <= (c.is_float() ? 16 : 8); lanes *= 2) {
    c.fill(R"(#if @LANES >= %0
@INLINE void $put%0($real *y, const $lanes *at, int i, $vector%0 v) {
  if (at->run >= %0) {
    *($stored%0 *)(y + at->sample[i] + at->row[i]) = v;
  } else {
    $put%1(y, at, i, __builtin_shufflevector(v, v, %2));
    $put%1(y, at, i + %1, __builtin_shufflevector(v, v, %3));
  }
}
#endif)",
           {std::to_string(lanes), std::to_string(lanes / 2), c_series(0, 1, lanes / 2),
            c_series(lanes / 2, 1, lanes / 2)});
  }
  c.line();
}

LEFTINV_SETUP inline void write_vectors(CText& c) {
  c.fill(R"c(#ifdef __OPTIMIZE__
#define @INLINE static inline __attribute__((always_inline, unused))
#define @CALLED static __attribute__((noinline, unused))
#else
#define @INLINE static inline __attribute__((unused))
#define @CALLED static inline __attribute__((unused))
#endif
#if !defined(__clang__)
#define @UNROLL _Pragma("GCC unroll 32")
#elif defined(__OPTIMIZE__)
#define @UNROLL _Pragma("clang loop unroll(full)")
#else
#define @UNROLL
#endif

typedef %0 $real;)c",
         {c.real()});
  for (int lanes = 2; lanes <= (c.is_float() ? 16 : 8); lanes *= 2) {
    c.fill(R"(#if @LANES >= %0
typedef $real $vector%0 __attribute__((vector_size(%0 * %1)));
typedef $real $stored%0 __attribute__((vector_size(%0 * %1), aligned(%1), may_alias));
#endif
#if @LANES == %0
#define @WIDEST(name) name##%0
#endif)",
           {std::to_string(lanes), c.is_float() ? "4" : "8"});
  }
  c.fill(R"(typedef @WIDEST($vector) $vector;
typedef @WIDEST($stored) $stored;
typedef unsigned %0 $bits __attribute__((vector_size(sizeof($vector))));
typedef %0 $signs __attribute__((vector_size(sizeof($vector))));

@INLINE $vector $all($real number) {
  const $vector zero = {0};
  return number - zero;
}
@INLINE $vector $choose($bits condition, $vector yes, $vector no) {
  return ($vector)((condition & ($bits)yes) | (~condition & ($bits)no));
}
@INLINE $vector $if_less($vector a, $vector b, $vector yes, $vector no) {
  return $choose(($bits)(a < b), yes, no);
}
@INLINE $vector $abs($vector a) { return ($vector)(($bits)a & ~($bits)$all(-0.0%1)); }

/* Bit i tells whether the condition holds in lane i. */
@INLINE unsigned $where($bits condition) {
#if @LANES == %3 && __has_builtin(__builtin_ia32_cmp%6512_mask)
  const $signs zero = {0};
  return __builtin_ia32_cmp%6512_mask(($signs)condition, zero, 4, (1 << %3) - 1);
#elif @LANES == %4 && __has_builtin(__builtin_ia32_movmsk%2256)
  return (unsigned)__builtin_ia32_movmsk%2256(($vector)condition);
#elif @LANES == %5 && __has_builtin(__builtin_ia32_movmsk%2)
  return (unsigned)__builtin_ia32_movmsk%2(($vector)condition);
#else
  unsigned bits = 0;
  @UNROLL for (int i = 0; i < @LANES; ++i) bits += (unsigned)condition[i] & 1u << i;
  return bits;
#endif
}

@INLINE $vector $sqrt($vector a) {
#if __has_builtin(__builtin_elementwise_sqrt)
  return __builtin_elementwise_sqrt(a);
#elif @LANES == %3 && __has_builtin(__builtin_ia32_sqrt%2512_mask)
  return __builtin_ia32_sqrt%2512_mask(a, a, -1, 4);
#elif @LANES == %4 && __has_builtin(__builtin_ia32_sqrt%2256)
  return __builtin_ia32_sqrt%2256(a);
#elif @LANES == %5 && __has_builtin(__builtin_ia32_sqrt%2)
  return __builtin_ia32_sqrt%2(a);
#else
  @UNROLL for (int i = 0; i < @LANES; ++i) a[i] = sqrt%1(a[i]);
  return a;
#endif
}
)",
         {c.is_float() ? "int" : "long long", c.suffix(), c.is_float() ? "ps" : "pd",
          c.is_float() ? "16" : "8", c.is_float() ? "8" : "4", c.is_float() ? "4" : "2",
          c.is_float() ? "d" : "q"});
  write_runs(c);
}

}  // namespace leftinv::detail
