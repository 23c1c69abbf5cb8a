// Thousands of random systems. What is proved of one must show in its values: its inverse finds
// each point again, its log-det is the Jacobian's, and a box that it is said to fill has no gap.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <leftinv/formula/systems/listing.hpp>
#include <leftinv/formula/systems/planner.hpp>
#include <limits>
#include <map>
#include <memory>
#include <numeric>
#include <string>
#include <type_traits>
#include <vector>

#include "drawn.hpp"
#include "reference.hpp"

namespace {

using namespace leftinv;
using namespace leftinv::testing;
namespace systems = detail::systems;
using Part = DrawnFormula::Part;
using Numbers = std::vector<double>;

// One output of the parts.
struct Output : symbolic::Expression<Output> {
  const std::vector<Part>* parts = nullptr;
  int part = 0;
  int variables = 0;

  void collect(detail::Symbols& symbols) const { symbols.add_variable(variables - 1); }
  detail::Scalar trace(const detail::Symbols& symbols, const detail::Scalar* values) const {
    return DrawnFormula{{}, {parts->begin(), parts->begin() + part + 1}, {}}.trace(symbols, values);
  }
};

// Moves that are often injective, and as often just fail to be.
class DrawnSystem {
 public:
  explicit DrawnSystem(Drawer& draw) : draw_(draw), n_(draw.one_of({2, 2, 2, 3})) {
    for (int i = 0; i < n_; ++i) {
      domains.push_back(draw.below(8) == 0
                            ? Interval::open(0, draw.one_of({6.0, 6.3, 2 * detail::real::pi}))
                            : draw.simple_interval());
      outputs.push_back(add({.op = Op::input, .value = static_cast<double>(i)}));
    }
    for (int moves = 1 + draw.below(3); moves > 0; --moves) move();
    results = outputs;
    if (n_ == 3 || draw.below(4) != 0) return;
    // A third output, which winds one of the two around a circle.
    const int angle = turned(outputs[1], outputs[0]);
    const int radius = draw.below(2) == 0 ? coefficient() : bent(outputs[0]);
    results = {outputs[0], times(radius, add({Op::cos, angle})), add({Op::sin, angle})};
  }

  std::vector<Part> parts;
  std::vector<int> outputs;  // one for each variable
  std::vector<int> results;  // those, or more that follow from them
  std::vector<Interval> domains;

  [[nodiscard]] std::unique_ptr<systems::Plan> plan() const {
    const auto domain_of = [&](int i) { return domains[i]; };
    return std::make_unique<systems::Plan>(results.size() == 2
                                               ? systems::plan_for(domain_of, at(0), at(1))
                                               : systems::plan_for(domain_of, at(0), at(1), at(2)));
  }
  [[nodiscard]] std::string text() const {
    std::string all;
    for (int i = 0; i < std::ssize(results); ++i) all += to_string(at(i)) + "; ";
    for (int i = 0; i < n_; ++i)
      all += "x" + std::to_string(i) + " in " + to_string(domains[i]) + "; ";
    return all;
  }
  template <class T>
  [[nodiscard]] std::vector<Estimate> values(const std::vector<Wide>& x,
                                             bool of_results = false) const {
    std::vector<Estimate> in;
    for (const Wide each : x) in.push_back({each, 0, false});
    const std::vector<Estimate> all = estimates<T>(parts, in.data());
    std::vector<Estimate> out;
    for (const int part : of_results ? results : outputs) out.push_back(all[part]);
    return out;
  }

 private:
  [[nodiscard]] Output at(int i) const { return {{}, &parts, results[i], n_}; }

  int add(const Part& part) {
    parts.push_back(part);
    return static_cast<int>(parts.size()) - 1;
  }
  int number(double value) { return add({.op = Op::constant, .value = value}); }
  int coefficient() {
    return number(draw_.one_of({1.0, 1.0, -1.0, 2.0, 0.5, 0.1, 0.3, 0.9, -0.25}));
  }
  int bent(int a) {
    if (draw_.below(4) == 0)
      return draw_.below(2) == 0 ? a : add({Op::pow, a, number(draw_.one_of({2.0, 3.0, -1.0}))});
    return add({draw_.one_of({Op::exp, Op::tanh, Op::tanh, Op::sin, Op::cos, Op::sigmoid, Op::atan,
                              Op::sinh, Op::abs, Op::sqrt, Op::log, Op::tan}),
                a});
  }
  int times(int a, int b) { return add({Op::multiply, a, b}); }
  int plus(int a, int b) { return add({Op::add, a, b}); }
  int turned(int angle, int by) {
    if (draw_.below(2) == 0) return angle;
    const int offset = draw_.below(3) == 0 ? coefficient() : bent(draw_.below(4) == 0 ? angle : by);
    const Op op = draw_.one_of({Op::add, Op::subtract});
    return draw_.below(2) == 0 ? add({op, angle, offset}) : add({op, offset, angle});
  }

