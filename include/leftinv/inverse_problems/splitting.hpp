// Solves one row under a sum of priors, by turns: a step towards the prior gives z, and a step
// towards the data gives x. docs/inverse-problems.md states both schemes.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "leftinv/inverse_problems/data_step.hpp"
#include "leftinv/inverse_problems/image_prior.hpp"
#include "leftinv/inverse_problems/report.hpp"
#include "leftinv/inverse_problems/variation.hpp"

namespace leftinv::detail {

inline double root_mean_square(const Eigen::VectorXd& x) {
  return x.norm() / std::sqrt(static_cast<double>(x.size()));
}

struct Solution {
  Eigen::VectorXd x;
  Convergence search = {};
  Eigen::VectorXd judged = x;  // whose misfit decides the status
};

// The prior and the data must outlive it.
class Splitting {
 public:
  Splitting(const PriorSum& prior, const Space& space, const DataTerm& data)
      : prior_(&prior),
        data_(&data),
        planes_(space),
        variation_(prior.variation.value_or(TotalVariation{}).weight),
        variation_step_(planes_, prior.bounds) {
    for (const Learned& term : prior.learned) {
      denoisers_.push_back(term.denoiser(space));
      weight_ += term.weight;
    }
  }

  // The mean value of the training data, or else 0.
  [[nodiscard]] Eigen::VectorXd plain_start() const {
    const double value = denoisers_.empty() ? 0 : prior_->learned[0].centre;
    return clamped(Eigen::VectorXd::Constant(planes_.size(), value), prior_->bounds);
  }

  Solution solve(const Eigen::VectorXd& start, const Stopping& stopping) {
    Solution found = denoisers_.empty() ? alternate(start, stopping) : anneal(start);
    found.search.objective = data_->value(found.x) + variation_ * variation_of(planes_, found.x);
    return found;
  }

  // The size of the latents of x, under the learned term that finds x least likely.
  RootMeanSquare latents(const Eigen::VectorXd& x) {
    RootMeanSquare worst;
    Random random(Seed{}, stream_named("lat"));
    for (const auto& denoiser : denoisers_)
      worst = less_likely(worst, denoiser->latents(x, random));
    return worst;
  }

  // The annealing again, with the noise of each level put in: split Gibbs sampling (Vono, Dobigeon
  // and Chainais 2019). A denoiser stands in for the draw from the prior. It gives only the mean of
  // that draw, so a weaker tie between x and z makes up for the spread.
  Eigen::VectorXd drawn(const Eigen::VectorXd& answer, Random& random) {
    constexpr double tie = 0.75;
    DataStep data_step(*data_, answer);
    Eigen::VectorXd x = answer + white_noise(answer.size(), level_at(0), random);
    for (int turn = 0; turn < prior_->levels; ++turn) {
      const double level = level_at(turn);
      x = data_step.drawn(towards_prior(x, level, random), tie / (level * level), {0.1 * level},
                          random);
    }
    return x;
  }

 private:
  static constexpr double coarsest = 0.12;  // as a share of the range
  static constexpr double momentum = 0.9;
  static constexpr double relaxation = 1.5;

  [[nodiscard]] double level_at(int turn) const {
    const double first = std::max(coarsest, prior_->finest);
    const double done = static_cast<double>(turn) / (prior_->levels - 1);
    return prior_->learned[0].range * first * std::pow(prior_->finest / first, done);
  }

  // By Tweedie's formula, denoised(v) - v is level^2 times the slope of ln p. So the weighted mean
  // of the denoisers follows the slope of the weighted sum.
  Eigen::VectorXd towards_prior(const Eigen::VectorXd& v, double level, Random& random) {
    Eigen::VectorXd z = Eigen::VectorXd::Zero(v.size());
    for (std::size_t i = 0; i < denoisers_.size(); ++i)
      z += prior_->learned[i].weight / weight_ * denoisers_[i]->denoised(v, level, random);
    return variation_step_.nearest(z, variation_ * level * level / weight_);
  }

  // Nonlinear physics has false minima, and a close fit at the start would end in one. So the noise
  // is at first taken to be three times the misfit of z. The factor fades before the last levels.
  [[nodiscard]] double rho_at(int turn, const Eigen::VectorXd& z) const {
    const double rho = weight_ / std::pow(level_at(turn), 2);
    if (data_->sensor().is_linear()) return rho;
    const double left = std::max(1 - turn / (0.9 * (prior_->levels - 1)), 0.0);
    return rho * std::pow(std::max(3 * data_->misfit(z), 1.0), 2 * left);
  }

