// Seeded inputs for the laws, and comparisons with finite differences.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <vector>

#include "leftinv/base/finite.hpp"
#include "leftinv/graph/support.hpp"
#include "leftinv/model/model.hpp"

namespace leftinv::detail::laws {

using Matrix = Batch<double>;

template <class T = double>
Batch<T> normal(Eigen::Index rows, Eigen::Index columns, int seed = 0) {
  Random random{Seed{seed}, 99};
  Batch<T> numbers(rows, columns);
  for (Eigen::Index i = 0; i < numbers.size(); ++i)
    numbers.data()[i] = static_cast<T>(random.normal());
  return numbers;
}

template <class X>
Batch<double> widened(const X& x) {
  Batch<double> wide(x.rows(), x.cols());
  for (Eigen::Index i = 0; i < x.rows(); ++i) {
    for (Eigen::Index j = 0; j < x.cols(); ++j) wide(i, j) = x(i, j);
  }
  return wide;
}

inline constexpr double never = std::numeric_limits<double>::infinity();

// |found - expected| / (1 + |expected|), and infinite for a NaN.
inline double gap(double found, double expected) {
  if (found == expected) return 0;
  const double relative = std::abs(found - expected) / (1 + std::abs(expected));
  return is_finite(relative) ? relative : never;
}

// The largest gap, and infinite for other shapes.
template <class A, class B>
double difference(const A& found, const B& expected) {
  const Batch<double> a = widened(found);
  const Batch<double> b = widened(expected);
  if (a.rows() != b.rows() || a.cols() != b.cols()) return never;
  double largest = 0;
  for (Eigen::Index i = 0; i < a.size(); ++i) {
    largest = std::max(largest, gap(a.data()[i], b.data()[i]));
  }
  return largest;
}

template <class F, class T>
void perturb(Model<F, T>& model, double deviation, int seed = 0) {
  Random random{Seed{seed}, 98};
  std::vector<T> theta(model.parameters().begin(), model.parameters().end());
  for (T& number : theta) number += static_cast<T>(deviation * random.normal());
  model.set_parameters(theta);
}

// Normal numbers, bent into the space's domain.
inline Batch<double> inputs_for(const Space& space, const Grid& grid, int rows, double spread = 1) {
  Batch<double> x = spread * normal(rows, space.channels * sites_of(space, grid), 3);
  for (Eigen::Index i = 0; i < x.cols(); ++i) {
    const auto [low, high, low_open, high_open] = Supports<double>(space, x.cols()).domain(i);
    for (double& v : x.col(i)) {
      if (std::isfinite(low) && std::isfinite(high)) {
        v = low + (high - low) / (1 + std::exp(-v));
      } else if (std::isfinite(low) || std::isfinite(high)) {
        v = std::isfinite(low) ? low + std::exp(v / 2) : high - std::exp(v / 2);
      }
    }
  }
  return x;
}

inline bool lies_in(const Space& space, const Batch<double>& y) {
  for (Eigen::Index i = 0; i < y.cols(); ++i) {
    const Interval domain = Supports<double>(space, y.cols()).domain(i);
    if (y.col(i).minCoeff() < domain.low || y.col(i).maxCoeff() > domain.high) return false;
  }
  return true;
}

// How far the distances between neighbouring rows, and between close ones, break the bounds.
inline double stretch_error(const std::function<Matrix(const Matrix&)>& forward, const Matrix& x,
                            const Stretch& bounds) {
  const Eigen::Index rows = x.rows();
  Matrix other(rows, x.cols());
  for (Eigen::Index i = 0; i < rows; ++i)
    other.row(i) = x.row(i) + (i % 2 == 0 ? 1 : 1e-3) * (x.row((i + 1) % rows) - x.row(i));
  const Matrix gaps = forward(other) - forward(x);
  double worst = 0;
  for (Eigen::Index i = 0; i < rows; ++i) {
    const double ratio = gaps.row(i).norm() / (other.row(i) - x.row(i)).norm();
    worst = std::max(worst, gap(ratio, std::clamp(ratio, bounds.lower, bounds.upper)));
  }
  return worst;
}

// Of the Jacobian at the row x. By Gram-Schmidt, |det| is the product of the rows' remaining
// lengths.
inline double numerical_log_det(const std::function<Matrix(const Matrix&)>& forward,
                                const Matrix& x) {
  const Eigen::Index n = x.cols();
  const Matrix steps = 1e-6 * Matrix::Identity(n, n);
  Matrix J = (forward(x.replicate(n, 1) + steps) - forward(x.replicate(n, 1) - steps)) / 2e-6;
  double log_det = 0;
  for (Eigen::Index i = 0; i < n; ++i) {
    log_det += std::log(J.row(i).norm());
    J.row(i).normalize();
    for (Eigen::Index j = i + 1; j < n; ++j) J.row(j) -= J.row(j).dot(J.row(i)) * J.row(i);
  }
  return log_det;
}

// Against central differences along random directions, and so in every entry.
inline double gradient_error(const std::function<double(const Matrix&)>& value, const Matrix& at,
                             const Matrix& gradient) {
  double largest = 0;
  for (int trial = 0; trial < 2 && at.size() > 0; ++trial) {
    const Matrix step = 1e-7 * normal(at.rows(), at.cols(), 50 + trial);
    const double slope = (value(at + step) - value(at - step)) / 2e-7;
    largest = std::max(largest, gap(gradient.cwiseProduct(step).sum() / 1e-7, slope));
  }
  return largest;
}

}  // namespace leftinv::detail::laws
