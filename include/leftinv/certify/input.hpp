// Checks on what callers pass in, and its conversion, without rounding, to doubles and integers.
#pragma once

#include <Eigen/Core>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <string_view>
#include <variant>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/certify/options.hpp"
#include "leftinv/certify/rational.hpp"
#include "leftinv/exact/inequalities.hpp"
#include "leftinv/exact/integers.hpp"

namespace leftinv::detail::exact {

using Rows = std::vector<Halfspace<BigInteger>>;

// Code that is linked with -ffast-math, even in a shared library, can make the whole process read
// subnormal numbers as zero. A proof would then be about other weights. So floats are converted by
// their bits, and subnormal doubles are refused in such a process.
inline double exact_double(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  if ((bits >> 23 & 0xff) != 0) return static_cast<double>(value);
  const double size = (bits & 0x7fffff) * 0x1p-149;
  return bits >> 31 != 0 ? -size : size;
}

inline void require_no_flushed_entry(const Eigen::MatrixXd& matrix) {
  const volatile double least = std::numeric_limits<double>::denorm_min();
  if (least > 0) return;
  for (Eigen::Index k = 0; k < matrix.size(); ++k) {
    const auto bits = std::bit_cast<std::uint64_t>(matrix(k));
    if ((bits >> 52 & 0x7ff) != 0 || bits << 1 == 0) continue;
    fail("certificates: expected no subnormal double, since this process reads them as zero ",
         "(is it linked with -ffast-math?), found one at (", k % matrix.rows(), ", ",
         k / matrix.rows(), ")");
  }
}

inline Eigen::MatrixXd exact_doubles(const Eigen::MatrixXf& floats) {
  Eigen::MatrixXd doubles(floats.rows(), floats.cols());
  for (Eigen::Index k = 0; k < floats.size(); ++k) doubles(k) = exact_double(floats(k));
  return doubles;
}

inline Eigen::MatrixXd exact_doubles(Eigen::MatrixXd doubles) {
  require_no_flushed_entry(doubles);
  return doubles;
}

// The expression is evaluated in its own precision first, as it would be if it were stored.
template <class Derived>
Eigen::MatrixXd widened(const Eigen::MatrixBase<Derived>& matrix) {
  using Scalar = typename Derived::Scalar;
  static_assert(std::same_as<Scalar, float> || std::same_as<Scalar, double>,
                "certificates take matrices of float or double");
  return exact_doubles(Eigen::MatrixX<Scalar>(matrix));
}

inline void require_finite(std::string_view name, const Eigen::MatrixXd& matrix) {
  if (matrix.size() == 0) {
    fail(name, ": expected some entries, found the shape ", matrix.rows(), " x ", matrix.cols());
  }
  for (Eigen::Index j = 0; j < matrix.cols(); ++j) {
    for (Eigen::Index i = 0; i < matrix.rows(); ++i) {
      if (is_finite(matrix(i, j))) continue;
      fail(name, ": expected a finite number at (", i, ", ", j, "), found ", matrix(i, j));
    }
  }
}

// A row or a column of the given length.
inline Eigen::VectorXd checked_vector(std::string_view name, const Eigen::MatrixXd& vector,
                                      Eigen::Index length) {
  if (vector.size() != length || (vector.rows() != 1 && vector.cols() != 1)) {
    fail(name, ": expected a vector of length ", length, ", found the shape ", vector.rows(), " x ",
         vector.cols());
  }
  require_finite(name, vector);
  require_no_flushed_entry(vector);
  return Eigen::Map<const Eigen::VectorXd>(vector.data(), length);
}

inline void require_valid(const InputDomain& domain, Eigen::Index n) {
  if (const auto* box = std::get_if<Box>(&domain)) {
    checked_vector("low corner of the box", box->low, n);
    checked_vector("high corner of the box", box->high, n);
    for (Eigen::Index i = 0; i < n; ++i) {
      if (box->low[i] < box->high[i]) continue;
      fail("box: expected low < high at ", i, ", found ", box->low[i], " and ", box->high[i]);
    }
  } else if (const auto* ball = std::get_if<Ball>(&domain)) {
    checked_vector("centre of the ball", ball->centre, n);
    if (!is_finite(ball->radius) || ball->radius <= 0) {
      fail("ball: expected a positive finite radius, found ", ball->radius);
    }
  }
}

// Each (w_j, b_j) times a power of two of its own, which changes no sign and no rank.
inline Rows integer_rows(const Eigen::MatrixXd& W, const Eigen::VectorXd& b) {
  Rows rows;
  std::vector<double> row(W.cols() + 1);
  for (Eigen::Index j = 0; j < W.rows(); ++j) {
    for (Eigen::Index i = 0; i < W.cols(); ++i) row[i] = W(j, i);
    row.back() = b[j];
    rows.emplace_back(to_integers<BigInteger>(row));
  }
  return rows;
}

// The exponent of a power of two near the largest entry.
inline int binary_scale(const Eigen::MatrixXd& matrix) {
  const double largest = matrix.cwiseAbs().maxCoeff();
  return largest > 0 ? std::ilogb(largest) : 0;
}

inline Eigen::MatrixXd times_power_of_two(const Eigen::MatrixXd& matrix, int exponent) {
  return matrix.unaryExpr([=](double value) { return std::ldexp(value, exponent); });
}

}  // namespace leftinv::detail::exact
