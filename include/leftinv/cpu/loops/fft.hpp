// y_k = sum_j x_j exp(2 pi i j k / n) for any n, by Stockham's passes with one radix each. An entry
// is a run of numbers that are transformed side by side.
#pragma once

#include <cstddef>

#include "leftinv/cpu/loops/simd.hpp"
#include "leftinv/cpu/tasks.hpp"

namespace leftinv::detail::LEFTINV_SET {

template <class T>
class Butterflies {
 public:
  explicit Butterflies(const FftPass<T>& pass) : pass_(pass) {}

  // Entry p q + r becomes the sum over k of entry q + k m times w^(r (q + k m)), where w is the
  // root of unity of this length p m.
  [[gnu::flatten]] void run() const {
    const int length = pass_.length;
    const int radix = pass_.radix;
    const int m = length / radix;
    const int stride = pass_.n / length;
    const std::ptrdiff_t run = pass_.plane / length;
    for (int q = 0; q < m; ++q) {
      for (int r = 0; r < radix; ++r) {
        const Butterfly wing{radix, m * run, r * q * stride, r * m * stride};
        const T* const from = pass_.now + q * run;
        T* const to = pass_.next + (radix * q + r) * run;
        std::ptrdiff_t t = 0;
        for (; t + vector_size<T> <= run; t += vector_size<T>)
          combine<Vector<T>>(wing, from + t, to + t);
        for (; t < run; ++t) combine<T>(wing, from + t, to + t);
      }
    }
  }

 private:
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
      const V cosine(pass_.turns[turn]);
      const V sine(pass_.turns[pass_.n + turn]);
      const V a = load(from, re);
      const V b = load(from + pass_.plane, re);
      re += a * cosine - b * sine;
      im += a * sine + b * cosine;
      turn += wing.turn_step;
      if (turn >= pass_.n) turn -= pass_.n;
    }
    store(re, to);
    store(im, to + pass_.plane);
  }

  FftPass<T> pass_;
};

template <class T>
void fft_pass(const FftPass<T>& pass) {
  Butterflies<T>(pass).run();
}

}  // namespace leftinv::detail::LEFTINV_SET
