// Kernels that are a function f of r^2 = sum_d ((x_d - y_d) / length_d)^2, with f(0) = 1.
#pragma once

#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "leftinv/base/bells.hpp"
#include "leftinv/formula/functions.hpp"
#include "leftinv/kernel_methods/lengths.hpp"
#include "leftinv/random/variance.hpp"
#include "leftinv/runtime/in_place.hpp"

namespace leftinv {
namespace detail {

inline RowMatrix exponential(RowMatrix a) {
  apply_in_place<Operation<Op::exp>>({a.data(), static_cast<std::size_t>(a.size())});
  return a;
}

// |x|^2 + |y|^2 - 2 x . y is used only where it keeps 13 digits, and differences elsewhere.
inline RowMatrix squared_distances(const RowMatrix& x, const RowMatrix& y) {
  RowMatrix values = inner_products(x, y);
  const Eigen::VectorXd y_sizes = y.rowwise().squaredNorm();
  for (Eigen::Index i = 0; i < x.rows(); ++i) {
    const double x_size = x.row(i).squaredNorm();
    for (Eigen::Index j = 0; j < y.rows(); ++j) {
      const double sizes = x_size + y_sizes[j];
      const double distance = sizes - 2 * values(i, j);
      values(i, j) = distance > 1e-2 * sizes ? distance : (x.row(i) - y.row(j)).squaredNorm();
    }
  }
  return values;
}

// `Derived` has value(r^2), which is f, and falling(r^2), which is -2 f'.
template <class Derived>
class RadialKernel : public Kernel<Derived> {
 public:
  explicit RadialKernel(Lengths lengths) : lengths_(std::move(lengths)) {}

  [[nodiscard]] const Lengths& lengths() const { return lengths_; }

  [[nodiscard]] RowMatrix block(const RowMatrix& x, const RowMatrix& y) const {
    return shape().value(squared_distances(scaled(x, y), scaled(y, y)));
  }

  [[nodiscard]] std::vector<Hyperparameter> hyperparameters() const { return named(lengths_); }
  void assign(std::span<const double> values) {
    lengths_ = Lengths(std::vector(values.begin(), values.end()));
  }
  void suit(const RowMatrix& x) { lengths_ = suited(lengths_, x); }

  // dk / d ln length_d = -2 f'(r^2) ((x_d - y_d) / length_d)^2
  void add_slopes(const RowMatrix& x, const RowMatrix& y, const RowMatrix& weights,
                  std::span<double> slopes) const {
    const RowMatrix a = scaled(x, y);
    const RowMatrix b = scaled(y, y);
    const RowMatrix squares = squared_distances(a, b);
    const RowMatrix pulls = weights.cwiseProduct(shape().falling(squares));
    if (slopes.size() == 1) {
      slopes[0] += pulls.cwiseProduct(squares).sum();
      return;
    }
    const RowMatrix inputs = transposed(b);
    for (Eigen::Index i = 0; i < a.rows(); ++i) {
      for (Eigen::Index d = 0; d < a.cols(); ++d)
        slopes[d] += (pulls.row(i).array() * (inputs.row(d).array() - a(i, d)).square()).sum();
    }
  }

 private:
  [[nodiscard]] const Derived& shape() const { return static_cast<const Derived&>(*this); }

  // An input whose spread is tiny beside its size is measured from a sample of y, since the
  // division would round its differences.
  [[nodiscard]] RowMatrix scaled(RowMatrix x, const RowMatrix& y) const {
    for (Eigen::Index d = 0; d < x.cols() && y.rows() > 0; ++d) {
      if (y.col(d).maxCoeff() - y.col(d).minCoeff() < 0.1 * std::abs(y(0, d)))
        x.col(d).array() -= y(0, d);
    }
    return divided(std::move(x), lengths_);
  }

