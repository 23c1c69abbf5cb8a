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

// `count` points that have mass: from the candidates if any has, and else from around the origin,
// at distances that grow and shrink in turn.
inline Points starts_for(const DensityFunction& density, Matrix candidates, Index count,
                         Random& random) {
  constexpr int tries = 25;
  for (int turn = 0; turn <= tries; ++turn) {
    if (candidates.rows() > 0) {
      const std::vector<Index> usable = rows_with_mass({density, candidates});
      std::vector<Index> chosen(usable.empty() ? 0 : count);
      for (std::size_t i = 0; i < chosen.size(); ++i) chosen[i] = usable[i % usable.size()];
      if (!usable.empty()) return {density, picked(candidates, chosen)};
    }
    candidates = Matrix(std::max(count, 4 * scout_count), candidates.columns());
    const double scale = 2 * std::pow(10.0, turn % 2 == 0 ? -turn / 2 : (turn + 1) / 2);
    for (double& entry : candidates.all()) entry = scale * random.normal();
  }
  fail("the log-density: expected a finite value and gradient at some point, found none at ",
       tries * candidates.rows(), " points of all sizes; give bounds, or a start");
}

// The median and the width of the middle two thirds, of each coordinate and then of the values.
inline std::vector<std::pair<double, double>> extents_of(const Points& points) {
  std::vector<std::pair<double, double>> extents;
  for (Index k = 0; k <= points.x.columns(); ++k) {
    const auto numbers = sorted(k < points.x.columns() ? points.x.column(k) : points.values);
    extents.emplace_back(quantile(numbers, 0.5),
                         quantile(numbers, 5.0 / 6) - quantile(numbers, 1.0 / 6));
  }
  return extents;
}

// Moves them until their extents stay the same. There is no result if they run off to infinity.
inline std::optional<Matrix> settled(const Unbounded& space, const DensityFunction& density,
                                     Points points, Random& random,
                                     const std::function<void()>& on_transition) {
  Mover mover(Metric(std::vector<double>(points.x.columns(), 1)), random, on_transition);
  auto before = extents_of(points);
  for (int round = 0, calm = 0; round < 60 && calm < 3; ++round) {
    double accepted = 0;
    for (int turn = 0; turn < 10; ++turn) {
      accepted += mover.tune(density, points, 1, 32).accepted;
      mover.learn_metric();
    }
    const Matrix x = space.points_at(points.x);
    if (std::ranges::any_of(x.all(), [](double entry) { return std::abs(entry) > 1e100; }))
      return {};
    const auto now = extents_of(points);
    bool is_calm = accepted > 5;
    for (std::size_t k = 0; k < now.size(); ++k) {
      const auto [narrow, wide] = std::minmax(before[k].second, now[k].second);
      const double slack = k + 1 == now.size() ? 1 : 0;  // the values may all be the same
      is_calm &= wide <= 2 * narrow + slack &&
                 std::abs(now[k].first - before[k].first) <= wide / 2 + slack;
    }
    calm = is_calm ? calm + 1 : 0;
    before = now;
  }
  return std::move(points.x);
}

}  // namespace leftinv::detail::sampling
