// The loops of the optimiser.
#pragma once

#include <algorithm>
#include <cstddef>

#include "leftinv/cpu/loops/simd.hpp"
#include "leftinv/cpu/tasks.hpp"
#include "leftinv/formula/tape.hpp"

namespace leftinv::detail::LEFTINV_SET {

// The moments of a dead unit decay into subnormal numbers, which are very slow.
template <class T>
Vector<T> flushed(const Vector<T>& value, T least) {
  return xsimd::select(xsimd::abs(value) < Vector<T>(least), Vector<T>(T{0}), value);
}

template <class T>
[[gnu::always_inline]] inline void adam_vector(const AdamStep<T>& step, const AdamArrays<T>& a,
                                               std::size_t i) {
  using V = Vector<T>;
  const V g =
      flushed(V::load_unaligned(a.gradient + i) * step.gradient_factor, static_cast<T>(1e-17));
  V mean = V::load_unaligned(a.mean + i);
  V square = V::load_unaligned(a.square + i);
  mean = flushed(mean + (g - mean) * step.one_minus_beta1, static_cast<T>(1e-25));
  square = flushed(square + (g * g - square) * step.one_minus_beta2, static_cast<T>(1e-34));
  mean.store_unaligned(a.mean + i);
  square.store_unaligned(a.square + i);
  (V::load_unaligned(a.before + i) * step.decay_factor -
   quotient(mean * step.rate, square_root(square) * step.root_correction + step.epsilon))
      .store_unaligned(a.after + i);
}

template <class T>
[[gnu::flatten]] void adam(const AdamStep<T>& given, const AdamArrays<T>& arrays, std::size_t first,
                           std::size_t end) {
  constexpr std::size_t size = vector_size<T>;
  const AdamStep<T> step = given;  // copies, which no store can change
  const AdamArrays<T> a = arrays;
  for (; first + size <= end; first += size) adam_vector(step, a, first);
  if (first == end) return;
  Table<Table<T, size>, 5> last{};
  const Table<const T*, 5> sources{a.gradient, a.before, a.after, a.mean, a.square};
  for (int i = 0; i < 5; ++i) std::copy(sources[i] + first, sources[i] + end, last[i]);
  adam_vector<T>(step, {last[0], last[1], last[2], last[3], last[4]}, 0);
  const Table<T*, 3> targets{a.after, a.mean, a.square};
  for (int i = 0; i < 3; ++i) std::copy_n(last[2 + i], end - first, targets[i] + first);
}

// Sums run in T over short stretches, and in double across them.
template <class T>
double sum_of_squares(const T* numbers, std::size_t count) {
  constexpr std::size_t stretch = 16 * vector_size<T>;
  double total = 0;
  std::size_t i = 0;
  for (; i + stretch <= count; i += stretch) {
    Vector<T> lanes(T{0});
    for (std::size_t j = 0; j < stretch; j += vector_size<T>) {
      const auto next = Vector<T>::load_unaligned(numbers + i + j);
      lanes = multiply_add(next, next, lanes);
    }
    total += total_of(lanes);
  }
  for (; i < count; ++i) total += numbers[i] * numbers[i];
  return total;
}

}  // namespace leftinv::detail::LEFTINV_SET
