// Transitions of a jittered length, and the tuning of their step, their length and their metric.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <numbers>
#include <utility>
#include <vector>

#include "leftinv/runtime/sampling/hamiltonian.hpp"

namespace leftinv::detail::sampling {

// Towards an acceptance of 0.8.
inline double tuned_step(double step, double chance, double rate) {
  return step * std::exp(2 * rate * (chance - 0.8));
}

// For all chains. A divergence weighs as much as several rejections.
inline double tuned_step(double step, const Transition& last, double rate) {
  double total = -4 * static_cast<double>(last.divergences);
  for (const double chance : last.chances) total += chance;
  return tuned_step(step, std::max(total, 0.0) / static_cast<double>(last.chances.size()), rate);
}

class Mover {
 public:
  // Chains that are still far apart need a step each.
  Mover(Metric metric, Random& random, std::function<void()> on_transition, Index steps = 1)
      : metric_(std::move(metric)),
        random_(random),
        on_transition_(std::move(on_transition)),
        steps_(steps, first_step) {}

  [[nodiscard]] const Metric& metric() const { return metric_; }
  Random& random() { return random_; }

  // The number of leaps varies up to the longest, by multiples of the golden ratio. A fixed length
  // could match a period of the density, and so return to its start.
  Transition move(const DensityFunction& density, Points& points, bool teaches = false) {
    if (on_transition_) on_transition_();
    share_ = std::fmod(share_ + std::numbers::phi, 1);
    const int leaps = std::max(1, static_cast<int>(std::ceil(share_ * leaps_)));
    return Trajectories(points, metric_, steps_, random_).run(density, leaps, teaches);
  }

  // A move that tunes, at a rate from 0 to 1. The length is right when a quarter of the
  // trajectories have begun to come back: for a normal density, the longest is about half a period.
  Transition tune(const DensityFunction& density, Points& points, double rate, double most_leaps) {
    const Transition last = move(density, points, /*teaches=*/true);
    if (steps_.size() == 1) {
      steps_[0] = std::min(tuned_step(steps_[0], last, rate), 1.5);
    } else {
      for (std::size_t i = 0; i < steps_.size(); ++i)
        steps_[i] = std::min(tuned_step(steps_[i], last.chances[i], rate), 1e3);
    }
    leaps_ = std::clamp(leaps_ * std::exp(rate * (0.25 - last.turned)), 2.0, most_leaps);
    return last;
  }

  // Updates the metric, if there have been enough moves. A step that a bad scale kept short may
  // then grow at once.
  void learn_metric() {
    if (!metric_.can_learn()) return;
    const double least = metric_.learn();
    if (least >= 0.5) return;
    for (double& step : steps_) step = std::min(step / least, std::max(step, first_step));
  }

  void copy_step(Index to, Index from) { steps_[to] = steps_[from]; }

  // Halves the step and doubles the leaps, which keeps the length of a trajectory.
  void slow_down() {
    for (double& step : steps_) step /= 2;
    leaps_ = std::min(2 * leaps_, 256.0);
  }

 private:
  static constexpr double first_step = 0.5;

  Metric metric_;
  Random& random_;
  std::function<void()> on_transition_;
  std::vector<double> steps_;
  double leaps_ = 4;
  double share_ = 0;
};

}  // namespace leftinv::detail::sampling
