// The flows that are timed, away from their start at the identity, and the timing of a step.
#pragma once

#include <algorithm>
#include <leftinv/leftinv.hpp>
#include <limits>
#include <vector>

#include "bench/measure.hpp"

namespace leftinv::bench {

template <int D, class TheLaw, int H, class Activation = ReLU>
struct Flow : Bijective<Repeat<8, Coupling<D, TheLaw, MlpWith<Activation, H, H>>, Reverse>> {};

template <class T, int D>
Batch<T, D> normal_rows(Eigen::Index rows) {
  Random random(Seed{2});
  return Batch<T, D>::NullaryExpr(rows, D, [&] { return static_cast<T>(random.normal()); });
}

template <class F, class T = float>
Model<F, T> perturbed() {
  Model<F, T> model{Seed{1}};
  Random random(Seed{3});
  std::vector<T> theta(model.parameters().begin(), model.parameters().end());
  for (T& number : theta) number += static_cast<T>(0.02 * random.normal());
  model.set_parameters(theta);
  return model;
}

// A whole step of fit: drawing the batch, the gradient, Adam, and preparing the new weights.
// It is the best of at least three windows of steps, and of all that fit `budget` seconds.
template <class F, class T, class Data>
double step_seconds(Model<F, T> model, const Data& data, int batch = 256, int threads = 1,
                    double budget = 1) {
  constexpr int window = 8;
  double (*const clock)() = threads == 1 ? processor_clock : wall_clock;
  const double end = clock() + budget;
  double best = std::numeric_limits<double>::infinity();
  double last = 0;
  const auto note = [&](const FitReport& report) {
    if (report.steps() % window != 0) return true;
    const double now = clock();
    if (report.steps() > window) best = std::min(best, (now - last) / window);
    last = now;
    return now < end || report.steps() < 4 * window;
  };
  fit(model, data, Likelihood{},
      {.steps = 1000000,
       .batch = batch,
       .learning_rate = 1e-5,
       .threads = threads,
       .progress = false,
       .on_step = note});
  return best;
}

}  // namespace leftinv::bench
