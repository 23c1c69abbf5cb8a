// A number for each sample, such as its weight.
#pragma once

#include <Eigen/Core>
#include <vector>

#include "leftinv/kernel_methods/points.hpp"

namespace leftinv {

// It is made from a row, a column or a std::vector, and may be empty.
class PerSample {
 public:
  PerSample() = default;
  PerSample(const std::vector<double>& numbers)
      : numbers_(Eigen::Map<const Eigen::VectorXd>(numbers.data(), std::ssize(numbers))) {}
  template <class X>
  PerSample(const Eigen::DenseBase<X>& numbers) {
    if (numbers.rows() != 1 && numbers.cols() != 1) {
      detail::fail("expected a number for each sample, in one row or one column, found ",
                   numbers.rows(), " x ", numbers.cols());
    }
    const RowMatrix all = numbers.derived().template cast<double>();
    numbers_ = Eigen::Map<const Eigen::VectorXd>(all.data(), all.size());
  }

  [[nodiscard]] Eigen::Index size() const { return numbers_.size(); }
  [[nodiscard]] bool empty() const { return numbers_.size() == 0; }

  [[nodiscard]] double at(Eigen::Index sample, double otherwise) const {
    return empty() ? otherwise : numbers_[sample];
  }
  [[nodiscard]] Eigen::VectorXd part(Eigen::Index first, Eigen::Index count,
                                     double otherwise) const {
    if (empty()) return Eigen::VectorXd::Constant(count, otherwise);
    return numbers_.segment(first, count);
  }

  // Unless it is empty, it must have a finite number from 0 for each sample.
  void require_for(Eigen::Index samples, const char* place, const char* what) const {
    if (!empty() && numbers_.size() != samples) {
      detail::fail(place, ": expected ", what, " for ", samples, " samples, found ",
                   numbers_.size());
    }
    for (Eigen::Index i = 0; i < numbers_.size(); ++i) {
      if (numbers_[i] >= 0 && detail::is_finite(numbers_[i])) continue;
      detail::fail(place, ": expected finite ", what, " >= 0, found ", numbers_[i], " in row ", i);
    }
  }

  // The same, and one must be above 0.
  void require_weights(Eigen::Index samples, const char* place) const {
    require_for(samples, place, "weights");
    if (!empty() && numbers_.maxCoeff() == 0)
      detail::fail(place, ": expected a weight above 0, found none");
  }

 private:
  Eigen::VectorXd numbers_;
};

namespace detail {

inline Eigen::VectorXd weights_of(const PerSample& weights, Eigen::Index samples,
                                  const char* place) {
  weights.require_weights(samples, place);
  return weights.part(0, samples, 1);
}

}  // namespace detail
}  // namespace leftinv
