// Burgers' equation u_t + u u_x = viscosity u_xx with period 1, from t = 0 to 0.2. States have 64
// nodes. The solver is spectral on 128, with two-thirds dealiasing and Runge-Kutta steps of fourth
// order in an integrating factor.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <complex>
#include <leftinv/base/batch.hpp>
#include <leftinv/base/random.hpp>
#include <numbers>
#include <unsupported/Eigen/FFT>

namespace examples::burgers {

inline constexpr int nodes = 64;
inline constexpr double duration = 0.2;
inline constexpr double turn = 2 * std::numbers::pi;

inline Eigen::VectorXd evolved(const Eigen::VectorXd& initial, double viscosity) {
  constexpr int points = 2 * nodes;
  constexpr int kept = points / 3 + 1;
  constexpr int steps = 200;
  constexpr double dt = duration / steps;
  using Modes = Eigen::Array<std::complex<double>, kept, 1>;
  using Transform = Eigen::FFT<double>;
  thread_local Transform fft({}, Transform::Flag(Transform::HalfSpectrum | Transform::Unscaled));

  Eigen::Array<double, points, 1> u;
  Eigen::Array<std::complex<double>, nodes + 1, 1> all;
  const auto sample = [&](const Modes& v) {
    all.setZero();
    all.head<kept>() = v;
    fft.inv(u.data(), all.data(), points);
  };
  const Eigen::Array<double, kept, 1> k = turn * Eigen::ArrayXd::LinSpaced(kept, 0, kept - 1);
  const Modes slope = k * std::complex<double>(0, -dt / (2 * points));
  // dt times the modes of -(u^2 / 2)_x
  const auto transport = [&](const Modes& v) -> Modes {
    sample(v);
    u *= u;
    fft.fwd(all.data(), u.data(), points);
    return slope * all.head<kept>();
  };

  fft.fwd(all.data(), initial.data(), nodes);
  Modes v = Modes::Zero();
  v.head<nodes / 2>() = all.head<nodes / 2>() / nodes;
  const Modes half = (-viscosity * dt / 2 * k.square()).exp().cast<std::complex<double>>();
  for (int step = 0; step < steps; ++step) {
    const Modes a = transport(v);
    const Modes b = transport(half * (v + a / 2));
    const Modes c = transport(half * v + b / 2);
    const Modes d = transport(half * (half * v + c));
    v = half * (half * (v + a / 6) + (b + c) / 3) + d / 6;
  }
  sample(v);
  return u(Eigen::seqN(0, nodes, 2));
}

// The solver's error on the exact solution u = -2 viscosity (ln f)_x with
// f = 1.1 + exp(-4 pi^2 viscosity t) cos 2 pi x (Cole and Hopf).
inline double cole_hopf_error(double viscosity) {
  const Eigen::ArrayXd angle = Eigen::ArrayXd::LinSpaced(nodes, 0, turn * (nodes - 1) / nodes);
  const auto exact = [&](double t) -> Eigen::VectorXd {
    const double fade = std::exp(-turn * turn * viscosity * t);
    return 2 * viscosity * turn * fade * angle.sin() / (1.1 + fade * angle.cos());
  };
  return (evolved(exact(0), viscosity) - exact(duration)).norm() / exact(duration).norm();
}

// The sums over k from 1 to 8 of (a_k cos 2 pi k x + b_k sin 2 pi k x) / (2 + k^2 / 2), with
// standard normal a_k and b_k.
inline leftinv::Batch<double> initial_states(int count, leftinv::Random& random) {
  leftinv::Batch<double> states = leftinv::Batch<double>::Zero(count, nodes);
  for (int row = 0; row < count; ++row) {
    for (int k = 1; k <= 8; ++k) {
      const double a = random.normal();
      const double b = random.normal();
      for (int j = 0; j < nodes; ++j) {
        const double angle = turn * k * j / nodes;
        states(row, j) += (a * std::cos(angle) + b * std::sin(angle)) / (2 + k * k / 2.0);
      }
    }
  }
  return states;
}

// With a viscosity for each row.
inline leftinv::Batch<double> final_states(leftinv::Batch<double> states,
                                           const Eigen::VectorXd& viscosities) {
  for (Eigen::Index row = 0; row < states.rows(); ++row)
    states.row(row) = evolved(states.row(row), viscosities[row]);
  return states;
}

}  // namespace examples::burgers
