// y_k = sum_j x_j exp(2 pi i j k / n) for any n, by Stockham's passes with one radix each. An entry
// is a run of numbers that are transformed side by side.
#pragma once

#include <cstddef>
#include <utility>

#include "leftinv/cpu/loops/simd.hpp"

namespace leftinv::detail {

// The radix of the next pass, when transforms of this length remain.
constexpr int next_radix(int length) {
  if (length % 4 == 0) return 4;
  for (int factor = 2; factor * factor <= length; ++factor) {
    if (length % factor == 0) return factor;
  }
  return length;
}

// Complex multiplications for each entry.
constexpr int fft_cost(int length) {
  int cost = 0;
  for (; length > 1; length /= next_radix(length)) cost += next_radix(length);
  return cost;
}

template <class T>
class Fft {
 public:
  // `turns` holds cos(2 pi j / n) for j < n and then the sines. `room` has 4 n run numbers.
  Fft(int n, int run, const T* turns, T* room)
      : n_(n),
        plane_(static_cast<std::ptrdiff_t>(n) * run),
        turns_(turns),
        now_(room),
        next_(room + 2 * plane_) {}

  [[nodiscard]] T* real() const { return now_; }
  [[nodiscard]] T* imaginary() const { return now_ + plane_; }

  void transform() {
    for (int length = n_; length > 1; length /= next_radix(length)) {
      pass(length, next_radix(length));
      std::swap(now_, next_);
    }
  }

 private:
  // Entry p q + r becomes the sum over k of entry q + k m times w^(r (q + k m)), where w is the
  // root of unity of this length p m.
  [[gnu::flatten]] void pass(int length, int radix) const {
    const int m = length / radix;
    const int stride = n_ / length;
    const std::ptrdiff_t run = plane_ / length;
    for (int q = 0; q < m; ++q) {
      for (int r = 0; r < radix; ++r) {
        const Butterfly wing{radix, m * run, r * q * stride, r * m * stride};
        const T* const from = now_ + q * run;
        T* const to = next_ + (radix * q + r) * run;
        std::ptrdiff_t t = 0;
        for (; t + vector_size<T> <= run; t += vector_size<T>)
          combine<Vector<T>>(wing, from + t, to + t);
        for (; t < run; ++t) combine<T>(wing, from + t, to + t);
      }
    }
  }

  struct Butterfly {
    int radix;
    std::ptrdiff_t gap;
    int first_turn;
    int turn_step;
  };

  static T load(const T* from, T /*kind*/) { return *from; }
  static Vector<T> load(const T* from, const Vector<T>& /*kind*/) {
    return Vector<T>::load_unaligned(from);
  }
  static void store(T value, T* to) { *to = value; }
  static void store(const Vector<T>& value, T* to) { value.store_unaligned(to); }

  template <class V>
  void combine(const Butterfly& wing, const T* from, T* to) const {
    V re(T{0});
    V im(T{0});
    for (int k = 0, turn = wing.first_turn; k < wing.radix; ++k, from += wing.gap) {
      const V cosine(turns_[turn]);
      const V sine(turns_[n_ + turn]);
      const V a = load(from, re);
      const V b = load(from + plane_, re);
      re += a * cosine - b * sine;
      im += a * sine + b * cosine;
      turn += wing.turn_step;
      if (turn >= n_) turn -= n_;
    }
    store(re, to);
    store(im, to + plane_);
  }

  int n_;
  std::ptrdiff_t plane_;
  const T* turns_;
  T* now_;
  T* next_;
};

}  // namespace leftinv::detail
