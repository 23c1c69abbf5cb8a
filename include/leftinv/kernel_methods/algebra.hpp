// Kernels as expression templates. Sums, products, powers, scalings by c >= 0 and changes of input
// keep a kernel positive semidefinite, and no other operation is offered.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "leftinv/kernel_methods/kernel.hpp"

namespace leftinv {
namespace detail {

// Both lists as one. A name that repeats gets the suffix #2, then #3, and so on.
inline std::vector<Hyperparameter> joined(std::vector<Hyperparameter> all,
                                          const std::vector<Hyperparameter>& more) {
  all.insert(all.end(), more.begin(), more.end());
  std::map<std::string, int> uses;
  for (Hyperparameter& each : all) {
    each.name.resize(std::min(each.name.find('#'), each.name.size()));
    if (const int use = ++uses[each.name]; use > 1) each.name += "#" + std::to_string(use);
  }
  return all;
}

class ConstantKernel : public Kernel<ConstantKernel> {
 public:
  ConstantKernel(double value, const char* label) : label_(label) { assign({&value, 1}); }

  [[nodiscard]] RowMatrix block(const RowMatrix& x, const RowMatrix& y) const {
    return RowMatrix::Constant(x.rows(), y.rows(), value_);
  }
  [[nodiscard]] std::string name() const { return number_text(value_); }
  static double polynomial_degree() { return 0; }

  [[nodiscard]] std::vector<Hyperparameter> hyperparameters() const { return {{label_, value_}}; }
  void assign(std::span<const double> values) {
    require_nonnegative(value_ = values[0], "kernel", label_);
  }
  void suit(const RowMatrix& /*x*/) { suit_size(1); }
  void suit_size(double size) {
    if (value_ > 0 && size > 0 && is_finite(size)) value_ = size;
  }
  void add_slopes(const RowMatrix& /*x*/, const RowMatrix& /*y*/, const RowMatrix& weights,
                  std::span<double> slopes) const {
    slopes[0] += value_ * weights.sum();
  }

 private:
  const char* label_;
  double value_ = 0;
};

// A kernel that is made from another, and has its hyperparameters.
template <class Derived, class K>
class KernelWrapper : public Kernel<Derived> {
 public:
  explicit KernelWrapper(K kernel) : inner(std::move(kernel)) {}

  [[nodiscard]] bool approximate() const { return inner.approximate(); }
  [[nodiscard]] Eigen::Index tile_size() const { return inner.tile_size(); }
  [[nodiscard]] std::vector<Hyperparameter> hyperparameters() const {
    return inner.hyperparameters();
  }
  void assign(std::span<const double> values) { inner.assign(values); }
  void suit(const RowMatrix& x) { inner.suit(x); }

 protected:
  K inner;
};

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
  [[nodiscard]] Eigen::Index tile_size() const { return std::min(a_.tile_size(), b_.tile_size()); }

  [[nodiscard]] std::vector<Hyperparameter> hyperparameters() const {
    return joined(a_.hyperparameters(), b_.hyperparameters());
  }
  void assign(std::span<const double> values) {
    const std::size_t count = a_.hyperparameters().size();
    a_.assign(values.first(count));
    b_.assign(values.subspan(count));
  }
  // A factor brings its kernel to the size 1, and an added constant takes the size of its kernel.
  void suit(const RowMatrix& x) {
    a_.suit(x);
    b_.suit(x);
    if constexpr (Multiplies && std::is_same_v<A, ConstantKernel>)
      a_.suit_size(1 / diagonal_of(b_, x).mean());
    if constexpr (!Multiplies && std::is_same_v<B, ConstantKernel>)
      b_.suit_size(diagonal_of(a_, x).mean());
  }
  void add_slopes(const RowMatrix& x, const RowMatrix& y, const RowMatrix& weights,
                  std::span<double> slopes) const {
    const auto add = [&](const auto& part, const auto& other, std::span<double> own) {
      if (own.empty()) return;
      part.add_slopes(x, y, Multiplies ? weights.cwiseProduct(other.block(x, y)).eval() : weights,
                      own);
    };
    const std::size_t count = a_.hyperparameters().size();
    add(a_, b_, slopes.first(count));
    add(b_, a_, slopes.subspan(count));
  }

 private:
  A a_;
  B b_;
};

template <class K>
class KernelPower : public KernelWrapper<KernelPower<K>, K> {
 public:
  KernelPower(K base, int degree) : KernelPower::KernelWrapper(std::move(base)), degree_(degree) {
    if (degree < 1) fail("kernel: expected a degree >= 1, found ", degree);
  }
  [[nodiscard]] RowMatrix block(const RowMatrix& x, const RowMatrix& y) const {
    return this->inner.block(x, y).unaryExpr([&](double k) { return std::pow(k, degree_); });
  }
  [[nodiscard]] std::string name() const {
    return this->inner.name() + "^" + std::to_string(degree_);
  }
  [[nodiscard]] double polynomial_degree() const {
    return degree_ * this->inner.polynomial_degree();
  }

 private:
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
class KernelAfter : public KernelWrapper<KernelAfter<Function, K>, K> {
 public:
  KernelAfter(Function front, K kernel)
      : KernelAfter::KernelWrapper(std::move(kernel)), front_(std::move(front)) {}

  [[nodiscard]] RowMatrix block(const RowMatrix& x, const RowMatrix& y) const {
    return this->inner.block(mapped(front_, x), mapped(front_, y));
  }
  [[nodiscard]] std::string name() const { return "after(..., " + this->inner.name() + ")"; }

  void suit(const RowMatrix& x) { this->inner.suit(mapped(front_, x)); }
  void add_slopes(const RowMatrix& x, const RowMatrix& y, const RowMatrix& weights,
                  std::span<double> slopes) const {
    this->inner.add_slopes(mapped(front_, x), mapped(front_, y), weights, slopes);
  }

 private:
  Function front_;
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
auto operator+(IsKernel auto k, double c) {
  return std::move(k) + detail::ConstantKernel(c, "constant");
}
auto operator+(double c, IsKernel auto k) { return std::move(k) + c; }
auto operator*(double c, IsKernel auto k) {
  return detail::ConstantKernel(c, "factor") * std::move(k);
}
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
