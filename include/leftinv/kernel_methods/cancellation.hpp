// Far from the origin, the values of a kernel such as x . y agree in their leading digits, and the
// methods work with what is left. Where a shift changes no answer it is made; elsewhere a result
// that rounding may have decided is refused.
#pragma once

#include <cmath>
#include <limits>

#include "leftinv/kernel_methods/kernel.hpp"

namespace leftinv::detail {

// The largest share of a result that may be rounding error.
inline constexpr double tolerated_noise = 1e-3;

[[noreturn]] inline void fail_cancelled(const char* place, double largest) {
  fail(place, ": expected kernel values whose differences survive rounding, found values up to ",
       largest, " that cancel. Centre and scale the inputs");
}

// Whether those above 0 differ by more than this ratio.
inline bool has_mixed_units(const Eigen::ArrayXd& sizes, double ratio) {
  return (sizes > 0 && ratio * sizes < sizes.maxCoeff()).any();
}

[[noreturn]] inline void fail_mixed_units(const char* place) {
  fail(place,
       ": expected columns of similar sizes for a fit of least norm, found some that are lost ",
       "in the rounding of others. Scale the inputs");
}

inline bool are_all_alike(const RowMatrix& x) {
  for (Eigen::Index i = 1; i < x.rows(); ++i) {
    if (x.row(i) != x.row(0)) return false;
  }
  return true;
}

// The variance of the samples in the kernel's space must keep six digits.
inline void require_told_apart(const RowMatrix& k, const RowMatrix& x, const char* place) {
  const double largest = k.diagonal().maxCoeff();
  const double variance = (k.diagonal().array() - k(0, 0)).mean() - (k.array() - k(0, 0)).mean();
  if (variance < 1e-10 * largest && !are_all_alike(x)) fail_cancelled(place, largest);
}

// Whether rounding leaves K c accurate beside targets of this size, for entries of K up to
// `largest`.
inline bool survives_rounding(const Eigen::VectorXd& c, double largest, double target_size) {
  return std::numeric_limits<double>::epsilon() * largest * c.stableNorm() <=
         tolerated_noise * target_size;
}

// A kernel a x . y + b, with coefficients that add up to 0, gives the same function from any
// origin. So each column that lies far from 0 is measured from its mean. Returns the origin, if it
// moved.
inline Eigen::RowVectorXd move_origin(const AnyKernel& kernel, RowMatrix& x) {
  if (kernel.polynomial_degree() != 1) return {};
  Eigen::RowVectorXd origin = Eigen::RowVectorXd::Zero(x.cols());
  for (Eigen::Index j = 0; j < x.cols(); ++j) {
    const double mean = x(0, j) + (x.col(j).array() - x(0, j)).mean();
    if (std::abs(mean) > 100 * (x.col(j).maxCoeff() - x.col(j).minCoeff())) origin[j] = mean;
  }
  if (origin.isZero(0)) return {};
  x.rowwise() -= origin;
  return origin;
}

}  // namespace leftinv::detail
