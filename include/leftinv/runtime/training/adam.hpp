// Adam (Kingma and Ba 2015) with decoupled weight decay (Loshchilov and Hutter 2019).
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>

#include "leftinv/base/finite.hpp"
#include "leftinv/base/size.hpp"
#include "leftinv/cpu/loops.hpp"
#include "leftinv/runtime/training/options.hpp"

namespace leftinv::detail {

// The constants of one step, counted from 0.
template <class T>
AdamStep<T> adam_step(const FitOptions& options, int step, double gradient_factor) {
  const double rate = rate_at(options, step);
  return {.gradient_factor = static_cast<T>(gradient_factor),
          .one_minus_beta1 = static_cast<T>(1 - options.beta1),
          .one_minus_beta2 = static_cast<T>(1 - options.beta2),
          .rate = static_cast<T>(rate / (1 - std::pow(options.beta1, step + 1))),
          .root_correction = static_cast<T>(1 / std::sqrt(1 - std::pow(options.beta2, step + 1))),
          .epsilon = static_cast<T>(options.epsilon),
          .decay_factor = static_cast<T>(1 - rate * options.weight_decay)};
}

// Adam squares a gradient, so a longer one is clipped to this.
template <class T>
inline constexpr double largest_gradient = sizeof(T) == sizeof(float) ? 1e18 : 1e150;

// Adam takes the same steps for every multiple of a loss, except through epsilon and the range of
// T. So if the first gradient is very large, or it and its loss are both small, all gradients are
// multiplied by the power of 2 that brings that size to about 1.
template <class T>
double gradient_scale_for(double first_norm, double first_loss) {
  const double size = first_norm > 0x1p40 ? first_norm : std::max(first_norm, std::abs(first_loss));
  if (first_norm <= 0x1p40 && (size == 0 || size > 0x1p-7)) return 1;
  constexpr int most = std::numeric_limits<T>::max_exponent - 2;
  return std::ldexp(1.0, std::min(-std::ilogb(size), most));
}

// A power of 2 to multiply a very small or large loss by, so that backpropagation stays in the
// range of T. It is divided out again, and changes no digit.
inline double loss_scale_for(double loss) {
  const int exponent = is_finite(loss) && loss != 0 ? std::ilogb(loss) : 0;
  return std::abs(exponent) > 40 ? std::ldexp(1.0, -exponent / 2) : 1;
}

// For numbers whose squares leave the range of T.
template <class T>
[[gnu::cold]] double scaled_norm_of(const T* numbers, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    if (!is_finite(numbers[i])) return std::abs(numbers[i]);
  }
  const Size size = size_of(static_cast<Index>(count), [&](Index i) { return double{numbers[i]}; });
  return std::min(size.length, std::numeric_limits<double>::max());
}

// Finite if all the numbers are.
template <class T>
double norm_of(const T* numbers, std::size_t count) {
  const double total = cpu<T>().sum_of_squares(numbers, count);
  constexpr double least = std::numeric_limits<T>::min() / std::numeric_limits<T>::epsilon();
  return is_finite(total) && total > least ? std::sqrt(total) : scaled_norm_of(numbers, count);
}

}  // namespace leftinv::detail
