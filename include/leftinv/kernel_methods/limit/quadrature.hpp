// E[h(u) h(v)] for jointly normal u and v and any formula h, by Gauss-Legendre panels that end at
// the kinks of h.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <span>
#include <vector>

#include "leftinv/formula/functions.hpp"
#include "leftinv/kernel_methods/normal.hpp"
#include "leftinv/runtime/in_place.hpp"

namespace leftinv::detail {

// A unit's input for one sample, over the draws of its weights. A binary unit is on above `level`,
// and at that level if it is among the first `tie_share` of the layer.
struct Drive {
  double mean = 0;
  double spread = 0;  // the standard deviation
  double level = 0;
  double tie_share = 0;
};

struct ScalarFunction {
  void (*apply)(std::span<double> values) = nullptr;
  std::vector<double> kinks = {};
};

inline double node_value(const Node& node, double x, const std::vector<double>& earlier) {
  const double a = earlier[node.operand[0]];
  const double b = earlier[node.operand[1]];
  switch (node.op) {
#define LEFTINV_CASE(name) \
  case Op::name: return std::name(a);
    LEFTINV_MACHINE_FUNCTIONS(LEFTINV_CASE)
    LEFTINV_CASE(abs)
#undef LEFTINV_CASE
    case Op::input: return x;
    case Op::negate: return -a;
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::divide: return a / b;
    case Op::pow: return std::pow(a, b);
    case Op::select: return earlier[node.operand[a < b ? 2 : 3]];
    default: return node.value;
  }
}

// A number that changes where one of the routine's comparisons does.
inline std::uint64_t branches_at(std::span<const Node> routine, double x) {
  std::vector<double> values(routine.size());
  std::uint64_t taken = 0;
  for (std::size_t i = 0; i < routine.size(); ++i) {
    const Node& node = routine[i];
    values[i] = node_value(node, x, values);
    if (node.op != Op::select && node.op != Op::abs) continue;
    const double other = node.op == Op::abs ? 0 : values[node.operand[1]];
    taken = 3 * taken + (values[node.operand[0]] < other ? 1 : 0);
  }
  return taken;
}

// Scans |x| < 1e4 in steps of 0.002 near 0 and of 0.2% far from it, and bisects.
inline std::vector<double> find_kinks(std::span<const Node> routine) {
  const auto branches = [&](double x) { return branches_at(routine, x); };
  std::vector<double> kinks;
  for (int step = -5000; step < 5000; ++step) {
    double low = std::sinh(step / 500.0);
    double high = std::sinh((step + 1) / 500.0);
    const std::uint64_t before = branches(low);
    if (before == branches(high)) continue;
    for (int halving = 0; halving < 60; ++halving) {
      const double middle = (low + high) / 2;
      (branches(middle) == before ? low : high) = middle;
    }
    kinks.push_back(high);
  }
  return kinks;
}

template <class Function>
ScalarFunction scalar_function() {
  return {&apply_in_place<Function>, find_kinks(routine_of<Function>.nodes)};
}

// Nodes z and weights for an expectation over a standard normal z.
class NormalGrid {
 public:
  std::vector<double> nodes;
  std::vector<double> weights;

  void clear() { ends_ = {-reach, -5.5, -2.75, 0, 2.75, 5.5, reach}; }

  // For h(mean + slope z), whose kinks are smoothed over `blur`. Where the slope is steep, panels
  // also narrow towards the origin of h, around which activations bend.
  void fit(const ScalarFunction& h, double mean, double slope, double blur = 0) {
    if (slope == 0) return;
    const auto end_at = [&](double u) {
      if (std::abs(u - mean) < reach * std::abs(slope)) ends_.push_back((u - mean) / slope);
    };
    for (const double kink : h.kinks) {
      end_at(kink);
      if (blur == 0 || blur > std::abs(slope)) continue;
      for (const double side : {-7.0, -2.5, 2.5, 7.0}) end_at(kink + side * blur);
    }
    if (std::abs(slope) < 0.5) return;
    end_at(0);
    for (double u = 1.25; u < 2 * std::abs(slope); u *= 2.5) {
      end_at(u);
      end_at(-u);
    }
  }

  void lay_out() {
    std::sort(ends_.begin(), ends_.end());
    nodes.clear();
    weights.clear();
    for (std::size_t panel = 0; panel + 1 < ends_.size(); ++panel) {
      const double width = ends_[panel + 1] - ends_[panel];
      if (width < 1e-14) continue;
      for (const QuadratureNode& node : legendre_rule<12>()) {
        const double z = nodes.emplace_back(ends_[panel] + width * node.position);
        weights.push_back(width * node.weight * std::exp(-z * z / 2) * density_at_0);
      }
    }
  }

  // h(mean + slope z) at the nodes.
  const std::vector<double>& values(const ScalarFunction& h, double mean, double slope) {
    values_.clear();
    for (const double z : nodes) values_.push_back(mean + slope * z);
    h.apply(values_);
    return values_;
  }

  void use_one_node() {
    nodes = {0};
    weights = {1};
  }

 private:
  static constexpr double reach = 9;
  static constexpr double density_at_0 = std::numbers::inv_sqrtpi / std::numbers::sqrt2;

  std::vector<double> ends_;
  std::vector<double> values_;
};

// u = mean + spread z and v = mean' + spread' (cosine z + sine z'), with independent z and z'.
inline double expected_product(const ScalarFunction& h, const Drive& u, const Drive& v,
                               const Angle& angle) {
  thread_local NormalGrid outer;
  thread_local NormalGrid inner;
  const double along = u.spread == 0 ? 0 : v.spread * angle.cosine;
  const double across = u.spread == 0 ? v.spread : v.spread * angle.sine();
  outer.use_one_node();
  inner.use_one_node();
  if (u.spread > 0) {
    outer.clear();
    outer.fit(h, u.mean, u.spread);
    outer.fit(h, v.mean, along, across);
    outer.lay_out();
  }
  const std::vector<double>& first = outer.values(h, u.mean, u.spread);
  double total = 0;
  for (std::size_t i = 0; i < first.size(); ++i) {
    if (first[i] == 0) continue;
    const double centre = v.mean + along * outer.nodes[i];
    if (across > 0) {
      inner.clear();
      inner.fit(h, centre, across);
      inner.lay_out();
    }
    const std::vector<double>& second = inner.values(h, centre, across);
    double given = 0;
    for (std::size_t j = 0; j < second.size(); ++j) given += inner.weights[j] * second[j];
    total += outer.weights[i] * first[i] * given;
  }
  return total;
}

}  // namespace leftinv::detail
