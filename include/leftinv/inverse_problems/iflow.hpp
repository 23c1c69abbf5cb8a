// Projected gradient steps, after Kothari, Khorashadizadeh, de Hoop and Dokmanic (2021). With the
// projection P(x) = f(f^-1(x)), a step is x <- P(x - length * the gradient of D(P(x))).
// No density holds the search, and an exact fit to noisy measurements can lie far from any real
// image. So it takes short steps, and ends once the misfit is down to the noise (Morozov 1966).
#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "leftinv/inverse_problems/latent_search.hpp"
#include "leftinv/runtime/training/selection.hpp"

namespace leftinv::detail {

// The search of one row. It never goes uphill.
class ProjectedSteps {
 public:
  explicit ProjectedSteps(const DataTerm& data) : data_(&data) {}

  [[nodiscard]] const Estimate& best() const { return best_; }
  [[nodiscard]] Eigen::VectorXd trial() const { return best_.x - length_ * gradient_; }

  // Takes the projection of `trial()`. Returns whether to go on.
  bool advance(Estimate next, const Eigen::VectorXd& gradient, const Stopping& stopping) {
    const bool finite = is_finite(next.search.objective) && is_finite(gradient.squaredNorm());
    if (values_.empty() || (finite && next.search.objective < best_.search.objective)) {
      best_ = std::move(next);
      gradient_ = gradient;
      if (!finite) return false;
      length_ = values_.empty() ? first_length() : 1.3 * length_;
    } else {
      length_ /= 2;
    }
    const double value = best_.search.objective;
    values_.push_back(value);
    const bool ended = 2 * value <= static_cast<double>(data_->sensor().outputs()) ||
                       (values_.size() > window &&
                        values_[values_.size() - 1 - window] - value <= stopping.tolerance * value);
    best_.search = {ended, static_cast<int>(values_.size()), value,
                    ended ? RowStatus::converged : RowStatus::out_of_steps};
    return !ended && best_.search.evaluations < stopping.evaluations;
  }

 private:
  static constexpr std::size_t window = 20;

  // The best one, if there were no projection.
  [[nodiscard]] double first_length() const {
    const double curvature = data_->around(best_.x).b.apply(gradient_).squaredNorm();
    return curvature > 0 ? gradient_.squaredNorm() / curvature : 0;
  }

  const DataTerm* data_;
  Estimate best_;
  Eigen::VectorXd gradient_;
  double length_ = 0;
  std::vector<double> values_;  // the best one after each evaluation
};

// From the rows of x. The marginals have no residual.
template <class T>
std::vector<Estimate> projected_descent(const Mapping<T>& f, const Mapping<T>& encode,
                                        std::span<const Marginal> marginals,
                                        const Stopping& stopping, Batch<double> x) {
  std::vector<ProjectedSteps> searches;
  for (const Marginal& each : marginals) searches.emplace_back(each.data());
  for (std::vector<Index> moving = all_rows(x.rows()); !moving.empty();) {
    const Batch<double> z = encode(x);
    const Batch<double> projected = f(z);
    const Slopes slopes = latent_slopes(f, marginals, moving, z, {}, projected);
    const Batch<double> gradients = encode.pull(projected, slopes.gradients).gradients;
    std::vector<Index> still_moving;
    for (Index i = 0; i < x.rows(); ++i) {
      const Estimate next{z.row(i),
                          Eigen::VectorXd::Zero(x.cols()),
                          projected.row(i),
                          {.objective = slopes.values[i]}};
      if (searches[moving[i]].advance(next, gradients.row(i), stopping))
        still_moving.push_back(moving[i]);
    }
    moving.swap(still_moving);
    x.resize(std::ssize(moving), x.cols());
    for (Index i = 0; i < x.rows(); ++i) x.row(i) = searches[moving[i]].trial();
  }
  std::vector<Estimate> found;
  for (const ProjectedSteps& search : searches) found.push_back(search.best());
  return found;
}

}  // namespace leftinv::detail
