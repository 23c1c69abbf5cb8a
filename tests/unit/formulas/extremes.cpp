// Proofs at the edges of double, in constant evaluation and at run time. The reference is exact
// integer arithmetic, so these tests mean the same whatever the width of long double.
#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <leftinv/certify/rational.hpp>
#include <leftinv/formula/analysis.hpp>
#include <leftinv/formula/domain.hpp>
#include <leftinv/formula/enclosure.hpp>
#include <leftinv/formula/functions.hpp>
#include <leftinv/formula/text.hpp>
#include <limits>
#include <numbers>
#include <random>
#include <string>
#include <type_traits>
#include <vector>

namespace {

using namespace leftinv;
namespace intervals = detail::intervals;
using detail::Op;

constexpr double greatest = std::numeric_limits<double>::max();
constexpr double least_normal = std::numeric_limits<double>::min();
constexpr double subnormal = std::numeric_limits<double>::denorm_min();
constexpr std::array edges{subnormal,   least_normal, 1e-300, 1e-160, 0.1,   1 - 0x1p-53,
                           1 + 0x1p-52, 3.0,          720.0,  1e160,  1e300, greatest};

// No operation overflows, which would end the evaluation, and none loses the sign.
constexpr bool stays_positive(Op op, double b) {
  bool all = true;
  for (const double a : edges) {
    const Interval value = intervals::enclose(op, Interval::point(a), Interval::point(b));
    all = all && value.is_proper() && value.positive();
  }
  return all;
}

template <Op... ops>
constexpr bool stay_positive_with(double b) {
  return (stays_positive(ops, b) && ...);
}

template <double... Constants>
constexpr bool binary_operations_stay_positive =
    (std::bool_constant<stay_positive_with<Op::add, Op::multiply, Op::divide, Op::pow, Op::root,
                                           Op::soft_clip>(Constants)>::value &&
     ...);

static_assert(binary_operations_stay_positive<subnormal, 1e-300, 0.5, 2.0, 1e300, greatest>);
static_assert(stay_positive_with<Op::exp, Op::expm1, Op::log1p, Op::sqrt, Op::tanh, Op::sinh>(0));
static_assert(stay_positive_with<Op::asinh, Op::erf, Op::sigmoid, Op::softplus, Op::cosh>(0));
static_assert(stay_positive_with<Op::sech2>(0));

// x 2^1074, which is a whole number.
BigInteger scaled(double x) {
  int exponent = 0;
  const BigInteger digits(static_cast<long>(std::ldexp(std::frexp(std::abs(x), &exponent), 53)));
  const BigInteger size = (digits << (exponent + 1074)) >> 53;
  return x < 0 ? -size : size;
}

// What x stands for is above / below 2^-1074.
struct Read {
  BigInteger above;
  BigInteger below = 1;