  Lengths lengths_;
};

inline Lengths one_length(Sigma sigma, const char* place) {
  require_positive(sigma.value, place, "sigma");
  return {sigma.value};
}

}  // namespace detail

// exp(-r^2 / 2). With one length sigma this is exp(-gamma |x - y|^2), for gamma = 1 / (2 sigma^2).
class RbfKernel : public detail::RadialKernel<RbfKernel> {
 public:
  explicit RbfKernel(Lengths lengths) : RadialKernel(std::move(lengths)) {}
  explicit RbfKernel(Sigma sigma) : RbfKernel(detail::one_length(sigma, "RbfKernel")) {}
  explicit RbfKernel(Gamma gamma) : RbfKernel(sigma_of(gamma.value)) { stated_ = gamma.value; }

  [[nodiscard]] std::string name() const {
    if (lengths().values().size() > 1)
      return detail::spelled("RbfKernel", detail::lengths_text(lengths()));
    const double sigma = lengths().values()[0];
    const bool is_stated = stated_ > 0 && sigma == sigma_of(stated_).value;
    return detail::spelled("RbfKernel", is_stated ? stated_ : 0.5 / (sigma * sigma));
  }

 private:
  friend RadialKernel;

  static Sigma sigma_of(double gamma) {
    detail::require_positive(gamma, "RbfKernel", "gamma");
    return Sigma{std::sqrt(0.5 / gamma)};
  }
  static RowMatrix value(RowMatrix squares) {
    squares *= -0.5;
    return detail::exponential(std::move(squares));
  }
  static RowMatrix falling(const RowMatrix& squares) { return value(squares); }

  double stated_ = 0;  // the gamma that was given, which files name to the last digit
};

// 2^(1 - v) t^v K_v(t) / Gamma(v), with t = sqrt(2 v) r and the smoothness v. Its functions have
// the derivatives of all orders below v. For 0.5, 1.5 and 2.5 it is e^-t times 1, 1 + t and
// 1 + t + t^2 / 3, and otherwise a sum of Gaussians.
class MaternKernel : public detail::RadialKernel<MaternKernel> {
 public:
  MaternKernel(double smoothness, Lengths lengths)
      : RadialKernel(std::move(lengths)), smoothness_(smoothness) {
    if (smoothness != 0.5 && smoothness != 1.5 && smoothness != 2.5)
      bells_ = detail::matern_bells(smoothness);
  }
  MaternKernel(double smoothness, Sigma sigma)
      : MaternKernel(smoothness, detail::one_length(sigma, "MaternKernel")) {}

  [[nodiscard]] std::string name() const {
    return detail::spelled("MaternKernel", smoothness_, detail::lengths_text(lengths()));
  }
  [[nodiscard]] bool approximate() const { return !bells_.empty(); }

 private:
  friend RadialKernel;

  [[nodiscard]] RowMatrix value(const RowMatrix& squares) const {
    if (approximate()) return sum_of_bells(squares, false);
    const RowMatrix t = distances(squares);
    const double linear = smoothness_ > 1 ? 1 : 0;
    const double quadratic = smoothness_ > 2 ? 1.0 / 3 : 0;
    return (1 + t.array() * (linear + quadratic * t.array())) * detail::exponential(-t).array();
  }

  [[nodiscard]] RowMatrix falling(const RowMatrix& squares) const {
    if (approximate()) return sum_of_bells(squares, true);
    const RowMatrix t = distances(squares);
    const RowMatrix decay = detail::exponential(-t);
    if (smoothness_ < 1) return (t.array() > 0).select(decay.array() / t.array(), 0);
    if (smoothness_ < 2) return 3 * decay;
    return 5.0 / 3 * (1 + t.array()) * decay.array();
  }

  // t, up to where e^-t is 0.
  [[nodiscard]] RowMatrix distances(const RowMatrix& squares) const {
    return (2 * smoothness_ * squares).cwiseSqrt().cwiseMin(800);
  }

  [[nodiscard]] RowMatrix sum_of_bells(const RowMatrix& squares, bool falls) const {
    RowMatrix sum = RowMatrix::Zero(squares.rows(), squares.cols());
    for (const auto& [weight, rate] : bells_)
      sum += weight * (falls ? 2 * rate : 1) * detail::exponential(-rate * squares);
    return sum;
  }

  double smoothness_;
  detail::Bells bells_;
};

}  // namespace leftinv
