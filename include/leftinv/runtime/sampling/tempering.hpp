// Takes a population from a proposal q to a density p through q^(1 - β) p^β, by weighting,
// resampling and moving it at each β: sequential Monte Carlo. Each mode that it meets on the way
// gets about its share of the particles.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "leftinv/runtime/sampling/scouts.hpp"

namespace leftinv::detail::sampling {

struct Proposal {
  DensityFunction density;
  Matrix draws;
};

// Independent logistic coordinates. At centre 0 and scale 1 they are uniform in a box.
inline Proposal logistic(const std::vector<double>& centres, const std::vector<double>& scales,
                         Index count, Random& random) {
  const Index n = std::ssize(centres);
  Matrix draws(count, n);
  for (Index i = 0; i < count * n; ++i) {
    const double u = random.uniform();
    draws.all()[i] = centres[i % n] + scales[i % n] * std::log(u / (1 - u));
  }
  const auto density = [=](Index rows, const double* x, double* values, double* gradients) {
    std::fill_n(values, rows, 0.0);
    for (Index row = 0; row < rows; ++row) {
      for (Index k = 0; k < n; ++k) {
        const double t = (x[row * n + k] - centres[k]) / scales[k];
        const double e = std::exp(-std::abs(t));
        values[row] -= std::abs(t) + 2 * std::log(1 + e);
        gradients[row * n + k] = std::copysign(1 - e, -t) / ((1 + e) * scales[k]);
      }
    }
  };
  return {density, std::move(draws)};
}

// The mean and the deviation of each column. A column without spread gets 1.
inline std::pair<std::vector<double>, std::vector<double>> moments_of(const Matrix& x) {
  std::vector<double> means(x.columns());
  std::vector<double> deviations(x.columns());
  const auto count = static_cast<double>(x.rows());
  for (Index k = 0; k < x.columns(); ++k) {
    double squares = 0;
    for (Index i = 0; i < x.rows(); ++i) means[k] += x[i][k] / count;
    for (Index i = 0; i < x.rows(); ++i) squares += (x[i][k] - means[k]) * (x[i][k] - means[k]);
    deviations[k] = squares > 0 && is_finite(squares) ? std::sqrt(squares / count) : 1;
  }
  return {means, deviations};
}

inline DensityFunction blend(const DensityFunction& q, const DensityFunction& p, double beta,
                             Index size) {
  return [&q, &p, beta, size](Index rows, const double* x, double* values, double* gradients) {
    std::vector<double> others(rows);
    std::vector<double> slopes(rows * size);
    p(rows, x, values, gradients);
    q(rows, x, others.data(), slopes.data());
    for (Index i = 0; i < rows; ++i) values[i] = beta * values[i] + (1 - beta) * others[i];
    for (Index i = 0; i < rows * size; ++i)
      gradients[i] = beta * gradients[i] + (1 - beta) * slopes[i];
  };
}

// exp(rise (gain - the largest gain))
inline std::vector<double> weights_at(const std::vector<double>& gains, double rise) {
  const double top = std::ranges::max(gains);
  std::vector<double> weights;
  for (const double gain : gains) weights.push_back(std::exp(rise * (gain - top)));
  return weights;
}

// The largest rise of β, up to `most`, that leaves half of the particles effective.
inline double next_rise(const std::vector<double>& gains, double most) {
  const auto is_gentle = [&](double rise) {
    double sum = 0;
    double squares = 0;
    for (const double weight : weights_at(gains, rise)) {
      sum += weight;
      squares += weight * weight;
    }
    return 2 * sum * sum >= squares * static_cast<double>(gains.size());
  };
  if (is_gentle(most)) return most;
  double low = -700;
  double high = std::log(most);
  while (high - low > 0.01) {
    const double middle = (low + high) / 2;
    (is_gentle(std::exp(middle)) ? low : high) = middle;
  }
  return std::exp(low);
}

// Systematic resampling: `count` indices, at even steps along the running total of the weights.
inline std::vector<Index> resampled(const std::vector<double>& weights, Index count,
                                    Random& random) {
  double step = 0;
  for (const double weight : weights) step += weight / static_cast<double>(count);
  std::vector<Index> chosen;
  double ahead = -step * random.uniform();
  for (Index i = 0; i < std::ssize(weights); ++i) {
    for (ahead += weights[i]; ahead > 0; ahead -= step) chosen.push_back(i);
  }
  chosen.resize(count, chosen.back());  // rounding may have left one over, or one out
  return chosen;
}

inline Points tempered(const Proposal& proposal, const DensityFunction& density, Mover& mover) {
  constexpr int most_stages = 1000;
  const Index count = proposal.draws.rows();
  Matrix x = proposal.draws;
  double beta = 0;
  for (int stage = 1;; ++stage) {
    const Points at_end(density, x);
    const Points at_start(proposal.density, x);
    std::vector<Index> usable = rows_with_mass(at_end);
    std::erase_if(usable, [&](Index i) { return !is_finite(at_start.values[i]); });
    if (usable.empty()) {
      fail("the log-density: expected a finite value and gradient at some of ", count,
           " particles, found none; give closer bounds, or a start");
    }
    std::vector<double> gains;
    for (const Index i : usable) gains.push_back(at_end.values[i] - at_start.values[i]);
    const double rise = stage < most_stages ? next_rise(gains, 1 - beta) : 1 - beta;
    const bool is_last = rise == 1 - beta;
    beta += rise;

    const DensityFunction now =
        is_last ? density : blend(proposal.density, density, beta, x.columns());
    Points points(
        now, picked(picked(x, usable), resampled(weights_at(gains, rise), count, mover.random())));
    // Moves them until the copies that resampling made of a particle have come apart.
    const double wanted = is_last ? 4 : 2;
    double accepted = 0;
    for (int turn = 0; turn < 20 && accepted < wanted; ++turn) {
      accepted += mover.tune(now, points, /*rate=*/1, /*most_leaps=*/12).accepted;
      mover.learn_metric();
    }
    if (is_last) return points;
    x = std::move(points.x);
  }
}

}  // namespace leftinv::detail::sampling
