// The linear, polynomial and RBF kernels.
#pragma once

#include <cmath>
#include <cstddef>
#include <string>

#include "leftinv/formula/functions.hpp"
#include "leftinv/kernel_methods/kernel.hpp"
#include "leftinv/random/variance.hpp"
#include "leftinv/runtime/in_place.hpp"

namespace leftinv {
namespace detail {

inline void exponentiate(RowMatrix& a) {
  apply_in_place<Operation<Op::exp>>({a.data(), static_cast<std::size_t>(a.size())});
}

// |x|^2 + |y|^2 - 2 x . y is used only where it keeps 13 digits, and differences elsewhere.
inline RowMatrix rbf_block(const RowMatrix& x, const RowMatrix& y, double gamma) {
  RowMatrix values = inner_products(x, y);
  const Eigen::VectorXd y_sizes = y.rowwise().squaredNorm();
  for (Eigen::Index i = 0; i < x.rows(); ++i) {
    const double x_size = x.row(i).squaredNorm();
    for (Eigen::Index j = 0; j < y.rows(); ++j) {
      const double sizes = x_size + y_sizes[j];
      double distance = sizes - 2 * values(i, j);
      if (!(distance > 1e-2 * sizes)) distance = (x.row(i) - y.row(j)).squaredNorm();
      values(i, j) = -gamma * distance;
    }
  }
  exponentiate(values);
  return values;
}

}  // namespace detail

// x . y
class LinearKernel : public Kernel<LinearKernel> {
 public:
  static RowMatrix block(const RowMatrix& x, const RowMatrix& y) {
    return detail::inner_products(x, y);
  }
  static std::string name() { return "LinearKernel"; }
  static double polynomial_degree() { return 1; }
};

// (gamma x . y + offset)^degree
class PolynomialKernel : public Kernel<PolynomialKernel> {
 public:
  PolynomialKernel(int degree, Gamma gamma, double offset)
      : degree_(degree), gamma_(gamma.value), offset_(offset) {
    if (degree < 1) detail::fail("PolynomialKernel: expected a degree >= 1, found ", degree);
    detail::require_positive(gamma_, "PolynomialKernel", "gamma");
    detail::require_nonnegative(offset_, "PolynomialKernel", "offset");
  }
  PolynomialKernel(double degree, Gamma gamma, double offset) = delete;

  [[nodiscard]] RowMatrix block(const RowMatrix& x, const RowMatrix& y) const {
    return pow(gamma_ * LinearKernel{} + offset_, degree_).block(x, y);
  }
  [[nodiscard]] std::string name() const {
    return detail::spelled("PolynomialKernel", degree_, gamma_, offset_);
  }
  [[nodiscard]] double polynomial_degree() const { return degree_; }

 private:
  int degree_;
  double gamma_;
  double offset_;
};

// exp(-gamma |x - y|^2), with gamma = 1 / (2 sigma^2).
class RbfKernel : public Kernel<RbfKernel> {
 public:
  explicit RbfKernel(Gamma gamma) : gamma_(gamma.value) {
    detail::require_positive(gamma_, "RbfKernel", "gamma");
  }
  explicit RbfKernel(Sigma sigma) : RbfKernel(gamma_of(sigma)) {}

  [[nodiscard]] RowMatrix block(const RowMatrix& x, const RowMatrix& y) const {
    return detail::rbf_block(x, y, gamma_);
  }
  [[nodiscard]] std::string name() const { return detail::spelled("RbfKernel", gamma_); }

 private:
  static Gamma gamma_of(Sigma sigma) {
    detail::require_positive(sigma.value, "RbfKernel", "sigma");
    return Gamma{0.5 / (sigma.value * sigma.value)};
  }

  double gamma_;
};

}  // namespace leftinv
