// Two ways to solve S w = r for a positive definite S.
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <utility>
#include <vector>

#include "leftinv/base/finite.hpp"
#include "leftinv/model/cholesky.hpp"

namespace leftinv::detail {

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
