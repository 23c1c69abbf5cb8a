// Kernels as expression templates. Sums, products, powers, scalings by c >= 0 and changes of input
// keep a kernel positive semidefinite, and no other operation is offered.
#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <string>
#include <type_traits>
#include <utility>

#include "leftinv/formula/printing.hpp"
#include "leftinv/kernel_methods/points.hpp"

namespace leftinv {

// A kernel derives from this and has
//   RowMatrix block(const RowMatrix& x, const RowMatrix& y) const;  // k(x_i, y_j), thread-safe
//   std::string name() const;
template <class Derived>
class Kernel {
 public:
  // Whether its values rest on sampling or quadrature.
  [[nodiscard]] bool approximate() const { return false; }
  // As a polynomial in x . y; infinite if it is not known to be one.
  [[nodiscard]] double polynomial_degree() const { return std::numeric_limits<double>::infinity(); }

  template <class X, class Y>
  double operator()(const Eigen::DenseBase<X>& x, const Eigen::DenseBase<Y>& y) const {
    const RowMatrix a = as_row(x);
    const RowMatrix b = as_row(y);
    if (a.cols() != b.cols()) {
      detail::fail("kernel: expected points of one size, found ", a.cols(), " and ", b.cols());
    }
    const RowMatrix value = static_cast<const Derived&>(*this).block(a, b);
    detail::require_finite(value, "kernel", "values");
    return value(0, 0);
  }

 private:
  template <class X>
  static RowMatrix as_row(const Eigen::DenseBase<X>& x) {
    if (x.rows() != 1 && x.cols() != 1) {
      detail::fail("kernel: expected one point, found ", x.rows(), " x ", x.cols(),
                   " numbers; gram takes batches");
    }
    RowMatrix row = detail::points_of(x, "kernel");
    row.resize(1, x.size());
    return row;
  }
};

namespace detail {
template <class Derived>
void takes_a_kernel(const Kernel<Derived>* kernel);
}

template <class K>
concept IsKernel = requires(const K* kernel) { detail::takes_a_kernel(kernel); };

// Holds any kernel.
class AnyKernel : public Kernel<AnyKernel> {
 public:
  using Block = std::function<RowMatrix(const RowMatrix&, const RowMatrix&)>;

  template <class K>
    requires(!std::is_same_v<K, AnyKernel> && IsKernel<K>)
  AnyKernel(K kernel)
      : name_(kernel.name()),
        approximate_(kernel.approximate()),
        degree_(kernel.polynomial_degree()) {
    block_ = [held = std::move(kernel)](const RowMatrix& x, const RowMatrix& y) -> RowMatrix {
      return held.block(x, y);
    };
  }

  [[nodiscard]] RowMatrix block(const RowMatrix& x, const RowMatrix& y) const {
    return block_(x, y);
  }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool approximate() const { return approximate_; }
  [[nodiscard]] double polynomial_degree() const { return degree_; }

 private:
  std::string name_;
  bool approximate_;
  double degree_;
  Block block_;
};

namespace detail {

template <class A, class B, bool Multiplies>
class KernelPair : public Kernel<KernelPair<A, B, Multiplies>> {
 public:
  KernelPair(A a, B b) : a_(std::move(a)), b_(std::move(b)) {}

  [[nodiscard]] RowMatrix block(const RowMatrix& x, const RowMatrix& y) const {
    RowMatrix values = a_.block(x, y);
    if constexpr (Multiplies) {
      values.array() *= b_.block(x, y).array();
    } else {
      values += b_.block(x, y);
    }
    return values;
  }
  [[nodiscard]] std::string name() const {
    return "(" + a_.name() + (Multiplies ? " * " : " + ") + b_.name() + ")";
  }
  [[nodiscard]] bool approximate() const { return a_.approximate() || b_.approximate(); }
  [[nodiscard]] double polynomial_degree() const {
    const double a = a_.polynomial_degree();
    const double b = b_.polynomial_degree();
    return Multiplies ? a + b : std::max(a, b);
  }

 private:
  A a_;
  B b_;
};

class ConstantKernel : public Kernel<ConstantKernel> {
 public:
  explicit ConstantKernel(double value) : value_(value) {
    require_nonnegative(value, "kernel", "constant");
  }
  [[nodiscard]] RowMatrix block(const RowMatrix& x, const RowMatrix& y) const {
    return RowMatrix::Constant(x.rows(), y.rows(), value_);
  }
  [[nodiscard]] std::string name() const { return number_text(value_); }
  static double polynomial_degree() { return 0; }

 private:
  double value_;
};

template <class K>
class KernelPower : public Kernel<KernelPower<K>> {
 public:
  KernelPower(K base, int degree) : base_(std::move(base)), degree_(degree) {
    if (degree < 1) fail("kernel: expected a degree >= 1, found ", degree);
  }
  [[nodiscard]] RowMatrix block(const RowMatrix& x, const RowMatrix& y) const {
    return base_.block(x, y).unaryExpr([&](double value) { return std::pow(value, degree_); });
  }
  [[nodiscard]] std::string name() const { return base_.name() + "^" + std::to_string(degree_); }
  [[nodiscard]] bool approximate() const { return base_.approximate(); }
  [[nodiscard]] double polynomial_degree() const { return degree_ * base_.polynomial_degree(); }

 private:
  K base_;
  int degree_;
};

// g(x) in double, for a model or any other function of batches.
template <class Function>
RowMatrix mapped(const Function& g, const RowMatrix& x) {
  require_resolved<typename std::remove_cvref_t<decltype(g(x))>::Scalar>(x);
  RowMatrix y = g(x).template cast<double>();
  if (y.rows() != x.rows()) {
    fail("front end: expected a row for each of ", x.rows(), " samples, found ", y.rows());
  }
  return y;
}

template <class Function, class K>
class KernelAfter : public Kernel<KernelAfter<Function, K>> {
 public:
  KernelAfter(Function front, K kernel) : front_(std::move(front)), kernel_(std::move(kernel)) {}

  [[nodiscard]] RowMatrix block(const RowMatrix& x, const RowMatrix& y) const {
    return kernel_.block(mapped(front_, x), mapped(front_, y));
  }
  [[nodiscard]] std::string name() const { return "after(..., " + kernel_.name() + ")"; }
  [[nodiscard]] bool approximate() const { return kernel_.approximate(); }

 private:
  Function front_;
  K kernel_;
};

}  // namespace detail

template <IsKernel A, IsKernel B>
auto operator+(A a, B b) {
  return detail::KernelPair<A, B, false>(std::move(a), std::move(b));
}
template <IsKernel A, IsKernel B>
auto operator*(A a, B b) {
  return detail::KernelPair<A, B, true>(std::move(a), std::move(b));
}

// A negative number throws.
auto operator+(IsKernel auto k, double c) { return std::move(k) + detail::ConstantKernel(c); }
auto operator+(double c, IsKernel auto k) { return std::move(k) + c; }
auto operator*(double c, IsKernel auto k) { return detail::ConstantKernel(c) * std::move(k); }
auto operator*(IsKernel auto k, double c) { return c * std::move(k); }

template <IsKernel K>
auto pow(K kernel, std::same_as<int> auto degree) {
  return detail::KernelPower<K>(std::move(kernel), degree);
}

// k(g(x), g(y)), for a model g or any other function of batches. It keeps a copy of g.
template <class Function, IsKernel K>
auto after(Function front_end, K kernel) {
  return detail::KernelAfter<Function, K>(std::move(front_end), std::move(kernel));
}

}  // namespace leftinv
