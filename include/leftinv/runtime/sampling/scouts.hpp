// Finds where a density has its mass, and in which units, with a few chains that tune as they go.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "leftinv/base/error.hpp"
#include "leftinv/runtime/sampling/mover.hpp"
#include "leftinv/runtime/sampling/unbounded.hpp"

namespace leftinv::detail::sampling {

inline constexpr Index scout_count = 64;

inline std::vector<Index> rows_with_mass(const Points& points) {
  std::vector<Index> rows;
  for (Index i = 0; i < points.x.rows(); ++i) {
    if (is_finite(points.values[i])) rows.push_back(i);
  }
  return rows;
}

inline std::vector<double> sorted_values(const Points& points) {
  std::vector<double> values = points.values;
  std::erase_if(values, [](double value) { return !is_finite(value); });
  return sorted(std::move(values));
}

// Normal points around 0, at least one of which has mass. Larger and smaller scales are tried in
// turn until that is so. If the values then differ hugely, the points lie on a steep slope, and the
// scale grows for as long as that finds higher values.
inline Points around_origin(const DensityFunction& density, Index count, Index size,
                            Random& random) {
  const auto drawn = [&](double scale) {
    Matrix x(count, size);
    for (double& entry : x.all()) entry = scale * random.normal();
    return Points(density, std::move(x));
  };
  constexpr int tries = 25;
  for (int turn = 0; turn < tries; ++turn) {
    double scale = 2 * std::pow(10.0, turn % 2 == 0 ? -turn / 2 : (turn + 1) / 2);
    Points points = drawn(scale);
    std::vector<double> values = sorted_values(points);
    if (values.empty()) continue;
    while (values.back() - values.front() > 1e6) {
      Points wider = drawn(scale *= 10);
      std::vector<double> others = sorted_values(wider);
      if (others.empty() || others.back() <= values.back()) break;
      points = std::move(wider);
      values = std::move(others);
    }
    return points;
  }
  fail("the log-density: expected a finite value and gradient at some point, found none at ",
       tries * count, " points of all sizes; give bounds, or a start");
}

// `count` points that have mass: from the candidates if any has, and else from around the origin.
inline Points starts_for(const DensityFunction& density, Matrix candidates, Index count,
                         Random& random) {
  std::vector<Index> usable;
  if (candidates.rows() > 0) usable = rows_with_mass({density, candidates});
  if (usable.empty()) {
    Points found =
        around_origin(density, std::max(count, 4 * scout_count), candidates.columns(), random);
    usable = rows_with_mass(found);
    // Points far below the best are dropped. A chain from there would gain so much speed that it
    // could end in any narrow place.
    const std::vector<double> values = sorted_values(found);
    const double usual_gap =
        values.back() - quantile(values, 0.98) + static_cast<double>(found.x.columns());
    std::erase_if(usable,
                  [&](Index i) { return values.back() - found.values[i] > 100 * usual_gap; });
    candidates = std::move(found.x);
  }
  std::vector<Index> chosen(count);
  for (std::size_t i = 0; i < chosen.size(); ++i) chosen[i] = usable[i % usable.size()];
  return {density, picked(candidates, chosen)};
}

// The median and the width of the middle two thirds, of each coordinate and then of the values.
using Spreads = std::vector<std::pair<double, double>>;

inline Spreads spreads_in(const Points& points) {
  Spreads spreads;
  for (Index k = 0; k <= points.x.columns(); ++k) {
    const auto numbers = sorted(k < points.x.columns() ? points.x.column(k) : points.values);
    spreads.emplace_back(quantile(numbers, 0.5),
                         quantile(numbers, 5.0 / 6) - quantile(numbers, 1.0 / 6));
  }
  return spreads;
}

inline bool are_alike(const Spreads& a, const Spreads& b) {
  for (std::size_t k = 0; k < a.size(); ++k) {
    const auto [narrow, wide] = std::minmax(a[k].second, b[k].second);
    const double slack = k + 1 == a.size() ? 1 : 0;  // the values may all be the same
    if (wide > 2 * narrow + slack || std::abs(a[k].first - b[k].first) > wide / 2 + slack)
      return false;
  }
  return true;
}

// A scout that is far below the best, and is not catching up, joins one of the others. Returns
// how many did.
inline Index recall_stragglers(Points& points, const std::vector<double>& values_before,
                               Mover& mover) {
  const double best = std::ranges::max(points.values);
  const double far = 50 + 5 * static_cast<double>(points.x.columns());
  std::vector<Index> kept;
  std::vector<Index> lost;
  for (Index i = 0; i < points.x.rows(); ++i) {
    const double gap = best - points.values[i];
    (gap > far && points.values[i] - values_before[i] < gap ? lost : kept).push_back(i);
  }
  for (const Index i : lost) {
    const Index other = kept[mover.random().below(kept.size())];
    points.take(i, points, other);
    mover.copy_step(i, other);
  }
  return std::ssize(lost);
}

// Moves the scouts until their spreads are like those of half as many rounds ago. There is no
// result if they run off to infinity.
inline std::optional<Matrix> settled(const Unbounded& space, const DensityFunction& density,
                                     Points points, Random& random,
                                     const std::function<void()>& on_transition) {
  Mover mover(Metric(std::vector<double>(points.x.columns(), 1)), random, on_transition,
              points.x.rows());
  std::vector<Spreads> history;
  for (int round = 0, calm = 0; round < 100 && calm < 2; ++round) {
    const std::vector<double> values_before = points.values;
    double accepted = 0;
    for (int turn = 0; turn < 10; ++turn) {
      accepted += mover.tune(density, points, /*rate=*/1, /*most_leaps=*/32).accepted;
      mover.learn_metric();
    }
    const Index recalled = round > 0 ? recall_stragglers(points, values_before, mover) : 0;
    const Matrix x = space.points_at(points.x);
    if (std::ranges::any_of(x.all(), [](double entry) { return std::abs(entry) > 1e100; }))
      return {};
    history.push_back(spreads_in(points));
    const bool is_calm = round >= 5 && accepted > 5 && 8 * recalled < points.x.rows() &&
                         are_alike(history[round / 2], history[round]);
    calm = is_calm ? calm + 1 : 0;
  }
  return std::move(points.x);
}

}  // namespace leftinv::detail::sampling
