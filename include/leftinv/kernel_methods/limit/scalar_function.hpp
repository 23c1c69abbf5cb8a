// A formula as a function of arrays, with the places where it changes branch.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "leftinv/formula/functions.hpp"
#include "leftinv/runtime/in_place.hpp"

namespace leftinv::detail {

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

}  // namespace leftinv::detail