  explicit Read(double x) : above(scaled(x)) {
    const detail::Reading reading = detail::reading_of(x);
    if (!reading.exists()) return;
    above = scaled(1) * static_cast<long>(reading.factor.p);
    below = static_cast<long>(reading.factor.q);
  }
};

// Whether `range` holds numerator / denominator 2^-1074, for a positive denominator.
bool holds_fraction(const Interval& range, const BigInteger& numerator,
                    const BigInteger& denominator) {
  const auto is_under = [&](double end, bool open, int side) {
    if (std::isinf(end)) return side * end < 0;
    const BigInteger gap = side * (numerator * Read(end).below - Read(end).above * denominator);
    return gap > 0 || (gap == 0 && !open);
  };
  return is_under(range.low, range.low_open, 1) && is_under(range.high, range.high_open, -1);
}

TEST_CASE("a literal is read as the small fraction that rounds to it") {
  using detail::reading_of;
  std::mt19937_64 engine(2);
  for (int draw = 0; draw < 20000; ++draw) {
    const auto q = static_cast<long>(1 + engine() % (draw % 2 == 0 ? 1000 : 1000000));
    const auto p = static_cast<long>(engine() % 2000001) - 1000000;
    const double literal = static_cast<double>(p) / static_cast<double>(q);
    REQUIRE(reading_of(literal) == detail::Reading{detail::ratio_of(p, q), 0});
    REQUIRE(!reading_of(std::nextafter(literal, greatest)).exists());
  }
  static_assert(reading_of(-1.5 * detail::real::pi) == detail::Reading{{-3, 2}, 1});
  static_assert(!reading_of(1e-7).exists() && !reading_of(0.7071067811865476).exists());
  static_assert(intervals::sum_of(0.1, 0.2) == Interval::point(0.3));

  // In binary the first has a slope of -3e-17.
  using symbols::x;
  static_assert(facts_of(0.3 * x - 0.1 * x - 0.2 * x).injective == Verdict::refuted);
  constexpr double pi = detail::real::pi;
  static_assert(!facts_of(tan(x), Interval::closed(0, pi / 2)).defined);
  static_assert(facts_of(tan(x * pi / 180), Interval::open(-90, 90)).injective == Verdict::proved &&
                facts_of(tan(pi / 180 * x), Interval::open(-90, 90)).injective == Verdict::proved &&
                !facts_of(tan(x * pi / 180), Interval::closed(0, 90)).defined);
  CHECK(static_cast<double>(std::numbers::pi_v<long double> / 180) == pi / 180);
}

TEST_CASE("sums, products and quotients of any two doubles are enclosed") {
  std::vector<double> sizes(edges.begin(), edges.end());
  sizes.insert(sizes.end(), {1, 0x1p-53, 0x1p53, 0x1p-600, 0x1p600, 0x1p1023, 3 * subnormal});
  sizes.insert(sizes.end(), {0.2, 0.3, 0.1 + 0.2, 0.6, 0.7, 1.0 / 3, 1e-6, 0.999999, 1234.567});
  std::mt19937_64 engine(1);
  for (int draw = 0; draw < 30; ++draw) {
    const auto digits = static_cast<double>((engine() >> (draw % 2 == 0 ? 11U : 37U)) | 1U);
    sizes.push_back(std::ldexp(digits, draw < 15 ? -40 : static_cast<int>(engine() % 2000) - 1050));
  }
  const BigInteger one = scaled(1);
  for (const double b : sizes) {
    for (const double size : sizes) {
      for (const double a : {size, -size}) {
        CAPTURE(a);
        CAPTURE(b);
        const auto [p, q] = Read(a);
        const auto [r, s] = Read(b);
        REQUIRE(holds_fraction(intervals::sum_of(a, b), p * s + r * q, q * s));
        REQUIRE(holds_fraction(intervals::product_of(a, b), p * r, q * s * one));
        REQUIRE(holds_fraction(intervals::quotient_of(a, b), p * s * one, q * r));
      }
    }
  }
}

TEST_CASE("a power is enclosed where its exponent magnifies the rounding of the logarithm") {
  constexpr unsigned exponent = 25;
  for (int step = 1; step < 400; ++step) {
    const double base = 1e11 + 0x1p30 * step;
    const BigInteger exact = pow(BigInteger(static_cast<long>(base)), exponent);
    CAPTURE(base);
    REQUIRE(holds_fraction(intervals::power(Interval::point(base), exponent), exact << 1074, 1));
  }
}

TEST_CASE("formulas with huge, tiny and subnormal constants are proved, and only if true") {
  using symbols::x;
  constexpr auto is_proved = [](const auto& formula) {
    return facts_of(formula).injective == Verdict::proved;
  };
  static_assert(is_proved(greatest * (greatest * x) + greatest));
  static_assert(is_proved(subnormal * (subnormal * x)));
  static_assert(is_proved(x / subnormal + exp(x) / greatest));
  static_assert(is_proved(asinh(1e300 * x) + softplus(x - 1e300)));
  static_assert(facts_of(2 * sigmoid(x)).range == Interval::open(0, 2));
  static_assert(facts_of(0x1p900 * tanh(x)).onto_range == Verdict::proved);
  static_assert(domain_of(log(x - 1e200)).low == 1e200);

  // Each falls somewhere, by less than a rounding or beyond the range of double.
  static_assert(!is_proved(x + (1 + 0x1p-52) * sin(x)));
  static_assert(!is_proved(subnormal * x + 2 * subnormal * sin(x)));
  static_assert(!is_proved(1e-200 * (1e-200 * x) + 2e-200 * (1e-200 * sin(x))));
  static_assert(!is_proved(1e200 * (1e200 * x) + 2e200 * (1e200 * sin(x))));
  static_assert(!facts_of(log(x - subnormal), Interval::open(0, 1)).defined);
  CHECK(is_proved(subnormal * (subnormal * x)));
  CHECK(!is_proved(1e200 * (1e200 * x) + 2e200 * (1e200 * sin(x))));
}

TEST_CASE("a number in a message has six digits at every size") {
  const auto text_of = [](double number) {
    detail::Note note;
    detail::append_number(note, number);
    return std::string(note.chars);
  };
  CHECK(text_of(greatest) == "1.79769e308");
  CHECK(text_of(-subnormal) == "-4.94066e-324");
  for (int exponent = -307; exponent < 309; ++exponent) {
    const std::string power = "1e" + std::to_string(exponent);
    if (exponent < -3 || exponent > 5) CHECK(text_of(std::stod(power)) == power);
  }
}

}  // namespace
