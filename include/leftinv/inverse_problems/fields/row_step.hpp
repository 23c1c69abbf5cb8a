// One row's part in a step of Gauss and Newton on D / rho + |z|^2 / 2. The field's latents are
// eliminated, which leaves a small quadratic in the step dt of the coefficients' latents.
#pragma once

#include <Eigen/Core>
#include <utility>
#include <vector>

#include "leftinv/inverse_problems/fields/problem.hpp"

namespace leftinv::detail {

// The best step of z is dz + follows' dt. It gains gain + pull . dt - dt' stiffness dt / 2.
struct RowStep {
  Eigen::VectorXd dz;
  double gain = 0;
  Batch<double> follows;
  Eigen::VectorXd pull;
  Batch<double> stiffness;
};

// Row i is how the best z moves with entry i of t.
inline Batch<double> following(const RowModel& model, double rho) {
  const Eigen::VectorXd zero = Eigen::VectorXd::Zero(model.curvature.j().inputs());
  Batch<double> follows(model.k.rows(), zero.size());
  for (Index i = 0; i < follows.rows(); ++i)
    follows.row(i) = model.curvature.solve(-model.k.row(i), zero, rho);
  return follows;
}

// `share` is the accuracy of dz, as Curvature::solve takes it.
inline RowStep row_step(const RowModel& model, const Eigen::VectorXd& z, double rho, double share) {
  const Curvature& h = model.curvature;
  const Index p = model.k.rows();
  RowStep step{h.solve(model.target, -z, rho, share), 0, following(model, rho), {}, {}};
  const auto seen = [&](const Eigen::VectorXd& v) -> Eigen::VectorXd {
    return v.size() > 0 ? h.j().apply(v) : Eigen::VectorXd::Zero(model.target.size());
  };
  const Eigen::VectorXd explained = seen(step.dz);
  step.gain = explained.dot(model.target - explained / 2) / rho - step.dz.dot(z + step.dz / 2);

  Batch<double> left = model.k;  // what the field cannot make up for
  for (Index i = 0; i < p; ++i) left.row(i) += seen(step.follows.row(i));
  step.pull =
      row_products(left, model.target - explained) / rho - row_products(step.follows, z + step.dz);
  step.stiffness =
      products_of_rows(left, left) / rho + products_of_rows(step.follows, step.follows);
  return step;
}

// The slopes by t of ln det(J'J + rho I) / 2, as z follows t. With this term the coefficients are
// judged by all the fields that fit, and not by the best one alone (Laplace). Without it they have
// a bias that more rows do not reduce.
//
// The data lack the noise that rho adds. So a direction with the eigenvalue s of J'J counts by
// (1 + s) / (rho + s), which leaves the pull on the true t with the mean 0 at every rho.
inline Eigen::VectorXd volume_slopes(const DataTerm& data, const Curvature& h, const RowStep& step,
                                     const Eigen::VectorXd& point, double rho,
                                     const Random& random) {
  using Vector = Eigen::VectorXd;
  const Index p = step.follows.rows();
  std::vector<std::pair<Sensor, Sensor>> sides;
  Vector lengths(p);
  for (Index i = 0; i < p; ++i) {
    const Vector direction = end_to_end(step.follows.row(i), Vector::Unit(p, i));
    lengths[i] = 0.01 / direction.cwiseAbs().maxCoeff();
    sides.emplace_back(data.for_steps_from(point + lengths[i] * direction).b,
                       data.for_steps_from(point - lengths[i] * direction).b);
  }
  Vector slopes = Vector::Zero(p);
  h.for_each_probe(rho, 8, random, [&](const Vector& w, const Vector& s, const Vector& seen) {
    const Vector weights = w / rho + (1 - 1 / rho) * seen;
    const Vector along = end_to_end(s, Vector::Zero(p));
    for (Index i = 0; i < p; ++i)
      slopes[i] += weights.dot(sides[i].first.apply(along) - sides[i].second.apply(along));
  });
  return slopes.cwiseQuotient(2 * lengths);
}

}  // namespace leftinv::detail