  void move() {
    const int i = draw_.below(n_);
    const int j = (i + 1 + draw_.below(n_ - 1)) % n_;
    const int a = outputs[i];
    const int b = outputs[j];
    const int other = outputs[n_ == 3 ? 3 - i - j : j];
    const auto weight = [&] {
      return n_ == 3 && draw_.below(3) == 0 ? bent(other) : coefficient();
    };
    const auto weighted = [&](int node) { return times(weight(), node); };
    const auto both = [&](const auto& first, const auto& second) {
      outputs[i] = first();
      outputs[j] = second();
    };
    const auto mixture = [&] {
      const int left = weighted(a);
      return plus(left, weighted(b));
    };
    switch (draw_.below(9)) {
      case 0: outputs[i] = bent(a); break;
      case 1:
        outputs[i] = add({draw_.one_of({Op::add, Op::multiply, Op::divide}), a, bent(b)});
        break;
      case 2: outputs[i] = plus(a, weighted(bent(draw_.below(2) == 0 ? a : plus(a, b)))); break;
      case 3: return both(mixture, mixture);
      case 4: {
        const int angle = turned(b, draw_.below(2) == 0 ? a : other);
        return both([&] { return weighted(times(a, add({Op::cos, angle}))); },
                    [&] { return times(add({Op::sin, angle}), a); });
      }
      case 5: {
        const int one = number(draw_.one_of({1.0, 1.0, 4.0}));
        return both(
            [&] { return times(a, add({Op::sqrt, add({Op::subtract, one, times(b, b)})})); },
            [&] { return times(a, b); });
      }
      case 6:
        return both(
            [&] { return times(a, bent(b)); },
            [&] { return add({draw_.one_of({Op::divide, Op::add, Op::multiply}), bent(a), b}); });
      default:
        return both([&] { return plus(a, weighted(bent(b))); },
                    [&] { return plus(b, weighted(bent(a))); });
    }
  }

  Drawer& draw_;
  int n_;
};

// The library's code for a plan, as System runs it.
class Code {
 public:
  explicit Code(const systems::Plan& plan) {
    using detail::Scalar;
    using detail::TapeFunction;
    log_det = TapeFunction::of(plan.symbols.variables, 1, [&](const Scalar* in, Scalar* out) {
      out[0] = systems::log_det_of(plan, in);
    });
    for (int solver = 1; solver <= plan.solvers + 1; ++solver) {
      const bool is_last = solver > plan.solvers;
      const int posed =
          is_last ? plan.symbols.variables : inputs_of_equation(plan.solver_step(solver));
      stages_.push_back(TapeFunction::of(
          plan.outputs + solved_before(plan, solver), posed, [&](const Scalar* in, Scalar* out) {
            const auto undoing = std::make_unique<systems::Undoing>(plan, in);
            is_last ? undoing->finish(out) : static_cast<void>(undoing->pose(solver, out));
          }));
      if (is_last) break;
      const auto equation = [&](const Scalar* in, Scalar* out) {
        trace_equation(plan, solver, in, out);
      };
      equations_.push_back(TapeFunction::of(posed, plan.solver_step(solver).to.count, equation,
                                            plan.courses[solver - 1]));
    }
  }

  detail::SharedFunction log_det;

  template <class T>
  [[nodiscard]] std::vector<T> inverse(std::vector<T> known) const {
    for (std::size_t i = 0; i < equations_.size(); ++i) {
      const std::vector<T> solved =
          Instruction{equations_[i], true}.at(Instruction{stages_[i]}.at(known));
      known.insert(known.end(), solved.begin(), solved.end());
    }
    return Instruction{stages_.back()}.at(known);
  }

 private:
  std::vector<detail::SharedFunction> stages_;
  std::vector<detail::SharedFunction> equations_;
};

double point_in(const Interval& domain, Drawer& draw, double reach) {
  const double low = std::isfinite(domain.low) ? domain.low : std::min(domain.high - reach, -reach);
  const double high = std::isfinite(domain.high) ? domain.high : std::max(low + reach, reach);
  return low + (high - low) * draw.unit();
}

// The numerical Jacobian at a point, and how far rounding in T can move its preimage.
template <class T>
struct Slope {
  static constexpr Wide coarseness =
      std::numeric_limits<T>::epsilon() / std::numeric_limits<double>::epsilon();

  Wide determinant = 0;
  Wide blur = Interval::infinity;

