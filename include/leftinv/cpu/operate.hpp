// The operations of a routine, on vectors.
#pragma once

#include <type_traits>

#include "leftinv/cpu/lanes.hpp"
#include "leftinv/cpu/short_functions.hpp"
#include "leftinv/formula/operations.hpp"
#include "leftinv/graph/function_text.hpp"

namespace leftinv::detail::LEFTINV_SET {

// Long functions are the runtime's. Calling them costs little, and saves much compile time.
template <class V>
struct LongFunctions {
  Table<V (*)(V), static_cast<int>(Op::pow)> of_one = {};  // indexed by Op
  V (*power)(V, V);
};

// An operation of a routine. A lane's result does not depend on its neighbours.
template <Op op, class V>
[[gnu::always_inline]] inline V operate(const V& a, const V& b, const V& c, const V& d,
                                        const void* long_functions) {
  [[maybe_unused]] const auto* const functions =
      static_cast<const LongFunctions<V>*>(long_functions);
  constexpr bool is_float = std::is_same_v<V, Floats>;
  constexpr auto index = static_cast<int>(op);
  if constexpr (op == Op::negate) {
    return -a;
  } else if constexpr (op == Op::abs) {
    return magnitude(a);
  } else if constexpr (op == Op::sqrt) {
    return root_of(a);
  } else if constexpr (op == Op::add) {
    return a + b;
  } else if constexpr (op == Op::subtract) {
    return a - b;
  } else if constexpr (op == Op::multiply) {
    return a * b;
  } else if constexpr (op == Op::divide) {
    return a / b;
  } else if constexpr (op == Op::select) {
    return a < b ? c : d;
  } else if constexpr (op == Op::pow) {
    return functions->power(a, b);
  } else if constexpr (is_float && op == Op::exp) {
    if (all_less(magnitude(a), in_all_lanes(widest_short_exp))) [[likely]]
      return short_exp(a);
    return functions->of_one[index](a);
  } else if constexpr (is_float && op == Op::expm1) {
    if (all_less(magnitude(a), in_all_lanes(widest_short_exp))) [[likely]]
      return short_expm1(a);
    return functions->of_one[index](a);
  } else if constexpr (is_float && op == Op::tanh) {
    return short_tanh(a);
  } else if constexpr (is_float && op == Op::erf) {
    return short_erf(a);
  } else if constexpr (is_float && op == Op::log1p) {
    if (all_less(in_all_lanes(-1.0F), a) && all_less(a, in_all_lanes(greatest_short_log)))
        [[likely]]
      return short_log1p(a);
    return functions->of_one[index](a);
  } else if constexpr (is_float && op == Op::log) {
    if (all_less(in_all_lanes(least_short_log), a) && all_less(a, in_all_lanes(greatest_short_log)))
        [[likely]]
      return short_log(a);
    return functions->of_one[index](a);
  } else if constexpr (is_float && (op == Op::sin || op == Op::cos)) {
    if (all_less(magnitude(a), in_all_lanes(widest_sine_wave))) [[likely]]
      return sine_wave < op == Op::cos > (a);
    return functions->of_one[index](a);
  } else {
    return functions->of_one[index](a);
  }
}

}  // namespace leftinv::detail::LEFTINV_SET
