// The likelihood of each row as a function of the latents: z of its field, and t of the
// coefficients.
#pragma once

#include <Eigen/Core>
#include <optional>
#include <utility>

#include "leftinv/inverse_problems/fields/curvature.hpp"
#include "leftinv/inverse_problems/fields/prior.hpp"
#include "leftinv/inverse_problems/likelihood.hpp"

namespace leftinv::detail {

inline Eigen::VectorXd end_to_end(const Eigen::VectorXd& a, const Eigen::VectorXd& b) {
  Eigen::VectorXd both(a.size() + b.size());
  both.head(a.size()) = a;
  both.tail(b.size()) = b;
  return both;
}

// Near a point, D is about |J dz + K'dt - target|^2 / 2.
struct RowModel {
  Curvature curvature;  // of J
  Batch<double> k;
  Eigen::VectorXd target;
};

// It refers to the unknowns and the measurements.
class FieldProblem {
 public:
  using Vector = Eigen::VectorXd;
  static constexpr Index any_budget = GramSpectrum::largest_side;

  // With `wants_spectrum`, a Jacobian that all rows share is factorised even for a few rows.
  FieldProblem(const Unknowns& unknowns, const Measurements& measured, bool wants_spectrum)
      : unknowns_(&unknowns), measured_(&measured) {
    const Index size = unknowns.generator->size();
    if (measured.sensors.inputs() != size + coefficients()) {
      fail("operator: expected it to take the prior's field of ", size, " numbers and its ",
           coefficients(), " coefficients, found ", measured.sensors.inputs(), " numbers");
    }
    if (unknowns.known && unknowns.known->rows() != 1 && unknowns.known->rows() != rows())
      fail("known fields: expected 1 or ", rows(), " rows, found ", unknowns.known->rows());
    if (rows() > 0 && is_quadratic() && measured.share_one_operator()) {
      const Index budget = wants_spectrum ? any_budget : 100 * rows();
      shared_ = model_at(data(0), Vector::Zero(latents()), {}, budget).curvature;
    }
  }

  [[nodiscard]] const Unknowns& unknowns() const { return *unknowns_; }
  [[nodiscard]] Index rows() const { return measured_->rows(); }
  [[nodiscard]] Index outputs() const { return measured_->sensors.outputs(); }
  [[nodiscard]] Index latents() const { return unknowns_->generator->latents(); }
  [[nodiscard]] Index coefficients() const { return unknowns_->count(); }

  [[nodiscard]] bool is_quadratic() const {
    return measured_->sensors[0].is_linear() && !measured_->noise.poisson() &&
           unknowns_->generator->is_affine() && coefficients() == 0;
  }

  // Of z followed by t.
  [[nodiscard]] DataTerm data(Index row) const {
    const Unknowns* const unknowns = unknowns_;
    const FieldGenerator* const g = unknowns->generator.get();
    const Index n = latents();
    const Index p = coefficients();
    const auto values = [=](const Vector& w) {
      return end_to_end(unknowns->field(row, w.head(n)), unknowns->values(w.tail(p)));
    };
    const auto around = [=](const Vector& w) {
      const Vector z = w.head(n);
      const Vector slopes = unknowns->slopes(w.tail(p));
      return Sensor(
          n + p, g->size() + p,
          [=](const Vector& v) {
            return end_to_end(g->pushed(z, v.head(n)), slopes.cwiseProduct(v.tail(p)));
          },
          [=](const Vector& x) {
            return end_to_end(g->pulled(z, x.head(g->size())), slopes.cwiseProduct(x.tail(p)));
          });
    };
    return (*measured_)[row].after(Sensor::nonlinear(n + p, g->size() + p, values, around));
  }

  // `budget` is the number of products that an exact curvature may take.
  [[nodiscard]] RowModel model_at(const DataTerm& data, const Vector& z, const Vector& t,
                                  Index budget) const {
    const Index n = z.size();
    const Index p = t.size();
    LinearFit fit = data.for_steps_from(end_to_end(z, t));
    if (shared_) return {*shared_, Batch<double>(0, outputs()), std::move(fit.target)};
    Batch<double> k(p, outputs());
    for (Index i = 0; i < p; ++i) k.row(i) = fit.b.apply(Vector::Unit(n + p, n + i));
    Sensor j(
        n, outputs(),
        [b = fit.b, p](const Vector& v) { return b.apply(end_to_end(v, Vector::Zero(p))); },
        [b = fit.b, n](const Vector& w) -> Vector { return b.adjoint(w).head(n); });
    return {{std::move(j), budget}, std::move(k), std::move(fit.target)};
  }

 private:
  const Unknowns* unknowns_;
  const Measurements* measured_;
  std::optional<Curvature> shared_;
};

}  // namespace leftinv::detail
