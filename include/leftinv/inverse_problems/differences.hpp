// The Jacobian of a function that has only values, by forward differences.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <functional>

#include "leftinv/inverse_problems/covariance.hpp"

namespace leftinv::detail {

// Row i is the slope along entry i of x, whose entries have a size of about `unit`.
//
// A solver may compute in float, or stop at a tolerance. A third difference shows the size e of
// that roughness (More and Wild 2011), and the step sqrt(e) balances it against the curvature.
inline Batch<double> slopes_by_differences(
    const std::function<Eigen::VectorXd(const Eigen::VectorXd&)>& f, const Eigen::VectorXd& x,
    double unit) {
  constexpr Index most_numbers = Index{1} << 27U;
  constexpr double spacing = 3e-4;
  const Eigen::VectorXd here = f(x);
  if (x.size() * here.size() > most_numbers) {
    fail("operator without derivatives: expected a Jacobian of at most ", most_numbers,
         " numbers, found ", here.size(), " x ", x.size(), "; use a prior of lower rank");
  }
  Random random(Seed{}, stream_named("rough"));
  const Eigen::VectorXd along = white_noise(x.size(), spacing * unit, random);
  const Eigen::VectorXd rise = f(x + 3 * along) - here;
  const double jitter = (rise + 3 * (f(x + along) - f(x + 2 * along))).norm() / std::sqrt(20);
  const double slope = rise.norm() / (3 * spacing * std::sqrt(static_cast<double>(x.size())));
  const double roughness = slope > 0 && is_finite(jitter / slope) ? jitter / slope : 1;
  const double step = unit * std::clamp(std::sqrt(roughness), 1e-6, 0.03);

  Batch<double> slopes(x.size(), here.size());
  for (Index i = 0; i < x.size(); ++i) {
    const Eigen::VectorXd move = step * Eigen::VectorXd::Unit(x.size(), i);
    slopes.row(i) = (f(x + move) - here) / step;
    // At the edge of the function's domain, only the other side may have values.
    if (!is_finite(slopes.row(i).sum())) slopes.row(i) = (here - f(x - move)) / step;
  }
  return slopes;
}

}  // namespace leftinv::detail
