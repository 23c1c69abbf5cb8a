// The soft-margin support vector machine, by sequential minimal optimisation with second-order
// selection of the pair (Fan, Chen and Lin 2005).
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "leftinv/kernel_methods/cancellation.hpp"
#include "leftinv/kernel_methods/expansion.hpp"
#include "leftinv/kernel_methods/per_sample.hpp"

namespace leftinv {

struct SvmOptions {
  double cost = 1;          // C, the bound on each multiplier
  double tolerance = 1e-6;  // on the largest violation of optimality
  std::int64_t max_iterations = 10'000'000;
  GramOptions gram = {};
  PerSample weights = {};  // they multiply the cost
};

// Its values are the decision function. Its centres are the support vectors, and a coefficient is
// the label times the multiplier.
struct Svm : KernelExpansion {
  std::vector<Eigen::Index> support = {};  // their rows in the training data
};

namespace detail {

// Minimises c'Kc / 2 - y'c over sum c = 0, with each c_i between 0 and y_i C_i.
class SvmDual {
 public:
  SvmDual(const RowMatrix& k, const Eigen::VectorXd& labels, const Eigen::VectorXd& costs)
      : k_(k),
        diagonal_(k.diagonal()),
        low_(costs.cwiseProduct(labels).cwiseMin(0)),
        high_(costs.cwiseProduct(labels).cwiseMax(0)),
        c_(Eigen::VectorXd::Zero(labels.size())),
        residual_(labels) {}

  [[nodiscard]] const Eigen::VectorXd& coefficients() const { return c_; }

  // Returns the offset.
  double solve(const SvmOptions& options) {
    for (std::int64_t iteration = 0;; ++iteration) {
      Eigen::Index rising = 0;
      double most = -infinity;
      double least = infinity;
      for (Eigen::Index i = 0; i < c_.size(); ++i) {
        if (c_[i] < high_[i] && residual_[i] > most) most = residual_[rising = i];
        if (c_[i] > low_[i]) least = std::min(least, residual_[i]);
      }
      if (most - least <= options.tolerance) return offset((most + least) / 2);
      if (iteration >= options.max_iterations) {
        fail("svm: expected a violation of at most ", options.tolerance, " within ",
             options.max_iterations, " iterations, found ", most - least);
      }
      step(rising, partner(rising));
    }
  }

 private:
  static constexpr double infinity = std::numeric_limits<double>::infinity();

  // Between duplicate points it is 0, and the step goes to a bound.
  [[nodiscard]] double curvature(Eigen::Index i, Eigen::Index j) const {
    return std::max(diagonal_[i] + diagonal_[j] - 2 * k_(i, j), 1e-100);
  }

  [[nodiscard]] Eigen::Index partner(Eigen::Index i) const {
    Eigen::Index best = 0;
    double best_gain = -1;
    for (Eigen::Index j = 0; j < c_.size(); ++j) {
      const double slope = residual_[i] - residual_[j];
      if (c_[j] <= low_[j] || slope <= 0) continue;
      const double gain = slope * slope / curvature(i, j);
      if (gain <= best_gain) continue;
      best_gain = gain;
      best = j;
    }
    return best;
  }

  void step(Eigen::Index i, Eigen::Index j) {
    const double room_up = high_[i] - c_[i];
    const double room_down = c_[j] - low_[j];
    const double size =
        std::min({(residual_[i] - residual_[j]) / curvature(i, j), room_up, room_down});
    c_[i] = size == room_up ? high_[i] : c_[i] + size;
    c_[j] = size == room_down ? low_[j] : c_[j] - size;
    residual_ -= size * (k_.row(i) - k_.row(j)).transpose();
  }

  // It puts the support vectors that are at no bound on the margin, if there are any.
  [[nodiscard]] double offset(double otherwise) const {
    double total = 0;
    int count = 0;
    for (Eigen::Index i = 0; i < c_.size(); ++i) {
      if (c_[i] <= low_[i] || c_[i] >= high_[i]) continue;
      total += residual_[i];
      ++count;
    }
    return count > 0 ? total / count : otherwise;
  }

  const RowMatrix& k_;
  Eigen::VectorXd diagonal_;
  Eigen::VectorXd low_;
  Eigen::VectorXd high_;
  Eigen::VectorXd c_;
  Eigen::VectorXd residual_;  // y - Kc
};

inline void require_two_classes(const RowMatrix& labels, const Eigen::VectorXd& costs) {
  for (Eigen::Index j = 0; j < labels.cols(); ++j) {
    for (Eigen::Index i = 0; i < labels.rows(); ++i) {
      if (std::abs(labels(i, j)) == 1) continue;
      fail("svm: expected the labels -1 and 1, found ", labels(i, j), " in row ", i);
    }
    for (const double label : {-1, 1}) {
      if ((labels.col(j).array() == label && costs.array() > 0).any()) continue;
      fail("svm: expected both labels in column ", j, ", found only ", -label,
           costs.minCoeff() > 0 ? "" : " among the weights above 0");
    }
  }
}

inline Svm fit_svm(const AnyKernel& kernel, RowMatrix x, const RowMatrix& labels,
                   const SvmOptions& options) {
  require_samples(x.rows(), "svm");
  require_positive(options.cost, "svm", "cost");
  require_positive(options.tolerance, "svm", "tolerance");
  const Eigen::VectorXd costs = options.cost * weights_of(options.weights, x.rows(), "svm");
  require_two_classes(labels, costs);
  const Eigen::RowVectorXd origin = move_origin(kernel, x);
  const RowMatrix k = gram_of(kernel, x, x, options.gram, "svm");
  const double largest = k.diagonal().maxCoeff();
  if (!survives_rounding(costs, largest, 1)) require_told_apart(k, x, "svm");
  RowMatrix coefficients(x.rows(), labels.cols());
  Svm machine{{kernel, {}, {}, Eigen::RowVectorXd(labels.cols())}};
  for (Eigen::Index j = 0; j < labels.cols(); ++j) {
    SvmDual dual(k, labels.col(j), costs);
    machine.offset[j] = dual.solve(options);
    coefficients.col(j) = dual.coefficients();
    if (!survives_rounding(dual.coefficients(), largest, 1)) fail_cancelled("svm", largest);
  }
  for (Eigen::Index i = 0; i < x.rows(); ++i) {
    if (!coefficients.row(i).isZero(0)) machine.support.push_back(i);
  }
  machine.centres = x(machine.support, Eigen::seqN(0, x.cols()));
  machine.coefficients = coefficients(machine.support, Eigen::seqN(0, labels.cols()));
  machine.origin = origin;
  return machine;
}

}  // namespace detail

// Labels are -1 and 1. Each column is a problem of its own, such as one class against the rest.
template <class X, class Y>
Svm svm(const AnyKernel& kernel, const Eigen::DenseBase<X>& x, const Eigen::DenseBase<Y>& labels,
        const SvmOptions& options = {}) {
  RowMatrix points = detail::gram_points(x, options.gram, "svm");
  const RowMatrix targets = detail::targets_of(labels, points.rows(), "svm");
  return detail::fit_svm(kernel, std::move(points), targets, options);
}

}  // namespace leftinv
