// Formulas evaluated in long double by <cmath>, with a bound on what rounding can do to them.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <type_traits>
#include <vector>

#include "drawn.hpp"

namespace leftinv::testing {

using Wide = long double;

inline Wide exactly(Op op, Wide a, Wide b = 0) {
  switch (op) {
#define LEFTINV_CASE(name) \
  case Op::name: return std::name(a);
    LEFTINV_MACHINE_FUNCTIONS(LEFTINV_CASE)
    LEFTINV_CASE(abs)
    LEFTINV_CASE(cosh)
    LEFTINV_CASE(tan)
    LEFTINV_CASE(erfc)
#undef LEFTINV_CASE
    case Op::negate: return -a;
    case Op::sech2: return 1 / std::cosh(a) / std::cosh(a);
    case Op::sigmoid: return 1 / (1 + std::exp(-a));
    case Op::logit: return a < 0.25L ? std::log(a / (1 - a)) : 2 * std::atanh(2 * a - 1);
    case Op::softplus: return a > 100 ? a : std::log1p(std::exp(a));
    case Op::softplus_inverse: return a > 100 ? a : std::log(std::expm1(a));
    case Op::rectify: return a < 0 ? 0 : a;
    case Op::pow: return std::pow(a, b);
    case Op::root: return b > 0 ? std::copysign(std::pow(std::abs(a), 1 / b), a) : NAN;
    case Op::leaky_rectify: return a < 0 ? b * a : a;
    case Op::soft_clip:
      if (std::isinf(a)) return std::copysign(b, a);
      return b > 0 ? a / (1 + std::abs(a) / b) : NAN;
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    default: return a / b;
  }
}

// The number that a double stands for.
inline Wide as_read(double literal) {
  const detail::Reading reading = detail::reading_of(literal);
  if (!reading.exists()) return literal;
  return static_cast<Wide>(reading.factor.p) / reading.factor.q *
         (reading.pis == 1 ? std::numbers::pi_v<Wide> : 1);
}

// Arithmetic of some precision gives a number within `error` of `value`.
struct Estimate {
  Wide value = 0;
  Wide error = 0;
  bool flat = true;        // it certainly does not change with x here
  bool undefined = false;  // certainly
  bool doubtful = false;   // a part overflows, underflows, or is too near a pole to tell

