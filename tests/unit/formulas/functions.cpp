// Optimised: every function of formulas, at every scale and at the edges of the number types.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <leftinv/emit/c_tile_steps.hpp>
#include <leftinv/formula/real.hpp>
#include <leftinv/laws/scratch.hpp>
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

detail::SharedFunction code_of(Op op, double constant) {
  OneCall::op = op;
  OneCall::constant = constant;
  return at_run_time<OneCall>();
}

template <class T>
std::vector<T> values_of(const std::vector<T>& x, Op op, double constant = 0) {
  return Instruction{code_of(op, constant)}(x);
}

struct Function {
  Op op;
  double constant;
  Wide roundings;
  Wide floor;  // an absolute error that is allowed besides
};

template <class T>
std::vector<Function> functions() {
  using Limits = std::numeric_limits<T>;
  const Wide least = 4 * Limits::denorm_min();
  std::vector<Function> all{{Op::leaky_rectify, 0.25, 0, 0}};
  for (int index = static_cast<int>(Op::negate); index < static_cast<int>(Op::erfc); ++index) {
    const auto op = static_cast<Op>(index);
    all.push_back({op, 0, 4, op == Op::softplus_inverse ? Limits::epsilon() : least});
  }
  for (const double p : {2.0, 3.0, 0.5, 1.5, 0.25, 7.125, -0.25, 0.0})
    all.push_back({Op::pow, p, 12, least});
  // These divide 1 by a power, which overflows where the result is subnormal.
  for (const double p : {-0.5, -1.0, -2.0, -1.5}) all.push_back({Op::pow, p, 6, Limits::min()});
  for (const double degree : {2.0, 3.0, 5.0}) all.push_back({Op::root, degree, 4, 0});
  for (const double bound : {0.25, 3.0}) all.push_back({Op::soft_clip, bound, 4, least});
  return all;
}

template <class T>
bool is_accurate(const Function& f, const std::vector<T>& x, const std::vector<T>& y) {
  using Limits = std::numeric_limits<T>;
  for (std::size_t i = 0; i < x.size(); ++i) {
    // A power with a fraction is not defined there.
    if (f.op == Op::pow && x[i] == -Limits::infinity() && !detail::is_whole(f.constant)) continue;
    const Wide exact = exactly(f.op, x[i], f.constant);
    if (y[i] == static_cast<T>(exact) || (std::isnan(y[i]) && std::isnan(exact))) continue;
    if (std::abs(y[i] - exact) <= f.roundings * Limits::epsilon() * std::abs(exact) + f.floor)
      continue;
    MESSAGE(std::string(detail::name_of(f.op)), "(", x[i], ", ", f.constant, ") is ", y[i],
            ", not ", exact);
    return false;
  }
  return true;
}

TEST_CASE_TEMPLATE("vector functions are accurate for every argument", T, float, double) {
  const std::vector<T> x = arguments<T>();
  for (const Function& f : functions<T>()) CHECK(is_accurate(f, x, values_of(x, f.op, f.constant)));
}

// An inverse is infinite from where these reach 1.
TEST_CASE("in float, tanh and erf stay below 1 as long as their rounded values do") {
  CHECK(values_of<float>({8.7F, 8.9F}, Op::tanh) == std::vector(2, 1 - 0x1p-24F));
  CHECK(values_of<float>({3.8F, 3.85F}, Op::erf) == std::vector(2, 1 - 0x1p-24F));
}

// The sign of a zero decides on which side of a pole an inverse lands.
TEST_CASE_TEMPLATE("negate and abs give a zero the right sign", T, float, double) {
  const std::vector<T> zeros{T(0), -T(0)};
  const std::vector<T> negated = values_of(zeros, Op::negate);
  const std::vector<T> sizes = values_of(zeros, Op::abs);
  CHECK((std::signbit(negated[0]) && !std::signbit(negated[1])));
  CHECK((!std::signbit(sizes[0]) && !std::signbit(sizes[1])));
}

// The program reads the arguments, and writes the values of each of the functions.
template <class T>
void check_c_functions(const std::string& program, const std::string& compiler,
                       const std::vector<Function>& written) {
  const std::vector<T> x = arguments<T>();
  const detail::laws::Scratch scratch;
  const auto bytes = static_cast<std::streamsize>(x.size() * sizeof(T));
  std::ofstream(scratch.path("main.c")) << "#include <math.h>\n#include <stdio.h>\n" << program;
  std::ofstream(scratch.path("x")).write(reinterpret_cast<const char*>(x.data()), bytes);
  const std::string command =
      "cd '" + scratch.path().string() + "' && " + compiler +
      " -std=c99 -Wall -Wextra -pedantic -Werror main.c -o main -lm && ./main < x > y";
  REQUIRE(std::system(command.c_str()) == 0);
  std::ifstream results(scratch.path("y"));
  std::vector<T> y(x.size());
  for (const Function& f : written) {
    REQUIRE(results.read(reinterpret_cast<char*>(y.data()), bytes).good());
    CHECK(is_accurate(f, x, y));
  }
}

