// G(u) = z by damped Newton steps, for any network with as many outputs as inputs, and the
// gradients of such a solution. The derivative is stored, so a step costs the cube of the size of a
// sample.
#pragma once

#include <Eigen/Core>
#include <Eigen/LU>
#include <algorithm>
#include <functional>

#include "leftinv/base/derivative_limit.hpp"
#include "leftinv/integral_equations/solved.hpp"
#include "leftinv/model/gradient.hpp"

namespace leftinv {

// The gradients of <cotangent, u>, summed over the rows, where u solves G(u) = z.
template <class T>
struct PreimageGradient {
  Point<T> parameters;
  Batch<T> z;
};

namespace detail {

template <class F>
constexpr auto as_surjection() {
  return message<Violation{SurjectiveMap<F> ? Rule::none
                                            : Rule::preimage_needs_a_surjective_map}>();
}

// The loss <G(u), w>, whose gradient in u is DG(u)' w.
struct Pairing {
  static constexpr Side data = Side::input;
  static constexpr Side targets = Side::output;
  auto operator()(auto& net, const auto& u, const auto& w) const { return sum(net(u) * w); }
};

template <class T>
class DerivativeAt {
 public:
  template <class F>
  explicit DerivativeAt(const Model<F, T>& model)
      : objective_(model, Pairing{}, {.parameters = false, .inputs = true}) {}

  Eigen::MatrixXd operator()(const Eigen::VectorXd& u) {
    const Index n = u.size();
    require_small_derivative("Newton's method", n);
    Batch<T> copies(n, n);
    Batch<T> directions(n, n);
    for (Index i = 0; i < n * n; ++i) {
      copies.data()[i] = static_cast<T>(u[i % n]);
      directions.data()[i] = i % (n + 1) == 0 ? 1 : 0;
    }
    return objective_(copies, directions).inputs.template cast<double>();
  }

 private:
  Objective<T> objective_;
};

using Derivative = std::function<Eigen::MatrixXd(const Eigen::VectorXd&)>;

inline Eigen::VectorXd solve_linear(const Eigen::MatrixXd& A, const Eigen::VectorXd& b) {
  return Eigen::PartialPivLU<Eigen::MatrixXd>(A).solve(b);
}

// Each step is halved until it lowers the residual enough (Armijo).
inline SolverStatus damped_newton(Equation& equation, const Derivative& derivative) {
  while (equation.goes_on()) {
    const Eigen::VectorXd from = equation.u;
    const Eigen::VectorXd step = solve_linear(derivative(from), equation.residual);
    const double before = equation.residual.stableNorm();
    bool fell = false;
    for (double share = 1; !fell && share > 1e-3; share /= 2) {
      equation.move_to(from - share * step);
      fell = equation.status() != SolverStatus::non_finite &&
             equation.residual.stableNorm() <= (1 - share / 10) * before;
    }
    if (fell) continue;
    equation.move_to(from);
    return SolverStatus::stalled;
  }
  return equation.status();
}

// Implicit Euler steps along du/dt = z - G(u), which stays bounded for a coercive G and passes the
// folds at which Newton's method stalls (pseudo-transient continuation). A step is taken back if
// the residual after it is far from its linear prediction.
inline SolverStatus follow_flow(Equation& equation, const Derivative& derivative) {
  double time = 0.1;
  while (equation.goes_on()) {
    const Eigen::VectorXd from = equation.u;
    const Eigen::VectorXd residual = equation.residual;
    Eigen::MatrixXd A = derivative(from);
    A.diagonal().array() += 1 / time;
    const Eigen::VectorXd step = solve_linear(A, residual);
    equation.move_to(from - step);
    const double surprise = largest_entry(equation.residual - step / time);
    if (surprise <= largest_entry(residual) / 2 &&
        step.dot(residual / largest_entry(residual)) > 0) {
      time = std::min(2 * time, 1e12);
    } else {
      time /= 4;
      equation.move_to(from);
    }
    if (time < 1e-12) return SolverStatus::stalled;
  }
  return equation.status();
}

}  // namespace detail

template <detail::IsSquare F, class T, detail::IsSamples Z, detail::IsSamples U>
auto solve_by_newton(const Model<F, T>& model, const Z& z, const U& start,
                     const SolverOptions& options = {}) {
  detail::DerivativeAt<T> derivative(model);
  return detail::solve_from(model, z, start, options, [&](detail::Equation& equation) {
    return detail::damped_newton(equation, std::ref(derivative));
  });
}

// One of the u with G(u) = z. The proof that there is one gives no algorithm, so read the status.
template <detail::IsSquare F, class T, detail::IsSamples Z>
  requires rule::Obeyed<decltype(detail::as_surjection<F>())>
auto preimage(const Model<F, T>& model, const Z& z, const SolverOptions& options = {}) {
  detail::DerivativeAt<T> derivative(model);
  return detail::solve_from(model, z, z, options, [&](detail::Equation& equation) {
    const SolverStatus status = detail::damped_newton(equation, std::ref(derivative));
    return status == SolverStatus::stalled ? detail::follow_flow(equation, std::ref(derivative))
                                           : status;
  });
}

// By the implicit function theorem: with DG(u)' lambda = cotangent, the gradient is lambda for z
// and -lambda' dG/dtheta for the parameters.
template <detail::IsSquare F, class T, class Values, detail::IsSamples C>
PreimageGradient<T> preimage_gradient(const Model<F, T>& model, const Solved<Values>& found,
                                      const C& cotangent) {
  if (!found.ok()) {
    detail::fail("preimage_gradient, row ", found.failed_rows[0],
                 ": expected a converged solution, found the status ",
                 to_string(found.status[found.failed_rows[0]]));
  }
  const detail::Held<T> u = detail::inputs_of(model, found.values, "u");
  const detail::Held<T> seeds = detail::inputs_of(model, cotangent, "cotangent");
  if (seeds.rows != u.rows)
    detail::fail("cotangent: expected ", u.rows, " rows, found ", seeds.rows);
  detail::DerivativeAt<T> derivative(model);
  Batch<T> points(u.rows, u.columns);
  Batch<T> lambda(u.rows, u.columns);
  for (Eigen::Index row = 0; row < u.rows; ++row) {
    const Eigen::VectorXd at = detail::row_of<T>(u, row);
    const Eigen::VectorXd solved =
        detail::solve_linear(derivative(at).transpose(), detail::row_of<T>(seeds, row));
    if (!detail::is_finite(detail::largest_entry(solved))) {
      detail::fail("preimage_gradient, row ", row,
                   ": expected a finite cotangent and an invertible derivative, found a gradient "
                   "that is not finite");
    }
    points.row(row) = at.cast<T>();
    lambda.row(row) = solved.cast<T>();
  }
  const Gradient<T> mean = Objective<T>(model, detail::Pairing{})(points, lambda);
  return {-static_cast<T>(u.rows) * mean.parameters, lambda};
}

}  // namespace leftinv
