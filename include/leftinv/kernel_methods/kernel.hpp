// What a kernel is, and a holder for any.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "leftinv/formula/printing.hpp"
#include "leftinv/kernel_methods/points.hpp"

namespace leftinv {

// A nonnegative number that a kernel depends on. One that is 0 is never fitted.
struct Hyperparameter {
  std::string name;
  double value = 0;
};

namespace detail {

inline constexpr Eigen::Index largest_tile = 256;

inline std::vector<double> values_of(const std::vector<Hyperparameter>& all) {
  std::vector<double> values(all.size());
  std::ranges::transform(all, values.begin(), &Hyperparameter::value);
  return values;
}

}  // namespace detail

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
  // The most rows that `block` is given. A slow kernel takes fewer, so that threads share the work.
  [[nodiscard]] Eigen::Index tile_size() const { return detail::largest_tile; }

  // A kernel with hyperparameters lists them, and takes new values in that order.
  [[nodiscard]] std::vector<Hyperparameter> hyperparameters() const { return {}; }
  void assign(std::span<const double> /*values*/) {}
  // Gives them the sizes that suit samples like these, as a start for a search.
  void suit(const RowMatrix& /*x*/) {}

  // Adds the derivative of sum_ij weights_ij k(x_i, y_j) in the logarithm of each hyperparameter.
  // Here it is by central differences, which keep about eight digits.
  void add_slopes(const RowMatrix& x, const RowMatrix& y, const RowMatrix& weights,
                  std::span<double> slopes) const {
    constexpr double step = 1e-4;
    const auto& kernel = static_cast<const Derived&>(*this);
    const std::vector<double> values = detail::values_of(kernel.hyperparameters());
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto moved = [&](double shift) {
        std::vector<double> others = values;
        others[i] *= std::exp(shift);
        Derived changed = kernel;
        changed.assign(others);
        return changed.block(x, y);
      };
      if (values[i] > 0)
        slopes[i] += weights.cwiseProduct(moved(step) - moved(-step)).sum() / (2 * step);
    }
  }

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
  template <class K>
    requires(!std::is_same_v<K, AnyKernel> && IsKernel<K>)
  AnyKernel(K kernel) : held_(std::make_shared<const Held<K>>(std::move(kernel))) {}

  [[nodiscard]] RowMatrix block(const RowMatrix& x, const RowMatrix& y) const {
    return held_->block(x, y);
  }
  [[nodiscard]] const std::string& name() const { return held_->name; }
  [[nodiscard]] bool approximate() const { return held_->approximate; }
  [[nodiscard]] double polynomial_degree() const { return held_->degree; }
  [[nodiscard]] Eigen::Index tile_size() const { return held_->tile_size; }
  [[nodiscard]] std::vector<Hyperparameter> hyperparameters() const {
    return held_->hyperparameters;
  }
  void assign(std::span<const double> values) { *this = held_->assigned(values); }
  void suit(const RowMatrix& x) { *this = held_->suited(x); }
  void add_slopes(const RowMatrix& x, const RowMatrix& y, const RowMatrix& weights,
                  std::span<double> slopes) const {
    held_->add_slopes(x, y, weights, slopes);
  }

 private:
  struct Holder {
    std::string name;
    bool approximate = false;
    double degree = 0;
    Eigen::Index tile_size = 0;
    std::vector<Hyperparameter> hyperparameters;

    virtual ~Holder() = default;
    [[nodiscard]] virtual RowMatrix block(const RowMatrix& x, const RowMatrix& y) const = 0;
    [[nodiscard]] virtual AnyKernel assigned(std::span<const double> values) const = 0;
    [[nodiscard]] virtual AnyKernel suited(const RowMatrix& x) const = 0;
    virtual void add_slopes(const RowMatrix& x, const RowMatrix& y, const RowMatrix& weights,
                            std::span<double> slopes) const = 0;
  };

  template <class K>
  struct Held final : Holder {
    K kernel;

    explicit Held(K given) : kernel(std::move(given)) {
      name = kernel.name();
      approximate = kernel.approximate();
      degree = kernel.polynomial_degree();
      tile_size = kernel.tile_size();
      hyperparameters = kernel.hyperparameters();
    }
    [[nodiscard]] RowMatrix block(const RowMatrix& x, const RowMatrix& y) const override {
      return kernel.block(x, y);
    }
    [[nodiscard]] AnyKernel assigned(std::span<const double> values) const override {
      K changed = kernel;
      changed.assign(values);
      return changed;
    }
    [[nodiscard]] AnyKernel suited(const RowMatrix& x) const override {
      K changed = kernel;
      changed.suit(x);
      return changed;
    }
    void add_slopes(const RowMatrix& x, const RowMatrix& y, const RowMatrix& weights,
                    std::span<double> slopes) const override {
      kernel.add_slopes(x, y, weights, slopes);
    }
  };

  std::shared_ptr<const Holder> held_;
};

namespace detail {

inline std::size_t position_of(const std::string& name, const std::vector<Hyperparameter>& all,
                               const char* place) {
  const auto found = std::ranges::find(all, name, &Hyperparameter::name);
  if (found != all.end()) return static_cast<std::size_t>(found - all.begin());
  std::string names;
  for (const Hyperparameter& each : all) names += (names.empty() ? "" : ", ") + each.name;
  fail(place, ": expected one of the hyperparameters (", names, "), found \"", name, "\"");
}

// Calls visit(first, rows) on runs of samples that are so short that their whole block costs little
// more than its diagonal.
inline void for_each_short_run(const RowMatrix& x, const auto& visit) {
  constexpr Eigen::Index run = 8;
  for (Eigen::Index first = 0; first < x.rows(); first += run)
    visit(first, RowMatrix(x.middleRows(first, std::min(run, x.rows() - first))));
}

// k(x_i, x_i)
Eigen::VectorXd diagonal_of(const IsKernel auto& kernel, const RowMatrix& x) {
  Eigen::VectorXd values(x.rows());
  for_each_short_run(x, [&](Eigen::Index first, const RowMatrix& rows) {
    values.segment(first, rows.rows()) = kernel.block(rows, rows).diagonal();
  });
  return values;
}

}  // namespace detail

// A copy of the kernel in which the named hyperparameters have these values.
template <IsKernel K>
K with_hyperparameters(K kernel, const std::vector<Hyperparameter>& changes) {
  const std::vector<Hyperparameter> all = kernel.hyperparameters();
  std::vector<double> values = detail::values_of(all);
  for (const auto& [name, value] : changes)
    values[detail::position_of(name, all, "with_hyperparameters")] = value;
  kernel.assign(values);
  return kernel;
}

}  // namespace leftinv
