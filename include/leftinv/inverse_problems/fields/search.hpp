// Steps of Gauss and Newton on the sum of D / rho + |z|^2 / 2 over rows that share coefficients,
// plus |t|^2 / 2. It is the problem with sqrt(rho) times the noise. That starts as large as the
// first misfit, where the objective is nearly a parabola, and the search follows the minimum as it
// falls to 1.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "leftinv/base/team.hpp"
#include "leftinv/inverse_problems/fields/row_step.hpp"
#include "leftinv/manifold/descent.hpp"

namespace leftinv::detail {

// It refers to the problem.
class FieldSearch {
 public:
  using Vector = Eigen::VectorXd;

  // The rows from `first` on, one for each row of z.
  FieldSearch(const FieldProblem& problem, Index first, Batch<double> z, Vector t,
              const Stopping& stopping, int threads)
      : problem_(&problem),
        first_(first),
        stopping_(stopping),
        threads_(threads),
        z_(std::move(z)),
        t_(std::move(t)),
        budgets_(z_.rows(), 48),
        steps_(z_.rows()),
        volume_(Vector::Zero(t_.size())) {
    for (Index i = 0; i < rows(); ++i) data_.push_back(problem.data(first + i));
    fit_ = fit_at(z_, t_);
  }

  [[nodiscard]] Index rows() const { return z_.rows(); }
  [[nodiscard]] const Batch<double>& z() const { return z_; }
  [[nodiscard]] const Vector& t() const { return t_; }
  [[nodiscard]] const DataTerm& data(Index i) const { return data_[i]; }
  [[nodiscard]] int steps() const { return taken_; }
  [[nodiscard]] double objective() const {
    return fit_ + (z_.squaredNorm() + t_.squaredNorm()) / 2;
  }

  [[nodiscard]] RowModel model(Index i, Index budget = 0) const {
    return problem_->model_at(data_[i], z_.row(i), t_, std::max(budget, budgets_[i]));
  }

  // Of the last linearisation, with the prior of t: the downhill slope by t, and its curvature.
  [[nodiscard]] const Vector& pull() const { return pull_; }
  [[nodiscard]] const Batch<double>& stiffness() const { return stiffness_; }

  // Brings rho down to 1. It waits after a step that gains much less than was predicted, and
  // hurries after one that gains just that.
  void anneal() {
    constexpr double pace = 0.5;
    if (problem_->is_quadratic()) return;
    double rho = 2 * fit_ / static_cast<double>(rows() * problem_->outputs());
    for (int waited = 0; is_finite(rho) && rho > 1 && taken_ < stopping_.evaluations;) {
      const Outcome step = advance(rho, true);
      if (!is_finite(step.predicted)) return;
      if (step.gained < step.predicted / 4 && step.predicted > 1 && ++waited < 4) continue;
      waited = 0;
      rho *= std::abs(step.gained - step.predicted) < step.predicted / 100 ? pace * pace : pace;
    }
  }

  // Steps at rho = 1, until they promise nothing more. Rounding or a crease can end them sooner.
  // That counts as converged if the promise is no more than a draw from the posterior would lose.
  RowStatus settle(bool moves_coefficients) {
    const double enough = 10 * stopping_.tolerance;
    if (!is_finite(fit_)) return RowStatus::non_finite;
    for (int slight = 0; taken_ < stopping_.evaluations;) {
      const Outcome step = advance(1, moves_coefficients);
      if (!is_finite(step.predicted)) return RowStatus::non_finite;
      if (step.predicted <= enough) return RowStatus::converged;
      slight = step.gained <= enough ? slight + 1 : 0;
      if (step.gained > 0 && slight < 3) continue;
      auto directions = static_cast<double>(1 + t_.size());
      for (Index i = 0; i < rows(); ++i) directions += model(i).curvature.fixed_directions();
      return step.predicted <= directions / 2 ? RowStatus::converged : RowStatus::stalled;
    }
    return RowStatus::out_of_steps;
  }

