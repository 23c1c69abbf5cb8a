// -ln of the likelihood of u, where x = u + e and e is normal with covariance C. With the data term
// D taken as |B x - t|^2 / 2, it is r' S^-1 r / 2, where r = B u - t and S = B C B' + I. That is
// exact for linear physics under normal noise. Otherwise B and t are renewed as the search goes on.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <utility>

#include "leftinv/inverse_problems/gaussian_noise.hpp"
#include "leftinv/inverse_problems/likelihood.hpp"
#include "leftinv/inverse_problems/report.hpp"

namespace leftinv::detail {

// That likelihood for one row; one thread uses it at a time. An empty C counts as zero.
class Marginal {
 public:
  // `shared`, if there is one, has the B of this row.
  Marginal(DataTerm data, Covariance c, std::shared_ptr<const GaussianNoise> shared)
      : data_(std::move(data)), c_(std::move(c)), noise_(std::move(shared)) {
    if (!data_.is_quadratic()) return;
    LinearFit fit = data_.around({});
    target_ = std::move(fit.target);
    if (noise_ == nullptr) noise_ = std::make_shared<const GaussianNoise>(std::move(fit.b), c_);
  }

  [[nodiscard]] const DataTerm& data() const { return data_; }
  [[nodiscard]] const GaussianNoise& noise() const { return *noise_; }
  [[nodiscard]] bool is_exact() const { return data_.is_quadratic() || c_.size() == 0; }

  void linearise(const Eigen::VectorXd& x) {
    if (data_.is_quadratic()) return;
    LinearFit fit = data_.around(x);
    target_ = std::move(fit.target);
    noise_ = nullptr;  // which frees its memory first
    noise_ = std::make_shared<const GaussianNoise>(std::move(fit.b), c_);
    past_ = {};
  }

  // S^-1 r
  [[nodiscard]] Eigen::VectorXd weighted(const Eigen::VectorXd& r) const {
    return noise_->weighted(r, past_);
  }

  // The value at u, and the gradient.
  [[nodiscard]] std::pair<double, Eigen::VectorXd> at(const Eigen::VectorXd& u) const {
    if (c_.size() == 0 && !data_.is_quadratic()) {
      const LinearFit fit = data_.around(u);
      return {data_.value(u), fit.b.adjoint(fit.b.apply(u) - fit.target)};
    }
    const Eigen::VectorXd r = noise_->sensor().apply(u) - target_;
    const Eigen::VectorXd w = weighted(r);
    return {r.dot(w) / 2, noise_->sensor().adjoint(w)};
  }

  // The a for which C a is the mean of e, given u and the measurements.
  [[nodiscard]] Eigen::VectorXd pull(const Eigen::VectorXd& u) const {
    if (c_.size() == 0) return Eigen::VectorXd::Zero(u.size());
    return -at(u).second;
  }

  [[nodiscard]] Eigen::VectorXd residual(const Eigen::VectorXd& a) const {
    return c_.size() == 0 ? Eigen::VectorXd::Zero(a.size()) : c_ * a;
  }

 private:
  DataTerm data_;
  Covariance c_;
  std::shared_ptr<const GaussianNoise> noise_;
  Eigen::VectorXd target_;
  mutable PastSolutions past_;
};

// Makes the Marginal of any row. The measurements must outlive it.
class Marginals {
 public:
  Marginals(const Measurements& measured, Covariance c) : measured_(&measured), c_(std::move(c)) {
    if (measured.rows() > 0 && measured.share_one_operator())
      shared_ = std::make_shared<const GaussianNoise>(measured[0].around({}).b, c_);
  }

  Marginal operator[](Index row) const { return {(*measured_)[row], c_, shared_}; }

  // The rows that may be solved together, so that they take some tens of megabytes.
  [[nodiscard]] Index rows_in_part() const {
    const Sensors& sensors = measured_->sensors;
    const Index own = GaussianNoise::footprint(sensors.outputs(), c_, shared_ != nullptr);
    return std::clamp<Index>((1 << 22) / (16 * sensors.inputs() + own), 1, 64);
  }

 private:
  const Measurements* measured_;
  Covariance c_;
  std::shared_ptr<const GaussianNoise> shared_;
};

// x = f(z) + C a, where e' C^-1 e is a' C a.
struct Estimate {
  Eigen::RowVectorXd z;
  Eigen::VectorXd a;
  Eigen::VectorXd x;
  Convergence search = {};
};

// The part of x that comes from latents, as `relinearise` sees it.
struct LatentPart {
  // f(z), and -ln p(z)
  std::function<std::pair<Eigen::VectorXd, double>(const Eigen::RowVectorXd&)> at;
  // Lowers the marginal plus -ln p(z), and returns the number of evaluations that it took.
  std::function<int(Eigen::RowVectorXd&, int)> improve = [](auto& /*z*/, int /*most*/) {
    return 1;
  };
};

// Steps of Gauss and Newton on D(x) + e' C^-1 e / 2 - ln p(z), the first of them around `start`.
// Each is halved until it goes downhill.
inline Estimate relinearise(Marginal& row, const LatentPart& latent, const Eigen::RowVectorXd& z,
                            const Eigen::VectorXd& start, const Stopping& stopping) {
  const auto estimate_at = [&](Eigen::RowVectorXd there, Eigen::VectorXd a) {
    const auto [u, surprise] = latent.at(there);
    const Eigen::VectorXd e = row.residual(a);
    const double objective = row.data().value(u + e) + a.dot(e) / 2 + surprise;
    return Estimate{std::move(there), std::move(a), u + e, {.objective = objective}};
  };
  Estimate best = estimate_at(z, Eigen::VectorXd::Zero(start.size()));
  if (!is_finite(best.search.objective)) return best;
  const auto least_size = static_cast<double>(row.data().sensor().outputs() + z.size()) / 2;
  RowStatus status = RowStatus::out_of_steps;
  int used = 0;
  while (used < stopping.evaluations && status == RowStatus::out_of_steps) {
    const bool is_first = used == 0;
    row.linearise(is_first ? start : best.x);
    Eigen::RowVectorXd next = best.z;
    used += latent.improve(next, stopping.evaluations - used);
    const Eigen::VectorXd a = row.pull(latent.at(next).first);
    const double before = best.search.objective;
    if (!is_finite(a.squaredNorm())) status = RowStatus::non_finite;
    halve_until(20, [&](double share) {
      Estimate trial = estimate_at(best.z + share * (next - best.z), best.a + share * (a - best.a));
      const bool is_lower = is_finite(trial.search.objective) && trial.search.objective < before;
      if (is_lower) best = std::move(trial);
      return is_lower;
    });
    const double enough = stopping.tolerance * std::max(std::abs(before), least_size) / 10;
    if (!is_first && status == RowStatus::out_of_steps && before - best.search.objective <= enough)
      status = RowStatus::converged;
  }
  best.search = {succeeded(status), used, best.search.objective, status};
  return best;
}

// The likeliest x, where u is known.
inline Estimate estimate_around(Marginal& row, const Eigen::VectorXd& u,
                                const Eigen::VectorXd& start, const Stopping& stopping) {
  if (!row.is_exact()) {
    const auto constant = [&](const Eigen::RowVectorXd& /*z*/) { return std::pair(u, 0.0); };
    return relinearise(row, {constant}, {}, start, stopping);
  }
  const Eigen::VectorXd a = row.pull(u);
  return {{}, a, u + row.residual(a), {true, 1, 0, RowStatus::converged}};
}

}  // namespace leftinv::detail
