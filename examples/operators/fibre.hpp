// Random signals before and after an optical fibre: u_t = i (0.05 u_xx - |u|^2 u) on [0, 2 pi) from
// t = 0 to 1, by 200 split steps.
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <complex>
#include <leftinv/base/batch.hpp>
#include <leftinv/base/random.hpp>
#include <numbers>
#include <unsupported/Eigen/FFT>
#include <vector>

namespace examples {

using Signal = std::vector<std::complex<double>>;

inline Signal propagated(Signal u) {
  constexpr int steps = 200;
  const int n = static_cast<int>(u.size());
  Signal half_step;
  for (int j = 0; j < n; ++j) {
    const int k = 2 * j < n ? j : j - n;
    half_step.push_back(std::polar(1.0, -0.025 * k * k / steps));
  }
  Eigen::FFT<double> fft;
  Signal spectrum;
  fft.fwd(spectrum, u);
  for (int step = 0; step < steps; ++step) {
    for (int j = 0; j < n; ++j) spectrum[j] *= half_step[j];
    fft.inv(u, spectrum);
    for (std::complex<double>& value : u) value *= std::polar(1.0, -std::norm(value) / steps);
    fft.fwd(spectrum, u);
    for (int j = 0; j < n; ++j) spectrum[j] *= half_step[j];
  }
  fft.inv(u, spectrum);
  return u;
}

// The solver's error on a plane wave: the equation takes 0.8 exp(3ix) to 0.8 exp(3ix - 1.09i).
inline double plane_wave_error(int nodes) {
  Signal wave;
  for (int j = 0; j < nodes; ++j) wave.push_back(std::polar(0.8, 6 * std::numbers::pi * j / nodes));
  return std::abs(propagated(wave)[1] - wave[1] * std::polar(1.0, -1.09));
}

// A row holds the real parts and then the imaginary parts.
struct Signals {
  leftinv::Batch<float> sent;
  leftinv::Batch<float> received;
};

// Sums of c_k exp(ikx) over |k| <= 4, with both parts of c_k normal of deviation 0.25 / (1 + k^2 /
// 9).
inline Signals fibre_signals(int count, int nodes, leftinv::Seed seed) {
  Signals signals{leftinv::Batch<float>(count, 2 * nodes), leftinv::Batch<float>(count, 2 * nodes)};
  leftinv::Random random(seed);
  for (int row = 0; row < count; ++row) {
    Signal u(nodes);
    for (int k = -4; k <= 4; ++k) {
      const std::complex<double> draw{random.normal(), random.normal()};
      for (int j = 0; j < nodes; ++j)
        u[j] += draw * std::polar(0.25 / (1 + k * k / 9.0), 2 * std::numbers::pi * k * j / nodes);
    }
    const auto store = [&](leftinv::Batch<float>& rows, const Signal& signal) {
      for (int j = 0; j < nodes; ++j) {
        rows(row, j) = static_cast<float>(signal[j].real());
        rows(row, nodes + j) = static_cast<float>(signal[j].imag());
      }
    };
    store(signals.sent, u);
    store(signals.received, propagated(u));
  }
  return signals;
}

}  // namespace examples
