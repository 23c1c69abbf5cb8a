// Two ways to solve S w = r for a positive definite S.
#pragma once

#include <Eigen/Core>
#include <utility>

#include "leftinv/base/batch.hpp"
#include "leftinv/base/finite.hpp"
#include "leftinv/cpu/loops.hpp"
#include "leftinv/runtime/factorisations.hpp"

namespace leftinv::detail {

// S = L L'
class CholeskyFactor {
 public:
  CholeskyFactor() = default;

  explicit CholeskyFactor(Batch<double> s) : columns_(std::move(s)) {
    double none = 0;
    ok_ = is_finite(columns_.sum()) &&
          (size() == 0 || factorisations().solve_definite(size(), columns_.data(), 0, &none));
  }

  [[nodiscard]] bool ok() const { return ok_; }
  [[nodiscard]] Eigen::Index size() const { return columns_.rows(); }

  // L^-1 r
  [[nodiscard]] Eigen::VectorXd forward(Eigen::VectorXd r) const {
    for (Eigen::Index j = 0; j < size(); ++j) {
      r[j] /= columns_(j, j);
      add_to(&r[j] + 1, &columns_(j, j) + 1, static_cast<int>(size() - j - 1), -r[j]);
    }
    return r;
  }

  // L'^-1 r
  [[nodiscard]] Eigen::VectorXd backward(Eigen::VectorXd r) const {
    for (Eigen::Index j = size() - 1; j >= 0; --j) {
      const Eigen::Index later = size() - j - 1;
      r[j] = (r[j] - columns_.row(j).tail(later).dot(r.tail(later))) / columns_(j, j);
    }
    return r;
  }

  [[nodiscard]] Eigen::VectorXd solve(const Eigen::VectorXd& r) const {
    return backward(forward(r));
  }

 private:
  Batch<double> columns_;  // row j is column j of L
  bool ok_ = true;
};

// Conjugate gradients, where times(v) is S v and guess(v) is near S^-1 v. They end when the
// residual e has e' guess(e) below `share` of r'w, which is about the relative error of r'w.
Eigen::VectorXd solve_iteratively(const auto& times, const auto& guess, Eigen::VectorXd r,
                                  double share) {
  constexpr int most_steps = 2000;
  Eigen::VectorXd w = Eigen::VectorXd::Zero(r.size());
  Eigen::VectorXd direction = guess(r);
  double size = r.dot(direction);
  double gained = 0;
  for (int step = 0; step < most_steps && size > share * gained; ++step) {
    const Eigen::VectorXd image = times(direction);
    const double length = size / direction.dot(image);
    w += length * direction;
    r -= length * image;
    gained += length * size;
    const Eigen::VectorXd next = guess(r);
    const double last = std::exchange(size, r.dot(next));
    direction = next + size / last * direction;
  }
  return is_finite(size) ? w : direction;  // so that what is not finite stays so
}

}  // namespace leftinv::detail
