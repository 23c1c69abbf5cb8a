// The exponential of floats whose result is a normal number, short enough to inline.
#pragma once

#include <bit>
#include <cstdint>

#include "leftinv/cpu/loops/simd.hpp"

namespace leftinv::detail {

inline constexpr float widest_short_exp = 86;

// exp(x) = 2^k exp(r) with |r| <= ln(2) / 2, where a minimax polynomial has the error 3e-9.
template <class V>
V short_exp(const V& x) {
  using Integers = xsimd::batch<std::int32_t>;
  const V k = xsimd::nearbyint(x * V(1.44269504F));
  // The first part of ln 2 has 9 bits, so its product is exact.
  const V r = multiply_add(k, V(2.12194440e-4F), multiply_add(k, V(-0.693359375F), x));
  V p = multiply_add(r, V(0.00138145984F), V(0.0083687169F));
  p = multiply_add(r, p, V(0.0416683881F));
  p = multiply_add(r, p, V(0.166665206F));
  p = multiply_add(r, p, V(0.499999934F));
  p = multiply_add(r, multiply_add(r, p, V(1.0F)), V(1.0F));
  // The last bits of 2^23 + 127 + k are the exponent of 2^k.
  const Integers exponent = std::bit_cast<Integers>(k + V(0x1p23F + 127));
  return p * std::bit_cast<V>(exponent << 23);
}

}  // namespace leftinv::detail