  [[nodiscard]] bool usable() const { return !undefined && !doubtful; }
  [[nodiscard]] Wide least() const { return value - error; }
  [[nodiscard]] Wide most() const { return value + error; }
};

inline bool is_exact(Op op, Wide a, Wide b, Wide value) {
  const auto is_short = [](Wide v) { return v == static_cast<float>(v); };
  if (!is_short(a) || !is_short(b) || !is_short(value))
    return value == 0 && a == (op == Op::add ? -b : b);
  switch (op) {
    case Op::negate:
    case Op::abs:
    case Op::rectify:
    case Op::leaky_rectify:
    case Op::multiply: return true;
    case Op::add: return value - a == b && value - b == a;
    case Op::subtract: return a - value == b && value + b == a;
    case Op::divide: return value * b == a;
    case Op::log: return a == 1;
    case Op::sqrt: return value * value == a;
    case Op::pow: return a == 0 || std::abs(a) == 1 || b == 2;
    default: return a == 0;
  }
}

// One operation in the precision of T.
template <class T>
Estimate estimate(Op op, const Estimate& a, const Estimate& b) {
  using Limits = std::numeric_limits<T>;
  const bool binary = op >= Op::add;
  Estimate result{exactly(op, a.value, b.value), 0, a.flat && b.flat, a.undefined || b.undefined,
                  a.doubtful || b.doubtful};
  if (!result.usable()) return result;
  int defined = std::isfinite(result.value) ? 1 : 0;
  for (int corner = 0; corner < (binary ? 4 : 2) && a.error + b.error > 0; ++corner) {
    const Wide moved = exactly(op, corner % 2 == 0 ? a.least() : a.most(),
                               !binary ? b.value : (corner < 2 ? b.least() : b.most()));
    defined += std::isfinite(moved) ? 1 : 0;
    result.doubtful |= !std::isfinite(moved);
    if (std::isfinite(moved)) result.error = std::max(result.error, std::abs(moved - result.value));
  }
  const bool is_pole = (op == Op::divide && std::abs(b.value) <= 4 * b.error) ||
                       (op == Op::pow && b.value < 0 && std::abs(a.value) <= 4 * a.error);
  const bool may_overflow = op == Op::exp || op == Op::expm1 || op == Op::sinh || op == Op::cosh ||
                            (op >= Op::pow && !is_pole);
  if (defined == 0 && a.error < 0.25L && (std::isnan(result.value) || !may_overflow) &&
      (!is_pole || a.error + b.error == 0)) {
    return {.undefined = true};
  }
  // The corners bound nothing if the function turns between them.
  if (op == Op::sin || op == Op::cos || op == Op::sech2) result.doubtful |= a.error > 0.1L;
  if (op == Op::tan) result.doubtful |= 16 * a.error >= std::abs(std::cos(a.value));

  const Wide size = std::abs(result.value);
  const bool is_zero =
      (op == Op::rectify && a.most() < 0) || (op == Op::pow && b.value == 0) ||
      (op == Op::leaky_rectify && b.value == 0 && a.most() < 0) ||
      (op == Op::multiply && b.flat && b.value == 0 && b.error == 0) ||
      ((op == Op::multiply || op == Op::divide) && a.flat && a.value == 0 && a.error == 0);
  result.flat |= is_zero;
  if (!is_zero && !(a.error + b.error == 0 && is_exact(op, a.value, b.value, result.value))) {
    Wide roundings = binary ? size : 3 * size;
    if (op == Op::softplus_inverse) roundings += 2;
    // An exponent is rounded too.
    if ((op == Op::pow || op == Op::root) && size > 0) {
      roundings *=
          1 + std::abs(std::log(size)) + (op == Op::pow ? std::abs(b.value) : 1 / b.value) / 4;
    }
    result.error += roundings * Limits::epsilon();
    const bool cancels = op == Op::add || op == Op::subtract || result.error > 0;
    result.doubtful |= size < Limits::min() / Limits::epsilon() && (size > 0 || !cancels);
  }
  result.doubtful |= is_pole || !(size + result.error < Limits::max() / 1024);
  // Of a coefficient such as cos(pi / 2), rounding leaves no digit.
  result.doubtful |= result.flat && result.error > 1000 * Limits::epsilon() * size;
  return result;
}

// a < b ? c : d, which is continuous.
inline Estimate chosen(const Estimate& a, const Estimate& b, const Estimate& c, const Estimate& d) {
  const bool is_near = std::abs(a.value - b.value) <= a.error + b.error;
  Estimate result = a.value < b.value ? c : d;
  result.undefined |= a.undefined || b.undefined || c.undefined || d.undefined;
  result.doubtful |= a.doubtful || b.doubtful;
  if (!is_near) return result;
  result.error = c.error + d.error + std::abs(c.value - d.value);
  result.doubtful |= c.doubtful || d.doubtful;
  result.flat = c.flat && d.flat;
  return result;
}

// A number with many digits stands for one that was rounded to T. In Wide, a double stands for
// its reading.
template <class T>
Estimate rounded(Wide v) {
  if (std::is_same_v<T, Wide> && v == static_cast<double>(v)) {
    const Wide read = as_read(static_cast<double>(v));
    return {read, read == v ? 0 : std::abs(v) * std::numeric_limits<T>::epsilon()};
  }
  const bool exact = std::is_same_v<T, Wide> || v == static_cast<float>(v);
  return {v, exact ? 0 : std::abs(v) * std::numeric_limits<T>::epsilon() / 2};
}

// All parts of a formula, at these values of its inputs.
template <class T>
std::vector<Estimate> estimates(const std::vector<DrawnFormula::Part>& parts,
                                const Estimate* inputs) {
  std::vector<Estimate> values;
  values.reserve(parts.size());
  for (const auto& [op, a, b, value, c, d] : parts) {
    if (op <= Op::constant) {
      values.push_back(op == Op::input ? inputs[static_cast<std::size_t>(value)]
                                       : rounded<T>(value));
    } else if (op == Op::select) {
      values.push_back(chosen(values[a], values[b], values[c], values[d]));
    } else {
      values.push_back(estimate<T>(op, values[a], detail::arity(op) == 2 ? values[b] : Estimate{}));
    }
  }
  return values;
}

using Inputs = std::array<double, DrawnFormula::inputs>;

// The formula at x, which may be off by `blur`. The symbols' values are from inputs[1] on.
template <class T>
Estimate estimate(const DrawnFormula& formula, Wide x, const Inputs& inputs, Wide blur = 0) {
  std::array<Estimate, DrawnFormula::inputs> given{};
  for (std::size_t i = 1; i < given.size(); ++i) given[i] = rounded<T>(inputs[i]);
  given[0] = std::is_same_v<T, Wide> ? rounded<T>(x) : Estimate{x, std::abs(static_cast<T>(x) - x)};
  given[0].error += blur;
  given[0].flat = false;
  return estimates<T>(formula.parts, given.data()).back();
}

}  // namespace leftinv::testing
