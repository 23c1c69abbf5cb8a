// Physics from any function, such as the solver of an equation. It needs no derivatives.
#pragma once

#include <Eigen/Core>
#include <functional>
#include <utility>

#include "leftinv/inverse_problems/physics/takes.hpp"

namespace leftinv::measurement {

// Several threads may call the function at once. Where it has no answer it may return NaN.
class Solver : public detail::Takes<detail::GivenSpace> {
  using Vector = Eigen::VectorXd;

 public:
  static constexpr bool is_black_box = true;

  // solve(field) gives `outputs` numbers.
  Solver(const Space& space, Eigen::Index outputs, std::function<Vector(const Vector&)> solve)
      : Takes(space), outputs_(outputs), solve_(std::move(solve)) {
    if (outputs < 1) detail::fail("Solver: expected at least one output, found ", outputs);
    if (solve_ == nullptr) detail::fail("Solver: expected a function, found none");
  }

  // solve(field, coefficients). This physics takes a field followed by its coefficients.
  Solver(const Space& space, Eigen::Index outputs, Eigen::Index coefficients,
         const std::function<Vector(const Vector&, const Vector&)>& solve)
      : Solver(detail::followed_by(space.size(), coefficients), outputs, [=](const Vector& x) {
          return solve(x.head(x.size() - coefficients), x.tail(coefficients));
        }) {
    if (solve == nullptr) detail::fail("Solver: expected a function, found none");
  }

  [[nodiscard]] Eigen::Index outputs() const { return outputs_; }

  [[nodiscard]] Vector apply(const Vector& x) const {
    detail::require_length(x, input.size(), "apply");
    Vector y = solve_(x);
    detail::require_length(y, outputs_, "Solver, result of the function");
    return y;
  }

 private:
  Eigen::Index outputs_;
  std::function<Vector(const Vector&)> solve_;
};

}  // namespace leftinv::measurement
