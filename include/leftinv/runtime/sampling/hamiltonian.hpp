// One transition of Hamiltonian Monte Carlo (Neal 2011) for many chains. They take the same number
// of leaps, so the density always sees a whole batch.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "leftinv/base/random.hpp"
#include "leftinv/runtime/density.hpp"
#include "leftinv/runtime/sampling/matrix.hpp"
#include "leftinv/runtime/sampling/metric.hpp"

namespace leftinv::detail::sampling {

// A value is finite, or minus infinity, or NaN for anything else that is wrong with the point.
struct Points {
  Matrix x;
  std::vector<double> values;
  Matrix gradients;

  [[gnu::noinline]] Points(const DensityFunction& density, Matrix at)
      : x(std::move(at)), values(x.rows()), gradients(x.rows(), x.columns()) {
    density(x.rows(), x[0], values.data(), gradients[0]);
    for (Index i = 0; i < x.rows(); ++i) {
      const bool is_sound =
          is_finite(values[i]) &&
          std::all_of(gradients[i], gradients[i + 1], [](double g) { return is_finite(g); });
      if (!is_sound && values[i] != no_mass) values[i] = std::numeric_limits<double>::quiet_NaN();
    }
  }

  void take(Index row, const Points& other, Index from) {
    x.set_row(row, other.x[from]);
    values[row] = other.values[from];
    gradients.set_row(row, other.gradients[from]);
  }
};

// `accepted` and `turned` are shares of the chains.
struct Transition {
  double accepted = 0;

  double turned = 0;  // began to come back, or ended early
  std::int64_t divergences = 0;
  std::vector<double> chances;  // of acceptance, at the last point of each chain that had mass
};

class Trajectories {
 public:
  // There is one step for all, or one for each. They are jittered, and some are made much shorter,
  // for the narrow parts of a density.
  Trajectories(Points& points, Metric& metric, std::span<const double> steps, Random& random)
      : points_(points),
        metric_(metric),
        random_(random),
        size_(points.x.columns()),
        chains_(points.x.rows()),
        momenta_(points.x.rows(), size_),
        moves_(momenta_),
        first_forces_(metric.forces(points.gradients)),
        forces_(first_forces_),
        ends_(points) {
    for (double& entry : momenta_.all()) entry = random.normal();
    for (Index i = 0; i < std::ssize(chains_); ++i) {
      const bool is_short = random.below(8) == 0;
      const double u = random.uniform();
      chains_[i].step =
          steps[i % std::ssize(steps)] * (is_short ? std::exp2(-4 * u) : 0.75 + 0.5 * u);
      chains_[i].energy = energy(i);
    }
  }

  // Moves the points that are accepted. With `teaches`, the metric notes their moves.
  Transition run(const DensityFunction& density, int leaps, bool teaches) {
    for (int leap = 0; leap < leaps && std::ranges::any_of(chains_, &Chain::runs); ++leap)
      take_leap(density);
    Transition result;
    const double share = 1 / static_cast<double>(chains_.size());
    for (Index i = 0; i < std::ssize(chains_); ++i) {
      const Chain& chain = chains_[i];
      const bool accepted = random_.uniform() < chain.chance && chain.runs;
      if (accepted) points_.take(i, ends_, i);
      for (Index k = 0; k < size_; ++k) {
        forces_[i][k] = accepted ? forces_[i][k] - first_forces_[i][k] : 0;
        if (!accepted) moves_[i][k] = 0;
      }
      result.accepted += accepted ? share : 0;
      result.chances.push_back(chain.chance);
      result.turned += chain.has_turned || !chain.runs ? share : 0;
      result.divergences += chain.has_diverged ? 1 : 0;
    }
    if (teaches) metric_.note(moves_, forces_);
    return result;
  }

 private:
  struct Chain {
    double step = 0;
    double energy = 0;  // at the start
    double chance = 0;
    bool runs = true;
    bool has_turned = false;
    bool has_diverged = false;
  };

  [[nodiscard]] double energy(Index i) const {
    return dot(momenta_[i], momenta_[i], size_) / 2 - ends_.values[i];
  }

  void kick(Index i) {
    for (Index k = 0; k < size_; ++k) momenta_[i][k] += chains_[i].step / 2 * forces_[i][k];
  }

  // A chain that has stopped waits at its start.
  void take_leap(const DensityFunction& density) {
    for (Index i = 0; i < std::ssize(chains_); ++i) {
      kick(i);
      for (Index k = 0; k < size_; ++k)
        moves_[i][k] = chains_[i].runs ? moves_[i][k] + chains_[i].step * momenta_[i][k] : 0;
    }
    Matrix x = metric_.displacements(moves_);
    for (Index k = 0; k < x.rows() * size_; ++k) x.all()[k] += points_.x.all()[k];
    ends_ = Points(density, std::move(x));
    forces_ = metric_.forces(ends_.gradients);

    constexpr double most_error = 1000;
    for (Index i = 0; i < std::ssize(chains_); ++i) {
      Chain& chain = chains_[i];
      chain.runs &= ends_.values[i] != no_mass;
      if (!chain.runs) continue;
      kick(i);
      const double error = energy(i) - chain.energy;
      chain.runs = error < most_error;
      chain.has_diverged = !chain.runs;
      chain.chance = chain.runs ? std::exp(-std::max(error, 0.0)) : 0;
      chain.has_turned |= dot(moves_[i], momenta_[i], size_) < 0;
    }
  }

  Points& points_;
  Metric& metric_;
  Random& random_;
  Index size_;
  std::vector<Chain> chains_;
  Matrix momenta_;  // these four are in the coordinates of the metric
  Matrix moves_;
  Matrix first_forces_;
  Matrix forces_;
  Points ends_;
};

}  // namespace leftinv::detail::sampling
