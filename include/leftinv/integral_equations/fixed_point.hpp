// G(u) = z by the iteration u <- u - W^-1 (G(u) - z) from zero. Where it is a contraction with
// constant rho, u lies within |W^-1 (G(u) - z)| / (1 - rho) of the solution (Banach).
#pragma once

#include "leftinv/integral_equations/certificate.hpp"
#include "leftinv/integral_equations/solved.hpp"
#include "leftinv/operators/lone_operator.hpp"

namespace leftinv {
namespace detail {

// The bound needs a ball around u on which the contraction holds. It takes the computed residual,
// and allows a few units of `epsilon` for its rounding.
inline SolverStatus iterate(Equation& equation, const LocalInverse& W_inverse,
                            const OperatorBounds& bounds, double radius, double epsilon) {
  equation.move_to(Eigen::VectorXd::Zero(equation.z.size()));
  while (equation.goes_on()) equation.move_to(equation.u - W_inverse(equation.residual));
  if (bounds.contraction < 1 && equation.status() != SolverStatus::non_finite) {
    const double rounding = 8 * epsilon * (largest_entry(equation.z) + largest_entry(equation.u));
    const double error = largest_entry(W_inverse(equation.residual)) / (1 - bounds.contraction) +
                         rounding * bounds.inverse_lipschitz;
    if (largest_entry(equation.u) + error <= radius) equation.error_bound = error;
  }
  return equation.status();
}

}  // namespace detail

template <detail::IsDenseOperator F, class T, detail::IsSamples Z>
auto solve_by_fixed_point(const Model<F, T>& model, const Z& z, const Within& ball = {},
                          const SolverOptions& options = {}) {
  using Placed = detail::LoneLayer<F>;
  static_assert(Placed::Form::local != detail::Local::absent, "the iteration needs a Wu term");
  const detail::Network<T>& network = detail::Access::network(model);
  const detail::GivenOperator<T> given(network, network.outline().layers[0], Placed::Form::local);
  const OperatorBounds bounds = given.template bounds<Placed>(detail::checked_radius(ball));
  return detail::solve_from(model, z, z, options, [&](detail::Equation& equation) {
    return detail::iterate(equation, given.local_inverse(), bounds, ball.radius,
                           std::numeric_limits<T>::epsilon());
  });
}

}  // namespace leftinv
