// Optimised: thousands of random formulas, whose verdicts, ranges and inverses are checked against
// long double. LEFTINV_FORMULAS and LEFTINV_SEED ask for more formulas, and for other ones.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>
#include <leftinv/formula/domain.hpp>
#include <leftinv/formula/show.hpp>
#include <leftinv/layers/slopes.hpp>
#include <limits>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "drawn.hpp"
#include "reference.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::testing;

// The formula under test, in the shape that the library's templates expect.
struct Current {
  static constexpr int inputs = DrawnFormula::inputs;
  static constexpr int outputs = 1;
  static inline DrawnFormula formula;
  static inline Interval domain;

  static void trace(const detail::Scalar* in, detail::Scalar* out) {
    out[0] = formula.trace({}, in);
  }
};

struct CurrentInverse : Current {
  static void trace(const detail::Scalar* in, detail::Scalar* out) {
    out[0] = detail::closed_inverse(formula, domain, in);
  }
};

bool holds(const Interval& interval, Wide x) {
  return (x > interval.low || (x == interval.low && !interval.low_open)) &&
         (x < interval.high || (x == interval.high && !interval.high_open));
}

// In order: the ends, points at every scale next to them and to 0, round numbers and others.
std::vector<double> points_in(const Interval& interval, Drawer& draw, int rounds) {
  std::vector<double> points{interval.low,
                             interval.high,
                             interval.low + 1,
                             interval.high - 1,
                             0,
                             1,
                             -1,
                             interval.low / 2 + interval.high / 2};
  for (int round = 0; round < rounds; ++round) {
    const double reach = draw.one_of({3.0, 3.0, 10.0, 20.0, 40.0, 90.0, 700.0});
    for (const double from : {interval.low, interval.high, 0.0}) {
      const double distance = std::exp(reach * (2 * draw.unit() - 1));
      points.insert(points.end(), {from - distance, from + distance});
    }
    points.push_back(draw.number());
    points.push_back(interval.low + (interval.high - interval.low) * draw.unit());
  }
  std::erase_if(points, [&](double x) { return !holds(interval, x); });
  std::ranges::sort(points);
  points.erase(std::ranges::unique(points).begin(), points.end());
  return points;
}

// One formula on one domain, at one value of each symbol.
class Trial {
 public:
  Trial(Drawer& draw, const FormulaFacts& facts, std::map<std::string, long>& counts)
      : draw_(draw), facts_(facts), counts_(counts), points_(points_in(domain_, draw, 5)) {
    for (int i = 1; i < DrawnFormula::inputs; ++i) {
      std::vector<double> values = points_in(formula_.ranges[i], draw, 2);
      const double least = std::ranges::min(values, {}, [](double v) { return std::abs(v); });
      std::erase_if(values, [](double v) { return v != 0 && std::abs(std::log(std::abs(v))) > 8; });
      inputs_[i] = values.empty() ? least : values[draw.below(static_cast<int>(values.size()))];
    }
  }

  [[nodiscard]] int failures() const { return failures_; }

  void check_values() {
    const Interval stretch = detail::slope_bounds(formula_, domain_);
    const Interval& range = facts_.range;
    const bool monotone = facts_.injective == Verdict::proved;
    Estimate before{.doubtful = true};
    Wide x_before = 0;
    for (const double x : points_) {
      const Estimate y = at(x);
      expect(!y.undefined, "defined", x);
      if (!y.usable()) continue;
      expect(y.error == 0 ? holds(range, y.value)
                          : y.most() >= as_read(range.low) && y.least() <= as_read(range.high),
             "in the range", x, y.value);
      expect(!monotone || !y.flat, "never flat", x);
      if (before.usable()) {
        const Wide rise = facts_.increasing ? y.value - before.value : before.value - y.value;
        const Wide noise = y.error + before.error;
        const Wide run = as_read(x) - x_before;
        expect(!monotone || rise > -noise, "strictly monotone", x, rise);
        expect(std::abs(rise) - noise <= stretch.high * run * (1 + 1e-15L) &&
                   std::abs(rise) + noise >= stretch.low * run * (1 - 1e-15L),
               "within the bounds on the slope", x, rise / run);
      }
      before = y;
      x_before = as_read(x);
    }
  }

  // The slope has its sign on a fine grid, and is not zero all over it.
  void check_grid() {
    const double low = std::isfinite(domain_.low) ? domain_.low : std::min(domain_.high - 8, -6.0);
    const double high = std::isfinite(domain_.high) ? domain_.high : std::max(low + 8, 6.0);
    Estimate before{.doubtful = true};
    for (int k = 0; k < 100; ++k) {
      const Wide x = low + (static_cast<Wide>(high) - low) * (k + 0.5L) / 100;
      const Estimate y = at(x);
      expect(!y.undefined, "defined", x);
      if (y.usable() && before.usable()) {
        const Wide rise = facts_.increasing ? y.value - before.value : before.value - y.value;
        expect(rise > -(y.error + before.error), "strictly monotone on a grid", x, rise);
      }
      before = y;
    }
  }

