// Two ways to solve S w = r for a positive definite S.
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <utility>
#include <vector>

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

// Conjugate gradients, where times(v) is S v and guess(v) is near S^-1 v. Before each step they ask
// goes_on(steps so far, e' guess(e) for the residual e, what the last step added to r'w).
Eigen::VectorXd conjugate_gradients(const auto& times, const auto& guess, Eigen::VectorXd r,
                                    const auto& goes_on) {
  Eigen::VectorXd w = Eigen::VectorXd::Zero(r.size());
  Eigen::VectorXd direction = guess(r);
  double size = r.dot(direction);
  double gain = 0;
  for (int step = 0; goes_on(step, size, gain); ++step) {
    const Eigen::VectorXd image = times(direction);
    const double length = size / direction.dot(image);
    w += length * direction;
    r -= length * image;
    gain = length * size;
    const Eigen::VectorXd& next = guess(r);
    const double last = std::exchange(size, r.dot(next));
    direction = next + size / last * direction;
  }
  return is_finite(size) ? w : direction;  // so that what is not finite stays so
}

// They end when e' guess(e) is below `share` of r'w, which is about the relative error of r'w.
// `gained` is what an earlier part of the solution adds to r'w.
Eigen::VectorXd solve_iteratively(const auto& times, const auto& guess, Eigen::VectorXd r,
                                  double share, double gained = 0) {
  constexpr int most_steps = 2000;
  return conjugate_gradients(times, guess, std::move(r), [&](int step, double size, double gain) {
    gained += gain;
    return step < most_steps && size > share * gained;
  });
}

// The right sides of a search or a chain lie near a subspace, so each solve starts at the best
// mixture of the earlier solutions (Fischer 1998).
class PastSolutions {
 public:
  static constexpr Eigen::Index most_numbers = 1 << 22;

  Eigen::VectorXd solve(const auto& times, const auto& guess, Eigen::VectorXd r, double share) {
    Eigen::VectorXd w = Eigen::VectorXd::Zero(r.size());
    double gained = 0;
    for (const auto& [direction, image] : basis_) {
      const double length = direction.dot(r);
      w += length * direction;
      r -= length * image;
      gained += length * length;
    }
    Eigen::VectorXd step = solve_iteratively(times, guess, r, share, gained);
    w += step;
    if (std::ssize(basis_) < 256 && 2 * (std::ssize(basis_) + 1) * r.size() <= most_numbers &&
        step.dot(r) > share * gained) {
      for (const auto& [direction, image] : basis_) step -= image.dot(step) * direction;
      const Eigen::VectorXd image = times(step);
      const double size = std::sqrt(step.dot(image));
      if (size > 0 && is_finite(size)) basis_.emplace_back(step / size, image / size);
    }
    return w;
  }

 private:
  std::vector<std::pair<Eigen::VectorXd, Eigen::VectorXd>> basis_;  // p and S p, with p'S p = 1
};

}  // namespace leftinv::detail