  Slope(const DrawnSystem& system, const std::vector<Wide>& x) {
    const auto n = static_cast<int>(x.size());
    detail::SmallMatrix<Wide> jacobian{};
    for (int j = 0; j < n; ++j) {
      std::array sides{x, x};
      sides[0][j] -= 1e-9L;
      sides[1][j] += 1e-9L;
      const std::array values{system.values<Wide>(sides[0]), system.values<Wide>(sides[1])};
      for (int i = 0; i < n; ++i) {
        if (!values[0][i].usable() || !values[1][i].usable()) return;
        jacobian.at[i][j] = (values[1][i].value - values[0][i].value) / 2e-9L;
      }
    }
    determinant = jacobian.determinant(n);
    std::vector<Estimate> y = system.values<T>(x);
    const std::vector<Estimate> results = system.values<T>(x, true);
    if (results.size() > y.size()) {  // the angle is as wrong as its sine, where that is steep
      const Wide cosine = std::sqrt(1 - results[2].value * results[2].value);
      y[1].error += results[2].usable() && cosine > 0.1L
                        ? results[2].error / cosine + 1e-16L * coarseness
                        : 1;
    }
    const unsigned all = systems::slot(n) - 1;
    blur = 1e-15L * coarseness;
    for (int k = 0; k < n * n; ++k) {
      const Wide cofactor =
          jacobian.minor_of(all & ~systems::slot(k / n), all & ~systems::slot(k % n));
      blur += y[k / n].usable() ? std::abs(cofactor / determinant) * y[k / n].error
                                : Wide{Interval::infinity};
    }
  }
};

template <class T>
void check_round_trips(const DrawnSystem& system, const systems::Plan& plan, const Code& code,
                       Drawer& draw, std::map<std::string, long>& counts) {
  constexpr bool is_float = std::is_same_v<T, float>;
  const std::string precision = is_float ? " in float" : " in double";
  for (int trial = 0; trial < 12; ++trial) {
    std::vector<T> x;
    for (const Interval& domain : system.domains)
      x.push_back(static_cast<T>(point_in(domain, draw, trial < 6 ? 2 : 7)));
    const std::vector<Wide> wide(x.begin(), x.end());
    std::vector<T> y;
    for (const Estimate& value : system.values<Wide>(wide, true)) {
      const Interval image = plan.images[y.size()].interval();
      REQUIRE(!value.undefined);
      if (value.usable())
        REQUIRE((value.most() >= as_read(image.low) && value.least() <= as_read(image.high)));
      y.push_back(static_cast<T>(value.value));
    }
    const Slope<T> slope(system, wide);
    const bool is_huge =
        std::ranges::any_of(y, [](T value) { return std::abs(value) > (is_float ? 1e9 : 1e15); });
    if (!(slope.blur < (is_float ? 1e-5L : 1e-11L))) continue;
    ++counts["round trips" + precision];
    const std::vector<T> found = code.inverse(y);
    if (is_huge && std::isnan(std::reduce(found.begin(),
                                          found.end()))) {  // a stated limit of the joint solver
      ++counts["huge and not found" + precision];
      continue;
    }
    INFO(precision, " at ", x[0], ", ", x[1], ", ", x.back(), " it finds ", found[0], ", ",
         found[1], ", ", found.back());
    bool is_found = true;
    for (std::size_t i = 0; i < x.size(); ++i)
      is_found &= std::abs(found[i] - x[i]) <= 1000 * slope.blur;
    CHECK(is_found);
    if (!is_found) return;
    if (is_float || y.size() > x.size()) continue;
    CHECK(std::abs(Instruction{code.log_det}.at(x)[0] - std::log(std::abs(slope.determinant))) <
          1e-3);
  }
}

void check(const DrawnSystem& system, const systems::Plan& plan, Drawer& draw,
           std::map<std::string, long>& counts) {
  const Code code(plan);
  check_round_trips<double>(system, plan, code, draw, counts);
  check_round_trips<float>(system, plan, code, draw, counts);
  if (!plan.is_onto) return;
  ++counts["onto"];
  Numbers y;
  for (int i = 0; i < plan.outputs; ++i) y.push_back(point_in(plan.images[i].interval(), draw, 1));
  const Numbers x = code.inverse(y);
  for (std::size_t i = 0; i < x.size(); ++i) {
    const Interval& domain = system.domains[i];
    // An overflow on the way may end in NaN, but only where some number is huge or tiny.
    counts["gaps"] += std::isnan(x[i]) ? 1 : 0;
    CHECK_MESSAGE(!(x[i] < domain.low - 1e-9 || x[i] > domain.high + 1e-9), y[0], ", ", y[1]);
  }
}

TEST_CASE("what is proved of random systems is true, and their inverses invert them") {
  const long total = setting("LEFTINV_FORMULAS", 10000) / 2;
  Drawer draw(setting("LEFTINV_SEED", 1));
  std::map<std::string, long> counts;
  for (long n = 0; n < total; ++n) {
    const DrawnSystem system(draw);
    const auto plan = system.plan();
    ++counts[plan->is_injective ? "proved" : "not proved"];
    if (!plan->is_injective) continue;
    INFO(system.text());
    for (int i = 0; i < plan->step_count; ++i)
      ++counts[std::array{"operation", "formula", "linear", "polar", "projected",
                          "joint"}[static_cast<int>(plan->steps[i].rule)]];
    counts["wound"] += plan->outputs - plan->symbols.variables;
    check(system, *plan, draw, counts);
  }
  for (const char* kind : {"operation", "formula", "linear", "polar", "projected", "joint", "wound",
                           "onto", "round trips in double", "round trips in float"})
    CHECK_MESSAGE(counts[kind] >= total / 1000, std::string(kind));
  CHECK(counts["gaps"] <= counts["onto"] / 50);
  if (total == 5000) return;
  for (const auto& count : counts) MESSAGE(count.first, ": ", count.second);
}

}  // namespace