TEST_CASE_TEMPLATE("functions written as C are accurate for every argument", T, float, double) {
  detail::CText c(sizeof(T) == sizeof(float));
  const std::size_t count = arguments<T>().size();
  c.open("int main(void)");
  c.line("static ", c.real(), " x[", count, "], y;");
  c.line("const size_t count = fread(x, sizeof y, ", count, ", stdin);");
  for (const Function& f : functions<T>()) {
    c.open("for (size_t i = 0; i < count; ++i)");
    c.line("y = ", detail::c_routine(c, *code_of(f.op, f.constant), {"x[i]"})[0], ";");
    c.line("fwrite(&y, sizeof y, 1, stdout);");
    c.close();
  }
  c.close();
  check_c_functions<T>(c.text(), LEFTINV_GCC, functions<T>());
}

TEST_CASE_TEMPLATE("so are those written for the vectors of C", T, float, double) {
  detail::CText c(sizeof(T) == sizeof(float), "net");
  detail::CTileSteps steps(c);
  const auto count = static_cast<int>(arguments<T>().size());
  detail::Call call;
  call.in = {{{count}, detail::Arena::scratch, false, 0, 1}};
  call.out = {{{count}, detail::Arena::scratch, false, count, 1}};
  std::vector<Function> written;
  std::string calls;
  for (const Function& f : functions<T>()) {
    call.function = code_of(f.op, f.constant);
    const std::string next = steps.map(call);
    const bool is_plain = f.op == Op::sin || f.op == Op::cos || f.op == Op::tan ||
                          f.op == Op::atan || f.op == Op::pow || f.op == Op::root;
    CHECK((is_plain || !next.empty()));
    if (next.empty()) continue;
    written.push_back(f);
    calls += next + "\nfwrite(tile + size, sizeof *tile, size, stdout);\n";
  }
  detail::write_choice_of_lanes(c);
  steps.write_functions(c);
  c.open("int main(void)");
  c.line("static ", c.real(), " tile[", 2 * count, "];\nconst int count = 1, pitch = 0;");
  c.line("const size_t size = fread(tile, sizeof *tile, ", count, ", stdin);\n", calls);
  c.close();
  // With fused multiply-adds, where the processor has them, and without.
  check_c_functions<T>(c.text(), LEFTINV_CLANG " -march=native", written);
  check_c_functions<T>(c.text(), LEFTINV_GCC, written);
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
      const Wide exact = exactly(op, as_read(x), as_read(constant));
      const Wide of_x = std::abs(exactly(op, as_read(x) * (1 + 1e-18L), as_read(constant)) - exact);
      const Wide slack =
          std::isfinite(exact) ? 1e-18L * std::abs(exact) + (as_read(x) == x ? 0 : of_x) : 0;
      if (exact + slack >= as_read(range.low) && exact - slack <= as_read(range.high)) continue;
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
  CHECK((std::isnan(real::log(-1)) && std::isnan(real::exp(NAN)) && std::isnan(real::sqrt(-1))));
}

TEST_CASE("the functions that proofs use err by a fiftieth of their slack at most") {
  namespace real = detail::real;
  using detail::intervals::is_ordinary;
  constexpr double promised = detail::intervals::slack / 50;
  Wide worst = 0;
  for (const double x : arguments<double>()) {
    if (!std::isfinite(x)) continue;
    for (const detail::Increasing& f : detail::ranges::increasing) {
      if (!f.domain.contains(Interval::point(x)) || !is_ordinary(f.evaluate(x))) continue;
      const Wide exact = exactly(f.op, x);
      const Wide size = std::abs(exact) + (f.op == Op::softplus_inverse ? 1 : 0);
      worst = std::max(worst, std::abs(f.evaluate(x) - exact) / size);
    }
    if (std::abs(x) > 1e3) continue;
    worst = std::max({worst, std::abs(real::sin(x, 0) - exactly(Op::sin, x)),
                      std::abs(real::sin(x, 1) - exactly(Op::cos, x))});
    if (x < 0 || x > 10) continue;
    CHECK(std::abs(real::erfc(x) / exactly(Op::erfc, x) - 1) < 3e-13);
  }
  CHECK(worst < promised);
}

}  // namespace