  // A refutation is wrong if even a fine grid shows no turn and no rest.
  void check_collision() {
    const double low = std::isfinite(domain_.low) ? domain_.low : std::min(domain_.high - 8, -4.0);
    const double high = std::isfinite(domain_.high) ? domain_.high : std::max(low + 8, 4.0);
    bool collides = false;
    for (int steps = 16; steps <= 1 << 16 && !collides; steps *= 8) {
      bool rises = true;
      bool falls = true;
      const auto at_step = [&](int k) {
        return at(low + (static_cast<Wide>(high) - low) * (k + 0.5L) / steps);
      };
      Estimate before = at_step(0);
      for (int k = 1; k < steps && (rises || falls); ++k) {
        const Estimate y = at_step(k);
        rises &= y.usable() && y.least() > before.most();
        falls &= y.usable() && y.most() < before.least();
        before = y;
      }
      collides = !rises && !falls;
    }
    expect(collides, "not injective");
  }

  void check_ends() {
    int unbounded = 0;
    int diverging = 0;
    for (const bool is_low : {true, false}) {
      const bool is_least = is_low == facts_.increasing;
      const double claimed = is_least ? facts_.range.low : facts_.range.high;
      const Approach end = approach(is_low);
      unbounded += std::isinf(claimed) ? 1 : 0;
      diverging += std::isinf(claimed) && end.diverges ? 1 : 0;
      if (facts_.onto_range != Verdict::proved) continue;
      expect((is_least ? facts_.range.low_open : facts_.range.high_open) ==
                 (is_low ? domain_.low_open : domain_.high_open),
             "an end of the range is open as that of the domain is", claimed);
      if (!end.converges || (!end.attained && !has_moderate_numbers())) continue;
      ++counts_["limits"];
      expect(std::abs(end.last.value - as_read(claimed)) <=
                 end.last.error + 1e-9L * std::abs(end.last.value) + 1e-30L,
             "an end of the range is the limit", claimed, end.last.value);
    }
    expect(facts_.onto_range != Verdict::refuted || diverging < unbounded, "not onto");
  }

  template <class T>
  void check_inverse(const auto& forward, const auto& inverse) {
    using Limits = std::numeric_limits<T>;
    std::vector<T> x;
    std::vector<Estimate> exact;
    for (const double point : points_) {
      const Estimate y = estimate<T>(formula_, point, inputs_);
      if (!y.usable() || (point != 0 && !std::isnormal(static_cast<T>(point)))) continue;
      x.push_back(static_cast<T>(point));
      exact.push_back(y);
    }
    if (x.empty()) return;
    for (int i = 1; i < DrawnFormula::inputs; ++i) {
      if (!holds(formula_.ranges[i], static_cast<T>(inputs_[i]))) return;
    }
    // Values as the library computes them, then as they are, and then any numbers.
    std::vector<T> y = forward(x, inputs_);
    for (std::size_t i = 0; i < x.size(); ++i) {
      expect(std::abs(y[i] - exact[i].value) <= 4 * exact[i].error, named<T>("value"), x[i], y[i]);
      y.push_back(
          static_cast<T>(std::clamp<Wide>(exact[i].value, facts_.range.low, facts_.range.high)));
    }
    y.insert(y.end(), {0, 1, -1, Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN()});
    for (int i = 0; i < 6; ++i) y.push_back(static_cast<T>(draw_.number()));

    const std::vector<T> found = inverse(y, inputs_);
    const std::array ends{approach(true), approach(false)};
    const Interval closure =
        Interval::closed(static_cast<T>(domain_.low), static_cast<T>(domain_.high));
    for (std::size_t i = 0; i < y.size(); ++i) {
      const bool is_value = i < 2 * x.size();
      const Wide noise = is_value ? exact[i % x.size()].error : 0;
      const bool inside = found[i] >= closure.low && found[i] <= closure.high;
      ++counts_[facts_.closed_form ? "closed-form roots" : "iterated roots"];
      if (!std::isfinite(y[i])) {
        check_infinite<T>(y[i], found[i], ends);
      } else if (std::isfinite(found[i])) {
        const Wide blur = 4 * (Limits::epsilon() * std::abs(found[i]) + Limits::min());
        const Estimate again = estimate<T>(formula_, found[i], inputs_, blur);
        const bool at_an_end = found[i] - closure.low <= blur || closure.high - found[i] <= blur;
        const Wide tolerance =
            (at_an_end ? 32 : 8) * (again.error + noise + Limits::epsilon() * std::abs(y[i])) +
            Limits::min();
        const bool underflows = !inside && found[i] == 0 && std::abs(y[i]) < 1e-3;
        expect(underflows || again.doubtful ||
                   (!again.undefined && std::abs(again.value - y[i]) <= tolerance),
               named<T>("the inverse is a root"), y[i], found[i], again.value);
        if (!inside && (is_value || !facts_.closed_form)) {
          expect(facts_.closed_form && (has_a_singular_end() || is_saturated(y[i], noise, ends)),
                 named<T>("the inverse is in the domain"), y[i], found[i]);
        }
      } else if (is_value) {
        // Where cancellation leaves no digits, the computed values are not monotone.
        const bool is_noise =
            !facts_.closed_form && (noise > 0.01L * (1 + std::abs(y[i])) ||
                                    (noise > std::abs(y[i]) && !holds(facts_.range, y[i])));
        expect(is_noise || is_saturated(y[i], noise, ends), named<T>("a value has an inverse"),
               x[i % x.size()], y[i], found[i]);
      }
    }
  }

