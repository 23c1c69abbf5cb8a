// The linear and polynomial kernels.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "leftinv/kernel_methods/algebra.hpp"
#include "leftinv/random/variance.hpp"

namespace leftinv {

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
  PolynomialKernel(int degree, Gamma gamma, double offset) : degree_(degree) {
    if (degree < 1) detail::fail("PolynomialKernel: expected a degree >= 1, found ", degree);
    assign(std::vector{gamma.value, offset});
  }
  PolynomialKernel(double degree, Gamma gamma, double offset) = delete;

  [[nodiscard]] RowMatrix block(const RowMatrix& x, const RowMatrix& y) const {
    return pow(gamma_ * LinearKernel{} + offset_, degree_).block(x, y);
  }
  [[nodiscard]] std::string name() const {
    return detail::spelled("PolynomialKernel", degree_, gamma_, offset_);
  }
  [[nodiscard]] double polynomial_degree() const { return degree_; }

  [[nodiscard]] std::vector<Hyperparameter> hyperparameters() const {
    return {{"gamma", gamma_}, {"offset", offset_}};
  }
  void assign(std::span<const double> values) {
    detail::require_positive(gamma_ = values[0], "PolynomialKernel", "gamma");
    detail::require_nonnegative(offset_ = values[1], "PolynomialKernel", "offset");
  }
  void suit(const RowMatrix& x) {
    const double size = x.rowwise().squaredNorm().mean();
    if (size > 0) assign(std::vector{1 / size, offset_ > 0 ? 1.0 : 0.0});
  }

 private:
  int degree_;
  double gamma_ = 0;
  double offset_ = 0;
};

}  // namespace leftinv
