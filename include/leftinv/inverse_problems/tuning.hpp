// Chooses the settings of a prior on images whose truth is known.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <vector>

#include "leftinv/inverse_problems/psnr.hpp"
#include "leftinv/inverse_problems/sums.hpp"

namespace leftinv {

namespace detail {

// A setting to tune, and its limits.
struct Dial {
  double* value;
  double least;
  double most;
};

// Doubles or halves the setting while the score rises, and then tries the top of the parabola
// through the last three scores. `best` is the score as the setting stands, before and after.
inline void climb(const Dial& dial, const std::function<double()>& score, double& best) {
  constexpr double flat = 0.002;  // dB
  double& value = *dial.value;
  // The score at value * factor, which is kept if it is better.
  const auto tried = [&](double factor) {
    const double old = std::exchange(value, std::clamp(value * factor, dial.least, dial.most));
    const double there = value == old ? best : score();
    if (is_finite(there) && there > best) return best = there;
    value = old;
    return there;
  };
  double behind = best;
  double factor = 2;
  double ahead = tried(factor);
  if (best == behind) {
    factor = 0.5;
    behind = ahead;
  }
  for (double here = best; (ahead = tried(factor)) > here + flat; here = best) behind = here;
  const double bend = 2 * best - ahead - behind;
  if (ahead < best && bend > 10 * flat) tried(std::pow(factor, (ahead - behind) / (2 * bend)));
}

// One setting after another, and again while a round gains a quarter of a decibel.
inline void maximise(const std::vector<Dial>& dials, const std::function<double()>& score) {
  double best = score();
  for (int round = 0; round < 4; ++round) {
    double later = best;  // once the first setting has had its turn
    for (const Dial& dial : dials) {
      climb(dial, score, best);
      if (&dial == dials.data()) later = best;
    }
    if (best - later < 0.25) return;
  }
}

template <class X>
Batch<double> truth_for(const Sensors& sensors, const X& images, Index rows) {
  Batch<double> truth = sensors.rows_of<1>(images, sensors.inputs(), "true images");
  if (truth.rows() != rows || rows == 0) {
    fail("true images: expected one for each of at least one row of measurements, found ",
         truth.rows(), " for ", rows);
  }
  return truth;
}

inline PriorSum tuned_sum(PriorSum prior, const Measurements& measured, const Batch<double>& truth,
                          const RestoreOptions& options) {
  std::vector<Dial> dials;
  const auto add = [&](double& weight) {
    dials.push_back({&weight, weight / 4096, weight * 4096});
  };
  for (Learned& term : prior.learned) add(term.weight);
  if (prior.variation && prior.variation->weight == 0) {
    // A share of the weight at which exp(-weight TV) would explain the images best.
    double total = 0;
    for (Index row = 0; row < truth.rows(); ++row)
      total += variation_of(Planes(measured.sensors.space()), truth.row(row));
    if (total == 0) fail("true images: expected some variation, found constant ones");
    prior.variation->weight =
        (prior.learned.empty() ? 0.25 : 0.02) * static_cast<double>(truth.size()) / total;
  }
  if (prior.variation) add(prior.variation->weight);
  if (!prior.learned.empty()) dials.push_back({&prior.finest, 0.0005, 0.1});
  maximise(dials,
           [&] { return mean_psnr(restored_under(prior, measured, options).values, truth); });
  return prior;
}

}  // namespace detail

// The prior with the weights and the finest level that restore `truth` from y with the highest mean
// PSNR, as far as a local search finds.
template <detail::IsSummand P, detail::IsOperators As, detail::IsSamples Y, detail::IsSamples X>
PriorSum tune(const P& prior, const As& operators, const Y& y, const X& truth,
              const RestoreOptions& options) {
  const detail::Measurements measured(operators, y, options.noise);
  return detail::tuned_sum(as_sum(prior), measured,
                           detail::truth_for(measured.sensors, truth, measured.rows()), options);
}

}  // namespace leftinv
