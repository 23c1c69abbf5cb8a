// The physics of a problem: one for all rows, or one for each.
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <concepts>
#include <type_traits>
#include <utility>
#include <vector>

#include "leftinv/inverse_problems/measurement.hpp"
#include "leftinv/inverse_problems/noise.hpp"
#include "leftinv/inverse_problems/sensor.hpp"
#include "leftinv/language/properties.hpp"
#include "leftinv/manifold/mapping.hpp"
#include "leftinv/model/arrays.hpp"

namespace leftinv {

namespace detail {

template <class A>
struct OperatorIn {
  using Type = A;
};
template <class A>
struct OperatorIn<std::vector<A>> {
  using Type = A;
};

template <class As>
concept IsOperators = MeasurementPhysics<typename OperatorIn<As>::Type>;

// The space that the operators' type names. It has no size if they are given theirs at run time.
template <class As>
inline constexpr Space measured_space = [] {
  if constexpr (NamesItsSpace<typename OperatorIn<As>::Type>) {
    return OperatorIn<As>::Type::input;
  } else {
    return Space{};
  }
}();

// A vector and an image agree if their sizes do.
constexpr Violation misfit_of(const Space& made, const Space& taken) {
  constexpr Rule rule = Rule::operator_must_take_the_output_of_the_model;
  if (taken.size() == 0) return {};
  if (made.size() != taken.size()) return Violation{rule, made.size(), taken.size()};
  if (made.kind != taken.kind) return {};
  if (made.height != taken.height) return Violation{rule, made.height, taken.height};
  return made.width == taken.width ? Violation{} : Violation{rule, made.width, taken.width};
}

template <class F, class As>
constexpr auto as_measured() {
  return message<misfit_of(output_space<F>, measured_space<As>)>();
}

class Sensors {
 public:
  template <MeasurementPhysics A>
  explicit Sensors(const A& a) : each_{Sensor(a)}, space_(a.input), shared_(true) {}

  template <MeasurementPhysics A>
  explicit Sensors(const std::vector<A>& all) : each_(all.begin(), all.end()), shared_(false) {
    if (all.empty()) fail("operators: expected at least one, found none");
    space_ = all[0].input;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (Planes(all[i].input) != Planes(space_)) {
        fail("operator ", i, ": expected it to take ", Planes(space_),
             ", as the first does, found ", Planes(all[i].input));
      }
      if (each_[i].outputs() == outputs()) continue;
      fail("operator ", i, ": expected ", outputs(), " outputs, as the first has, found ",
           each_[i].outputs());
    }
  }

  // The check that the compiler makes where the operators' type names their space.
  void require_to_take(const Space& made) const {
    if (!misfit_of(made, space_)) return;
    fail("operator: expected it to take the ", Planes(made), " of the prior, found ",
         Planes(space_));
  }

  [[nodiscard]] const Space& space() const { return space_; }
  [[nodiscard]] bool shared() const { return shared_; }
  [[nodiscard]] Index inputs() const { return each_[0].inputs(); }
  [[nodiscard]] Index outputs() const { return each_[0].outputs(); }
  const Sensor& operator[](Index row) const { return each_[shared_ ? 0 : row]; }

  // One row of x for each operator. A column, or an array of rank `rank`, is one sample.
  template <int Rank, class X>
  [[nodiscard]] Batch<double> rows_of(const X& x, Index width, const char* what) const {
    const bool point = is_point<X, Eigen::Dynamic, Rank>() && (width > 1 || !IsEigen<X>);
    Batch<double> rows = finite_rows(hold<double>(x, point, {1, {width}}, what), what);
    if (!shared_ && rows.rows() != std::ssize(each_)) {
      fail(what, ": expected ", each_.size(), " rows, one for each operator, found ", rows.rows());
    }
    return rows;
  }

  // The bound leaves room for an operator that computes in float.
  void check_adjoints() const {
    for (const Sensor& sensor : each_) {
      if (!sensor.is_linear()) continue;
      const double error = sensor.adjoint_error();
      if (is_finite(error) && error < 1e-4) continue;
      fail("operator ", &sensor - each_.data(),
           ": expected `adjoint` to be the transpose of `apply`, found a relative error of ",
           error);
    }
  }

 private:
  std::vector<Sensor> each_;
  Space space_;
  bool shared_;
};

}  // namespace detail

// |<Ax, y> - <x, A'y>| / (|Ax| + |A'y|) at fixed standard normal x and y: of order 1 if the adjoint
// is wrong.
template <MeasurementOperator A>
double adjoint_error(const A& a) {
  return detail::Sensor(a).adjoint_error();
}

// The same for the Jacobian at x.
template <NonlinearOperator A>
double adjoint_error(const A& a, const Eigen::VectorXd& x) {
  return detail::Sensor(a).around(x).adjoint_error();
}

// What the physics gives for each row, with noise.
template <detail::IsOperators As, detail::IsSamples X>
Batch<double> measure(const As& operators, const X& x, const NoiseModel& noise = 0,
                      Seed seed = {}) {
  constexpr int size = detail::eigen_size(detail::measured_space<As>);
  static_assert(detail::may_have_width<X, size>(),
                "a batch has a column for each number that the operator takes");
  const detail::Sensors sensors(operators);
  const Batch<double> rows =
      sensors.rows_of<detail::rank_of(detail::measured_space<As>)>(x, sensors.inputs(), "samples");
  noise.check(rows.rows(), sensors.outputs(), true);
  Batch<double> y(rows.rows(), sensors.outputs());
  Random random(seed, detail::stream_named("noise"));
  for (Eigen::Index row = 0; row < y.rows(); ++row)
    y.row(row) = noise.drawn(sensors[row].apply(rows.row(row)), row, random);
  return y;
}

// What a model gives for each row, with noise.
template <detail::IsModelOrGiven M, detail::IsSamples X>
Batch<double> measure(const M& model, const X& x, const NoiseModel& noise = 0, Seed seed = {}) {
  return measure(measurement::Map<>(model), x, noise, seed);
}

// For each row, the multiple of A'y whose measurement is nearest to y.
template <detail::IsOperators As, detail::IsSamples Y>
Batch<double> back_project(const As& operators, const Y& y) {
  const detail::Sensors sensors(operators);
  const Batch<double> rows = sensors.rows_of<1>(y, sensors.outputs(), "measurements");
  Batch<double> x(rows.rows(), sensors.inputs());
  for (Eigen::Index row = 0; row < x.rows(); ++row) {
    x.row(row) = sensors[row].back_projection(rows.row(row));
  }
  return x;
}

}  // namespace leftinv
