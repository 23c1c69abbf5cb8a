// One map from vectors to vectors with its type erased, and with its Jacobians.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <utility>

#include "leftinv/inverse_problems/covariance.hpp"
#include "leftinv/inverse_problems/differences.hpp"
#include "leftinv/inverse_problems/physics/concepts.hpp"
#include "leftinv/inverse_problems/physics/takes.hpp"

namespace leftinv::detail {

// It refers to the operator, and so does what `around` returns.
class Sensor {
 public:
  using Vector = Eigen::VectorXd;
  using Function = std::function<Vector(const Vector&)>;
  using Jacobians = std::function<Sensor(const Vector&)>;

  // A linear map.
  Sensor(Index inputs, Index outputs, Function apply, Function adjoint)
      : inputs_(inputs),
        outputs_(outputs),
        apply_(std::move(apply)),
        adjoint_(std::move(adjoint)) {}

  template <MeasurementPhysics A>
  explicit Sensor(const A& a)
      : inputs_(a.input.size()),
        outputs_(a.outputs()),
        apply_([&a](const Vector& x) -> Vector { return a.apply(x); }) {
    if (outputs_ < 1) fail("operator: expected at least one output, found ", outputs_);
    if constexpr (MeasurementOperator<A>) {
      adjoint_ = [&a](const Vector& y) -> Vector { return a.adjoint(y); };
    } else if constexpr (NonlinearOperator<A>) {
      around_ = [&a](const Vector& x) {
        return Sensor(
            x.size(), a.outputs(),
            [&a, x](const Vector& v) -> Vector { return a.derivative(x, v); },
            [&a, x](const Vector& w) -> Vector { return a.adjoint(x, w); });
      };
    }
  }

  static Sensor nonlinear(Index inputs, Index outputs, Function apply, Jacobians around) {
    Sensor made(inputs, outputs, std::move(apply), nullptr);
    made.around_ = std::move(around);
    return made;
  }

  // The linear map whose matrix has these rows as its columns.
  static Sensor of_columns(Batch<double> columns) {
    const auto held = std::make_shared<const Batch<double>>(std::move(columns));
    Sensor made(
        held->rows(), held->cols(), [held](const Vector& x) { return combined_rows(*held, x); },
        [held](const Vector& y) { return row_products(*held, y); });
    made.columns_ = held;
    return made;
  }

  [[nodiscard]] Index inputs() const { return inputs_; }
  [[nodiscard]] Index outputs() const { return outputs_; }
  [[nodiscard]] bool is_linear() const { return adjoint_ != nullptr; }
  [[nodiscard]] bool is_black_box() const { return !is_linear() && around_ == nullptr; }

  // The Jacobian at x.
  [[nodiscard]] Sensor around(const Vector& x) const {
    if (is_linear()) return *this;
    if (!is_black_box()) return around_(x);
    const double unit = unit_ > 0 ? unit_ : (x.isZero(0) ? 1 : x.cwiseAbs().maxCoeff());
    return of_columns(slopes_by_differences([&](const Vector& at) { return apply(at); }, x, unit));
  }

  // x -> this(inner(x)). `unit` is the usual size of an entry of x, or 0 if that is not known.
  [[nodiscard]] Sensor after(const Sensor& inner, double unit = 0) const {
    const auto parts = std::make_shared<const std::pair<Sensor, Sensor>>(*this, inner);
    Sensor both(
        inner.inputs_, outputs_,
        [parts](const Vector& x) { return parts->first.apply(parts->second.apply(x)); }, nullptr);
    both.unit_ = unit;
    if (is_linear() && inner.is_linear()) {
      both.adjoint_ = [parts](const Vector& y) {
        return parts->second.adjoint(parts->first.adjoint(y));
      };
    } else if (!is_black_box() && !inner.is_black_box()) {
      both.around_ = [parts](const Vector& x) {
        const auto& [last, first] = *parts;
        return (last.is_linear() ? last : last.around(first.apply(x))).after(first.around(x));
      };
    }
    return both;
  }

  [[nodiscard]] Vector apply(const Vector& x) const {
    Vector y = apply_(x);
    require_length(y, outputs_, "operator, result of apply");
    return y;
  }

  [[nodiscard]] Vector adjoint(const Vector& y) const {
    if (!is_linear()) fail("operator: expected a linear one, found a nonlinear one");
    Vector x = adjoint_(y);
    require_length(x, inputs_, "operator, result of adjoint");
    return x;
  }

  // A applied to each row.
  [[nodiscard]] Batch<double> apply_to_rows(const Batch<double>& rows) const {
    Batch<double> result(rows.rows(), outputs_);
    for (Index i = 0; i < rows.rows(); ++i) result.row(i) = apply(rows.row(i));
    return result;
  }

  // A' applied to each row.
  [[nodiscard]] Batch<double> adjoint_of_rows(const Batch<double>& rows) const {
    if (columns_ != nullptr) return products_of_rows(rows, *columns_);
    Batch<double> result(rows.rows(), inputs_);
    for (Index i = 0; i < rows.rows(); ++i) result.row(i) = adjoint(rows.row(i));
    return result;
  }

  // The same linear map as a matrix, from a product for each input or each output.
  [[nodiscard]] Sensor stored() const {
    Batch<double> columns(inputs_, outputs_);
    if (inputs_ <= outputs_) {
      for (Index i = 0; i < inputs_; ++i) columns.row(i) = apply(Vector::Unit(inputs_, i));
    } else {
      for (Index j = 0; j < outputs_; ++j) columns.col(j) = adjoint(Vector::Unit(outputs_, j));
    }
    return of_columns(std::move(columns));
  }

  // AA', or A'A if that is smaller.
  [[nodiscard]] Batch<double> gram() const {
    if (columns_ != nullptr) {
      if (inputs_ < outputs_) return products_of_rows(*columns_, *columns_);
      const Batch<double> rows = columns_->transpose();
      return products_of_rows(rows, rows);
    }
    const Index side = std::min(inputs_, outputs_);
    Batch<double> products(side, side);
    for (Index k = 0; k < side; ++k) {
      const Vector unit = Vector::Unit(side, k);
      products.row(k) = side == outputs_ ? apply(adjoint(unit)) : adjoint(apply(unit));
    }
    return products;
  }

  // The multiple of A'y whose measurement is nearest to y.
  [[nodiscard]] Vector back_projection(const Vector& y) const {
    const Vector x = adjoint(y);
    const double size = apply(x).squaredNorm();
    return x * (size > 0 ? x.squaredNorm() / size : 0);
  }

  [[nodiscard]] double adjoint_error() const {
    Random random(Seed{}, stream_named("adj"));
    const Vector x = white_noise(inputs_, 1, random);
    const Vector y = white_noise(outputs_, 1, random);
    const Vector there = apply(x);
    const Vector back = adjoint(y);
    const double size = there.norm() + back.norm();
    return size == 0 ? 0 : std::abs(there.dot(y) - x.dot(back)) / size;
  }

 private:
  Index inputs_;
  Index outputs_;
  Function apply_;
  Function adjoint_;  // of a linear map
  Jacobians around_;  // of a nonlinear one that has derivatives
  double unit_ = 0;
  std::shared_ptr<const Batch<double>> columns_;  // if it is stored
};

}  // namespace leftinv::detail
