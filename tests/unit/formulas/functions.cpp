// Optimised: every function of formulas, at every scale and at the edges of the number types.
#include <doctest/doctest.h>

#include <cmath>
#include <leftinv/formula/real.hpp>
#include <limits>
#include <string>
#include <vector>

#include "drawn.hpp"
#include "reference.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::testing;

// In random order, so that ordinary lanes have extreme neighbours.
template <class T>
std::vector<T> arguments() {
  using Limits = std::numeric_limits<T>;
  Drawer draw(3);
  std::vector<T> all{0,        Limits::max(), Limits::infinity(), Limits::quiet_NaN(),
                     T(88.43), T(1.86e-308)};
  for (int e = Limits::min_exponent - Limits::digits; e < Limits::max_exponent; ++e) {
    all.push_back(std::ldexp(T(1 + 0.99 * draw.unit()), e));
    if (e > -Limits::digits && e < 0) all.insert(all.end(), {1 - all.back(), 1 + all.back()});
  }
  const T edge = std::log(Limits::max());
  for (int k = 0; k < 400; ++k) {
    all.insert(all.end(),
               {T(k / 64.0), T(7 * draw.unit()), T(edge - 4 + k / 64.0), T(edge + k / 8.0),
                T(edge / 2 - 4 + k / 16.0), T(k * detail::real::pi / 2)});
  }
  for (std::size_t i = all.size(); i-- > 0;) all.push_back(-all[i]);
  for (std::size_t i = all.size(); i > 1; --i)
    std::swap(all[i - 1], all[draw.below(static_cast<int>(i))]);
  return all;
}

struct OneCall {
  static constexpr int inputs = DrawnFormula::inputs;
  static constexpr int outputs = 1;
  static inline Op op;
  static inline double constant;

  static void trace(const detail::Scalar* in, detail::Scalar* out) {
    detail::Tape& tape = *in[0].tape;
    out[0] = {tape,
              tape.apply(op, in[0].index, detail::arity(op) == 2 ? tape.constant(constant) : 0)};
  }
};

template <class T>
std::vector<T> values_of(const std::vector<T>& x, Op op, double constant = 0) {
  OneCall::op = op;
  OneCall::constant = constant;
  return in_lanes(x, {}, [code = Interpreted::of<OneCall>()](const auto* in) {
    detail::Vector<T> out;
    code.evaluate(in, &out);
    return out;
  });
}

// `floor` is an absolute error that is allowed besides.
template <class T>
void check_function(Op op, double constant, Wide roundings, Wide floor) {
  using Limits = std::numeric_limits<T>;
  static const std::vector<T> x = arguments<T>();
  const std::vector<T> y = values_of(x, op, constant);
  for (std::size_t i = 0; i < x.size(); ++i) {
    // A power with a fraction is not defined there.
    if (op == Op::pow && x[i] == -Limits::infinity() && !detail::is_whole(constant)) continue;
    const Wide exact = exactly(op, x[i], constant);
    const bool same = y[i] == static_cast<T>(exact) || (std::isnan(y[i]) && std::isnan(exact));
    if (same || std::abs(y[i] - exact) <= roundings * Limits::epsilon() * std::abs(exact) + floor)
      continue;
    FAIL_CHECK(std::string(detail::name_of(op)), "(", x[i], ", ", constant, ") is ", y[i], ", not ",
               exact);
    return;
  }
}

TEST_CASE_TEMPLATE("vector functions are accurate for every argument", T, float, double) {
  using Limits = std::numeric_limits<T>;
  for (int index = static_cast<int>(Op::negate); index < static_cast<int>(Op::erfc); ++index) {
    const auto op = static_cast<Op>(index);
    check_function<T>(op, 0, 4,
                      op == Op::softplus_inverse ? Limits::epsilon() : 4 * Limits::denorm_min());
  }
  for (const double p : {2.0, 3.0, 0.5, 1.5, 0.25, 7.125, -0.25, 0.0}) {
    check_function<T>(Op::pow, p, 12, 4 * Limits::denorm_min());
  }
  // These divide 1 by a power, which overflows where the result is subnormal.
  for (const double p : {-0.5, -1.0, -2.0, -1.5}) check_function<T>(Op::pow, p, 6, Limits::min());
  for (const double n : {2.0, 3.0, 5.0}) check_function<T>(Op::root, n, 4, 0);
  for (const double b : {0.25, 3.0}) check_function<T>(Op::soft_clip, b, 4, Limits::denorm_min());
  check_function<T>(Op::leaky_rectify, 0.25, 0, 0);
}

TEST_CASE_TEMPLATE("the inverse of erf is accurate up to the last number below 1", T, float,
                   double) {
  const std::vector<T> y = arguments<T>();
  const std::vector<T> x = values_of(y, Op::erf_inverse);
  bool accurate = true;
  for (std::size_t i = 0; i < y.size(); ++i) {
    const Wide size = std::abs(static_cast<Wide>(x[i]));
    if (std::abs(y[i]) < 1) {
      const Wide residual =
          size < 0.5L ? std::erf(size) - std::abs(y[i]) : (1.0L - std::abs(y[i])) - std::erfc(size);
      accurate &= x[i] * y[i] >= 0 && std::abs(residual) * std::exp(size * size) <=
                                          4 * (std::numeric_limits<T>::epsilon() * size +
                                               std::numeric_limits<T>::denorm_min());
    } else {
      accurate &= std::abs(y[i]) == 1 ? x[i] == y[i] * Interval::infinity : std::isnan(x[i]);
    }
  }
  CHECK(accurate);
}

TEST_CASE("the functions that proofs use are enclosed at every double") {
  const std::vector<double> all = arguments<double>();
  const auto check = [&](Op op, double constant) {
    const Interval b = Interval::point(constant);
    for (const double x : all) {
      if (!std::isfinite(x) || !detail::intervals::is_defined(op, Interval::point(x), b)) continue;
      const Interval range = detail::intervals::enclose(op, Interval::point(x), b);
      const Wide exact = exactly(op, x, constant);
      const Wide slack = std::isfinite(exact) ? 1e-18L * std::abs(exact) : 0;
      if (exact + slack >= range.low && exact - slack <= range.high) continue;
      FAIL_CHECK(std::string(detail::name_of(op)), "(", x, ", ", constant,
                 ") is outside its enclosure");
      return;
    }
  };
  for (int op = static_cast<int>(Op::negate); op < static_cast<int>(Op::erfc); ++op)
    check(static_cast<Op>(op), 0);
  for (const Op op :
       {Op::pow, Op::root, Op::soft_clip, Op::leaky_rectify, Op::add, Op::multiply, Op::divide}) {
    for (const double constant : {3.0, 0.1, -0.5, 1e-200, 1e200}) check(op, constant);
  }
  namespace real = detail::real;
  CHECK((real::log(0) == -real::infinity && real::log(real::infinity) == real::infinity));
  CHECK((std::isnan(real::log(-1)) && std::isnan(real::exp(NAN)) &&
         real::pow(0, -0.5) == real::infinity));
}

}  // namespace