 private:
  struct Approach {
    Estimate last{.doubtful = true};
    bool converges = false;
    bool diverges = false;
    bool attained = false;
  };

  [[nodiscard]] Estimate at(Wide x) const { return estimate<Wide>(formula_, x, inputs_); }

  // Otherwise the formula may rest for long before it moves on to its limit.
  [[nodiscard]] bool has_moderate_numbers() const {
    const auto is_moderate = [](double v) {
      return v == 0 || std::abs(std::log(std::abs(v))) < 2.5;
    };
    return std::ranges::all_of(formula_.parts, [&](const auto& part) {
      return is_moderate(part.op == Op::input ? inputs_[static_cast<std::size_t>(part.value)]
                                              : part.value);
    });
  }

  [[nodiscard]] bool has_a_singular_end() const {
    detail::Tape tape;
    const detail::Study study(tape, formula_);
    return std::ranges::any_of(std::array{domain_.low, domain_.high}, [&](double end) {
      return std::isfinite(end) && !detail::can_be_tried(study, end);
    });
  }

  // The values on the way to an end of the domain, as far as long double follows them.
  [[nodiscard]] Approach approach(bool is_low) const {
    const double end = is_low ? domain_.low : domain_.high;
    if (std::isfinite(end) && at(end).usable()) return {at(end), true, false, true};
    Approach result;
    const Wide inwards = is_low ? 1 : -1;
    for (const int exponent : {4, 7, 10, 13, 16, 19, 22, 26, 32, 40, 56, 200, 1000, 4000, 15000}) {
      const Wide x = std::isinf(end)
                         ? -inwards * std::ldexp(1.0L, exponent)
                         : end + inwards * std::ldexp(end == 0 ? 1.0L : std::abs(end), -exponent);
      const Estimate y = at(x);
      if (!holds(domain_, x) || !y.usable() || y.error > 1e-3L * (1 + std::abs(y.value))) continue;
      const Wide change = std::abs(y.value - result.last.value);
      const bool is_far =
          result.last.usable() && exponent >= (std::isinf(end) || end == 0 ? 1000 : 56);
      result.converges = is_far && change + y.error <= 1e-13L * std::min(std::abs(y.value), 1e6L);
      result.diverges = is_far && exponent >= 1000 && change > 100 + y.error;
      result.last = y;
    }
    return result;
  }

  // Rounding cannot tell y from the limit at an end where the formula may have no value.
  [[nodiscard]] bool is_saturated(Wide y, Wide noise, const std::array<Approach, 2>& ends) const {
    return std::ranges::any_of(ends, [&](const Approach& end) {
      return (!end.attained || (facts_.closed_form && has_a_singular_end())) &&
             (!end.last.usable() || std::abs(end.last.value - y) <= 16 * noise + end.last.error);
    });
  }

  template <class T>
  void check_infinite(T y, T found, const std::array<Approach, 2>& ends) {
    const bool is_low = (y < 0) == facts_.increasing;
    const auto end = static_cast<T>(is_low ? domain_.low : domain_.high);
    if (facts_.onto_range == Verdict::proved &&
        y == (y < 0 ? facts_.range.low : facts_.range.high)) {
      expect(found == end || std::abs(found - end) <= 1e-4 * (1 + std::abs(end)),
             named<T>("an infinite y gives its end"), y, found);
    } else if (std::isnan(y) ||
               (!facts_.closed_form && ends[is_low ? 0 : 1].converges && has_moderate_numbers())) {
      expect(!std::isfinite(found), named<T>("no root is found"), y, found);
    }
  }