  // Half-quadratic splitting (Zoran and Weiss 2011), with momentum.
  Solution anneal(const Eigen::VectorXd& start) {
    Random random(Seed{}, stream_named("ann"));
    // Solves are not exact. An error that all of them kept would be a constant force, which the
    // momentum amplifies.
    DataStep data_step(*data_, start, 0.7);
    double level = level_at(0);
    Eigen::VectorXd x = data_step.nearest(start, rho_at(0, start), {0.03 * level});
    Eigen::VectorXd step = Eigen::VectorXd::Zero(x.size());
    Convergence search;
    for (int turn = 0; turn < prior_->levels; search.evaluations = ++turn) {
      level = level_at(turn);
      const Eigen::VectorXd z = towards_prior(x + momentum * step, level, random);
      const bool is_last = turn + 1 == prior_->levels;
      const Accuracy accuracy = is_last ? Accuracy{0.01 * level, 500} : Accuracy{0.1 * level};
      step = data_step.nearest(z, rho_at(turn, z), accuracy) - x;
      if (!is_finite(step.squaredNorm())) return {clamped(x, prior_->bounds), search};
      x += step;
    }
    search.status =
        root_mean_square(step) <= level ? RowStatus::converged : RowStatus::out_of_steps;
    // A clamp brings x nearer to any truth within the bounds, though under very small noise it
    // spoils the fit. So a slight one does not count against the answer.
    const Eigen::VectorXd answer = clamped(x, prior_->bounds);
    return {answer, search, root_mean_square(answer - x) <= level ? x : answer};
  }

  // The curvature of D along its own slope, and the size of the step that it allows.
  [[nodiscard]] std::pair<double, double> scales_at(const Eigen::VectorXd& x) const {
    const LinearFit fit = data_->around(x);
    Random random(Seed{}, stream_named("sca"));
    const Eigen::VectorXd slope =
        fit.b.adjoint(fit.target - fit.b.apply(x) + white_noise(fit.target.size(), 1, random));
    const double curvature = fit.b.apply(slope).squaredNorm() / slope.squaredNorm();
    if (!is_finite(curvature) || curvature == 0) return {1, 1};
    return {curvature, root_mean_square(slope) / curvature};
  }

  // Alternating directions (Boyd et al. 2011). They are quickest when the step towards the prior
  // moves a pixel by a fixed share of the image's spread, so rho follows that at first.
  Solution alternate(Eigen::VectorXd z, const Stopping& stopping) {
    const auto [curvature, reach] = scales_at(z);
    const auto rho_for = [&, most = curvature](double spread) {
      return variation_ > 0 ? std::min(6 * variation_ / spread, most) : most / 100;
    };
    double rho = rho_for(reach);
    DataStep data_step(*data_, z);
    Eigen::VectorXd excess = Eigen::VectorXd::Zero(z.size());
    Convergence search{.status = RowStatus::out_of_steps};
    for (double change = reach; search.evaluations < stopping.evaluations;) {
      const Eigen::VectorXd x = data_step.nearest(z - excess, rho, {0.2 * change});
      if (!is_finite(x.squaredNorm())) return {z, {.evaluations = search.evaluations}};
      excess += relaxation * x + (1 - relaxation) * z;
      const Eigen::VectorXd last =
          std::exchange(z, variation_step_.nearest(excess, variation_ / rho));
      excess -= z;
      change = std::max(root_mean_square(x - z), root_mean_square(z - last));
      const double spread =
          std::max(root_mean_square((z.array() - z.mean()).matrix()), 1e-3 * reach);
      ++search.evaluations;
      if (change <= stopping.tolerance * spread / 5) {
        search.status = RowStatus::converged;
        break;
      }
      if (search.evaluations > 20) continue;
      excess *= rho / rho_for(spread);
      rho = rho_for(spread);
    }
    return {std::move(z), search};
  }

  const PriorSum* prior_;
  const DataTerm* data_;
  Planes planes_;
  double variation_;  // its weight
  VariationStep variation_step_;
  std::vector<std::unique_ptr<Denoiser>> denoisers_;
  double weight_ = 0;  // of all the learned terms
};

}  // namespace leftinv::detail
