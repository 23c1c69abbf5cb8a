#include "catalogue.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <initializer_list>
#include <leftinv/leftinv.hpp>
#include <string>
#include <utility>

namespace {

using namespace leftinv;
using namespace leftinv::testing::catalogue;

// Each is proved during compilation, within the compiler's default limits.
#define LEFTINV_PROVED(name, formula, domain, image) \
  static_assert(facts_of(formula, domain).injective == Verdict::proved, #name);
LEFTINV_CATALOGUE(LEFTINV_PROVED)
#undef LEFTINV_PROVED

void check_image(const char* name, const FormulaFacts& facts, const std::string& text,
                 const std::string& image) {
  INFO(std::string(name));
  CHECK(text == image);
  const bool has_literal_ends = image.find_first_of("alx") == std::string::npos;
  CHECK((facts.onto_range == Verdict::proved) == has_literal_ends);
  if (has_literal_ends) CHECK(to_string(facts.range) == image);
}

TEST_CASE("formulas from the literature have their known images") {
#define LEFTINV_IMAGE(name, formula, domain, image) \
  check_image(#name, facts_of(formula, domain), range_text(formula, domain), image);
  LEFTINV_CATALOGUE(LEFTINV_IMAGE)
#undef LEFTINV_IMAGE
  constexpr Interval dequantised = facts_of(logit(0.05 + 0.9 * x), unit).range;
  CHECK((dequantised.high > std::log(19) && dequantised.high < std::log(19) + 1e-11));
}

TEST_CASE("their near relatives are not proved") {
  const auto is_proved = [](const auto& formula, const Interval& domain = {}) {
    return facts_of(formula, domain).injective == Verdict::proved;
  };
  CHECK(!is_proved(cos(x), between(0, 3.1416)));
  CHECK(!is_proved(tan(x), between(-1.5708, 1.5708)));
  CHECK(!is_proved(x + 1.000001 * sin(x)));
  CHECK(!is_proved(0.999999 * x - tanh(x)));
  CHECK(!is_proved(x / (1 + x)));
  CHECK(!is_proved(x * x * (3 - 2 * x), between(0, 1.000001)));
  CHECK(!is_proved(x * exp(b * x * x)));
  CHECK(!is_proved(x + abs(x)));
  CHECK(!is_proved(x + sqrt(x * x)));
  CHECK(!is_proved(up - b * down));
  CHECK(!is_proved(x + b * (x - c) / (a + abs(x - c))));
  CHECK(!is_proved(x + 2.25 * x * exp(-x * x)));  // from e^1.5 / 2 = 2.2408 on it turns
  CHECK(!is_proved(x * x * x + 2 * x * x + 1.333333 * x));
  CHECK(!is_proved(square(sin(x)) + square(cos(x))));
  CHECK(!is_proved(x - asinh(sinh(x))));
  CHECK(!is_proved(x + parameter<"s", Interval::closed(0, 1)> * (sin(x) - x)));
  CHECK(facts_of(if_less(x, 0, x + 1e-9, x)).flaw == detail::Flaw::jump);
  CHECK(facts_of(if_less(x, b, a * x, x)).flaw == detail::Flaw::jump);
}

// It is injective, and far too long for the budget.
static_assert(facts_of(x + sin(x) * cos(3 * x) * tanh(x) / 5 + exp(x) / (2 + exp(x) + x * x) / 3 +
                       atan(x * x) * erf(x - 1) / 9)
                  .injective == Verdict::unknown);

// Each hard formula of a chain has limits of its own.
using Hard = Elementwise<(exp(a * x) - 1) / a * exp(k* x* x / 2)>;
static_assert(InjectiveMap<Chain<On<Vec<2, positive>>,
                                 Repeat<40, Hard, Elementwise<x + 1.5 * x * exp(-x* x)>>>>);

template <class Layer>
void check_values(std::initializer_list<std::pair<double, double>> pairs) {
  const Model<Injective<Layer, On<Vec<1>>>, double> model;
  for (const auto& [from, to] : pairs) {
    INFO(Layer::name(), " at ", from);
    CHECK(model(Point<double, 1>{from})[0] == doctest::Approx(to).epsilon(1e-13));
    CHECK(model.inverse(Point<double, 1>{to})[0] == doctest::Approx(from).epsilon(1e-12));
  }
  static_assert(facts_of(Layer::formula, input_space<Layer>.domain).closed_form);
}

TEST_CASE("the ready layers compute their definitions, and have closed inverses") {
  check_values<ELU<>>({{-1, std::expm1(-1)}, {0, 0}, {2, 2}});
  check_values<ELU<0.5>>({{-2, 0.5 * std::expm1(-2)}});
  check_values<PReLU>({{-3, -3}, {3, 3}});
  check_values<Softsign>({{-3, -0.75}, {1, 0.5}});
  check_values<BoxCox<0.5>>({{4, 2}, {0.25, -1}});
  check_values<BoxCox<0>>({{2, std::log(2)}});
  check_values<BoxCox<-1>>({{4, 0.75}});
  check_values<BoxCox<>>({{4, 3}});
  check_values<YeoJohnson<0.5>>({{3, 2}, {-3, -14.0 / 3}});
  check_values<YeoJohnson<0>>({{1, std::log(2)}, {-1, -1.5}});
  check_values<YeoJohnson<2>>({{1, 1.5}, {-1, -std::log(2)}});
  check_values<YeoJohnson<>>({{5, 5}, {-5, -5}});
  CHECK(inverse_text(ELU<>::formula) == "log1p(y) for y in (-1, 0]; y for y in [0, inf)");
}

// The steepest slopes are 1.0998 and 1.1289. These bounds scale the weights of saved models.
static_assert(detail::steepest_slope<SiLU>() == 1.25 && detail::steepest_slope<GELU>() == 1.25);
static_assert(CanBeBijective<Residual<2, 8, SiLU>, Residual<2, 8, GELU>>);
static_assert(!CanBeBijective<Residual<2, 8, Elementwise<x * softplus(x)>>>);

}  // namespace
