// The weighted mean and deviation of each channel. A weight counts by its size, since signed ones
// could give a negative variance.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "leftinv/runtime/training/selection.hpp"

namespace leftinv::detail {

struct Spread {
  double mean = 0;
  double deviation = 0;  // 0 if the values differ by no more than double rounds
};

// value(i, channel, site) belongs to rows.rows[i]. The gaps are taken from the first value and
// divided by the largest, so that neither the origin nor the unit costs accuracy.
template <class T>
std::vector<Spread> spreads_of(const Selection<T>& rows, Index channels, Index sites,
                               const auto& value) {
  double total = 0;
  for (Index i = 0; i < rows.size(); ++i) total += std::abs(rows.weight(i));
  const auto for_each_value = [&](const auto& add) {
    for (Index i = 0; i < rows.size(); ++i) {
      const double share = std::abs(rows.weight(i)) / total / static_cast<double>(sites);
      for (Index k = 0; k < channels * sites; ++k)
        add(k / sites, share, value(i, k / sites, k % sites) - value(0, k / sites, 0));
    }
  };
  std::vector<Spread> spreads(channels);
  std::vector<double> largest(channels);
  for_each_value([&](Index channel, double share, double gap) {
    spreads[channel].mean += share * gap;
    largest[channel] = std::max(largest[channel], std::abs(gap));
  });
  for_each_value([&](Index channel, double share, double gap) {
    if (largest[channel] == 0) return;
    const double relative = (gap - spreads[channel].mean) / largest[channel];
    spreads[channel].deviation += share * relative * relative;
  });
  for (Index channel = 0; channel < channels; ++channel) {
    auto& [mean, deviation] = spreads[channel];
    mean += value(0, channel, 0);
    deviation = largest[channel] * std::sqrt(deviation);
    if (deviation <= 1e-14 * std::abs(mean)) deviation = 0;
  }
  return spreads;
}

// Of one of the user's arrays, as it was given.
template <class T>
std::vector<Spread> spreads_of(const Selection<T>& rows, Column column, Index sites) {
  const Held<T>& numbers = rows.columns[column];
  return spreads_of(rows, numbers.columns / sites, sites, [&](Index i, Index channel, Index site) {
    return numbers.unrounded(rows.rows[i], channel * sites + site);
  });
}

}  // namespace leftinv::detail
