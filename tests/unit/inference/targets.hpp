// Densities with known moments and integrals, and the few networks that these tests share.
#pragma once

#include <cmath>
#include <leftinv/inference.hpp>
#include <limits>
#include <numbers>
#include <vector>

#include "support/numbers.hpp"

namespace leftinv::testing {

using Matrix = Batch<double>;
using Vector = Eigen::VectorXd;
inline constexpr double endless = std::numeric_limits<double>::infinity();

using PlaneStep = Coupling<2, Affine, Mlp<8>>;
struct Plain : Bijective<PlaneStep, Reverse, PlaneStep, ActNorm> {};
struct Embedded
    : Bijective<Context<3, Chain<Linear<3, 4>, Tanh>>, PlaneStep, Reverse, PlaneStep, ActNorm> {};

template <class F, class T = double>
Model<F, T> shaken() {
  Model<F, T> model{Seed{1}};
  perturb(model, 0.2, 1);
  return model;
}

// Independent normal coordinates, whose integral is exp(log_mass).
inline LogDensity normal_density(const std::vector<double>& means,
                                 const std::vector<double>& deviations, double log_mass = 0) {
  return {std::ssize(means), [=](const Vector& x, Vector& gradient) {
            double value = log_mass;
            for (int k = 0; k < x.size(); ++k) {
              const double t = (x[k] - means[k]) / deviations[k];
              gradient[k] = -t / deviations[k];
              value -= t * t / 2 + std::log(deviations[k] * std::sqrt(2 * std::numbers::pi));
            }
            return value;
          }};
}

// Of the draws of one column, as a standard score and a ratio.
inline void check_moments(const Matrix& draws, int k, double mean, double deviation,
                          double tolerance = 0.05) {
  double sum = 0;
  double squares = 0;
  for (int i = 0; i < draws.rows(); ++i) {
    const double t = (draws(i, k) - mean) / deviation;
    sum += t;
    squares += t * t;
  }
  INFO("column ", k);
  CHECK(std::abs(sum / draws.rows()) < tolerance);
  CHECK(std::abs(std::sqrt(squares / draws.rows()) - 1) < tolerance);
}

}  // namespace leftinv::testing