  // Renews `pull` and `stiffness`. Returns what a step of the fields alone promises.
  double linearise(double rho, bool with_volume) {
    const Index p = t_.size();
    with_volume = with_volume && p > 0 && z_.cols() > 0;
    const double share = problem_->is_quadratic() || with_volume ? 1e-8 : (rho > 1 ? 1 : 0.1);
    Batch<double> volumes = Batch<double>::Zero(rows(), p);
    for_each_row([&](Index i) {
      const RowModel here = model(i);
      steps_[i] = row_step(here, z_.row(i), rho, share);
      if (with_volume) {
        volumes.row(i) =
            volume_slopes(data_[i], here.curvature, steps_[i], end_to_end(z_.row(i), t_), rho,
                          Random(Seed{}, static_cast<std::uint64_t>(first_ + i)));
      }
      budgets_[i] = std::max(budgets_[i], here.curvature.products());
    });
    volume_ = volumes.colwise().sum();
    pull_ = -t_ - volume_;
    stiffness_ = Batch<double>::Identity(p, p);
    double gain = 0;
    for (const RowStep& step : steps_) {
      gain += step.gain;
      pull_ += step.pull;
      stiffness_ += step.stiffness;
    }
    return gain;
  }

  // The fields follow as the last linearisation says, unless they are better off where they are.
  void move_coefficients(const Vector& dt) {
    Batch<double> z = z_;
    for (Index i = 0; i < rows(); ++i) z.row(i) += combined_rows(steps_[i].follows, dt);
    t_ += dt;
    fit_ = fit_at(z_, t_);
    const double fit = fit_at(z, t_);
    if (is_finite(fit_) && !(fit + z.squaredNorm() / 2 < fit_ + z_.squaredNorm() / 2)) return;
    z_ = std::move(z);
    fit_ = fit;
  }

 private:
  struct Outcome {
    double predicted;
    double gained = 0;
  };

  void for_each_row(const std::function<void(Index)>& work) const {
    for_each_share(rows(), threads_, 1, [&](Index i, Index /*count*/) { work(i); });
  }

  [[nodiscard]] double fit_at(const Batch<double>& z, const Vector& t) const {
    Vector fits(rows());
    for_each_row([&](Index i) { fits[i] = data_[i].value(end_to_end(z.row(i), t)); });
    return fits.sum();
  }

  // One step, halved until it goes downhill.
  Outcome advance(double rho, bool moves_coefficients) {
    ++taken_;
    Outcome outcome{linearise(rho, moves_coefficients)};
    Vector dt = Vector::Zero(t_.size());
    if (moves_coefficients) dt = CholeskyFactor(stiffness_).solve(pull_);
    // The volume is known only by its slope, so with it t moves by at most half a prior deviation.
    const double part = volume_.isZero(0) ? 1 : std::min(1.0, 0.5 / dt.norm());
    outcome.predicted += pull_.dot(dt) * part * (1 - part / 2);
    dt *= part;
    outcome.predicted = std::abs(outcome.predicted);  // wrong derivatives can promise a loss
    if (!is_finite(outcome.predicted)) return outcome;
    Batch<double> dz(rows(), z_.cols());
    for (Index i = 0; i < rows(); ++i)
      dz.row(i) = steps_[i].dz + combined_rows(steps_[i].follows, dt);

    const auto cost = [&](double fit, const Batch<double>& z, const Vector& t) {
      return fit / rho + (z.squaredNorm() + t.squaredNorm()) / 2 + volume_.dot(t);
    };
    const double before = cost(fit_, z_, t_);
    halve_until(20, [&](double share) {
      Batch<double> z = z_ + share * dz;
      Vector t = t_ + share * dt;
      const double fit = fit_at(z, t);
      const double gained = before - cost(fit, z, t);
      if (!is_finite(gained) || gained <= 0.1 * share * outcome.predicted) return false;
      z_ = std::move(z);
      t_ = std::move(t);
      fit_ = fit;
      outcome.gained = gained;
      return true;
    });
    return outcome;
  }

  const FieldProblem* problem_;
  Index first_;
  Stopping stopping_;
  int threads_;
  Batch<double> z_;
  Vector t_;
  std::vector<DataTerm> data_;
  std::vector<Index> budgets_;  // the most products that a step of each row has taken
  std::vector<RowStep> steps_;
  Vector volume_;
  Vector pull_;
  Batch<double> stiffness_;
  double fit_ = 0;  // the sum of D
  int taken_ = 0;
};

}  // namespace leftinv::detail
