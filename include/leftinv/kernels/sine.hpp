// Sines and cosines of floats by one odd polynomial. xsimd evaluates two and selects between them.
#pragma once

#include "leftinv/cpu/loops/simd.hpp"

namespace leftinv::detail {

inline constexpr float widest_sine_wave = 6000;

[[gnu::always_inline]] inline bool suits_sine_wave(const Vector<float>& x) {
  return xsimd::all(xsimd::abs(x) < Vector<float>(widest_sine_wave));
}

// With q = 2k for the sine and 2k - 1 for the cosine, the value is (-1)^k sin(x - q pi / 2). The
// polynomial is the minimax one of degree 9 on [-pi / 2, pi / 2].
template <bool Cosine>
[[gnu::always_inline]] inline Vector<float> sine_wave(const Vector<float>& x) {
  using V = Vector<float>;
  const V k = xsimd::nearbyint(multiply_add(x, V(0.318309886F), V(Cosine ? 0.5F : 0.0F)));
  const V q = multiply_add(k, V(2.0F), V(Cosine ? -1.0F : 0.0F));
  // q and the first two parts of pi / 2 have 12 bits each, so their products are exact.
  V r = multiply_add(q, V(-0x1.922p0F), x);
  r = multiply_add(q, V(0x1.2aep-18F), r);
  r = multiply_add(q, V(8.7055157e-10F), r);
  const V odd = multiply_add(xsimd::nearbyint(k * V(0.5F)), V(-2.0F), k);
  r = xsimd::select(odd == V(0.0F), r, -r);
  const V s = r * r;
  V p = multiply_add(s, V(2.60539946e-06F), V(-0.000198094398F));
  p = multiply_add(s, p, V(0.00833306416F));
  p = multiply_add(s, p, V(-0.166666595F));
  return xsimd::max(xsimd::min(multiply_add(r * s, p, r), V(1.0F)), V(-1.0F));
}

}  // namespace leftinv::detail