  template <class T>
  static std::pair<const char*, const char*> named(const char* claim) {
    return {claim, sizeof(T) == 4 ? " in float" : " in double"};
  }

  void expect(bool holds, const char* claim, const auto&... numbers) {
    expect(holds, std::pair{claim, ""}, numbers...);
  }
  void expect(bool holds, std::pair<const char*, const char*> claim, const auto&... numbers) {
    if (holds || failures_++ > 0) return;
    std::ostringstream text;
    text.precision(17);
    text << "[" << claim.first << claim.second << "] " << to_string(formula_) << " on "
         << to_string(domain_);
    for (int i = 1; i < DrawnFormula::inputs; ++i) {
      const auto is_symbol = [&](const auto& part) {
        return part.op == Op::input && part.value == i;
      };
      if (std::ranges::none_of(formula_.parts, is_symbol)) continue;
      text << ", " << "xabc"[i] << " = " << inputs_[i] << " in " << to_string(formula_.ranges[i]);
    }
    text << (facts_.closed_form ? ", in closed form:" : ":");
    ((text << " " << numbers), ...);
    FAIL_CHECK(text.str());
  }

  const DrawnFormula& formula_ = Current::formula;
  const Interval& domain_ = Current::domain;
  Drawer& draw_;
  const FormulaFacts& facts_;
  std::map<std::string, long>& counts_;
  std::vector<double> points_;
  Inputs inputs_{};
  int failures_ = 0;
};

void check_inverses(Trial& trial, const FormulaFacts& facts) {
  const Instruction forward{at_run_time<Current>()};
  const auto check = [&](const auto& inverse) {
    trial.check_inverse<float>(forward, inverse);
    trial.check_inverse<double>(forward, inverse);
  };
  if (facts.closed_form) return check(Instruction{at_run_time<CurrentInverse>()});
  check(Instruction{at_run_time<Current>(facts.course), true});
}

// Whether intervals alone prove it.
bool is_plainly_monotone() {
  detail::Tape tape;
  const detail::Study study(tape, Current::formula);
  const detail::Ranges ranges = study.ranges_on(Current::domain);
  return detail::Trends(study.y, study.slopes, ranges)[study.y].strict;
}

void check_random_formulas(bool are_delicate, std::initializer_list<const char*> kinds) {
  const long formulas = setting("LEFTINV_FORMULAS", 10000);
  Drawer draw(setting("LEFTINV_SEED", 1));
  std::map<std::string, long> counts;
  for (long n = 0; n < formulas && counts["failures"] < 20; ++n) {
    Current::formula = are_delicate ? draw.delicate_formula() : draw.formula();
    const Interval natural =
        draw.below(4) == 0 && !are_delicate ? domain_of(Current::formula) : Interval::open(0, 0);
    Current::domain = natural;
    if (natural.is_point())
      Current::domain = are_delicate ? draw.simple_interval() : draw.interval();
    const FormulaFacts facts = facts_of(Current::formula, Current::domain);
    if (!natural.is_point()) CHECK_MESSAGE(facts.defined, to_string(Current::formula));
    counts["jumps"] += facts.flaw == detail::Flaw::jump ? 1 : 0;
    if (!facts.defined) continue;

    ++counts[std::string("injective: ") + to_string(facts.injective)];
    Trial trial(draw, facts, counts);
    trial.check_values();
    if (facts.injective == Verdict::refuted) trial.check_collision();
    if (facts.injective == Verdict::proved) {
      ++counts[std::string("onto: ") + to_string(facts.onto_range)];
      counts["proved by algebra"] += is_plainly_monotone() ? 0 : 1;
      counts["proved in pieces"] += Current::formula.parts.back().op == Op::select ? 1 : 0;
      trial.check_grid();
      trial.check_ends();
      check_inverses(trial, facts);
    }
    counts["failures"] += trial.failures() > 0 ? 1 : 0;
  }
  // No check is idle.
  for (const char* kind : kinds) CHECK_MESSAGE(counts[kind] >= formulas / 500, std::string(kind));
  if (formulas == 10000) return;
  for (const auto& count : counts) MESSAGE(count.first, ": ", count.second);
}

TEST_CASE("what is said of random formulas is true, and their inverses invert them") {
  check_random_formulas(false, {"injective: proved", "injective: refuted", "onto: proved",
                                "onto: refuted", "limits", "closed-form roots", "iterated roots"});
}

TEST_CASE("so it is of random formulas whose terms cancel, or that are in pieces") {
  check_random_formulas(true, {"proved by algebra", "proved in pieces", "jumps", "limits"});
}

}  // namespace
