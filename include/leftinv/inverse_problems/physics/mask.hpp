// y_i = x_kept(i)
#pragma once

#include <Eigen/Core>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "leftinv/base/random.hpp"
#include "leftinv/inverse_problems/physics/takes.hpp"

namespace leftinv::measurement {

template <detail::HasFixedSize TheSpace = detail::GivenSpace>
class Mask : public detail::Takes<TheSpace> {
 public:
  explicit Mask(std::vector<int> kept) : Mask(TheSpace::space, std::move(kept)) {}
  Mask(const Space& space, std::vector<int> kept)
      : detail::Takes<TheSpace>(space), kept_(std::move(kept)) {
    if (kept_.empty()) detail::fail("mask: expected at least one index, found none");
    for (const int index : kept_) {
      if (index < 0 || index >= space.size())
        detail::fail("mask: expected indices from 0 to ", space.size() - 1, ", found ", index);
    }
  }

  // `count` different entries.
  Mask(int count, Seed seed) : Mask(TheSpace::space, count, seed) {}
  Mask(const Space& space, int count, Seed seed)
      : detail::Takes<TheSpace>(space), kept_(space.size()) {
    if (count < 1 || count > space.size())
      detail::fail("mask: expected to keep 1 to ", space.size(), " numbers, found ", count);
    std::iota(kept_.begin(), kept_.end(), 0);
    Random(seed, detail::stream_named("mask")).shuffle(std::span(kept_));
    kept_.resize(count);
  }

  [[nodiscard]] const std::vector<int>& kept() const { return kept_; }
  [[nodiscard]] Eigen::Index outputs() const { return std::ssize(kept_); }

  [[nodiscard]] Eigen::VectorXd apply(const Eigen::VectorXd& x) const {
    detail::require_length(x, this->input.size(), "apply");
    Eigen::VectorXd y(outputs());
    for (Eigen::Index i = 0; i < y.size(); ++i) y[i] = x[kept_[i]];
    return y;
  }

  [[nodiscard]] Eigen::VectorXd adjoint(const Eigen::VectorXd& y) const {
    detail::require_length(y, outputs(), "adjoint");
    Eigen::VectorXd x = Eigen::VectorXd::Zero(this->input.size());
    for (Eigen::Index i = 0; i < y.size(); ++i) x[kept_[i]] += y[i];
    return x;
  }

 private:
  std::vector<int> kept_;
};

}  // namespace leftinv::measurement
