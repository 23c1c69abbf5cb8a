// Factorisations of positive semidefinite matrices. They throw where Eigen would go on with NaN.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "leftinv/kernel_methods/points.hpp"
#include "leftinv/model/cholesky.hpp"
#include "leftinv/runtime/factorisations.hpp"

namespace leftinv {

struct Spectrum {
  Eigen::VectorXd values;  // descending; those within rounding of 0 are 0
  RowMatrix vectors;       // orthonormal columns, each with its largest entry positive
};

namespace detail {

// What rounding can leave of a zero, in a matrix of this size whose largest eigenvalue is 1.
inline double rounding_floor(Eigen::Index size) {
  return 4 * static_cast<double>(size) * std::numeric_limits<double>::epsilon();
}

inline void require_symmetric(const RowMatrix& a, const char* place) {
  if (a.rows() != a.cols() || a.rows() == 0) {
    fail(place, ": expected a square matrix, found ", a.rows(), " x ", a.cols());
  }
  require_finite(a, place, "entries");
  const double tolerance = 1e-5 * a.cwiseAbs().maxCoeff();
  for (Eigen::Index i = 0; i < a.rows(); ++i) {
    for (Eigen::Index j = 0; j < i; ++j) {
      if (std::abs(a(i, j) - a(j, i)) <= tolerance) continue;
      fail(place, ": expected a symmetric matrix, found ", a(i, j), " in row ", i, ", column ", j,
           " against ", a(j, i));
    }
  }
}

// Small eigenvalues are left as they were computed, unless they are negative. `scale` is the size
// of the numbers that `a` was computed from, if larger than its own.
inline Spectrum raw_spectrum(const RowMatrix& a, bool with_vectors, const char* place,
                             double scale = 0) {
  require_symmetric(a, place);
  Eigen::MatrixXd vectors = a;
  Eigen::VectorXd values(a.rows());
  if (!factorisations().symmetric_eigen(a.rows(), vectors.data(), values.data(), with_vectors)) {
    fail(place, ": the eigendecomposition of a ", a.rows(), " x ", a.rows(), " matrix failed");
  }
  Spectrum result{values.reverse(), {}};
  scale = std::max(scale, result.values[0]);
  // Loose enough for matrices that were computed in float.
  if (result.values[a.rows() - 1] < -1e-4 * scale) {
    fail(place, ": expected a positive semidefinite matrix, found the eigenvalue ",
         result.values[a.rows() - 1]);
  }
  result.values = result.values.cwiseMax(0);
  if (!with_vectors) return result;
  result.vectors.resize(a.rows(), a.rows());
  for (Eigen::Index j = 0; j < a.rows(); ++j) {
    const auto vector = vectors.col(a.rows() - 1 - j);
    result.vectors.col(j) = (vector.maxCoeff() >= -vector.minCoeff() ? 1.0 : -1.0) * vector;
  }
  return result;
}

// Of descending eigenvalues.
inline Eigen::VectorXd without_noise(Eigen::VectorXd values, double scale = 0) {
  const double floor = rounding_floor(values.size()) * std::max(scale, values[0]);
  for (double& value : values) {
    if (value <= floor) value = 0;
  }
  return values;
}

// Whether the matrix with these descending eigenvalues, plus alpha I, is singular to rounding.
inline bool is_singular(const Eigen::VectorXd& values, double alpha) {
  return !(values[values.size() - 1] + alpha > rounding_floor(values.size()) * values[0]);
}

inline Spectrum spectrum_of(const RowMatrix& a, bool with_vectors, const char* place,
                            double scale = 0) {
  Spectrum result = raw_spectrum(a, with_vectors, place, scale);
  result.values = without_noise(result.values, scale);
  return result;
}

// A^+ B, for the matrix A that has this spectrum.
inline RowMatrix pseudo_solve(const Spectrum& a, const RowMatrix& b) {
  const Eigen::VectorXd inverse = (a.values.array() > 0).select(a.values.cwiseInverse(), 0);
  return times(a.vectors, inverse.asDiagonal() * times(transposed(a.vectors), b));
}

[[noreturn]] inline void fail_singular(const char* place, double alpha) {
  fail(place,
       ": expected a positive definite system, found it singular to rounding at alpha = ", alpha,
       ". Raise alpha, or centre and scale the inputs");
}

// Of a + diag(shifts), in the memory of a; nothing if that is singular to rounding. `scale` is as
// for raw_spectrum.
inline std::optional<CholeskyFactor> factor_shifted(RowMatrix a, const Eigen::VectorXd& shifts,
                                                    double scale = 0) {
  const double size = std::max(scale, a.diagonal().maxCoeff() + shifts.minCoeff());
  const double floor = rounding_floor(a.rows()) * size;
  a.diagonal() += shifts;
  CholeskyFactor factor(std::move(a));
  if (!factor.ok() || !(factor.pivots() > floor).all()) return {};
  return factor;
}

inline RowMatrix solve_columns(const CholeskyFactor& factor, RowMatrix b) {
  for (auto column : b.colwise()) column = factor.solve(column);
  return b;
}

}  // namespace detail

// Of a Gram matrix or a covariance.
template <class K>
Spectrum spectrum(const Eigen::MatrixBase<K>& matrix) {
  return detail::spectrum_of(matrix.template cast<double>(), true, "spectrum");
}

}  // namespace leftinv
