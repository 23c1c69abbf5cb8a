// Elementary functions of vectors, accurate for every argument. The vector formulas serve the usual
// arguments, and <cmath> serves the few lanes where they overflow early or lose digits.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <limits>
#include <type_traits>

#include "leftinv/cpu/loops/simd.hpp"
#include "leftinv/cpu/operate.hpp"
#include "leftinv/formula/operations.hpp"
#include "leftinv/formula/tape.hpp"

namespace leftinv::detail::LEFTINV_SET {

// `values`, with function(a) in the lanes that are `unusual`.
template <class V>
V amended(const V& values, const V& a, const auto& unusual, const auto& function) {
  if (!xsimd::any(unusual)) [[likely]]
    return values;
  Table<typename V::value_type, V::size> lanes;
  xsimd::select(unusual, a, V(1)).store_unaligned(lanes);
  for (auto& lane : lanes) lane = function(lane);
  return xsimd::select(unusual, V::load_unaligned(lanes), values);
}

// function(a), for a function that no longer changes beyond `limit`. It sees no larger argument and
// no NaN: in double xsimd would convert those to integers, which is undefined.
template <class V>
V within_limit(const V& a, typename V::value_type limit, const auto& function) {
  const V end = xsimd::select(a < V(0), V(-limit), V(limit));
  return xsimd::select(xsimd::isnan(a), a,
                       function(xsimd::select(xsimd::abs(a) < V(limit), a, end)));
}

// xsimd's own function. Its erfc is not used above 2.
template <Op op, class V>
V plain_function(const V& a) {
  constexpr auto function = [](const V& v) {
#define LEFTINV_CASE(name) \
  if constexpr (op == Op::name) return xsimd::name(v);
    LEFTINV_MACHINE_FUNCTIONS(LEFTINV_CASE)
    LEFTINV_CASE(erfc)
#undef LEFTINV_CASE
  };
  constexpr bool uses_exp = op == Op::exp || op == Op::expm1 || op == Op::sinh || op == Op::tanh;
  if constexpr (op == Op::erf || op == Op::erfc) {
    return within_limit(a, 8, function);  // in float too, where huge arguments give NaN
  } else if constexpr (uses_exp && std::is_same_v<typename V::value_type, double>) {
    return within_limit(a, 800, function);
  } else {
    return function(a);
  }
}

// erf a = (2 / sqrt pi) sum (-1)^k a^(2k+1) / (k! (2k+1)), for |a| < 0.75.
template <class V>
V erf_series(const V& a) {
  static constexpr auto coefficients = [] {
    std::array<double, 15> all{};
    double term = erf_slope;
    for (std::size_t k = 0; k < all.size(); term /= -static_cast<double>(++k)) {
      all[k] = term / static_cast<double>(2 * k + 1);
    }
    return all;
  }();
  const V square = a * a;
  V sum(0);
  LEFTINV_UNROLL for (std::size_t k = coefficients.size(); k > 0; --k) {
    sum = multiply_add(sum, square, V(coefficients[k - 1]));
  }
  return a * sum;
}

template <Op op, class V>
[[gnu::noinline, gnu::flatten]] V long_function(V a) {
  using T = typename V::value_type;
  constexpr bool is_float = std::is_same_v<T, float>;
  const auto within = [](const V& v, T low, T high) { return (v > V(low)) & (v < V(high)); };
  [[maybe_unused]] const V size = xsimd::abs(a);
  // xsimd's exponentials overflow half a binade early, and skip the subnormal numbers.
  [[maybe_unused]] const auto nearly_overflows = is_float ? within(a, 88, 89) : within(a, 709, 710);

  if constexpr (op == Op::exp) {
    const auto subnormal = is_float ? within(a, -104, -87) : within(a, -746, -708);
    return amended(plain_function<op>(a), a, nearly_overflows | subnormal,
                   [](T v) { return std::exp(v); });
  } else if constexpr (op == Op::expm1) {
    return amended(plain_function<op>(a), a, nearly_overflows, [](T v) { return std::expm1(v); });
  } else if constexpr (op == Op::log) {
    const auto subnormal = within(a, 0, std::numeric_limits<T>::min());
    return amended(plain_function<op>(a), a, subnormal, [](T v) { return std::log(v); });
  } else if constexpr (op == Op::erf && !is_float) {
    // xsimd's erf loses five bits on two stretches.
    return amended(xsimd::select(size < V(0.75), erf_series(a), plain_function<op>(a)), a,
                   within(size, 2.1875, 2.625), [](T v) { return std::erf(v); });
  } else if constexpr (op == Op::erfc) {
    return amended(plain_function<op>(a), a, size > V(is_float ? 2 : 0),
                   [](T v) { return std::erfc(v); });
  } else if constexpr (op == Op::sin || op == Op::cos) {
    const auto function = [](T v) { return op == Op::sin ? std::sin(v) : std::cos(v); };
    if constexpr (is_float) {
      const auto suits = size < V(widest_sine_wave);
      return amended(std::bit_cast<V>(sine_wave < op == Op::cos > (lanes_of(a))), a, ~suits,
                     function);
    } else {
      // Next to a zero other than 0, the reduction of the argument decides every digit.
      const V values = plain_function<op>(a);
      return amended(values, a, (size > V(1)) & (xsimd::abs(values) < V(0x1p-30)), function);
    }
  } else {
    return plain_function<op>(a);
  }
}

// a^p, with one p in all lanes. exp(p ln a) is off by about |p ln a| roundings.
template <class V>
[[gnu::noinline]] V power(V a, V p) {
  using T = typename V::value_type;
  const V exponent = p * long_function<Op::log>(a);
  const V size = xsimd::select(a > V(0), xsimd::abs(exponent), V(8));
  return amended(long_function<Op::exp>(exponent), a, size >= V(8), [&](T v) {
    Table<T, V::size> powers;
    p.store_unaligned(powers);
    return std::pow(v, powers[0]);
  });
}

// What `operate` calls. Where it has a short form, the usual lanes get that form's bits here too.
template <Op op, class T>
Lanes<T> called_function(Lanes<T> a) {
  const Lanes<T> values = lanes_of(long_function<op>(std::bit_cast<Vector<T>>(a)));
  if constexpr (op == Op::exp && std::is_same_v<T, float>) {
    return magnitude(a) < widest_short_exp ? short_exp(a) : values;
  } else if constexpr (op == Op::expm1 && std::is_same_v<T, float>) {
    return magnitude(a) < widest_short_exp ? short_expm1(a) : values;
  } else if constexpr (op == Op::log1p && std::is_same_v<T, float>) {
    return ((a > -1.0F) & (a < greatest_short_log)) ? short_log1p(a) : values;
  } else if constexpr (op == Op::log && std::is_same_v<T, float>) {
    return ((a > least_short_log) & (a < greatest_short_log)) ? short_log(a) : values;
  } else {
    return values;
  }
}

template <class T>
Lanes<T> called_power(Lanes<T> a, Lanes<T> p) {
  return lanes_of(power(std::bit_cast<Vector<T>>(a), std::bit_cast<Vector<T>>(p)));
}

template <class T>
inline constexpr LongFunctions<Lanes<T>> long_functions = [] {
  LongFunctions<Lanes<T>> all{.power = &called_power<T>};
#define LEFTINV_CASE(name) all.of_one[static_cast<int>(Op::name)] = &called_function<Op::name, T>;
  LEFTINV_MACHINE_FUNCTIONS(LEFTINV_CASE)
  LEFTINV_CASE(erfc)
#undef LEFTINV_CASE
  return all;
}();

}  // namespace leftinv::detail::LEFTINV_SET
