// Normal and injective priors as terms of a sum. Each removes white noise of a given level.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <memory>
#include <span>
#include <utility>

#include "leftinv/inverse_problems/definite.hpp"
#include "leftinv/inverse_problems/image_prior.hpp"
#include "leftinv/inverse_problems/latent_size.hpp"
#include "leftinv/inverse_problems/prior.hpp"

namespace leftinv {
namespace detail {

// (C + level^2 I)^-1 r. By Woodbury's identity it needs only a system of the size of the rank,
// which is nearly diagonal where the rows of U are orthogonal.
class WhiteWeights {
 public:
  WhiteWeights(const Covariance& c, Index size, double level)
      : c_(c.size() > 0 ? c : Covariance({}, Eigen::VectorXd::Zero(size))),
        precisions_((c_.diagonal_part().array() + level * level).inverse()),
        scales_(c_.rank()) {
    for (Index k = 0; k < c_.rank(); ++k)
      scales_[k] = 1 / (1 + c_.factor().row(k).cwiseAbs2().dot(precisions_));
  }

  Eigen::VectorXd operator()(const Eigen::VectorXd& r) const {
    const Batch<double>& u = c_.factor();
    const auto times = [&](const Eigen::VectorXd& w) -> Eigen::VectorXd {
      return w + row_products(u, precisions_.cwiseProduct(combined_rows(u, w)));
    };
    const auto guess = [&](const Eigen::VectorXd& w) -> Eigen::VectorXd {
      return scales_.cwiseProduct(w);
    };
    const Eigen::VectorXd shares =
        solve_iteratively(times, guess, row_products(u, precisions_.cwiseProduct(r)), 1e-9);
    return precisions_.cwiseProduct(r - combined_rows(u, shares));
  }

 private:
  Covariance c_;
  Eigen::VectorXd precisions_;
  Eigen::VectorXd scales_;
};

// The size of r against C, to which the last level of noise is added.
inline RootMeanSquare size_against(const Covariance& c, const Eigen::VectorXd& r, double level) {
  const double energy = std::max(r.dot(WhiteWeights(c, r.size(), level)(r)), 0.0);
  return {std::sqrt(energy / static_cast<double>(r.size())), r.size()};
}

class NormalDenoiser final : public Denoiser {
 public:
  explicit NormalDenoiser(PriorStatistics statistics) : statistics_(std::move(statistics)) {}

  Eigen::VectorXd denoised(const Eigen::VectorXd& v, double level, Random& /*random*/) override {
    level_ = level;
    const WhiteWeights weights(statistics_.covariance, v.size(), level);
    return v - level * level * weights(v - statistics_.mean);
  }

  RootMeanSquare latents(const Eigen::VectorXd& x, Random& /*random*/) override {
    return size_against(statistics_.covariance, x - statistics_.mean, level_);
  }

 private:
  PriorStatistics statistics_;
  double level_ = 1;
};

template <class T>
struct ManifoldParts {
  Mapping<T> f;
  Mapping<T> encode;
  LatentSize size;
  Covariance residual;
  PriorWeights weights;
};

// f(z) plus the mean of the residual, at the likeliest z. The search for z goes on from call to
// call, unless the code of v is a better start.
template <class T>
class ManifoldDenoiser final : public Denoiser {
 public:
  explicit ManifoldDenoiser(std::shared_ptr<const ManifoldParts<T>> parts)
      : parts_(std::move(parts)), z_(Batch<double>::Zero(1, parts_->encode.width())) {}

  Eigen::VectorXd denoised(const Eigen::VectorXd& v, double level, Random& /*random*/) override {
    level_ = level;
    const Mapping<T>& f = parts_->f;
    const WhiteWeights weights(parts_->residual, v.size(), level);
    const auto slopes_at = [&](std::span<const Index> /*rows*/, const Batch<double>& z) {
      const Eigen::VectorXd r = f(z).row(0).transpose() - v;
      const Eigen::VectorXd weighted = weights(r);
      Slopes slopes = f.pull(z, weighted.transpose(), parts_->weights);
      slopes.values[0] += r.dot(weighted) / 2;
      return slopes;
    };
    const Batch<double> code = parts_->encode(v.transpose());
    if (slopes_at({}, code).values[0] < slopes_at({}, z_).values[0]) z_ = code;
    Convergence report;
    descend(slopes_at, z_, {.evaluations = 6}, &report);
    return v - level * level * weights(v - f(z_).row(0).transpose());
  }

  RootMeanSquare latents(const Eigen::VectorXd& x, Random& /*random*/) override {
    return less_likely(
        parts_->size(parts_->f, z_),
        size_against(parts_->residual, x - parts_->f(z_).row(0).transpose(), level_));
  }

 private:
  std::shared_ptr<const ManifoldParts<T>> parts_;
  Batch<double> z_;
  double level_ = 1;
};

// The values lie within about two deviations of their means.
inline Learned learned_around(const Eigen::VectorXd& mean, const Eigen::VectorXd& variances) {
  const Eigen::VectorXd reach = 2 * variances.cwiseSqrt();
  const double range = (mean + reach).maxCoeff() - (mean - reach).minCoeff();
  return {.denoiser = {}, .centre = mean.mean(), .range = range > 0 ? range : 1, .weight = 1};
}

}  // namespace detail

// The normal prior with that mean and covariance.
inline PriorSum as_sum(const PriorStatistics& statistics) {
  detail::require_moments(statistics);
  detail::Learned term = detail::learned_around(statistics.mean, statistics.covariance.diagonal());
  term.denoiser = [statistics](const Space& space) {
    detail::check_statistics(statistics, space.size(), "prior");
    return std::make_unique<detail::NormalDenoiser>(statistics);
  };
  return {.learned = {term}};
}

template <class F, class T>
  requires(context_size<F> == 0)
PriorSum as_sum(const Prior<F, T>& prior) {
  using Map = detail::Mapping<T>;
  const PriorStatistics& statistics = prior.statistics;
  detail::check_statistics(statistics, output_space<F>.size(), "prior");
  const Map f = Map::template of<detail::Direction::forward>(prior.model, 1);
  const auto parts = std::make_shared<const detail::ManifoldParts<T>>(
      detail::ManifoldParts<T>{f,
                               Map::template of<detail::Direction::inverse>(prior.model, 1, false),
                               {prior.model, f, statistics.temperature},
                               statistics.residual,
                               {1 / statistics.temperature, 0.5 / statistics.temperature}});
  detail::Learned term;
  if (statistics.mean.size() > 0) {
    term = detail::learned_around(statistics.mean, statistics.covariance.diagonal());
  } else {
    const Batch<double> x = prior.model.sample(64, Seed{}).template cast<double>();
    const Eigen::RowVectorXd mean = x.colwise().mean();
    term = detail::learned_around(mean, (x.rowwise() - mean).cwiseAbs2().colwise().mean());
  }
  term.denoiser = [parts](const Space& space) {
    if (detail::misfit_of(output_space<F>, space)) {
      detail::fail("operator: expected it to take the ", detail::Planes(output_space<F>),
                   " of the prior, found ", detail::Planes(space));
    }
    return std::make_unique<detail::ManifoldDenoiser<T>>(parts);
  };
  return {.learned = {term}};
}

}  // namespace leftinv
