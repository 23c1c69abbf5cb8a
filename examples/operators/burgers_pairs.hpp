// Random states before and after Burgers' equation.
#pragma once

#include <Eigen/Core>
#include <cmath>

#include "operators/burgers.hpp"

namespace examples::burgers {

using leftinv::Batch;
using leftinv::Random;

// The viscosities that one operator learns, and the guess from which each search starts.
inline constexpr double least_viscosity = 0.005;
inline constexpr double most_viscosity = 0.1;
inline constexpr double guessed_viscosity = 0.04;

struct Pairs {
  Batch<double> before;
  Batch<double> after;
};

inline Pairs pairs_at(double viscosity, int count, Random& random) {
  const Batch<double> before = initial_states(count, random);
  return {before, final_states(before, Eigen::VectorXd::Constant(count, viscosity))};
}

// Each row has a viscosity of its own, and ln(viscosity / guess) as a second channel.
inline Pairs pairs_at_any_viscosity(int count, Random& random) {
  Eigen::VectorXd viscosities(count);
  for (double& each : viscosities)
    each = least_viscosity * std::pow(most_viscosity / least_viscosity, random.uniform());
  Batch<double> before(count, 2 * nodes);
  before.leftCols(nodes) = initial_states(count, random);
  before.rightCols(nodes) = (viscosities / guessed_viscosity).array().log().replicate(1, nodes);
  return {before, final_states(before.leftCols(nodes), viscosities)};
}

inline Batch<double> with_noise(Batch<double> states, double deviation, Random& random) {
  for (double& value : states.reshaped()) value += deviation * random.normal();
  return states;
}

}  // namespace examples::burgers
