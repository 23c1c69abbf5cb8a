// ln p(x) up to a constant, from an ordinary function that is called on numbers and never traced.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

#include "leftinv/base/batch.hpp"
#include "leftinv/base/error.hpp"
#include "leftinv/runtime/density.hpp"

namespace leftinv {
namespace detail {

template <class Function>
concept GivesValue = std::is_invocable_r_v<double, Function&, const Eigen::VectorXd&>;
template <class Function>
concept GivesGradient =
    std::is_invocable_r_v<double, Function&, const Eigen::VectorXd&, Eigen::VectorXd&>;
template <class Function>
concept GivesBatch =
    std::is_invocable_v<Function&, const Batch<double>&, Eigen::VectorXd&, Batch<double>&>;

inline void copy_result(const auto& from, Index rows, Index columns, double* to, const char* what) {
  if (from.rows() != rows || from.cols() != columns) {
    fail("the log-density, ", what, ": expected ", rows, " x ", columns, " numbers, found ",
         from.rows(), " x ", from.cols());
  }
  std::copy_n(from.data(), from.size(), to);
}

template <class Function>
DensityFunction density_function(Index n, Function function) {
  return [n, function = std::move(function)](Index rows, const double* x, double* values,
                                             double* gradients) mutable {
    if constexpr (GivesBatch<Function>) {
      const Batch<double> points = Eigen::Map<const Batch<double>>(x, rows, n);
      Eigen::VectorXd found = Eigen::VectorXd::Zero(rows);
      Batch<double> slopes = Batch<double>::Zero(rows, n);
      function(points, found, slopes);
      copy_result(found, rows, 1, values, "values");
      if (gradients != nullptr) copy_result(slopes, rows, n, gradients, "gradients");
    } else {
      if (!GivesGradient<Function> && gradients != nullptr)
        fail("the log-density: expected a function of (x, gradient), found one of x alone");
      Eigen::VectorXd point(n);
      Eigen::VectorXd slope;
      for (Index row = 0; row < rows; ++row) {
        std::copy_n(x + row * n, n, point.data());
        if constexpr (GivesGradient<Function>) {
          slope.setZero(n);
          values[row] = function(std::as_const(point), slope);
          if (gradients != nullptr) copy_result(slope, n, 1, gradients + row * n, "gradient");
        } else {
          values[row] = function(std::as_const(point));
        }
      }
    }
  };
}

}  // namespace detail

class LogDensity {
 public:
  // The function is one of these. Gradients arrive as zeros, in the right size.
  //   double(const VectorXd& x, VectorXd& gradient)
  //   void(const Batch<double>& x, VectorXd& values, Batch<double>& gradients)
  //   double(const VectorXd& x), which serves only for importance sampling
  template <class Function>
    requires detail::GivesBatch<Function> || detail::GivesGradient<Function> ||
             detail::GivesValue<Function>
  LogDensity(Eigen::Index size, Function function)
      : density_(detail::everywhere(size, detail::density_function(size, std::move(function)))) {}

  explicit LogDensity(detail::Density density) : density_(std::move(density)) {}

  // 0 inside the box. An end may be infinite.
  [[nodiscard]] static LogDensity uniform(const std::vector<double>& low,
                                          const std::vector<double>& high) {
    return LogDensity(detail::everywhere(std::ssize(low))).within(low, high);
  }

  // The same inside the box, and minus infinity outside, where the function is never called.
  [[nodiscard]] LogDensity within(const std::vector<double>& low,
                                  const std::vector<double>& high) const {
    if (std::ssize(low) != size() || std::ssize(high) != size()) {
      detail::fail("bounds: expected ", size(), " lower and upper ends, found ", low.size(),
                   " and ", high.size());
    }
    detail::Density inner = density_;
    for (std::size_t k = 0; k < low.size(); ++k) {
      inner.low[k] = std::max(low[k], inner.low[k]);
      inner.high[k] = std::min(high[k], inner.high[k]);
      if (inner.low[k] < inner.high[k]) continue;
      detail::fail("bounds, coordinate ", k, ": expected a lower end below the upper one, found ",
                   inner.low[k], " and ", inner.high[k]);
    }
    return LogDensity(std::move(inner));
  }

  [[nodiscard]] Eigen::Index size() const { return density_.size(); }

  // At each row.
  [[nodiscard]] Eigen::VectorXd operator()(const Batch<double>& x) const { return at(x, nullptr); }
  Eigen::VectorXd operator()(const Batch<double>& x, Batch<double>& gradients) const {
    gradients.resize(x.rows(), x.cols());
    return at(x, gradients.data());
  }

  friend const detail::Density& density_of(const LogDensity& own) { return own.density_; }

 private:
  Eigen::VectorXd at(const Batch<double>& x, double* gradients) const {
    if (x.cols() != size())
      detail::fail("the log-density: expected ", size(), " numbers in each row, found ", x.cols());
    Eigen::VectorXd values(x.rows());
    density_(x.rows(), x.data(), values.data(), gradients);
    return values;
  }

  detail::Density density_;
};

}  // namespace leftinv
