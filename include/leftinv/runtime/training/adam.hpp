// Adam (Kingma and Ba 2015) with decoupled weight decay (Loshchilov and Hutter 2019).
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>

#include "leftinv/base/finite.hpp"
#include "leftinv/formula/tape.hpp"
#include "leftinv/cpu/loops/simd.hpp"
#include "leftinv/runtime/training/options.hpp"

namespace leftinv::detail {

template <class T>
struct AdamArrays {
  const T* gradient;
  const T* before;
  T* after;
  T* mean;
  T* square;
};

template <class T>
class AdamStep {
 public:
  // The gradient is multiplied by `shrink`.
  AdamStep(const FitOptions& options, int step, double shrink)
      : shrink_(static_cast<T>(shrink)),
        fresh1_(static_cast<T>(1 - options.beta1)),
        fresh2_(static_cast<T>(1 - options.beta2)),
        rate_(static_cast<T>(rate_at(options, step) / (1 - std::pow(options.beta1, step + 1)))),
        unbias_(static_cast<T>(1 / std::sqrt(1 - std::pow(options.beta2, step + 1)))),
        epsilon_(static_cast<T>(options.epsilon)),
        keep_(static_cast<T>(1 - rate_at(options, step) * options.weight_decay)) {}

  void apply(const AdamArrays<T>& a, std::size_t first, std::size_t end) const {
    constexpr std::size_t size = vector_size<T>;
    const AdamStep local = *this;
    for (; first + size <= end; first += size) local.apply_vector(a, first);
    if (first == end) return;
    Table<Table<T, size>, 5> last{};
    const Table<const T*, 5> sources{a.gradient, a.before, a.after, a.mean, a.square};
    for (int i = 0; i < 5; ++i) std::copy(sources[i] + first, sources[i] + end, last[i]);
    apply_vector({last[0], last[1], last[2], last[3], last[4]}, 0);
    const Table<T*, 3> targets{a.after, a.mean, a.square};
    for (int i = 0; i < 3; ++i) std::copy_n(last[2 + i], end - first, targets[i] + first);
  }

 private:
  using V = Vector<T>;

  // The moments of a dead unit decay into subnormal numbers, which are very slow.
  static V flushed(const V& value, T least) {
    return xsimd::select(xsimd::abs(value) < V(least), V(T{0}), value);
  }

  [[gnu::always_inline]] void apply_vector(const AdamArrays<T>& a, std::size_t i) const {
    const V g = flushed(V::load_unaligned(a.gradient + i) * shrink_, static_cast<T>(1e-17));
    V mean = V::load_unaligned(a.mean + i);
    V square = V::load_unaligned(a.square + i);
    mean = flushed(mean + (g - mean) * fresh1_, static_cast<T>(1e-25));
    square = flushed(square + (g * g - square) * fresh2_, static_cast<T>(1e-34));
    mean.store_unaligned(a.mean + i);
    square.store_unaligned(a.square + i);
    (V::load_unaligned(a.before + i) * keep_ -
     quotient(mean * rate_, square_root(square) * unbias_ + epsilon_))
        .store_unaligned(a.after + i);
  }

  T shrink_;
  T fresh1_;
  T fresh2_;
  T rate_;
  T unbias_;
  T epsilon_;
  T keep_;
};

// Adam squares a gradient, so a longer one is clipped to this.
template <class T>
inline constexpr double largest_gradient = sizeof(T) == sizeof(float) ? 1e18 : 1e150;

// But for epsilon and the range of T, Adam is the same for every multiple of a loss. So if the
// first gradient is very large, or it and its loss are small, all gradients are multiplied by the
// power of 2 that takes that size to 1.
template <class T>
double gradient_scale_for(double first_norm, double first_loss) {
  const double size = first_norm > 0x1p40 ? first_norm : std::max(first_norm, std::abs(first_loss));
  if (first_norm <= 0x1p40 && (size == 0 || size > 0x1p-7)) return 1;
  constexpr int most = std::numeric_limits<T>::max_exponent - 2;
  return std::ldexp(1.0, std::min(-std::ilogb(size), most));
}

// A power of 2 to multiply a very small or large loss by, so that the way back through the network
// stays in the range of T. It is divided out again, and changes no digit.
inline double loss_scale_for(double loss) {
  const int exponent = is_finite(loss) && loss != 0 ? std::ilogb(loss) : 0;
  return std::abs(exponent) > 40 ? std::ldexp(1.0, -exponent / 2) : 1;
}

// For numbers whose squares leave the range of T.
template <class T>
[[gnu::cold]] double scaled_norm_of(const T* numbers, std::size_t count) {
  double largest = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (!is_finite(numbers[i])) return std::abs(numbers[i]);
    largest = std::max<double>(largest, std::abs(numbers[i]));
  }
  double total = 0;
  for (std::size_t i = 0; i < count && largest > 0; ++i) total += std::pow(numbers[i] / largest, 2);
  return std::min(largest * std::sqrt(total), std::numeric_limits<double>::max());
}

// Finite if all the numbers are. Sums run in T over short stretches, and in double across them.
template <class T>
double norm_of(const T* numbers, std::size_t count) {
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
  constexpr double least = std::numeric_limits<T>::min() / std::numeric_limits<T>::epsilon();
  return is_finite(total) && total > least ? std::sqrt(total) : scaled_norm_of(numbers, count);
}

}  // namespace leftinv::detail
