// What the physics of a problem is: a map from the flattened samples of the space `input` to
// `outputs()` numbers. Several threads may call it at once.
#pragma once

#include <Eigen/Core>
#include <concepts>
#include <type_traits>

#include "leftinv/language/space.hpp"

namespace leftinv {
namespace detail {

template <class A>
concept GivesMeasurements = requires(const A& a, const Eigen::VectorXd& x) {
  { a.input } -> std::convertible_to<Space>;
  { a.outputs() } -> std::convertible_to<Eigen::Index>;
  { a.apply(x) } -> std::convertible_to<Eigen::VectorXd>;
};

template <class A>
concept NamesItsSpace = std::is_pointer_v<decltype(&A::input)>;

}  // namespace detail

// A linear map.
template <class A>
concept MeasurementOperator =
    detail::GivesMeasurements<A> && requires(const A& a, const Eigen::VectorXd& y) {
      { a.adjoint(y) } -> std::convertible_to<Eigen::VectorXd>;
    };

// With its Jacobian J at x, derivative(x, v) is J v and adjoint(x, w) is J'w.
template <class A>
concept NonlinearOperator =
    detail::GivesMeasurements<A> && requires(const A& a, const Eigen::VectorXd& x) {
      { a.derivative(x, x) } -> std::convertible_to<Eigen::VectorXd>;
      { a.adjoint(x, x) } -> std::convertible_to<Eigen::VectorXd>;
    };

// It has only values, and says so. Its derivatives are taken by differences.
template <class A>
concept BlackBoxOperator = detail::GivesMeasurements<A> && A::is_black_box;

template <class A>
concept MeasurementPhysics = MeasurementOperator<A> || NonlinearOperator<A> || BlackBoxOperator<A>;

}  // namespace leftinv
