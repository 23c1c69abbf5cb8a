// H = J'J + rho I, where J takes a field's latents to its measurements in units of their noise.
// At rho = 1 it is the precision of the latents given the measurements.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "leftinv/inverse_problems/definite.hpp"
#include "leftinv/inverse_problems/fields/generators.hpp"
#include "leftinv/inverse_problems/gram_spectrum.hpp"

namespace leftinv::detail {

// An exact one stores J and has its spectrum. The others only multiply by J and J'. Copies share
// those numbers, and each is for one thread.
class Curvature {
 public:
  using Vector = Eigen::VectorXd;

  // It is exact if that takes at most `budget` products, and J fits into 128 MB.
  Curvature(Sensor j, Index budget) : j_(std::move(j)) {
    const Index side = GramSpectrum::side_of(j_);
    if (side == 0 || side > std::min(budget, GramSpectrum::largest_side) ||
        j_.inputs() * j_.outputs() > Index{1} << 24U)
      return;
    j_ = j_.stored();
    products_ = side;
    if (!is_finite(j_.apply(Vector::Ones(j_.inputs())).squaredNorm())) return;
    spectrum_ = std::make_shared<GramSpectrum>();
    spectrum_->prepare(j_);
  }

  [[nodiscard]] const Sensor& j() const { return j_; }
  [[nodiscard]] bool is_exact() const { return spectrum_ != nullptr; }
  [[nodiscard]] Index products() const { return products_; }  // with the physics, so far

  // The d that minimises |J d - r|^2 + rho |d - anchor|^2. Unless it is exact, what is left to gain
  // is at most `share` of what it has gained over d = 0.
  [[nodiscard]] Vector solve(const Vector& r, const Vector& anchor, double rho,
                             double share = 1e-8) const {
    if (anchor.size() == 0) return {};
    if (is_exact()) return anchor + spectrum_->solve(j_, r - j_.apply(anchor), rho);
    const auto times = [&](const Vector& v) -> Vector {
      products_ += 2;
      return j_.adjoint(j_.apply(v)) + rho * v;
    };
    // Rounding makes conjugate gradients search directions again, unless residuals are kept
    // orthogonal. With that they take about a step for each eigenvalue of J'J above rho.
    std::vector<Vector> earlier;
    const auto guess = [&](Vector residual) -> Vector {
      for (const Vector& each : earlier) residual -= each.dot(residual) * each;
      if (std::ssize(earlier) * residual.size() < Index{1} << 23U)
        earlier.emplace_back(residual.normalized());
      return residual / rho;
    };
    return solve_iteratively(times, guess, j_.adjoint(r) + rho * anchor, share, 1e-4 * rho);
  }

  // A normal vector with the covariance H^-1, at rho = 1.
  [[nodiscard]] Vector draw(Random& random) const {
    const Vector r = white_noise(j_.outputs(), 1, random);
    // The whole gain is below the count of both, so the draw is right to a part of one deviation.
    const double share = 0.05 / static_cast<double>(j_.inputs() + j_.outputs());
    return solve(r, white_noise(j_.inputs(), 1, random), 1, share);
  }

  // Calls visit(w, s, J s) so that the sum of w'M s is the trace of M H^-1 J', for any M.
  // Unless it is exact, that holds in the mean over `probes` random signs (Hutchinson 1990).
  void for_each_probe(
      double rho, int probes, Random random,
      const std::function<void(const Vector&, const Vector&, const Vector&)>& visit) const {
    for (Index k = 0; is_exact() && k < spectrum_->values().size(); ++k) {
      const Vector axis = spectrum_->vectors().row(k);
      const double value = spectrum_->values()[k];
      if (value < 1e-6 * rho) continue;
      const Vector w = is_wide() ? axis : j_.apply(axis);
      visit(w, (is_wide() ? j_.adjoint(axis) : axis) / (value + rho), value / (value + rho) * w);
    }
    for (int k = 0; !is_exact() && j_.inputs() > 0 && k < probes; ++k) {
      Vector w(j_.outputs());
      for (double& sign : w) sign = (random.bits() % 2 == 0 ? 1 : -1) / std::sqrt(probes);
      const Vector s = solve(w, Vector::Zero(j_.inputs()), rho, 1e-3);
      visit(w, s, j_.apply(s));
    }
  }

  // The number of directions that the measurements fix: the trace of J H^-1 J', at rho = 1.
  [[nodiscard]] double fixed_directions() const {
    if (is_exact()) return (1 - (1 + spectrum_->values().array()).inverse()).sum();
    double trace = 0;
    for_each_probe(
        1, 2, Random(Seed{}, stream_named("fix")),
        [&](const Vector& w, const Vector& /*s*/, const Vector& seen) { trace += w.dot(seen); });
    return trace;
  }

  // The diagonal of G H^-1 G' at rho = 1, if it is exact.
  [[nodiscard]] Vector variances(const FieldGenerator& g, const Vector& z) const {
    const Vector scales = (1 + spectrum_->values().array()).rsqrt();
    const Batch<double> axes = scales.asDiagonal() * spectrum_->vectors();
    if (!is_wide()) return g.variances_along(z, axes);
    // H^-1 = I - J'(JJ' + I)^-1 J. A smaller difference than the floor is rounding.
    const Vector before = g.variances(z);
    return (before - g.variances_along(z, j_.adjoint_of_rows(axes))).cwiseMax(1e-15 * before);
  }

 private:
  [[nodiscard]] bool is_wide() const { return j_.outputs() <= j_.inputs(); }

  Sensor j_;
  std::shared_ptr<GramSpectrum> spectrum_;
  mutable Index products_ = 0;
};

}  // namespace leftinv::detail
