// The scalar operations that formulas are made of, and what is known about each function.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "leftinv/formula/interval.hpp"
#include "leftinv/formula/real.hpp"

// Functions of one argument that the vector loops and C both have, under the <math.h> name.
#define LEFTINV_MACHINE_FUNCTIONS(X) \
  X(exp)                             \
  X(log) X(expm1) X(log1p) X(sqrt) X(tanh) X(atanh) X(sinh) X(asinh) X(erf) X(sin) X(cos) X(atan)

// Functions of one argument that lowering.hpp defines in terms of those.
#define LEFTINV_DERIVED_FUNCTIONS(X) \
  X(cosh) X(sech2) X(sigmoid) X(logit) X(softplus) X(softplus_inverse) X(rectify) X(tan)

namespace leftinv::detail {

// The predicates below rely on this order. Files store names, so the numbers may change.
enum class Op : std::uint8_t {
  input,
  constant,
  negate,
  abs,
#define LEFTINV_ENUMERATOR(name) name,
  LEFTINV_MACHINE_FUNCTIONS(LEFTINV_ENUMERATOR) LEFTINV_DERIVED_FUNCTIONS(LEFTINV_ENUMERATOR)
#undef LEFTINV_ENUMERATOR
  // The next two serve the inverse of erf, and are not in formulas.
  erfc,
  erf_inverse,
  // The second operand of the next four is a constant.
  pow,
  root,           // sign(a) |a|^(1/b)
  leaky_rectify,  // a < 0 ? b a : a
  soft_clip,      // a / (1 + |a| / b), a bijection onto (-b, b)
  add,
  subtract,
  multiply,
  divide,
  hypot,  // these two serve the inverse of polar coordinates, and are not in formulas
  atan2,
  amend,   // b, which corrects a; the derivative is that of a
  select,  // a < b ? c : d
};

constexpr int arity(Op op) {
  if (op <= Op::constant) return 0;
  if (op == Op::select) return 4;
  return op < Op::pow ? 1 : 2;
}

// An operation whose second operand must be known when it is traced.
constexpr bool needs_constant(Op op) { return op >= Op::pow && op < Op::add; }

// Whether more than one of its operands may vary.
constexpr bool has_several_variables(Op op) { return op >= Op::add; }

// + - * /
constexpr bool is_arithmetic(Op op) { return op >= Op::add && op <= Op::divide; }

// A function of one variable, other than -a and |a|.
constexpr bool is_elementary_function(Op op) { return op > Op::abs && op < Op::add; }

constexpr const char* name_of(Op op) {
  switch (op) {
#define LEFTINV_NAME(name) \
  case Op::name: return #name;
    LEFTINV_MACHINE_FUNCTIONS(LEFTINV_NAME)
    LEFTINV_DERIVED_FUNCTIONS(LEFTINV_NAME)
    LEFTINV_NAME(abs)
    LEFTINV_NAME(erfc)
    LEFTINV_NAME(erf_inverse)
    LEFTINV_NAME(pow)
    LEFTINV_NAME(root)
    LEFTINV_NAME(leaky_rectify)
    LEFTINV_NAME(soft_clip)
    LEFTINV_NAME(hypot)
    LEFTINV_NAME(atan2)
    LEFTINV_NAME(select)
#undef LEFTINV_NAME
    case Op::add: return " + ";
    case Op::subtract: return " - ";
    case Op::multiply: return " * ";
    case Op::divide: return " / ";
    default: return "-";
  }
}

// A strictly increasing bijection from `domain` onto `range`.
struct Increasing {
  Op op;
  Op inverse;
  Interval domain;
  Interval range;
  double exact_at;  // f(exact_at) = exact_value without rounding
  double exact_value;
  double (*evaluate)(double);
};

namespace ranges {
inline constexpr Interval line{};
inline constexpr Interval positive = Interval::open(0, Interval::infinity);
inline constexpr Interval nonnegative = Interval::closed(0, Interval::infinity);
inline constexpr Interval above_minus_one = Interval::open(-1, Interval::infinity);
inline constexpr Interval unit = Interval::open(0, 1);
inline constexpr Interval signed_unit = Interval::open(-1, 1);
inline constexpr Interval half_turn = Interval::open(-real::pi / 2, real::pi / 2);
inline constexpr double nowhere = Interval::infinity;

inline constexpr std::array<Increasing, 15> increasing{{
    {Op::exp, Op::log, line, positive, 0, 1, real::exp},
    {Op::log, Op::exp, positive, line, 1, 0, real::log},
    {Op::expm1, Op::log1p, line, above_minus_one, 0, 0, real::expm1},
    {Op::log1p, Op::expm1, above_minus_one, line, 0, 0, real::log1p},
    {Op::sqrt, Op::pow, nonnegative, nonnegative, 1, 1, real::sqrt},
    {Op::tanh, Op::atanh, line, signed_unit, 0, 0, real::tanh},
    {Op::atanh, Op::tanh, signed_unit, line, 0, 0, real::atanh},
    {Op::sinh, Op::asinh, line, line, 0, 0, real::sinh},
    {Op::asinh, Op::sinh, line, line, 0, 0, real::asinh},
    {Op::erf, Op::erf_inverse, line, signed_unit, 0, 0, real::erf},
    {Op::atan, Op::tan, line, half_turn, 0, 0, real::atan},
    {Op::sigmoid, Op::logit, line, unit, 0, 0.5, real::sigmoid},
    {Op::logit, Op::sigmoid, unit, line, 0.5, 0, real::logit},
    {Op::softplus, Op::softplus_inverse, line, positive, nowhere, 0, real::softplus},
    {Op::softplus_inverse, Op::softplus, positive, line, nowhere, 0, real::softplus_inverse},
}};
}  // namespace ranges

// The position of each operation in that table, or -1.
struct IncreasingPositions {
  int of[static_cast<int>(Op::select) + 1];  // NOLINT(modernize-avoid-c-arrays)
};
inline constexpr IncreasingPositions increasing_positions = [] {
  IncreasingPositions all{};
  for (int& position : all.of) position = -1;
  int next = 0;
  for (const Increasing& f : ranges::increasing) all.of[static_cast<int>(f.op)] = next++;
  return all;
}();

constexpr bool is_increasing(Op op) { return increasing_positions.of[static_cast<int>(op)] >= 0; }
constexpr const Increasing& increasing(Op op) {
  return ranges::increasing[static_cast<std::size_t>(
      increasing_positions.of[static_cast<int>(op)])];
}

// Its slope jumps, or is infinite, where its first operand is 0, or equals the second of a select.
constexpr bool has_kink(Op op) {
  return op == Op::abs || op == Op::rectify || op == Op::select || op == Op::root ||
         op == Op::leaky_rectify || op == Op::soft_clip;
}

inline constexpr double erf_slope = 1.1283791670955126;  // 2 / sqrt pi, rounded

constexpr bool is_whole(double value) {
  return value > -1e9 && value < 1e9 && value == static_cast<int>(value);
}
constexpr bool is_odd(double value) { return is_whole(value) && static_cast<int>(value) % 2 != 0; }

}  // namespace leftinv::detail
