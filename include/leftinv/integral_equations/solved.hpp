// What the iterative solvers of G(u) = z are told, and what they report for each sample.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>
#include <vector>

#include "leftinv/base/finite.hpp"
#include "leftinv/base/report.hpp"
#include "leftinv/base/residual_scale.hpp"
#include "leftinv/model/model.hpp"

namespace leftinv {

using SolverStatus = RowStatus;

struct SolverOptions {
  // Of the residual, relative to max |z| + min(1, max |G(0)|). Zero stands for 1e-5 in float and
  // 1e-12 in double.
  double tolerance = 0;
  int steps = 1000;
};

// A row is converged, out_of_steps, stalled or non_finite.
struct SolverReport : RowReport {
  std::vector<double> residual;     // max |G(u) - z|
  std::vector<double> error_bound;  // on the largest distance from the solution; infinite if none
  std::vector<int> steps;
};

template <class Values>
struct [[nodiscard]] Solved : SolverReport {
  Values values;
};

namespace detail {

inline constexpr double unbounded = std::numeric_limits<double>::infinity();

// The largest size of an entry; infinite if one is not finite.
inline double largest_entry(const Eigen::VectorXd& v) {
  double largest = 0;
  for (const double entry : v)
    largest = is_finite(entry) ? std::max(largest, std::abs(entry)) : unbounded;
  return largest;
}

// One equation G(u) = z and the progress on it. The solvers work in double, and G in its own type.
struct Equation {
  std::function<Eigen::VectorXd(Eigen::VectorXd&)> G;  // rounds its argument to that type
  Eigen::VectorXd z = {};
  Eigen::VectorXd u = {};
  Eigen::VectorXd residual = {};
  double allowed_residual = 0;
  int most_steps = 0;
  int steps = 0;
  double error_bound = unbounded;

  void move_to(Eigen::VectorXd next) {
    u = std::move(next);
    residual = G(u) - z;
  }
  // The status that the residual implies. Only a solver can tell that it has stalled.
  [[nodiscard]] SolverStatus status() const {
    const double size = largest_entry(residual);
    if (!is_finite(size) || !is_finite(largest_entry(u))) return SolverStatus::non_finite;
    return size <= allowed_residual ? SolverStatus::converged : SolverStatus::out_of_steps;
  }
  // Counts a step if one is needed and allowed.
  bool goes_on() {
    if (steps >= most_steps || status() != SolverStatus::out_of_steps) return false;
    ++steps;
    return true;
  }
};

using Solver = std::function<SolverStatus(Equation&)>;

template <class T>
Eigen::VectorXd row_of(const Samples<const T>& samples, Index row) {
  Eigen::VectorXd v(samples.columns);
  for (Index i = 0; i < samples.columns; ++i) v[i] = samples(row, i);
  return v;
}

template <class T>
[[gnu::noinline]] SolverReport solve_rows(const Route<T>& route, const Samples<const T>& z,
                                          const Samples<const T>& start, const Samples<T>& u,
                                          const SolverOptions& options, const Solver& solver) {
  if (!is_finite(options.tolerance) || options.tolerance < 0)
    fail("tolerance: expected a finite number from 0, found ", options.tolerance);
  if (options.steps < 0) fail("steps: expected a number from 0, found ", options.steps);
  if (start.rows != z.rows) fail("u: expected ", z.rows, " rows, found ", start.rows);
  const auto G = [&](Eigen::VectorXd& at) {
    std::vector<T> in(at.size());
    std::vector<T> out(in.size());
    for (Index i = 0; i < at.size(); ++i) at[i] = in[i] = static_cast<T>(at[i]);
    const Samples<T> values{out.data(), 1, at.size(), at.size()};
    route.run(Task::forward, {in.data(), 1, at.size(), at.size()}, values);
    return row_of(values.read_only(), 0);
  };
  const double usual = sizeof(T) == sizeof(float) ? 1e-5 : 1e-12;
  const double tolerance = options.tolerance > 0 ? options.tolerance : usual;
  Eigen::VectorXd origin = Eigen::VectorXd::Zero(z.columns);
  const double at_origin = largest_entry(G(origin));

  SolverReport report;
  for (Index row = 0; row < z.rows; ++row) {
    Equation equation{.G = G, .z = row_of(z, row), .most_steps = options.steps};
    equation.allowed_residual = tolerance * residual_scale(largest_entry(equation.z), at_origin);
    equation.move_to(row_of(start, row));
    report.add_row(solver(equation));
    report.residual.push_back(largest_entry(equation.residual));
    report.error_bound.push_back(equation.error_bound);
    report.steps.push_back(equation.steps);
    for (Index i = 0; i < u.columns; ++i) u(row, i) = static_cast<T>(equation.u[i]);
  }
  return report;
}

// As many equations as unknowns.
template <class F>
concept IsSquare = input_space<F>.size() == output_space<F>.size() && context_size<F> == 0;

// The rows of x, as inputs of the model.
template <class F, class T, class X>
Held<T> inputs_of(const Model<F, T>& model, const X& x, const char* what) {
  constexpr Layout layout = layout_of<F>(input_space<F>);
  return hold<T>(x, is_point<X, layout.size, layout.rank>(),
                 extents_of(input_space<F>, model.grid()), what);
}

// The values come in the kind of container that the model gives for z.
template <class F, class T, class Z, class U>
auto solve_from(const Model<F, T>& model, const Z& z, const U& start, const SolverOptions& options,
                const Solver& solver) {
  constexpr Layout layout = layout_of<F>(input_space<F>);
  const auto stages = Access::stages(model);
  const Route<T> route(stages, Access::manner(model));
  const Held<T> rows = inputs_of(model, z, "z");
  auto values = result_for<T, layout.size, layout.rank, is_point<Z, layout.size, layout.rank>(), Z>(
      rows.rows, route.input());
  SolverReport report =
      solve_rows<T>(route, rows, inputs_of(model, start, "u"),
                    {values.data(), rows.rows, rows.columns, rows.columns}, options, solver);
  return Solved<decltype(values)>{std::move(report), std::move(values)};
}

}  // namespace detail

// The residual and status of a u that was found in another way.
template <detail::IsSquare F, class T, detail::IsSamples Z, detail::IsSamples U>
auto check_preimage(const Model<F, T>& model, const Z& z, const U& u, double tolerance = 0) {
  return detail::solve_from(model, z, u, {.tolerance = tolerance},
                            [](detail::Equation& equation) { return equation.status(); });
}

}  // namespace leftinv
